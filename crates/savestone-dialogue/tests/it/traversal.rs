use savestone_dialogue::{limits::*, *};

use crate::support::*;

#[test]
fn a_sub_dialogue_returns_and_choices_follow_history_and_the_game() {
    let game = &mut Game::default();
    let mut director = at_gate(game);
    let speaker = director.prompt(game).unwrap().speaker;
    assert_eq!(speaker, Some(Participant(1)));
    assert_eq!(offered(&director, game), ["ask", "leave"]);

    director.choose("ask", game).unwrap();
    assert_eq!(director.stack().len(), 2);
    director.choose("accept", game).unwrap();
    assert_eq!(offered(&director, game), ["bribe", "leave"]);

    director.choose("bribe", game).unwrap();
    assert_eq!(director.advance(game), Ok(Status::Idle));
    assert_eq!(director.times_visited("gate", "north", "halt"), 2);
    assert_eq!(director.times_chosen("errand", "north", "accept"), 1);
}

#[test]
fn each_context_has_its_own_history_and_retry_state() {
    let game = &mut Game::default();
    let mut director = after_haggling(game);
    director.stop();
    director.start("gate", "south", CAST, game).unwrap();
    director.choose("ask", game).unwrap();
    director.choose("haggle", game).unwrap();

    let [(north, _), (south, scope)] = &game.attempts[..] else {
        panic!("expected two attempts");
    };
    assert_eq!((north.number(), south.number()), (1, 1));
    assert_ne!(north.seed(), south.seed());
    assert_eq!(scope.as_str(), "south:gate#3/errand#4");
}

#[test]
fn a_line_whose_choices_are_used_up_goes_on_to_next() {
    let game = &mut Game::default();
    let ask = Choice::new("ask", "?", "menu").once();
    let dialogue = Dialogue::new("d", "menu")
        .node("menu", Line::new("Well?").choice(ask).next("test"))
        .node(
            "test",
            Node::branch(Condition::Chosen("ask".into()), "bye", "menu"),
        )
        .node("bye", Line::new("Bye."));
    let mut director = from_code(dialogue);
    director.start("d", "c", [], game).unwrap();
    director.choose("ask", game).unwrap();
    director.advance(game).unwrap();
    assert_eq!(director.prompt(game).unwrap().text, "Bye.");
}

#[test]
fn retry_rules_decide_when_the_last_outcome_stands() {
    // The game's luck on four visits is: bad, bad, good, bad.
    for (retry, attempts, expected) in [
        (Retry::Never, 1, "----"),
        (Retry::MaxAttempts(2), 2, "----"),
        (Retry::MaxAttempts(9), 3, "--++"),
        (Retry::UntilSuccess, 3, "--++"),
        (Retry::Always, 4, "--+-"),
    ] {
        let dialogue = Dialogue::new("d", "roll")
            .node("roll", Node::check("luck", retry, "won", "lost"))
            .node("won", Line::new("+"))
            .node("lost", Line::new("-"));
        let (mut director, game) = (from_code(dialogue), &mut Game::default());
        let mut outcomes = String::new();
        for lucky in [false, false, true, false] {
            game.lucky = lucky;
            director.start("d", "c", [], game).unwrap();
            outcomes += director.prompt(game).unwrap().text;
            director.advance(game).unwrap();
        }
        let found = (game.attempts.len(), &*outcomes);
        assert_eq!(found, (attempts, expected), "{retry:?}");
    }
}

#[test]
fn a_refused_call_changes_nothing() {
    use TraversalError::*;
    let game = &mut Game::default();
    let mut director = from_json(GATE);
    assert_eq!(director.advance(game), Err(NotActive));
    assert_eq!(director.bind("guard", Participant(1)), Err(NotActive));
    let result = director.start("inn", "north", CAST, game);
    assert_eq!(result, Err(UnknownDialogue("inn".into())));
    let result = director.start("gate", "north", [CAST[0]], game);
    assert_eq!(result, Err(MissingParticipants(vec!["player".into()])));
    for context in ["", "a\n", " a", &"x".repeat(MAX_ID_BYTES + 1)] {
        let result = director.start("gate", context, CAST, game);
        assert!(matches!(result, Err(InvalidContext { .. })), "{context:?}");
    }
    assert_eq!(director.capture(), Ok(Snapshot::default()));

    director.start("gate", "north", CAST, game).unwrap();
    let before = save(&director);
    assert_eq!(director.start("gate", "x", CAST, game), Err(AlreadyActive));
    assert_eq!(director.advance(game), Err(ChoiceRequired));
    for choice in ["bribe", "accept"] {
        let result = director.choose(choice, game);
        assert_eq!(result, Err(ChoiceUnavailable(choice.into())));
    }
    let result = director.bind("cook", Participant(3));
    assert_eq!(result, Err(UnknownRole("cook".into())));
    assert_eq!(save(&director), before);
}

fn until_rich(again: Node) -> Director {
    let rich = Condition::Game("has_gold".into());
    let go = Choice::new("go", "Go.", "test").once();
    from_code(
        Dialogue::new("d", "first")
            .node(
                "first",
                Node::branch(Condition::Visited("first".into()), "test", "hello"),
            )
            .node("hello", Line::new("Hello.").choice(go))
            .node("test", Node::branch(rich, "done", "again"))
            .node("again", again)
            .node("done", Node::end()),
    )
}

#[test]
fn a_loop_or_recursion_that_the_game_never_ends_is_an_error_and_is_undone() {
    let game = &mut Game::default();
    for (again, message) in [
        (Node::jump("test"), "\"d\" loops at node"),
        (
            Node::check("luck", Retry::Always, "test", "test"),
            "\"d\" loops at node",
        ),
        (Node::call("d", "done"), "more than 64 dialogues deep"),
    ] {
        let mut director = until_rich(again);
        director.start("d", "c", [], game).unwrap();
        let before = save(&director);
        let error = director.choose("go", game).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
        assert_eq!(save(&director), before);
    }
}

#[test]
fn the_deepest_stack_can_be_saved_and_restored() {
    let game = &mut Game::default();
    let dialogue = Dialogue::new("d", "line")
        .node("line", Line::new("Deeper.").next("call"))
        .node("call", Node::call("d", "line"));
    let mut director = from_code(dialogue);
    director.start("d", "c", [], game).unwrap();
    while director.advance(game).is_ok() {}
    assert_eq!(director.stack().len(), MAX_STACK_DEPTH);

    let snapshot = Snapshot::decode(save(&director)).unwrap();
    director.reset();
    director.restore(&snapshot, OnMismatch::Refuse).unwrap();
    assert_eq!(director.stack().len(), MAX_STACK_DEPTH);
}

#[test]
fn the_last_ordinal_is_never_given_out() {
    let game = &mut Game::default();
    let last_but_one = format!("_ordinal\":{}", MAX_ORDINAL - 1);
    let saved = edit(&save(&from_json(GATE)), "_ordinal\":1", &last_but_one);
    let mut director = load(GATE, &saved);
    director.start("gate", "north", CAST, game).unwrap();
    let result = director.choose("ask", game);
    assert_eq!(result, Err(TraversalError::OrdinalsExhausted));
    let saved = save(&director);
    assert_eq!(save(&load(GATE, &saved)), saved);
}
