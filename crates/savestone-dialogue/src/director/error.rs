//! Why the director refused a call.

use crate::{
    ChoiceId, ContextKey, DialogueId, InvalidId, NodeId, RoleId,
    limits::{MAX_STACK_DEPTH, MAX_STEPS},
};

/// Why a conversation did not start or move. The director is as it was before the call.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TraversalError {
    /// No conversation is active.
    #[error("no conversation is active")]
    NotActive,
    /// Another conversation is active.
    #[error("a conversation is already active; finish or stop it first")]
    AlreadyActive,
    /// The graphs have no such dialogue.
    #[error("there is no dialogue {0:?}")]
    UnknownDialogue(DialogueId),
    /// The context key could not be saved.
    #[error("{context:?} cannot be a context key: {reason}")]
    #[non_exhaustive]
    InvalidContext {
        /// The key.
        context: ContextKey,
        /// The rule that it breaks.
        reason: InvalidId,
    },
    /// These roles have no participant.
    #[error("bind a participant to each of the roles {0:?} first")]
    MissingParticipants(Vec<RoleId>),
    /// The root dialogue has no such role.
    #[error("the active conversation has no role {0:?}")]
    UnknownRole(RoleId),
    /// The conversation is waiting for an action.
    #[error("an action is pending; finish it first")]
    ActionPending,
    /// The ticket's action has finished, or its conversation was stopped or loaded over.
    #[error("that action is not the one pending")]
    StaleTicket,
    /// The line has choices on offer, so it cannot be advanced past.
    #[error("the current line needs a choice")]
    ChoiceRequired,
    /// The choice is not on the current line, is used up, or its condition does not hold.
    #[error("choice {0:?} is not on offer")]
    ChoiceUnavailable(ChoiceId),
    /// [`MAX_STEPS`] nodes were entered without a stop.
    #[error(
        "dialogue {dialogue:?} loops at node {node:?}: {MAX_STEPS} nodes ran without reaching a line"
    )]
    #[non_exhaustive]
    Runaway {
        /// The dialogue that was running.
        dialogue: DialogueId,
        /// The node at which it was cut off.
        node: NodeId,
    },
    /// A call would make the stack deeper than [`MAX_STACK_DEPTH`].
    #[error(
        "node {node:?} of dialogue {dialogue:?} calls more than {MAX_STACK_DEPTH} dialogues deep"
    )]
    #[non_exhaustive]
    StackOverflow {
        /// The calling dialogue.
        dialogue: DialogueId,
        /// The call.
        node: NodeId,
    },
    /// The next ordinal has reached [`MAX_ORDINAL`](crate::limits::MAX_ORDINAL).
    #[error("no activation ordinals are left; next_activation_ordinal is at its limit")]
    OrdinalsExhausted,
}

/// Why the director's state could not be captured.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CaptureError {
    /// An action is half done: a load could neither repeat it nor skip it safely.
    #[error(
        "cannot save while the action at node {node:?} of dialogue {dialogue:?} is pending; save once it has finished"
    )]
    #[non_exhaustive]
    ActionPending {
        /// The dialogue that waits.
        dialogue: DialogueId,
        /// The action's node.
        node: NodeId,
    },
}
