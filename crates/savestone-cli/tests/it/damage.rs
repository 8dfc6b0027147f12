use savestone_format::{Part, Record, Section};
use serde_json::json;

use crate::support::{Desk, assert_same, sample};

#[test]
fn verify_names_every_damaged_part_of_every_file() {
    let desk = Desk::with(&sample());
    desk.run("verify a.sav", 0).says("a.sav: good");
    desk.save("b.sav", &sample());
    desk.damage("b.sav", &Part::Static("game".into()));
    desk.damage("b.sav", &Part::Region("forest".into()));
    desk.write("short.sav", &desk.read("a.sav")[..900]);
    desk.write("text.sav", "hello");
    desk.run("verify b.sav short.sav", 1)
        .says(r#"region "forest""#)
        .says("cut short");
    let json = desk
        .run("verify --json a.sav b.sav short.sav text.sav gone.sav", 1)
        .json();
    let statuses: Vec<_> = json["files"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| &it["status"])
        .collect();
    assert_eq!(
        statuses,
        ["good", "damaged", "damaged", "refused", "unreadable"]
    );
    let names: Vec<_> = json["files"][1]["problems"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| &it["name"])
        .collect();
    assert_eq!(names, ["game", "forest"]);
}

#[test]
fn a_value_that_does_not_decode_is_found_and_never_lost() {
    let mut game = sample();
    game.statics.insert(
        "bad".into(),
        Section::new(Record::values("bad", 1, vec![0x80])),
    );
    let desk = Desk::with(&game);
    desk.run("verify a.sav", 1).says(r#""bad" does not decode"#);
    desk.run("repair a.sav -o c.sav", 1).says("still damaged");
    assert_same(
        &desk.import(
            desk.run("export a.sav", 1)
                .says("exported as bytes")
                .out
                .clone(),
        ),
        &game,
    );
}

#[test]
fn other_commands_refuse_a_damaged_save_and_point_to_repair() {
    let desk = Desk::with(&sample());
    desk.damage("a.sav", &Part::Directory);
    for words in [
        "inspect a.sav",
        "export a.sav -o a.json",
        "diff a.sav a.sav",
    ] {
        desk.run(words, 1)
            .says("the world directory")
            .says("savestone repair");
    }
    assert!(!desk.path("a.json").exists());
}

#[test]
fn repair_keeps_what_verifies_and_lists_the_rest() {
    let desk = Desk::with(&sample());
    desk.damage("a.sav", &Part::Region("forest".into()));
    let damaged = desk.read("a.sav");
    desk.run("repair a.sav -o b.sav", 0)
        .says(r#"lost region "forest""#);
    desk.run("verify b.sav", 0);
    let game = desk.load("b.sav");
    assert_eq!((game.statics, game.regions.len()), (sample().statics, 1));
    desk.run("repair a.sav -o b.sav", 1).says("--force");
    let json = desk.run("repair a.sav -o b.sav --force --json", 0).json();
    assert_eq!(
        (&json["complete"], &json["lost"][0]["name"]),
        (&json!(false), &json!("forest"))
    );
    desk.run("repair a.sav -o ./a.sav --force", 2);
    assert_eq!(desk.read("a.sav"), damaged);
}

#[test]
fn repair_mends_a_header_from_its_spare_and_makes_nothing_from_nothing() {
    let desk = Desk::with(&sample());
    desk.damage("a.sav", &Part::Header);
    desk.run("repair a.sav -o b.sav", 0)
        .says("nothing was lost");
    assert_same(&desk.load("b.sav"), &sample());
    desk.write("zeros.sav", [0; 4000]);
    desk.run("repair zeros.sav -o c.sav", 1);
    assert!(!desk.path("c.sav").exists());
}
