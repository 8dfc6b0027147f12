use crate::support::{Desk, Run, sample};

#[track_caller]
fn refused(desk: &Desk, json: impl AsRef<[u8]>) -> Run {
    desk.write("a.json", json);
    let run = desk.run("import a.json -o b.sav --json", 1);
    assert!(!desk.path("b.sav").exists());
    run
}

#[test]
fn a_mistake_is_placed_by_line_column_and_path() {
    // The `^` marks where the mistake is, and is taken out.
    let (gold, game) = (r#""gold": 120"#, ".statics.game.value");
    let (last, entities) = (r#""11": {}"#, ".regions.forest.entities");
    let cases = [
        (
            gold,
            r#""gold": ^-1"#,
            ".statics.game.value.gold",
            "fits u32, found -1",
        ),
        (
            gold,
            r#""gold": ^1.5"#,
            ".statics.game.value.gold",
            "a whole number",
        ),
        (
            gold,
            r#""gold": ^1e999999999"#,
            ".statics.game.value.gold",
            "a whole number",
        ),
        (
            gold,
            r#""gold": ^"é""#,
            ".statics.game.value.gold",
            "found the text",
        ),
        (
            gold,
            r#""gold": ^0120"#,
            ".statics.game.value.gold",
            "not a JSON number",
        ),
        (gold, r#""gold": 120, ^"gol\u0064": 5"#, game, "is repeated"),
        (gold, r#"^"glod": 120"#, game, r#"expected "gold", "name""#),
        (gold, r#""gold": 1,^000"#, game, "a key in double quotes"),
        (gold, r#"^// "gold": 120"#, game, "a comment"),
        (gold, "^“gold”: 120", game, "another kind of quote"),
        (
            r#""speed": 1.0"#,
            r#""speed": ^1e39"#,
            ".statics.game.value.speed",
            "fits f32",
        ),
        (
            r#""Zoë 🐉""#,
            r#""Zoë 🐉^\d""#,
            ".statics.game.value.name",
            "no JSON escape",
        ),
        (
            r#""Zoë 🐉""#,
            r#""^\ud83d""#,
            ".statics.game.value.name",
            "surrogate",
        ),
        (
            r#"{"now": 30, "max": 50}"#,
            r#"^{"now": 30}"#,
            r#".regions.forest.entities["10"].health"#,
            r#""max" is missing"#,
        ),
        (
            r#"{"now": 30, "max": 50}"#,
            r#"^"@{now=30}""#,
            r#".regions.forest.entities["10"].health"#,
            "-Depth 100",
        ),
        (last, r#""11": {}, ^"11": {}"#, entities, "is repeated"),
        (
            last,
            r#""11": {}^,"#,
            r#".regions.forest.entities["11"]"#,
            "no comma after the last",
        ),
        (last, r#"^"1": {}"#, entities, "an earlier region too"),
        (last, r#"^"20": {}"#, entities, "next_id"),
        (
            last,
            r#""11": {^"helth": 1}"#,
            r#".regions.forest.entities["11"]"#,
            "not under",
        ),
        (
            last,
            r#""11": {"$key": ^"x"}"#,
            r#".regions.forest.entities["11"]["$key"]"#,
            "placed",
        ),
        (r#""ø✓""#, r#"^"Ã¸âœ“""#, ".encoding_check", "garbled"),
    ];
    let desk = Desk::with(&sample());
    let clean = desk.export().replace('\n', "\r\n");
    for (from, to, path, message) in cases {
        let text = clean.replacen(from, to, 1);
        let (before, _) = text.split_once('^').expect(from);
        let column = before.rsplit('\n').next().unwrap().chars().count() + 1;
        let line = before.matches('\n').count() + 1;
        let run = refused(&desk, format!("\u{feff}{}", text.replace('^', "")));
        run.says(&format!(
            "a.json: line {line}, column {column}, at {path}: "
        ))
        .says(message);
        assert_eq!(run.json()["error"]["path"], path);
    }
}

#[test]
fn what_is_no_export_is_refused_with_the_cause() {
    let desk = Desk::with(&sample());
    let clean = desk.export();
    refused(&desk, "").says("the end of the file");
    refused(&desk, &clean.as_bytes()[..clean.find("\"types\"").unwrap()]).says("cut short");
    refused(&desk, clean.repeat(2)).says("expected the end of the file");
    refused(&desk, "{}").says("not the export of a save");
    refused(&desk, desk.read("a.sav")).says("it is a save, not JSON");
    refused(&desk, "[".repeat(100_000)).says("nested more than");
    refused(
        &desk,
        clean
            .chars()
            .map(|it| u8::try_from(it).unwrap_or(b'?'))
            .collect::<Vec<_>>(),
    )
    .says("not UTF-8");
    for key in ["regions", "statics", "encryption", "withheld"] {
        let without = desk.edited(|json| _ = json.as_object_mut().unwrap().remove(key));
        refused(&desk, without).says(&format!("\"{key}\" is missing"));
    }
}

#[test]
fn damaged_utf16_and_utf32_are_refused_with_their_place() {
    let desk = Desk::with(&sample());
    let text = format!("\u{feff}{}", desk.export());
    let damage = |unit| {
        if unit == u32::from('ë') {
            0xd800
        } else {
            unit
        }
    };
    let utf16 = text.encode_utf16().map(|unit| damage(unit.into()) as u16);
    let utf32 = text.chars().map(|character| damage(character.into()));
    let files: [Vec<u8>; 2] = [
        utf16.flat_map(u16::to_le_bytes).collect(),
        utf32.flat_map(u32::to_be_bytes).collect(),
    ];
    for file in files {
        refused(&desk, file).says("at .statics.game.value.name: this text is not UTF-8");
    }
}
