//! Runs conversations and keeps their history.

mod error;
mod redirect;
mod restore;
mod run;

use std::sync::Arc;

pub use error::{CaptureError, TraversalError};
pub use restore::{Mismatch, OnMismatch, RestoreError, RestoreReport, RestoreWarning};
use run::{Run, Step};

use crate::{
    ActionTicket, Choice, ChoiceId, ContextKey, DialogueId, Frame, Graphs, Line, Participant,
    Provider, RoleId, Scene, Snapshot,
    graph::Kind,
    id::check_id,
    provider::Cast,
    snapshot::{Conversation, Record},
};

/// Runs one conversation at a time, and remembers all that came before.
///
/// A call that fails leaves the director as it was. See the [crate docs](crate) for an example.
#[derive(Debug, Clone)]
pub struct Director {
    graphs: Graphs,
    /// Its frames always fit `graphs`, and rest at a line unless an action is pending.
    state: Snapshot,
    cast: Cast,
    pending: Option<ActionTicket>,
    /// Never reset, so that a ticket from before a load matches nothing after it.
    tickets_issued: u64,
}

/// What the director is waiting for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// No conversation is active.
    Idle,
    /// The player: show the [prompt](Director::prompt), then advance or choose.
    AtLine,
    /// The game, to [finish](Director::finish_action) this action.
    ActionPending(ActionTicket),
    /// The game, to [bind](Director::bind) participants after a restore.
    NeedsParticipantRebind,
}

/// The current line and the choices on offer.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Prompt<'a> {
    /// The role that speaks, or `None` for narration.
    pub role: Option<&'a RoleId>,
    /// Who plays that role.
    pub speaker: Option<Participant>,
    /// What is said.
    pub text: &'a str,
    /// In the graph's order. When there are none, call [`Director::advance`].
    pub choices: Vec<&'a Choice>,
}

impl Director {
    /// A director for a new game.
    pub fn new(graphs: Graphs) -> Self {
        Self {
            graphs,
            state: Snapshot::default(),
            cast: Cast::new(),
            pending: None,
            tickets_issued: 0,
        }
    }

    /// The graphs that it runs.
    pub fn graphs(&self) -> &Graphs {
        &self.graphs
    }

    /// What it is waiting for.
    pub fn status(&self) -> Status {
        match (&self.state.active, self.pending) {
            (None, _) => Status::Idle,
            (_, Some(ticket)) => Status::ActionPending(ticket),
            _ if self.missing_roles().next().is_some() => Status::NeedsParticipantRebind,
            _ => Status::AtLine,
        }
    }

    /// The active conversation's frames, root first. Empty when there is none.
    pub fn stack(&self) -> &[Frame] {
        self.state.stack()
    }

    /// The active conversation's context, which tells a game whom to bind after a restore.
    pub fn context(&self) -> Option<&ContextKey> {
        self.state.active.as_ref().map(|active| &active.context)
    }

    /// How often a node has been entered in a context.
    pub fn times_visited(&self, dialogue: &str, context: &str, node: &str) -> u32 {
        let record = self.state.history.get(dialogue, context);
        record.and_then(|r| r.visited.get(node)).map_or(0, |n| *n)
    }

    /// How often a choice has been taken in a context.
    pub fn times_chosen(&self, dialogue: &str, context: &str, choice: &str) -> u32 {
        let record = self.state.history.get(dialogue, context);
        record.and_then(|r| r.chosen.get(choice)).map_or(0, |n| *n)
    }

    /// Starts a conversation and runs it to its first stop. Each of the dialogue's roles needs a
    /// participant; those for other roles are ignored.
    pub fn start<'a>(
        &mut self,
        dialogue: &str,
        context: &str,
        participants: impl IntoIterator<Item = (&'a str, Participant)>,
        provider: &mut dyn Provider,
    ) -> Result<Status, TraversalError> {
        if self.state.active.is_some() {
            return Err(TraversalError::AlreadyActive);
        }
        let (dialogue, context) = (DialogueId::from(dialogue), ContextKey::from(context));
        let Some(graph) = self.graphs.get(&dialogue) else {
            return Err(TraversalError::UnknownDialogue(dialogue));
        };
        if let Err(reason) = check_id(context.as_str()) {
            return Err(TraversalError::InvalidContext { context, reason });
        }
        let cast: Cast = participants
            .into_iter()
            .filter_map(|(role, who)| Some((graph.roles.get(role)?.clone(), who)))
            .collect();
        let conversation = Conversation {
            context,
            roles: graph.roles.clone(),
            frames: Vec::new(),
        };
        require_cast(&conversation, &cast)?;
        self.run(conversation, cast, None, Step::Call(dialogue), provider)
    }

