//! Ids that a patch has changed, and the `was` that leads to them.

use savestone_dialogue::*;

use crate::support::*;

const RELEASED: &str = r#"{"dialogues": [
  {"id": "gate", "start": "work", "nodes": [
    {"id": "work", "type": "call", "dialogue": "errand", "next": "done"},
    {"id": "done", "type": "end"}]},
  {"id": "errand", "start": "offer", "nodes": [
    {"id": "offer", "type": "line", "text": "Well?", "choices": [
      {"id": "haggle", "text": "More.", "next": "charm", "once": true},
      {"id": "again", "text": "Please.", "next": "charm"}]},
    {"id": "charm", "type": "check", "check": "", "success": "offer", "failure": "offer"}]}]}"#;

/// Each of these ids has a 2 after it, with or without a redirect.
fn renamed(ids: &[&str], redirects: bool) -> String {
    ids.iter().fold(RELEASED.to_owned(), |json, id| {
        let json = json.replace(&format!("\"{id}\""), &format!("\"{id}2\""));
        let declared = format!(r#""id": "{id}2""#);
        let was = if redirects {
            format!(r#", "was": "{id}""#)
        } else {
            String::new()
        };
        edit(&json, &declared, &format!("{declared}{was}"))
    })
}

fn haggled(json: &str, gate: &str, haggle: &str) -> String {
    let (mut director, game) = (from_json(json), &mut Game::default());
    director.start(gate, "north", [], game).unwrap();
    director.choose(haggle, game).unwrap();
    save(&director)
}

#[test]
fn a_redirected_save_equals_one_that_was_made_with_todays_ids() {
    let patch = renamed(
        &["gate", "work", "errand", "offer", "haggle", "charm"],
        true,
    );
    let old = Snapshot::decode(haggled(RELEASED, "gate", "haggle")).unwrap();
    let mut director = from_json(&patch);
    let report = director.restore(&old, OnMismatch::Refuse).unwrap();
    assert_eq!(report.warnings, []);
    assert_eq!(save(&director), haggled(&patch, "gate2", "haggle2"));
    assert_eq!(save(&load(&patch, &save(&director))), save(&director));
    assert_eq!(offered(&director, &Game::default()), ["again"]);
}

#[test]
fn a_late_redirect_joins_the_histories_and_keeps_a_success() {
    let ids = ["haggle", "charm"];
    let mut forgetful = load(&renamed(&ids, false), &haggled(RELEASED, "gate", "haggle"));
    let game = &mut Game {
        lucky: true,
        ..Game::default()
    };
    forgetful.choose("haggle2", game).unwrap();

    let mended = load(&renamed(&ids, true), &save(&forgetful));
    assert_eq!(mended.times_chosen("errand", "north", "haggle2"), 2);
    assert_eq!(mended.times_visited("errand", "north", "charm"), 0);
    assert!(save(&mended).contains(r#""node":"charm2","attempts":2,"passed":true"#));
}

#[test]
fn graphs_in_code_and_in_json_take_several_former_ids() {
    let code = Dialogue::new("a", "b").was("x").was("y");
    let choice = Choice::new("c", "", "d").was("x");
    let code = (code.node("b", Line::new("").choice(choice).was("x").was("y")))
        .node("d", Node::end().was("z"));
    let json = r#"{"dialogues": [{"id": "a", "was": ["x", "y"], "start": "b", "nodes": [
        {"id": "b", "was": ["x", "y"], "type": "line", "text": "", "choices": [
            {"id": "c", "was": "x", "text": "", "next": "d"}]},
        {"id": "d", "was": "z", "type": "end"}]}]}"#;
    assert_eq!(Dialogue::read_all(json).unwrap(), [code]);
    Graphs::from_json(json).unwrap();
}

#[test]
fn a_former_id_must_lead_to_one_place() {
    for (id, was, message) in [
        (
            "gate",
            r#""errand""#,
            "line 2, dialogues[0].was: dialogue \"errand\" in these graphs still exists",
        ),
        (
            "offer",
            r#""charm""#,
            "nodes[0].was: node \"charm\" in dialogue \"errand\" still exists",
        ),
        (
            "haggle",
            r#"["a", "a"]"#,
            "choices[0].was: the former choice \"a\" in dialogue \"errand\" is listed twice",
        ),
        ("offer", r#"[" a"]"#, "was[0]: \" a\" cannot be an id"),
        ("offer", "3", "was: expected a string"),
    ] {
        let declared = format!(r#""id": "{id}""#);
        let json = edit(RELEASED, &declared, &format!(r#"{declared}, "was": {was}"#));
        let error = Graphs::from_json(json).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn only_a_higher_whole_version_is_later() {
    for (version, later) in [
        ("4", Some(4)),
        ("4.0", Some(4)),
        ("2", None),
        ("3.5", None),
        ("-9", None),
    ] {
        let error = Snapshot::decode(format!(r#"{{"format": "{FORMAT}", "version": {version}}}"#));
        assert_eq!(error.unwrap_err().later_version(), later);
    }
}
