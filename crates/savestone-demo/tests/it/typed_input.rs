use savestone::{SaveRequest, Slots};
use savestone_demo::Game;

use crate::support::{Folder, Run, assert_has, feed};

#[test]
fn input_reads_the_same_however_it_was_saved() {
    let clean = "open barrel\ntalk\n1\nlook\n";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        let text = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
        text.encode_utf16().flat_map(bytes).collect::<Vec<_>>()
    };
    let folder = Folder::new();
    let expected = folder.play(clean).ok();
    for input in [
        clean.replace('\n', "\r\n").into_bytes(),
        format!("\u{feff}{clean}").into_bytes(),
        clean.trim_end().into(),
        "\n \t\n  OPEN \t Barrel  \n\n\ttalk\n\n 1 \nLook\n\n".into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        assert_eq!(folder.play(&input).ok(), expected, "{input:?}");
    }
}

#[test]
fn a_line_that_is_not_text_or_too_long_is_refused_alone() {
    let long = format!("save {}\n", "x".repeat(100_000));
    for (line, reason) in [
        (&b"save caf\xe9\n"[..], "not valid text"),
        (b"\xff\n", "not valid text"),
        (b"\xfesave x\n", "not valid text"),
        (long.as_bytes(), "over the limit"),
    ] {
        let folder = Folder::new();
        let run = folder.play([line, b"open\n"].concat());
        assert_has(&run.err, reason);
        assert_has(&run.out, "You take 7 gold");
        assert!(folder.saves().is_empty());
    }
}

#[test]
fn a_damaged_line_of_utf16_is_refused_alone() {
    let units = "\u{feff}save x?\nopen\n".encode_utf16();
    let units = units.map(|unit| {
        if unit == u16::from(b'?') {
            0xd800
        } else {
            unit
        }
    });
    let folder = Folder::new();
    let run = folder.play(units.flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_has(&run.err, "not valid text");
    assert_has(&run.out, "You take 7 gold");
    assert!(folder.saves().is_empty());
}

#[test]
fn any_text_names_a_slot_of_its_own_inside_the_folder() {
    let names = [
        "two  words",
        "セーブ 1",
        "👩‍🚀",
        "cafe\u{301}",
        "../up",
        "a/b\\c",
        "CON",
        "-x",
        "Save",
        "save",
        "\"q\"",
    ];
    let folder = Folder::new();
    let saves: String = names.iter().map(|name| format!("save {name}\n")).collect();
    folder.play(saves).ok();
    assert_eq!(folder.saves().len(), names.len());
    let menu = folder.play("slots\n").ok();
    for (name, count) in names.iter().zip(1..) {
        assert_has(&menu, &format!("  \"{name}\"\n"));
        let loaded = Run::of(folder.command("load --slot").arg(name)).ok();
        assert_has(&loaded, &format!("loaded {count} "));
    }
}

#[test]
fn control_characters_from_names_and_saves_are_shown_escaped() {
    const NASTY: &str = "a\u{1b}]0;b\u{7}\r\u{9b}\u{202e}z";
    let folder = Folder::new();
    let mut game = Game::new(Slots::in_dir(folder.path())).unwrap();
    game.start().unwrap();
    game.session()
        .save(SaveRequest::slot("titled").with_title(NASTY))
        .unwrap();

    let input =
        format!("save {NASTY}\nload {NASTY}\nslots\nload x{NASTY}\n{NASTY}\nopen {NASTY}\n");
    // With colour on, as on a terminal, nothing downstream strips what gets through.
    let played = feed(
        folder.command("play").env("CLICOLOR_FORCE", "1"),
        input.as_bytes(),
    );
    let miscalled = Run::of(folder.command("load").arg(NASTY).env("CLICOLOR_FORCE", "1"));
    let all = [played.out.clone(), played.err, miscalled.err].concat();
    let uncoloured = ["0", "1", "2", "31", "32"].iter().fold(all, |text, code| {
        text.replace(&format!("\u{1b}[{code}m"), "")
    });
    let is_raw = |c: char| (c.is_control() && c != '\n') || c == '\u{202e}';
    assert!(!uncoloured.contains(is_raw), "{uncoloured:?}");
    // Saved, loaded, and in the menu as a name and as a title.
    assert_eq!(
        played
            .out
            .matches(r"a\u{1b}]0;b\u{7}\r\u{9b}\u{202e}z")
            .count(),
        4
    );
}
