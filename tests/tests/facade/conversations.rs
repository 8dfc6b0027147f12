//! The dialogue bridge.

use savestone::{
    Error, LoadRequest, SaveRequest, Saves,
    contributor::{Descriptor, ErrorKind},
    dialogue::{
        ActionStatus, ActionTicket, Attempt, CheckOutcome, Choice, Dialogue, DialogueContributor,
        Director, Graphs, Line, Node, OnMismatch, Participant, Provider, Scene, Status,
    },
};
use tempfile::TempDir;

use crate::support::*;

#[derive(Default)]
struct Purse(u32);

impl Provider for Purse {
    fn condition(&self, _: &str, _: &Scene<'_>) -> bool {
        true
    }

    fn check(&mut self, _: &str, _: Attempt, _: &Scene<'_>) -> CheckOutcome {
        true.into()
    }

    fn action(&mut self, action: &str, _: ActionTicket, _: &Scene<'_>) -> ActionStatus {
        if action == "walk" {
            return ActionStatus::Pending;
        }
        self.0 += 10;
        ActionStatus::Done
    }
}

/// The errand pays, and then stops at the line `offer`.
fn director(offer: &str) -> Director {
    let choice = Choice::new("accept", "Done.", "walk");
    let graphs = Graphs::new([
        Dialogue::new("gate", "work")
            .role("guard")
            .node("work", Node::call("errand", "bye"))
            .node("bye", Line::new("Bye.")),
        Dialogue::new("errand", "pay")
            .role("guard")
            .node("pay", Node::action("pay", offer))
            .node(
                offer,
                Line::new("Take this letter.").by("guard").choice(choice),
            )
            .node("walk", Node::action("walk", "end"))
            .node("end", Node::end()),
    ]);
    Director::new(graphs.unwrap())
}

fn bridged(dir: &TempDir, contributor: DialogueContributor) -> Saves {
    let mut saves = open(dir);
    saves.contributors().add(contributor).unwrap();
    saves
}

fn saved_at_the_offer(dir: &TempDir) -> (Saves, Director) {
    let (mut saves, mut director) = (
        bridged(dir, DialogueContributor::default()),
        director("offer"),
    );
    director
        .start("gate", "north", [("guard", Participant(1))], &mut Purse(0))
        .unwrap();
    saves.session().lend(&mut director).save("quick").unwrap();
    (saves, director)
}

#[test]
fn a_sub_dialogue_resumes_once_rebound_and_does_not_pay_again() {
    let dir = folder();
    let (_, before) = saved_at_the_offer(&dir);
    let (mut director, mut purse) = (director("offer"), Purse(0));
    let report = bridged(&dir, DialogueContributor::default())
        .session()
        .lend(&mut director)
        .load("quick")
        .unwrap();
    assert_eq!(report.header.versions.contributors["Dialogue.SaveGame"], 1);

    assert_eq!(
        (director.status(), director.stack()),
        (Status::NeedsParticipantRebind, before.stack())
    );
    director.bind("guard", Participant(2)).unwrap();
    assert_eq!(director.prompt(&purse).unwrap().text, "Take this letter.");
    director.choose("accept", &mut purse).unwrap();
    assert_eq!(purse.0, 0);
}

#[test]
fn participants_are_found_again_by_the_load() {
    let dir = folder();
    saved_at_the_offer(&dir);
    let contributor = DialogueContributor::default().with_participants(|role, context, game| {
        assert_eq!((role, context), ("guard", "north"));
        *game.get::<Option<Participant>>().ok()?
    });
    for (mut guard, status) in [
        (Some(Participant(2)), Status::AtLine),
        (None, Status::NeedsParticipantRebind),
    ] {
        let (mut saves, mut director) = (bridged(&dir, contributor.clone()), director("offer"));
        let mut session = saves.session().lend(&mut director).lend(&mut guard);
        session.load("quick").unwrap();
        drop(session);
        assert_eq!(director.status(), status);
    }
}

#[test]
fn a_pending_action_fails_a_manual_save_and_makes_an_autosave_wait() {
    let dir = folder();
    let (mut saves, mut director) = saved_at_the_offer(&dir);
    let Status::ActionPending(ticket) = director.choose("accept", &mut Purse(0)).unwrap() else {
        panic!("the walk takes time");
    };
    let (auto, before) = (saves.request_save(SaveRequest::autosave()), files(&dir));
    assert_says(
        saves
            .session()
            .lend(&mut director)
            .save("quick")
            .unwrap_err(),
        &["Dialogue.SaveGame", "action"],
    );
    assert!(saves.session().lend(&mut director).tick().is_empty());
    assert_eq!(files(&dir), before);

    director.finish_action(ticket, &mut Purse(0)).unwrap();
    frames(|| succeeded(saves.session().lend(&mut director).tick()) == [auto]);
}

#[test]
fn a_deleted_active_node_is_refused_or_ends_the_conversation_on_request() {
    let dir = folder();
    saved_at_the_offer(&dir);
    let strict = DialogueContributor::default();
    let mut patched = director("renamed");
    let error = bridged(&dir, strict.clone())
        .session()
        .lend(&mut patched)
        .load("quick")
        .unwrap_err();
    assert!(!error.touched_game() && patched.times_visited("errand", "north", "pay") == 0);
    assert_says(error, &["offer"]);

    for (contributor, request) in [
        (
            strict.clone().with_on_mismatch(OnMismatch::EndConversation),
            LoadRequest::quick(),
        ),
        (strict, LoadRequest::quick().best_effort()),
    ] {
        let mut patched = director("renamed");
        let report = bridged(&dir, contributor)
            .session()
            .lend(&mut patched)
            .load(request)
            .unwrap();
        assert!(report.notes().has_warnings());
        assert_eq!(
            (
                patched.status(),
                patched.times_visited("errand", "north", "pay")
            ),
            (Status::Idle, 1)
        );
    }
}

#[test]
fn a_payload_of_another_version_fails_in_preflight() {
    let dir = folder();
    let (mut saves, mut director) = saved_at_the_offer(&dir);
    let mut other = open(&dir);
    plug_in(
        &mut other,
        Descriptor::new("Dialogue.SaveGame", 1),
        br#"{"format":"DialogueRuntimeSnapshot","version":2}"#,
    );
    other.save("other").unwrap();

    let error = saves
        .session()
        .lend(&mut director)
        .load("other")
        .unwrap_err();
    assert!(
        matches!(&error, Error::Contributor(error) if matches!(error.kind, ErrorKind::Failed { .. }))
    );
    assert_says(error, &["version: expected 3, found 2"]);
    assert_eq!(director.status(), Status::AtLine);
}

#[test]
fn a_new_game_and_a_save_from_before_dialogue_both_clear_the_director() {
    let dir = folder();
    open(&dir).save("before").unwrap();
    for request in [LoadRequest::new_game(), "before".into()] {
        let (mut saves, mut director) = saved_at_the_offer(&dir);
        assert!(
            saves
                .session()
                .lend(&mut director)
                .load(request)
                .unwrap()
                .notes()
                .is_clean()
        );
        assert_eq!(
            (
                director.status(),
                director.times_visited("errand", "north", "pay")
            ),
            (Status::Idle, 0)
        );
    }
}

#[test]
fn a_director_that_was_not_lent_is_named() {
    let dir = folder();
    let (mut saves, _) = saved_at_the_offer(&dir);
    assert_says(saves.save("quick").unwrap_err(), &["Director"]);
    assert_says(saves.load("quick").unwrap_err(), &["Director"]);
}
