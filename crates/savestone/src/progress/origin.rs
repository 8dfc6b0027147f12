//! Where the running game came from, and whether all of it arrived.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use savestone_format::{Header, PlaythroughId, Timestamp};
use savestone_runtime::RuntimeError;
use savestone_store::{SlotInfo, StoreError};

use crate::Error;

/// The save that a game was loaded from.
#[derive(Clone)]
pub(crate) struct SourceSave {
    slot: Option<String>,
    /// Tells the save from any other, under whatever name it has by now.
    identity: (PlaythroughId, Timestamp),
}

impl SourceSave {
    pub(crate) fn is_named(&self, slot: &str) -> bool {
        self.slot.as_deref() == Some(slot)
    }

    pub(crate) fn is_in(&self, slot: &SlotInfo) -> bool {
        self.is_named(&slot.name) || slot.header.as_ref().map(identity) == Some(self.identity)
    }
}

fn identity(header: &Header) -> (PlaythroughId, Timestamp) {
    (header.playthrough, header.saved_at)
}

/// The default is that of a new game. A game shares it with its checkpoints, which lack whatever the
/// game lacks.
#[derive(Clone, Default)]
pub(crate) struct Origin {
    source: Option<SourceSave>,
    is_partial: Arc<AtomicBool>,
}

impl Origin {
    pub(crate) fn loaded(slot: Option<String>, header: &Header) -> Self {
        Self {
            source: Some(SourceSave {
                slot,
                identity: identity(header),
            }),
            ..Self::default()
        }
    }

    pub(crate) fn is_partial(&self) -> bool {
        self.is_partial.load(Ordering::Relaxed)
    }

    pub(crate) fn set_partial(&self, is_partial: bool) {
        self.is_partial.store(is_partial, Ordering::Relaxed);
    }

    /// A value that the game first asks for after the load can only fail then. The game will likely
    /// go on with a default, which must not quietly replace what the save holds.
    pub(crate) fn note_late_failure(&self, error: &RuntimeError) {
        let is_unreadable = matches!(
            error,
            RuntimeError::Read { .. }
                | RuntimeError::Section { .. }
                | RuntimeError::Inconsistent { .. }
                | RuntimeError::Panicked { .. }
        );
        if is_unreadable && self.source.is_some() {
            self.set_partial(true);
        }
    }

    /// The save that holds more than the running game, and so is only overwritten by force.
    pub(crate) fn protected(&self) -> Option<&SourceSave> {
        self.source.as_ref().filter(|_| self.is_partial())
    }

    /// A forced save is replacing `slot`. Should that fail, the source is still known by its identity.
    pub(crate) fn release(&mut self, slot: &str) {
        if let Some(source) = &mut self.source {
            source.slot.take_if(|own| own == slot);
        }
    }
}

/// Whether a game was ever started on purpose. One that ignores a failed "continue" goes on blank,
/// and must not save over its player's.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Start {
    #[default]
    Pending,
    Failed,
    Made,
}

impl Start {
    /// A missing save holds no progress. A damaged one will never load, so guarding it would block
    /// its slot for good, and the store keeps it when it is replaced.
    pub(crate) fn note_failed_load(&mut self, error: &Error) {
        let is_beyond_saving = error.is_missing()
            || error.is_damaged()
            || matches!(error, Error::Store(StoreError::Foreign { .. }));
        if *self == Self::Pending && !is_beyond_saving {
            *self = Self::Failed;
        }
    }
}
