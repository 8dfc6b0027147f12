//! The saves that a game may not replace at all, after a load that failed in whole or in part.

use savestone_format::PlaythroughId;
use savestone_store::{Health, SlotInfo, StoreError};

use super::{RunningGame, origin::SourceSave};
use crate::Error;

/// Whether a game was ever started on purpose. One that ignores a failed "continue" goes on blank.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Start {
    #[default]
    Pending,
    Failed,
    Made,
}

impl Start {
    /// A missing save holds no progress. A damaged one will never load, so guarding it would block
    /// its slot for good.
    pub(crate) fn note_failed_load(&mut self, error: &Error) {
        let is_beyond_saving = error.is_missing()
            || error.is_damaged()
            || matches!(error, Error::Store(StoreError::Foreign { .. }));
        if *self == Self::Pending && !is_beyond_saving {
            *self = Self::Failed;
        }
    }
}

/// What is protected from one save, as of its capture.
pub(crate) struct Guard {
    source: Option<SourceSave>,
    /// Set after a failed start, which protects the saves of every other playthrough.
    blank: Option<PlaythroughId>,
}

impl Guard {
    /// `None` if nothing is protected.
    pub(crate) fn of(game: &RunningGame, playthrough: PlaythroughId) -> Option<Self> {
        let source = game.origin().protected().cloned();
        let blank = (game.start == Start::Failed).then_some(playthrough);
        (source.is_some() || blank.is_some()).then_some(Self { source, blank })
    }

    pub(crate) fn protects(&self, slot: &SlotInfo) -> bool {
        let is_others = |blank| (slot.header.as_ref()).is_some_and(|it| it.playthrough != blank);
        self.source.iter().any(|source| source.is_in(slot)) || self.blank.is_some_and(is_others)
    }

    pub(crate) fn protects_other_playthroughs(&self) -> bool {
        self.blank.is_some()
    }

    /// The store refuses a slot that is too new by itself, with the remedy for that.
    pub(crate) fn check(&self, listed: &[SlotInfo], name: &str) -> Result<(), Error> {
        match listed.iter().find(|slot| slot.name == name) {
            Some(slot) if self.protects(slot) && !matches!(slot.health, Health::TooNew(_)) => {
                let slot = name.to_owned();
                Err(Error::Protected { slot })
            }
            _ => Ok(()),
        }
    }
}
