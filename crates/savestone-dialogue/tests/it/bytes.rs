use savestone_dialogue::{limits::MAX_ORDINAL, *};
use serde_json::Value;

use crate::support::*;

#[test]
fn the_bytes_are_pinned_in_both_directions() {
    let director = after_haggling(&mut Game::default());
    assert_eq!(save(&director), PINNED);
    let decoded = Snapshot::decode(PINNED).unwrap();
    assert_eq!(decoded, director.capture().unwrap());
}

#[test]
fn equal_states_give_equal_bytes_however_they_were_reached() {
    let play = |contexts: [&str; 3], participant| {
        let (mut director, game) = (from_json(GATE), &mut Game::default());
        for context in contexts {
            let cast = CAST.map(|(role, _)| (role, Participant(participant)));
            director.start("gate", context, cast, game).unwrap();
            director.choose("leave", game).unwrap();
        }
        save(&director)
    };
    assert_eq!(play(["a", "б", "\"c"], 1), play(["\"c", "a", "б"], 2));
}

#[test]
fn a_snapshot_reads_the_same_however_it_was_saved() {
    let mut forms = resaved(PINNED);
    forms.push(PINNED.replace(":3", ":3.0").replace(":2", ":0.2e1").into());
    let mut reversed: Value = serde_json::from_str(PINNED).unwrap();
    for list in ["definitions", "history", "active/required_roles"] {
        let list = reversed.pointer_mut(&format!("/snapshot/{list}")).unwrap();
        list.as_array_mut().unwrap().reverse();
    }
    forms.push(reversed.to_string().into());
    for form in forms {
        let bytes = Snapshot::decode(form).unwrap().encode().unwrap();
        assert_eq!(bytes, PINNED.as_bytes());
    }
}

#[test]
fn a_graph_file_reads_the_same_however_it_was_saved() {
    let expected = Dialogue::read_all(GATE).unwrap();
    for form in resaved(GATE) {
        assert_eq!(Dialogue::read_all(form).unwrap(), expected);
    }
}

#[test]
fn an_empty_history_entry_is_the_same_as_none() {
    let empty = r#""history":[{"dialogue":"gate","context":"x","visited":{},"chosen":{}},"#;
    let decoded = Snapshot::decode(edit(PINNED, r#""history":["#, empty)).unwrap();
    assert_eq!(decoded, Snapshot::decode(PINNED).unwrap());
}

#[test]
fn only_integers_that_other_tools_keep_exact_are_accepted() {
    let with_next = |n: u64| edit(PINNED, "_ordinal\":3", &format!("_ordinal\":{n}"));
    let highest = Snapshot::decode(with_next(MAX_ORDINAL)).unwrap();
    assert_eq!(highest.next_activation_ordinal(), 9_007_199_254_740_991);
    let error = Snapshot::decode(with_next(MAX_ORDINAL + 1)).unwrap_err();
    assert_eq!(error.path(), "snapshot.next_activation_ordinal");
}

#[test]
fn a_count_at_its_limit_stays_there() {
    let game = &mut Game::default();
    let saved = edit(PINNED, r#""offer":1"#, r#""offer":4294967295"#);
    let mut director = load(GATE, &saved);
    director.advance(game).unwrap();
    let director = load(GATE, &save(&director));
    assert_eq!(director.times_visited("errand", "north", "offer"), u32::MAX);
}

#[test]
fn the_bytes_hold_nothing_of_the_games_state_or_the_graphs_text() {
    let retold = edit(
        &edit(GATE, "Ten coins", "Zehn Münzen"),
        r#""check": ""#,
        r#""check": "hard "#,
    );
    let (mut director, game) = (from_json(&retold), &mut Game::default());
    game.gold = 12_345;
    director.start("gate", "north", CAST, game).unwrap();
    for choice in ["ask", "haggle"] {
        director.prompt(game).unwrap();
        director.choose(choice, game).unwrap();
    }
    assert_eq!(save(&director), PINNED);
}
