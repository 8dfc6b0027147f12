use savestone_dialogue::*;

use crate::support::*;

#[test]
fn a_save_inside_a_sub_dialogue_resumes_without_giving_the_gold_twice() {
    let game = &mut Game::default();
    let before = at_offer(game);
    assert_eq!(game.gold, 10);

    let mut after = load(GATE, &save(&before));
    assert_eq!(after.stack(), before.stack());
    let text = before.prompt(game).unwrap().text;
    assert_eq!(after.prompt(game).unwrap().text, text);
    after.choose("accept", game).unwrap();
    assert_eq!(offered(&after, game), ["bribe", "leave"]);
    assert_eq!(game.gold, 10);
}

#[test]
fn traversal_is_refused_until_every_root_role_is_bound_again() {
    let game = &mut Game::default();
    let mut director = at_offer(game);
    let snapshot = director.capture().unwrap();
    let report = director.restore(&snapshot, OnMismatch::Refuse).unwrap();
    assert_eq!(report.status, Status::NeedsParticipantRebind);
    assert_eq!(report.missing_roles, ["guard", "player"].map(RoleId::from));
    assert_eq!(director.capture(), Ok(snapshot));

    let status = director.bind("guard", Participant(5));
    assert_eq!(status, Ok(Status::NeedsParticipantRebind));
    let refusal = Err(TraversalError::MissingParticipants(vec!["player".into()]));
    assert_eq!(director.choose("accept", game), refusal);
    assert_eq!(director.advance(game), refusal);

    assert_eq!(director.bind("player", Participant(6)), Ok(Status::AtLine));
    let speaker = director.prompt(game).unwrap().speaker;
    assert_eq!(speaker, Some(Participant(5)));
}

#[test]
fn a_retry_after_a_reload_keeps_its_scope_and_has_the_pinned_identity() {
    let game = &mut Game::default();
    let mut director = load(GATE, &save(&after_haggling(game)));
    director.advance(game).unwrap();
    director.choose("haggle", game).unwrap();

    let identities = game.attempts.iter().map(|(a, _)| (a.number(), a.seed()));
    assert_eq!(
        identities.collect::<Vec<_>>(),
        [(1, 0x960D_AF92_DFE8_436C), (2, 0xE989_F1FB_D1C2_AA9D)]
    );
    for (_, scope) in &game.attempts {
        assert_eq!(scope.as_str(), "north:gate#1/errand#2");
    }
}

#[test]
fn talking_to_someone_else_first_does_not_re_roll_a_check() {
    let (direct, game) = (&mut Game::default(), &mut Game::default());
    after_haggling(direct);

    let mut director = from_json(GATE);
    director.start("gate", "south", CAST, game).unwrap();
    director.choose("leave", game).unwrap();
    director.start("gate", "north", CAST, game).unwrap();
    director.choose("ask", game).unwrap();
    director.choose("haggle", game).unwrap();
    assert_eq!(game.attempts[0].0, direct.attempts[0].0);
}

#[test]
fn the_next_ordinal_is_saved_when_no_conversation_is_active() {
    let game = &mut Game::default();
    let mut director = at_offer(game);
    director.stop();
    let mut director = load(GATE, &save(&director));
    assert_eq!(director.status(), Status::Idle);
    director.start("gate", "south", CAST, game).unwrap();
    assert_eq!(director.stack()[0].activation_ordinal(), 3);
}

fn pending(director: &mut Director, game: &mut Game) -> ActionTicket {
    game.slow = true;
    match director.choose("ask", game) {
        Ok(Status::ActionPending(ticket)) => ticket,
        other => panic!("{other:?}"),
    }
}

#[test]
fn capture_fails_while_an_action_is_pending() {
    let game = &mut Game::default();
    let mut director = at_gate(game);
    let ticket = pending(&mut director, game);
    assert!(!director.can_capture());
    let Err(CaptureError::ActionPending { dialogue, node, .. }) = director.capture() else {
        panic!("the capture was not refused");
    };
    assert_eq!([dialogue.as_str(), node.as_str()], ["errand", "advance"]);
    assert_eq!(director.advance(game), Err(TraversalError::ActionPending));

    assert_eq!(director.finish_action(ticket, game), Ok(Status::AtLine));
    assert!(director.can_capture());
    assert_eq!(save(&director), save(&at_offer(&mut Game::default())));
}

#[test]
fn an_action_from_before_a_load_cannot_finish_one_from_after_it() {
    let game = &mut Game::default();
    let mut director = at_gate(game);
    let snapshot = director.capture().unwrap();
    let old = pending(&mut director, game);
    director.restore(&snapshot, OnMismatch::Refuse).unwrap();
    for (role, participant) in CAST {
        director.bind(role, participant).unwrap();
    }
    let new = pending(&mut director, game);
    let result = director.finish_action(old, game);
    assert_eq!(result, Err(TraversalError::StaleTicket));
    assert_eq!(director.finish_action(new, game), Ok(Status::AtLine));
}

#[test]
fn a_snapshot_does_not_follow_the_director() {
    let game = &mut Game::default();
    let mut director = after_haggling(game);
    let snapshot = director.capture().unwrap();
    director.advance(game).unwrap();
    assert_eq!(snapshot.encode().unwrap(), PINNED.as_bytes());
}

#[test]
fn a_reset_forgets_everything_but_the_graphs_on_any_thread() {
    let game = &mut Game::default();
    let mut director = at_gate(game);
    pending(&mut director, game);
    director.reset();
    let shared = std::sync::Arc::new(director);
    let other = shared.clone();
    let captured = std::thread::spawn(move || other.capture()).join().unwrap();
    assert_eq!(captured, Ok(Snapshot::default()));
    assert_eq!(shared.graphs().ids().count(), 2);
}

#[test]
fn history_and_retry_state_stay_apart_by_dialogue_and_context_through_a_reload() {
    let graphs = Graphs::new(["a", "b"].map(|id| {
        Dialogue::new(id, "roll")
            .node("roll", Node::check("luck", Retry::Always, "end", "end"))
            .node("end", Node::end())
    }));
    let (mut director, game) = (Director::new(graphs.unwrap()), &mut Game::default());
    for (dialogue, context) in [("a", "x"), ("a", "x"), ("b", "x"), ("a", "y"), ("a", "x")] {
        director.start(dialogue, context, [], game).unwrap();
        let snapshot = Snapshot::decode(save(&director)).unwrap();
        director.reset();
        director.restore(&snapshot, OnMismatch::Refuse).unwrap();
    }
    let numbers = game.attempts.iter().map(|(attempt, _)| attempt.number());
    assert_eq!(numbers.collect::<Vec<_>>(), [1, 2, 1, 1, 3]);
    let visits = [("a", "x"), ("a", "y"), ("b", "x"), ("b", "y")]
        .map(|(dialogue, context)| director.times_visited(dialogue, context, "roll"));
    assert_eq!(visits, [3, 1, 1, 0]);
}

#[test]
fn a_conversation_without_roles_resumes_with_nobody_to_bind() {
    let sign = || from_code(Dialogue::new("sign", "text").node("text", Line::new("Keep out.")));
    let (mut before, mut after, game) = (sign(), sign(), &mut Game::default());
    before.start("sign", "north", [], game).unwrap();
    let snapshot = Snapshot::decode(save(&before)).unwrap();
    let report = after.restore(&snapshot, OnMismatch::Refuse).unwrap();
    assert_eq!(report.status, Status::AtLine);
    assert_eq!(after.advance(game), Ok(Status::Idle));
}
