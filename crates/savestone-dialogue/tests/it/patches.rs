use savestone_dialogue::*;

use crate::support::*;

#[test]
fn a_choice_inserted_before_the_saved_ones_changes_nothing_else() {
    let game = &mut Game::default();
    let saved = save(&at_offer(game));
    let haggle = r#"{ "id": "haggle""#;
    let inserted = format!(r#"{{ "id": "why", "text": "Why?", "next": "no" }}, {haggle}"#);
    let mut director = load(&edit(GATE, haggle, &inserted), &saved);

    assert!(director.prompt(game).unwrap().text.starts_with("Ten coins"));
    assert_eq!(offered(&director, game), ["why", "haggle", "accept"]);
    director.choose("accept", game).unwrap();
    assert_eq!(offered(&director, game), ["bribe", "leave"]);
}

fn without_the_active_node() -> String {
    GATE.replace(r#""no""#, r#""nope""#)
}

#[test]
fn a_deleted_active_node_is_refused_by_default_and_nothing_changes() {
    let game = &mut Game::default();
    let mut director = from_json(&without_the_active_node());
    director.start("gate", "south", CAST, game).unwrap();
    let before = save(&director);

    let snapshot = Snapshot::decode(PINNED).unwrap();
    let error = director.restore(&snapshot, Default::default()).unwrap_err();
    assert_eq!(error.place.path(), "snapshot.active.frames[1].node");
    let missing = Mismatch::MissingNode("errand".into(), "no".into());
    assert_eq!(error.mismatch, missing);
    assert_eq!(save(&director), before);
    assert_eq!(director.status(), Status::AtLine);
}

#[test]
fn a_deleted_active_node_ends_the_conversation_on_request_and_history_is_kept() {
    let mut director = from_json(&without_the_active_node());
    let snapshot = Snapshot::decode(PINNED).unwrap();
    let preview = director.check_restore(&snapshot, OnMismatch::EndConversation);
    assert_eq!(director.capture(), Ok(Snapshot::default()));

    let report = director.restore(&snapshot, OnMismatch::EndConversation);
    assert_eq!(report, preview);
    let report = report.unwrap();
    assert_eq!(report.status, Status::Idle);
    let warning = &report.warnings[0];
    assert!(matches!(warning, RestoreWarning::ConversationEnded(_)));
    let mut expected = after_haggling(&mut Game::default());
    expected.stop();
    assert_eq!(save(&director), save(&expected));
}

#[test]
fn a_stack_that_no_longer_fits_the_graphs_is_refused() {
    let call = r#""type": "call", "dialogue": "errand""#;
    let line = r#""type": "line", "role": "guard", "text": "Ten.""#;
    let snapshot = Snapshot::decode(PINNED).unwrap();
    for (patched, expected) in [
        (
            edit(GATE, r#""id": "gate""#, r#""id": "door""#),
            r#"frames[0].dialogue: there is no dialogue "gate""#,
        ),
        (
            edit(GATE, call, r#""type": "jump""#),
            r#"frames[0].node: node "work" of dialogue "gate" does not call"#,
        ),
        (
            edit(GATE, call, r#""type": "call", "dialogue": "gate""#),
            r#"does not call dialogue "errand""#,
        ),
        (
            edit(GATE, line, r#""type": "action", "action": "give_gold""#),
            r#"frames[1].node: node "no" of dialogue "errand" is not a line"#,
        ),
    ] {
        let result = from_json(&patched).check_restore(&snapshot, OnMismatch::Refuse);
        let error = result.unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn history_of_removed_content_is_reported_and_saved_again() {
    let mut director = after_haggling(&mut Game::default());
    director.stop();
    let snapshot = director.capture().unwrap();
    let patched = GATE
        .replace("errand", "chore")
        .replace("\"work\"", "\"job\"");
    let mut director = from_json(&patched.replace("\"ask\"", "\"inquire\""));

    let report = director.restore(&snapshot, OnMismatch::Refuse).unwrap();
    let expected = [
        RestoreWarning::UnknownDialogue("errand".into()),
        RestoreWarning::UnknownNode("gate".into(), "work".into()),
        RestoreWarning::UnknownChoice("gate".into(), "ask".into()),
    ];
    assert_eq!(report.warnings, expected);
    assert_eq!(director.capture(), Ok(snapshot));
}

#[test]
fn a_role_added_by_a_patch_must_be_bound_too() {
    let mut director = from_json(&edit(GATE, r#""player""#, r#""player", "dog""#));
    let snapshot = Snapshot::decode(PINNED).unwrap();
    let report = director.restore(&snapshot, OnMismatch::Refuse).unwrap();
    let roles = ["dog", "guard", "player"].map(RoleId::from);
    assert_eq!(report.missing_roles, roles);
    let changed = RestoreWarning::RolesChanged("gate".into());
    assert_eq!(report.warnings, [changed]);
}
