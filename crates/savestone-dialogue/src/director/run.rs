//! Runs nodes until the conversation waits for the player or for an action, or ends.

use std::collections::BTreeMap;

use super::TraversalError;
use crate::{
    ActionStatus, ActionTicket, ActivationScope, Attempt, CheckOutcome, Choice, Condition,
    DialogueId, Frame, Graphs, NodeId, Provider, Retry, Scene,
    graph::Kind,
    limits::{MAX_ORDINAL, MAX_STACK_DEPTH, MAX_STEPS},
    provider::Cast,
    snapshot::{CheckState, Conversation, History, Record, add},
};

pub(super) enum Step {
    /// Move the innermost frame to a node.
    Enter(NodeId),
    Call(DialogueId),
    Return,
    /// Wait for the player, or for the action with this ticket.
    Stop(Option<ActionTicket>),
}

/// Collects its changes apart from the director's state, so that an error or a panicking
/// provider leaves no half-made step behind.
pub(super) struct Run<'a> {
    pub(super) graphs: &'a Graphs,
    pub(super) history: &'a History,
    pub(super) cast: &'a Cast,
    pub(super) tickets_issued: &'a mut u64,
    pub(super) conversation: Conversation,
    pub(super) next_ordinal: u64,
    pub(super) changes: BTreeMap<DialogueId, Record>,
}

impl Run<'_> {
    pub(super) fn until_stop(
        &mut self,
        mut step: Step,
        provider: &mut dyn Provider,
    ) -> Result<Option<ActionTicket>, TraversalError> {
        let mut entered = 0;
        loop {
            step = match step {
                Step::Enter(node) => {
                    entered += 1;
                    self.enter(node, entered, provider)?
                }
                Step::Call(dialogue) => self.call(dialogue)?,
                Step::Return => self.leave(),
                Step::Stop(pending) => return Ok(pending),
            };
        }
    }

    fn call(&mut self, dialogue: DialogueId) -> Result<Step, TraversalError> {
        let Conversation {
            context, frames, ..
        } = &mut self.conversation;
        if let Some(caller) = frames.get(MAX_STACK_DEPTH - 1) {
            let (dialogue, node) = (caller.dialogue.clone(), caller.node.clone());
            return Err(TraversalError::StackOverflow { dialogue, node });
        }
        let ordinal = self.next_ordinal;
        if ordinal >= MAX_ORDINAL {
            return Err(TraversalError::OrdinalsExhausted);
        }
        let Some(graph) = self.graphs.get(&dialogue) else {
            return Err(TraversalError::UnknownDialogue(dialogue));
        };
        self.next_ordinal += 1;
        let caller = frames.last().map(|frame| &frame.scope);
        frames.push(Frame {
            scope: ActivationScope::new(context, caller, &dialogue, ordinal),
            dialogue,
            node: graph.start.clone(),
            ordinal,
        });
        Ok(Step::Enter(graph.start.clone()))
    }

    fn leave(&mut self) -> Step {
        self.conversation.frames.pop();
        let caller = self.conversation.frames.last();
        match caller.and_then(|frame| self.graphs.node(&frame.dialogue, &frame.node)) {
            Some(Kind::Call { next, .. }) => Step::Enter(next.clone()),
            _ => Step::Stop(None),
        }
    }

    fn enter(
        &mut self,
        node: NodeId,
        entered: usize,
        provider: &mut dyn Provider,
    ) -> Result<Step, TraversalError> {
        let Conversation {
            context, frames, ..
        } = &mut self.conversation;
        let frame = frames.last_mut().ok_or(TraversalError::NotActive)?;
        if entered > MAX_STEPS {
            let dialogue = frame.dialogue.clone();
            return Err(TraversalError::Runaway { dialogue, node });
        }
        frame.node = node.clone();
        let kind = self.graphs.node(&frame.dialogue, &node);
        let before = self.history.get(frame.dialogue.as_str(), context.as_str());
        let change = self.changes.entry(frame.dialogue.clone()).or_default();
        let scene = Scene {
            context,
            frame,
            cast: self.cast,
        };
        let step = match kind {
            Some(Kind::Line(_)) => Step::Stop(None),
            Some(Kind::Jump { next }) => Step::Enter(next.clone()),
            Some(Kind::Branch {
                when,
                then,
                otherwise,
            }) => {
                let holds = holds(when, [before, Some(change)], &scene, provider);
                Step::Enter(if holds { then } else { otherwise }.clone())
            }
            Some(Kind::Call { dialogue, .. }) => Step::Call(dialogue.clone()),
            Some(Kind::Check {
                check,
                retry,
                success,
                failure,
            }) => match resolve(check, *retry, before, change, &scene, provider) {
                CheckOutcome::Success => Step::Enter(success.clone()),
                CheckOutcome::Failure => Step::Enter(failure.clone()),
            },
            Some(Kind::Action { action, next }) => {
                *self.tickets_issued += 1;
                let ticket = ActionTicket(*self.tickets_issued);
                match provider.action(action, ticket, &scene) {
                    ActionStatus::Done => Step::Enter(next.clone()),
                    ActionStatus::Pending => Step::Stop(Some(ticket)),
                }
            }
            // Checked graphs have no dangling node.
            Some(Kind::End) | None => Step::Return,
        };
        // Counted last, so that a branch can ask whether it has itself been reached before.
        add(&mut change.visited, node, 1);
        Ok(step)
    }
}

fn resolve(
    check: &str,
    retry: Retry,
    before: Option<&Record>,
    change: &mut Record,
    scene: &Scene<'_>,
    provider: &mut dyn Provider,
) -> CheckOutcome {
    let node = &scene.frame.node;
    let state = change.checks.get(node).or_else(|| before?.checks.get(node));
    let attempts = match state {
        Some(state) if state.is_final(retry) => return state.last,
        Some(state) => state.attempts.saturating_add(1),
        None => 1,
    };
    let last = provider.check(check, Attempt::new(scene, attempts), scene);
    let state = CheckState { attempts, last };
    change.checks.insert(node.clone(), state);
    last
}

/// A dialogue's record from before this run, and what this run has added.
type Past<'a> = [Option<&'a Record>; 2];

fn holds(when: &Condition, past: Past<'_>, scene: &Scene<'_>, provider: &dyn Provider) -> bool {
    let mut records = past.into_iter().flatten();
    match when {
        Condition::Game(text) => provider.condition(text, scene),
        Condition::Visited(node) => records.any(|record| record.visited.contains_key(node)),
        Condition::Chosen(choice) => records.any(|record| record.chosen.contains_key(choice)),
        Condition::Not(inner) => !holds(inner, past, scene, provider),
    }
}

pub(super) fn is_on_offer(
    choice: &Choice,
    record: Option<&Record>,
    scene: &Scene<'_>,
    provider: &dyn Provider,
) -> bool {
    let used_up = choice.once && record.is_some_and(|r| r.chosen.contains_key(&choice.id));
    let allowed = |when| holds(when, [record, None], scene, provider);
    !used_up && choice.when.as_ref().is_none_or(allowed)
}
