use savestone_serial::Value;
use serde_json::json;

use crate::support::{Desk, block, contributor, run, sample, set_region, set_static};

#[test]
fn list_shows_menu_data_and_health() {
    let desk = Desk::with(&sample());
    desk.run("list .", 0)
        .says("The old mill")
        .says("1:02:05")
        .says("2023-11-14T22:13:20Z");
    desk.write("short.sav", &desk.read("a.sav")[..900]);
    let slots = &desk.run("list . --json", 1).json()["slots"];
    assert_eq!(
        [
            &slots[0]["health"],
            &slots[1]["health"],
            &slots[1]["header"]["level"]
        ],
        ["good", "cut-short", "forest"]
    );
    desk.run("list nowhere", 1).says("cannot read nowhere");
}

#[test]
fn inspect_counts_and_accounts_for_every_byte() {
    let desk = Desk::with(&sample());
    desk.run("inspect a.sav", 0)
        .says("winter 1.2")
        .says("(global)")
        .says("dialogue")
        .says("█");
    let json = desk.run("inspect a.sav --json", 0).json();
    assert_eq!(
        [
            &json["entities"],
            &json["regions"][0]["entities"],
            &json["regions"][0]["components"]
        ],
        [6, 5, 5]
    );
    let mut types = json["types"].as_array().unwrap().iter();
    assert_eq!(
        types
            .find(|it| it["name"] == "health" && it["version"] == 2)
            .unwrap()["values"],
        json!(4)
    );
    let sizes = json["sections"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["in_file"].as_u64().unwrap());
    assert_eq!(sizes.sum::<u64>(), desk.read("a.sav").len() as u64);
}

#[test]
fn no_control_character_from_a_save_is_printed() {
    let evil = "x\u{1b}[2J\u{9b}\u{7f}\u{202e}\r\nforged";
    let mut game = sample();
    game.header.title = evil.into();
    game.contributors
        .insert(evil.into(), contributor(b"", true));
    set_static(
        &mut game,
        evil,
        &Value::Struct(vec![(evil.into(), Value::String(evil.into()))]),
    );
    set_region(
        &mut game,
        evil,
        &[12],
        vec![block(evil, 1, &[(12, Value::Variant(evil.into(), None))])],
    );
    let desk = Desk::with(&game);
    desk.save("b.sav", &sample());
    desk.save("c.sav", &game);
    desk.damage("c.sav", &savestone_format::Part::Region(evil.into()));
    let calls = [
        ("list .", 0),
        ("inspect a.sav", 0),
        ("export a.sav", 0),
        ("diff a.sav b.sav", 1),
        ("verify c.sav", 1),
        ("repair c.sav -o d.sav --force", 0),
    ];
    for (words, status) in calls {
        for form in ["", "--json"] {
            let run = desk.run(&format!("{words} {form}"), status);
            run.says("forged");
            let all = run.out + &run.err;
            assert!(
                !all.contains(|it: char| it != '\n' && it.is_control() || it == '\u{202e}'),
                "{words}"
            );
            assert!(!all.contains("\nforged"), "{words}");
        }
    }
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_verdict() {
    let desk = Desk::with(&sample());
    desk.save("b.sav", &Default::default());
    for (words, status) in [
        ("export a.sav", 0),
        ("inspect a.sav", 0),
        ("completions zsh", 0),
        ("diff a.sav b.sav --json", 1),
    ] {
        let (_, writer) = std::io::pipe().unwrap();
        assert_eq!(run(desk.command(words).stdout(writer), status).err, "");
    }
}

#[test]
fn help_has_examples_and_a_wrong_call_exits_with_2() {
    let desk = Desk::with(&sample());
    for command in [
        "",
        "list",
        "inspect",
        "verify",
        "export",
        "import",
        "diff",
        "repair",
        "completions",
    ] {
        desk.run(&format!("{command} --help"), 0).says("Example");
        desk.run(command, 2);
    }
    desk.run("completions bash", 0).says("--sensitive-from");
}
