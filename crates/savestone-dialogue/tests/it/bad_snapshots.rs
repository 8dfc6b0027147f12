use savestone_dialogue::{limits::*, *};
use serde_json::{Value, json};

use crate::support::*;

fn problem(json: impl AsRef<[u8]>) -> Problem {
    match Snapshot::decode(json) {
        Err(DecodeSnapshotError::Invalid(problem)) => problem,
        other => panic!("{other:?}"),
    }
}

#[test]
fn any_other_version_is_unsupported_whatever_else_the_payload_holds() {
    let deep = "[".repeat(500) + &"]".repeat(500);
    for version in ["0", "2", "4", "-3", "3.5", "4294967299", "1e30"] {
        for rest in [
            "\"snapshot\":7",
            "\"a\":1,\"a\":2",
            &format!("\"b\":{deep}"),
        ] {
            let json = format!(r#"{{{rest},"version":{version},"format":"{FORMAT}"}}"#);
            match Snapshot::decode(json) {
                Err(DecodeSnapshotError::UnsupportedVersion { found, .. }) => {
                    assert_eq!(found, version)
                }
                other => panic!("{version}: {other:?}"),
            }
        }
    }
}

#[test]
fn another_format_is_named() {
    let error = Snapshot::decode(edit(PINNED, FORMAT, "Quests")).unwrap_err();
    assert!(matches!(error, DecodeSnapshotError::WrongFormat { found, .. } if found == "Quests"));
}

#[test]
fn each_mistake_is_refused_with_its_path() {
    let check =
        r#"{"dialogue":"errand","context":"north","node":"persuade","attempts":2,"passed":true}"#;
    let empty = r#"{"dialogue":"gate","context":"north","visited":{},"chosen":{}}"#;
    #[rustfmt::skip]
    let cases = [
        (r#""version":3"#, r#""version":"3""#, "version: expected a number, found a string"),
        (r#""version":3"#, r#""version":3,"version":3"#, "version: this key appears twice"),
        (r#""version":3"#, r#""version":3,"extra":1"#, "extra: unknown name"),
        (r#""halt":1"#, r#""halt":1,"h\u0061lt":2"#, "history[1].visited.halt: this key appears twice"),
        (r#""halt":1"#, r#""halt":0"#, "visited.halt: expected a whole number from 1 to"),
        (r#""halt":1"#, r#""halt":1.5"#, "found 1.5"),
        (r#""halt":1"#, r#""halt":4294967296"#, "found 4294967296"),
        (r#""halt":1"#, r#""\u001b[2J":1"#, r#"visited["\u{1b}[2J"]: "\u{1b}[2J" cannot be an id"#),
        (r#""context":"north""#, r#""context":"""#, "history[0].context: \"\" cannot be an id"),
        (r#"["errand","#, r#"["gate","errand","#, "definitions[2]: \"gate\" is listed twice"),
        (r#"["errand","#, "[", "history[0].dialogue: there is no dialogue \"errand\""),
        (r#"{"dialogue":"gate""#, r#"{"dialogue":"errand""#, "history[1]: dialogue \"errand\" in context"),
        (r#""history":["#, &format!(r#""history":[{empty},"#), "history[2]: dialogue \"gate\" in context"),
        (r#""checks":["#, &format!(r#""checks":[{check},"#), "checks[1]: check \"persuade\""),
        (r#""attempts":1"#, r#""attempts":-1"#, "checks[0].attempts: expected a whole number"),
        (r#""player""#, r#""guard""#, "required_roles[1]: \"guard\" is listed twice"),
        (r#"_ordinal":1"#, r#"_ordinal":0"#, "frames[0].activation_ordinal: expected a whole number from 1"),
        (r#"_ordinal":2"#, r#"_ordinal":1"#, "frames[1].activation_ordinal: expected a whole number from 2"),
        (r#"_ordinal":3"#, r#"_ordinal":2"#, "frames[1].activation_ordinal: ordinal 2 must be below"),
        ("errand#2", "errand#1", "frames[1].activation_scope: the scope does not match"),
    ];
    for (from, to, expected) in cases {
        let message = problem(edit(PINNED, from, to)).to_string();
        assert!(message.contains(expected), "{to}: {message}");
    }
}

/// The JSON pointer and the path of every value under `value`.
fn fields(value: &Value, pointer: &str, path: &str) -> Vec<(String, String)> {
    let children: Vec<_> = match value {
        Value::Object(map) => (map.iter())
            .map(|(key, v)| (v, format!("{pointer}/{key}"), format!("{path}.{key}")))
            .collect(),
        Value::Array(items) => (items.iter().enumerate())
            .map(|(n, v)| (v, format!("{pointer}/{n}"), format!("{path}[{n}]")))
            .collect(),
        _ => Vec::new(),
    };
    let mut all = Vec::new();
    for (child, pointer, path) in children {
        all.extend(fields(child, &pointer, &path));
        all.push((pointer, path[1..].to_owned()));
    }
    all
}

#[test]
fn every_field_is_required_and_has_its_type_checked() {
    let good: Value = serde_json::from_str(PINNED).unwrap();
    for (pointer, path) in fields(&good, "", "") {
        let mut bad = good.clone();
        let field = bad.pointer_mut(&pointer).unwrap();
        *field = if field.is_boolean() {
            json!(1)
        } else {
            json!(true)
        };
        let found = problem(bad.to_string());
        assert!(matches!(found.fault(), Fault::WrongType { .. }), "{found}");
        assert_eq!(found.place().path(), path);

        let (parent, key) = pointer.rsplit_once('/').unwrap();
        let is_count = parent.ends_with("visited") || parent.ends_with("chosen");
        if let (Value::Object(map), false) = (bad.pointer_mut(parent).unwrap(), is_count) {
            map.remove(key);
            let found = problem(bad.to_string());
            assert!(matches!(found.fault(), Fault::MissingField), "{found}");
            assert_eq!(found.place().path(), path);
        }
    }
}

#[test]
fn a_stack_must_have_a_frame_and_stay_within_the_limit() {
    for depth in [0, MAX_STACK_DEPTH + 1] {
        let mut bad: Value = serde_json::from_str(PINNED).unwrap();
        let frames = &mut bad["snapshot"]["active"]["frames"];
        *frames = vec![frames[0].clone(); depth].into();
        let found = problem(bad.to_string());
        assert!(matches!(found.fault(), Fault::StackDepth(n) if *n == depth));
    }
}

#[test]
fn text_that_is_cut_short_or_runs_on_is_refused() {
    let cuts = (0..PINNED.len()).map(|end| PINNED[..end].to_owned());
    for text in cuts.chain([PINNED.repeat(2)]) {
        assert!(matches!(problem(text).fault(), Fault::Syntax { .. }));
    }
}

#[test]
fn what_people_type_into_json_is_named() {
    for (text, expected) in [
        (" \n", "the text is empty"),
        (
            "{\n  // note\n}",
            "line 2: not valid JSON: comments are not",
        ),
        ("```json\n{}\n```", "Markdown fence"),
        ("{\"é\": “x”}", "straight double quotes (column 7)"),
        ("{\"a\": NaN}", "NaN and Infinity"),
        ("{\u{A0}}", "no-break space"),
        ("[1,]", "trailing comma (column 4)"),
        ("{\"a\": [", "cut short"),
    ] {
        let message = problem(text).to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_snapshot_too_large_to_decode_is_not_encoded() {
    const NODES: usize = 2_000;
    let id = |n: usize| format!("{n:x<MAX_ID_BYTES$}");
    let mut dialogue = Dialogue::new("d", id(0)).node(id(NODES), Node::end());
    for n in 0..NODES {
        dialogue = dialogue.node(id(n), Node::jump(id(n + 1)));
    }
    let (mut director, game) = (from_code(dialogue), &mut Game::default());
    for context in 0..=MAX_JSON_BYTES / (NODES * MAX_ID_BYTES) {
        director.start("d", &context.to_string(), [], game).unwrap();
    }
    let result = director.capture().unwrap().encode();
    assert!(matches!(result, Err(EncodeSnapshotError::TooLarge(_))));
}

#[test]
fn an_encoding_that_cannot_be_read_is_named() {
    let utf32 = PINNED.chars().flat_map(|c| u32::from(c).to_le_bytes());
    for (bytes, expected) in [
        (utf32.collect(), "UTF-32"),
        (b"{\n\"caf\xE9\"".to_vec(), "line 2: the text is not UTF-8"),
        (b"\xFF\xFE{\0\x00\xD8{\0".to_vec(), "damaged UTF-16"),
        (b"\xFF\xFE{\0}".to_vec(), "UTF-16 that is cut short"),
    ] {
        let message = problem(bytes).to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn input_past_the_size_limit_is_refused_unread() {
    let found = problem(vec![0; MAX_JSON_BYTES + 1]);
    assert!(matches!(found.fault(), Fault::TooLarge(_)));
}
