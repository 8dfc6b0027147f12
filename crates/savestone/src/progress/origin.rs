//! Where the running game came from, and whether all of it arrived.

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicU32, Ordering},
};

use savestone_format::{Branch, Header, History, PlaythroughId, Timestamp};
use savestone_runtime::RuntimeError;
use savestone_serial::{Code, ImportReport, Severity};
use savestone_store::SlotInfo;

/// The save that a game was loaded from.
#[derive(Clone)]
pub(crate) struct SourceSave {
    slot: Option<String>,
    /// Tells the save from any other, under whatever name it has by now.
    identity: (PlaythroughId, Timestamp),
}

impl SourceSave {
    pub(crate) fn is_in(&self, slot: &SlotInfo) -> bool {
        self.slot.as_ref() == Some(&slot.name)
            || slot.header.as_ref().map(identity) == Some(self.identity)
    }
}

fn identity(header: &Header) -> (PlaythroughId, Timestamp) {
    (header.playthrough, header.saved_at)
}

/// The save that a game came from, and what it has lost of it. The default is that of a new game. A
/// game shares it with its checkpoints, which lack whatever the game lacks.
#[derive(Clone, Default)]
pub(crate) struct Origin {
    source: Option<SourceSave>,
    is_partial: Arc<AtomicBool>,
    /// How often the game has lost something. `accept_partial` does not reset it.
    losses: Arc<AtomicU32>,
}

impl Origin {
    pub(crate) fn is_partial(&self) -> bool {
        self.is_partial.load(Ordering::Relaxed)
    }

    pub(crate) fn note_partial(&self) {
        self.is_partial.store(true, Ordering::Relaxed);
        self.note_loss();
    }

    pub(crate) fn accept_partial(&self) {
        self.is_partial.store(false, Ordering::Relaxed);
    }

    pub(crate) fn note_loss(&self) {
        self.losses.fetch_add(1, Ordering::Relaxed);
    }

    /// Records a loss if the `notes` of reading stored data, in a load or later, show one.
    ///
    /// Only the first such loss counts, since the last save before it holds all that the game was
    /// loaded with. So a game that reads an outdated value in every frame keeps one save, not each.
    pub(crate) fn note_reading(&self, notes: &ImportReport) {
        if has_loss(notes) {
            self.note_unread();
        }
    }

    /// The game lacks something that it was loaded with. As for [`Self::note_reading`], it counts once.
    pub(crate) fn note_unread(&self) {
        self.losses.fetch_max(1, Ordering::Relaxed);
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
            self.note_partial();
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

/// Whether the next save may lack something that the save behind these notes holds.
pub(crate) fn has_loss(notes: &ImportReport) -> bool {
    // These are about other files, or about data that is carried into the next save.
    const HARMLESS: [Code; 5] = [
        Code::ABSENT_ACTOR,
        Code::CORRUPT,
        Code::MISSING_CONTENT,
        Code::PASSED_OVER,
        Code::UNKNOWN_TYPE,
    ];
    let mut warnings = (notes.messages().iter()).filter(|it| it.severity == Severity::Warning);
    notes.has_errors()
        || (notes.has_warnings() && notes.omitted() > 0)
        || warnings.any(|it| !HARMLESS.contains(&it.code))
}

/// What the loader of one of the game's own old saves has said of it.
#[derive(Default)]
pub(crate) struct Imported {
    /// The time for the next save.
    pub(crate) saved_at: Option<Timestamp>,
    /// What migrating its data changed or dropped.
    pub(crate) notes: ImportReport,
}

/// A game's origin and the saves that it has made since. The default is that of a new game.
#[derive(Default)]
pub(crate) struct Ancestry {
    pub(crate) origin: Origin,
    pub(crate) branch: Branch,
    pub(crate) imported: Box<Imported>,
    /// How many of the origin's losses the branch knows of.
    noted_losses: u32,
}

impl Ancestry {
    pub(crate) fn loaded(slot: Option<String>, header: &Header, history: History) -> Self {
        let source = SourceSave {
            slot,
            identity: identity(header),
        };
        Self {
            origin: Origin {
                source: Some(source),
                ..Origin::default()
            },
            branch: history.into(),
            ..Self::default()
        }
    }

    /// For a checkpoint, and for each game that goes on from it.
    pub(crate) fn fork(&self) -> Self {
        Self {
            origin: self.origin.clone(),
            branch: self.branch.fork(),
            imported: Box::default(),
            noted_losses: self.noted_losses,
        }
    }

    /// The history of a save that is captured now.
    pub(crate) fn add_save(&mut self, header: &Header) -> History {
        let losses = self.origin.losses.load(Ordering::Relaxed);
        if std::mem::replace(&mut self.noted_losses, losses) != losses {
            self.branch.note_loss();
        }
        self.branch.add(header)
    }
}
