use std::fs::File;

use savestone_format::{Branch, LineageOrder};
use serde_json::json;

use crate::support::{Desk, Mood, Pet, assert_same, components, run, sample, state};

#[test]
fn an_export_reads_like_ordinary_json() {
    let json = Desk::with(&sample()).run("export a.sav", 0).json();
    let game = &json["statics"]["game"]["value"];
    assert_eq!(
        (&game["gold"], &game["mood"]),
        (&json!(120), &json!({"Angry": {"at": 2}}))
    );
    assert_eq!(
        game["extra"]["value"],
        json!({"$block": {"$type": "u8", "$value": 7}})
    );
    let entities = json!({
        "2": {"$key": "forest/chest", "health": {"now": 10, "max": 50}},
        "3": {"health": {"now": 20, "max": 50}, "savestone.class": "wolf"},
        "4": {"health@1": 0.5},
        "10": {"health": {"now": 30, "max": 50}},
        "11": {},
    });
    assert_eq!(json["regions"]["forest"]["entities"], entities);
    assert_eq!(
        json["regions"]["$global"]["data"][0]["value"],
        json!([1, 2, 3])
    );
    assert_eq!(
        json["contributors"]["dialogue"]["text"],
        r#"{"node":"gate"}"#
    );
}

#[test]
fn edited_gold_loads_and_the_save_follows_its_original() {
    let desk = Desk::with(&sample());
    let game = desk.import(desk.export().replace(r#""gold": 120"#, r#""gold": 999"#));
    assert_eq!(state(&game).gold, 999);
    assert_eq!(
        game.header.lineage.compare(&sample().header.lineage),
        LineageOrder::Ahead
    );
}

#[test]
fn any_edit_counts_as_one() {
    let desk = Desk::with(&sample());
    let edits = [
        (r#""now": 30"#, r#""now": 31"#),
        ("old mill", "new mill"),
        (r#""11": {}"#, r#""12": {}"#),
        ("gate", "moat"),
    ];
    for (from, to) in edits {
        assert_eq!(
            desk.import(desk.export().replace(from, to))
                .header
                .lineage
                .generation(),
            2,
            "{from}"
        );
    }
}

#[test]
fn a_file_as_editors_and_shells_save_it_imports_unedited() {
    let desk = Desk::with(&sample());
    let clean = desk.export();
    let marked = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let escaped = clean.encode_utf16().map(|unit| match u8::try_from(unit) {
        Ok(byte @ ..0x80) => char::from(byte).to_string(),
        _ => format!("\\u{unit:04X}"),
    });
    let forms: [Vec<u8>; 9] = [
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        clean.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked
            .chars()
            .flat_map(|it| u32::from(it).to_le_bytes())
            .collect(),
        escaped.collect::<String>().into(),
        clean.replace("\n  ", "\r\t").into(),
        clean
            .replace(": 120", ": 1.2e+2")
            .replace(": 1.0,", ": 1,")
            .into(),
        desk.edited(|_| {}).into(),
        marked.into(),
    ];
    for form in forms {
        assert_same(&desk.import(form), &sample());
    }
}

#[test]
fn entities_can_be_moved_added_and_removed() {
    let desk = Desk::with(&sample());
    let game = desk.import(desk.edited(|json| {
        let forest = json["regions"]["forest"]["entities"]
            .as_object_mut()
            .unwrap();
        let wolf = forest.remove("3").unwrap();
        forest.remove("10");
        forest.insert("19".into(), json!({"health": {"now": 1, "max": 2}}));
        json["regions"]["$global"]["entities"]["3"] = wolf;
    }));
    let mut places: Vec<_> = components(&game)
        .into_keys()
        .map(|it| format!("{}/{}", it.0, it.1))
        .collect();
    places.dedup();
    assert_eq!(places, ["/1", "/3", "forest/2", "forest/4", "forest/19"]);
    assert_eq!(
        game.directory.open(&Default::default()).unwrap().members[""].len(),
        2
    );
}

#[test]
fn what_the_save_cannot_vouch_for_is_accepted_with_a_warning() {
    let desk = Desk::with(&sample());
    let edited = desk.edited(|json| {
        json["statics"]["game"]["value"]["pets"] = json!([{"weight": 0.1, "mood": "Calm"}]);
        json["statics"]["game"]["value"]["mood"] = json!("Calm");
    });
    desk.write("a.json", edited);
    let run = desk.run("import a.json -o b.sav", 0);
    run.says(".statics.game.value.pets[0]: the save does not show")
        .says(r#"a variant "Calm""#);
    let state = state(&desk.load("b.sav"));
    assert_eq!(
        (state.mood, state.pets),
        (
            Mood::Calm,
            vec![Pet {
                weight: 0.1,
                mood: Mood::Calm
            }]
        )
    );
}

#[test]
fn a_file_is_replaced_only_by_force_and_a_save_never_by_an_export() {
    let desk = Desk::with(&sample());
    desk.run("export a.sav -o a.json", 0);
    desk.write("b.sav", "precious");
    desk.run("import a.json -o b.sav", 1).says("--force");
    assert_eq!(desk.read("b.sav"), b"precious");
    desk.run("import a.json -o a.json --force", 2);
    desk.run("export a.sav -o a.sav", 1).says("never replaces");
    let stdin = File::open(desk.path("a.json")).unwrap();
    let report = run(
        desk.command("import - -o b.sav --force --json")
            .stdin(stdin),
        0,
    )
    .json();
    assert_eq!(
        (&report["edited"], &report["entities"]),
        (&json!(false), &json!(6))
    );
    assert_same(&desk.load("b.sav"), &desk.load("a.sav"));
}

#[test]
fn the_history_survives_an_export_and_an_edit_supersedes_nothing() {
    let mut game = sample();
    game.stored_history = Some(Branch::default().add(&game.header));
    let desk = Desk::with(&game);
    assert_same(&desk.import(desk.export()), &game);

    let edited =
        desk.import(desk.edited(|json| json["statics"]["game"]["value"]["gold"] = 1.into()));
    let [edited, original] = [edited.history(), game.history()];
    assert!(edited.came_from(&original));
    assert!(!edited.descends_from(&original) && !original.descends_from(&edited));

    desk.write(
        "bad.json",
        desk.edited(|json| json["history"] = "AAAA".into()),
    );
    desk.run("import bad.json -o c.sav", 1)
        .says("not a save's history");
}