    /// The current line and choices. It changes nothing, so it can be called every frame.
    pub fn prompt(&self, provider: &dyn Provider) -> Result<Prompt<'_>, TraversalError> {
        let (line, scene) = self.line()?;
        let history = &self.state.history;
        let record = history.get(scene.frame.dialogue.as_str(), scene.context.as_str());
        let on_offer = |choice: &&Choice| run::is_on_offer(choice, record, &scene, provider);
        let role = line.role.as_ref();
        Ok(Prompt {
            role,
            speaker: role.and_then(|role| scene.participant(role.as_str())),
            text: &line.text,
            choices: line.choices.iter().filter(on_offer).collect(),
        })
    }

    /// Moves past a line that has no choice on offer, and runs to the next stop.
    pub fn advance(&mut self, provider: &mut dyn Provider) -> Result<Status, TraversalError> {
        if !self.prompt(provider)?.choices.is_empty() {
            return Err(TraversalError::ChoiceRequired);
        }
        let next = self.line()?.0.next.clone();
        self.resume(None, next.map_or(Step::Return, Step::Enter), provider)
    }

    /// Takes a choice that is on offer, and runs to the next stop.
    pub fn choose(
        &mut self,
        choice: &str,
        provider: &mut dyn Provider,
    ) -> Result<Status, TraversalError> {
        let offered = self.prompt(provider)?.choices;
        let Some(choice) = offered.into_iter().find(|offer| offer.id == *choice) else {
            return Err(TraversalError::ChoiceUnavailable(choice.into()));
        };
        let (id, next) = (choice.id.clone(), choice.next.clone());
        self.resume(Some(id), Step::Enter(next), provider)
    }

    /// Reports that the pending action is over, and runs to the next stop.
    pub fn finish_action(
        &mut self,
        ticket: ActionTicket,
        provider: &mut dyn Provider,
    ) -> Result<Status, TraversalError> {
        match self.current_node() {
            Some((Kind::Action { next, .. }, _)) if self.pending == Some(ticket) => {
                self.resume(None, Step::Enter(next.clone()), provider)
            }
            _ => Err(TraversalError::StaleTicket),
        }
    }

    /// Ends the conversation where it is, even during an action. History is kept.
    pub fn stop(&mut self) {
        self.state.active = None;
        self.cast.clear();
        self.pending = None;
    }

    /// Forgets everything but the graphs, for a new game.
    pub fn reset(&mut self) {
        self.stop();
        self.state = Snapshot::default();
    }

    /// The roles that need a participant before the conversation can go on.
    pub fn missing_roles(&self) -> impl Iterator<Item = &RoleId> {
        let active = self.state.active.iter();
        active.flat_map(|conversation| unbound(conversation, &self.cast))
    }

    /// Sets or replaces the participant for a role of the active conversation.
    pub fn bind(&mut self, role: &str, participant: Participant) -> Result<Status, TraversalError> {
        if !self.conversation()?.roles.contains(role) {
            return Err(TraversalError::UnknownRole(role.into()));
        }
        self.cast.insert(role.into(), participant);
        Ok(self.status())
    }

    /// Whether [`capture`](Self::capture) would succeed now.
    pub fn can_capture(&self) -> bool {
        self.pending.is_none()
    }

    /// Takes a snapshot without copying the history. Fails while an action is pending.
    pub fn capture(&self) -> Result<Snapshot, CaptureError> {
        match self.stack().last() {
            Some(frame) if !self.can_capture() => Err(CaptureError::ActionPending {
                dialogue: frame.dialogue.clone(),
                node: frame.node.clone(),
            }),
            _ => Ok(self.state.clone()),
        }
    }

    fn conversation(&self) -> Result<&Conversation, TraversalError> {
        self.state.active.as_ref().ok_or(TraversalError::NotActive)
    }

    fn current_node(&self) -> Option<(&Kind, Scene<'_>)> {
        let frame = self.stack().last()?;
        let scene = Scene {
            context: self.context()?,
            frame,
            cast: &self.cast,
        };
        Some((self.graphs.node(&frame.dialogue, &frame.node)?, scene))
    }

    fn line(&self) -> Result<(&Line, Scene<'_>), TraversalError> {
        require_cast(self.conversation()?, &self.cast)?;
        match self.current_node() {
            Some((Kind::Line(line), scene)) => Ok((line, scene)),
            _ => Err(TraversalError::ActionPending),
        }
    }

    fn resume(
        &mut self,
        chosen: Option<ChoiceId>,
        step: Step,
        provider: &mut dyn Provider,
    ) -> Result<Status, TraversalError> {
        let conversation = self.conversation()?.clone();
        self.run(conversation, self.cast.clone(), chosen, step, provider)
    }

    /// Runs on a copy of the conversation, and keeps the result only if it reaches a stop.
    fn run(
        &mut self,
        conversation: Conversation,
        cast: Cast,
        chosen: Option<ChoiceId>,
        step: Step,
        provider: &mut dyn Provider,
    ) -> Result<Status, TraversalError> {
        let mut run = Run {
            graphs: &self.graphs,
            history: &self.state.history,
            cast: &cast,
            tickets_issued: &mut self.tickets_issued,
            conversation,
            next_ordinal: self.state.next_ordinal,
            changes: Default::default(),
        };
        if let Some((choice, frame)) = chosen.zip(run.conversation.frames.last()) {
            let mut record = Record::default();
            record.chosen.insert(choice, 1);
            run.changes.insert(frame.dialogue.clone(), record);
        }
        self.pending = run.until_stop(step, provider)?;

        let (conversation, changes) = (run.conversation, run.changes);
        self.state.next_ordinal = run.next_ordinal;
        for (dialogue, change) in changes {
            let history = Arc::make_mut(&mut self.state.history);
            let context = conversation.context.clone();
            history.entry(dialogue, context).absorb(change);
        }
        if conversation.frames.is_empty() {
            self.stop();
        } else {
            self.state.active = Some(conversation);
            self.cast = cast;
        }
        Ok(self.status())
    }
}

fn unbound<'a>(conversation: &'a Conversation, cast: &Cast) -> impl Iterator<Item = &'a RoleId> {
    let roles = conversation.roles.iter();
    roles.filter(|role| !cast.contains_key(*role))
}

fn require_cast(conversation: &Conversation, cast: &Cast) -> Result<(), TraversalError> {
    let missing: Vec<_> = unbound(conversation, cast).cloned().collect();
    if missing.is_empty() {
        Ok(())
    } else {
        Err(TraversalError::MissingParticipants(missing))
    }
}
