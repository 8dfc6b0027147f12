//! Gives a snapshot today's ids.

use std::sync::Arc;

use crate::{
    ActivationScope, CheckOutcome, Snapshot,
    graph::Redirects,
    snapshot::{CheckState, Conversation, History, add},
};

pub(super) fn redirected(snapshot: &Snapshot, redirects: &Redirects) -> Snapshot {
    let mut state = snapshot.clone();
    if !redirects.is_empty() {
        state.history = Arc::new(history(&snapshot.history, redirects));
        if let Some(active) = &mut state.active {
            redirect_frames(active, redirects);
        }
    }
    state
}

/// A save can hold both the old and the new id, after a roll-back or a redirect that came late. Both
/// things happened, so their counts are added.
fn history(saved: &History, redirects: &Redirects) -> History {
    let mut history = History::default();
    for (dialogue, context, saved) in saved.records() {
        let dialogue = redirects.dialogue(dialogue);
        let record = history.entry(dialogue.clone(), context.clone());
        for (node, &count) in &saved.visited {
            add(&mut record.visited, redirects.node(&dialogue, node), count);
        }
        for (choice, &count) in &saved.chosen {
            add(
                &mut record.chosen,
                redirects.choice(&dialogue, choice),
                count,
            );
        }
        for (node, &state) in &saved.checks {
            (record.checks.entry(redirects.node(&dialogue, node)))
                .and_modify(|other| *other = merged(*other, state))
                .or_insert(state);
        }
    }
    history
}

/// Nothing says which attempt was the last, so a success is never taken away.
fn merged(first: CheckState, second: CheckState) -> CheckState {
    CheckState {
        attempts: first.attempts.saturating_add(second.attempts),
        last: [first.last, second.last]
            .contains(&CheckOutcome::Success)
            .into(),
    }
}

fn redirect_frames(active: &mut Conversation, redirects: &Redirects) {
    let mut caller = None;
    for frame in &mut active.frames {
        frame.dialogue = redirects.dialogue(&frame.dialogue);
        frame.node = redirects.node(&frame.dialogue, &frame.node);
        // A scope spells out the dialogues on the stack, and decoding checks that it does.
        frame.scope = ActivationScope::new(&active.context, caller, &frame.dialogue, frame.ordinal);
        caller = Some(&frame.scope);
    }
}
