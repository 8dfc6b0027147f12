//! What the director asks of the game.

use std::collections::BTreeMap;

use crate::{ContextKey, Frame, RoleId};

/// The game's side of a conversation. The director borrows it for each call and saves none of
/// its state.
///
/// The text of conditions, checks and actions comes from the graph and means whatever the game
/// says it does.
pub trait Provider {
    /// Answers a condition. It is asked each time a line is shown, so it must change nothing.
    fn condition(&self, condition: &str, scene: &Scene<'_>) -> bool;

    /// Resolves a check. Roll from [`Attempt::seed`], and reloading cannot change the roll.
    fn check(&mut self, check: &str, attempt: Attempt, scene: &Scene<'_>) -> CheckOutcome;

    /// Performs an action, or begins it. After [`ActionStatus::Pending`], pass `ticket` to
    /// [`Director::finish_action`](crate::Director::finish_action) when it is over.
    fn action(&mut self, action: &str, ticket: ActionTicket, scene: &Scene<'_>) -> ActionStatus;
}

/// The game's handle for whoever plays a role, such as an entity's bits. It is never saved.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Participant(pub u64);

pub(crate) type Cast = BTreeMap<RoleId, Participant>;

/// Where the conversation is, and who is in it.
#[derive(Debug, Clone, Copy)]
pub struct Scene<'a> {
    pub(crate) context: &'a ContextKey,
    pub(crate) frame: &'a Frame,
    pub(crate) cast: &'a Cast,
}

impl<'a> Scene<'a> {
    /// The context that the conversation started in.
    pub fn context(&self) -> &'a ContextKey {
        self.context
    }

    /// The innermost dialogue, with its current node and activation scope.
    pub fn frame(&self) -> &'a Frame {
        self.frame
    }

    /// Who plays `role`.
    pub fn participant(&self, role: &str) -> Option<Participant> {
        self.cast.get(role).copied()
    }
}

/// The identity of one try at a check. It is the same before and after a reload.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Attempt {
    number: u32,
    seed: u64,
}

impl Attempt {
    pub(crate) fn new(scene: &Scene<'_>, number: u32) -> Self {
        let Frame { dialogue, node, .. } = scene.frame;
        // Ids hold no zero byte, so it keeps them apart.
        let bytes = [dialogue.as_str(), scene.context.as_str(), node.as_str()]
            .into_iter()
            .flat_map(|id| id.bytes().chain([0]))
            .chain(number.to_le_bytes());
        // FNV-1a, then the SplitMix64 finalizer so that the low bits make a fair die. Changing
        // either would re-roll the next check of every existing save.
        let mut seed = bytes.fold(0xCBF2_9CE4_8422_2325_u64, |hash, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01B3)
        });
        seed = (seed ^ (seed >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        seed = (seed ^ (seed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        seed ^= seed >> 31;
        Self { number, seed }
    }

    /// Which try this is at this check in this context, counted from 1.
    pub fn number(self) -> u32 {
        self.number
    }

    /// A hash of the dialogue, context, node and [number](Self::number), the same on every
    /// platform and release. Mix in a seed of your own to make playthroughs differ.
    ///
    /// The activation ordinal is left out, or a player could re-roll by loading and talking to
    /// someone else first.
    pub fn seed(self) -> u64 {
        self.seed
    }
}

/// How a check came out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum CheckOutcome {
    /// The dialogue goes on at the check's `success` node.
    Success,
    /// The dialogue goes on at the check's `failure` node.
    Failure,
}

impl From<bool> for CheckOutcome {
    fn from(passed: bool) -> Self {
        if passed { Self::Success } else { Self::Failure }
    }
}

/// Whether an action is over when [`Provider::action`] returns.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ActionStatus {
    /// The dialogue goes on at once.
    Done,
    /// The dialogue waits, and cannot be captured meanwhile.
    Pending,
}

/// Names one performance of an action, so that one which outlives a load cannot finish another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct ActionTicket(pub(crate) u64);
