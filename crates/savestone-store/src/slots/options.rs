//! What a caller may ask of one operation, and what comes back.

use savestone_format::{History, Lineage, SaveGame, Versions};

use crate::{Backup, Durability, StoreError};

/// How to write a slot. The default replaces what is there, unless that is too new.
///
/// ```
/// use savestone_store::{Overwrite, SaveOptions};
///
/// let new_game = SaveOptions::default().with_overwrite(Overwrite::Never);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SaveOptions {
    /// Replace even a save that is too new, which is then set aside, or a file that cannot be read
    /// at all, which is then lost.
    pub force: bool,
    /// This build's versions, in place of those given to
    /// [`Slots::with_versions`](crate::Slots::with_versions).
    pub versions: Option<Versions>,
    /// What may be replaced.
    pub overwrite: Overwrite,
    /// Make it the save that "continue" finds, the first of
    /// [`Slots::list_latest_first`](crate::Slots::list_latest_first), whatever its time.
    pub latest: bool,
}

impl SaveOptions {
    /// Turns [`force`](field@Self::force) on.
    #[must_use]
    pub fn force(self) -> Self {
        Self {
            force: true,
            ..self
        }
    }

    /// Sets [`versions`](Self::versions).
    #[must_use]
    pub fn with_versions(self, versions: Versions) -> Self {
        let versions = Some(versions);
        Self { versions, ..self }
    }

    /// Turns [`latest`](field@Self::latest) on.
    #[must_use]
    pub fn latest(self) -> Self {
        Self {
            latest: true,
            ..self
        }
    }

    /// Sets [`overwrite`](Self::overwrite).
    #[must_use]
    pub fn with_overwrite(self, overwrite: Overwrite) -> Self {
        Self { overwrite, ..self }
    }
}

/// What a write may replace.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Overwrite {
    /// Whatever is there. Of racing writers the last wins, and the others' saves become backups.
    #[default]
    Any,
    /// Nothing: a slot that exists is [`StoreError::Exists`].
    Never,
    /// Only the save with this lineage, as last loaded or saved. Anything else is
    /// [`StoreError::Conflict`], so that no update is lost.
    Only(Lineage),
    /// Only a save that the new one [came from](History::came_from), or the one with this history.
    /// Any other is [`StoreError::Conflict`]. A damaged slot is judged by its newest good backup.
    Known(Option<History>),
}

/// How to load a slot.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoadOptions {
    /// If the slot is damaged, load its newest good backup and say so in [`Loaded::fallback`].
    pub fall_back: bool,
    /// This build's versions, in place of those given to
    /// [`Slots::with_versions`](crate::Slots::with_versions).
    pub versions: Option<Versions>,
}

impl LoadOptions {
    /// Turns [`fall_back`](field@Self::fall_back) on.
    #[must_use]
    pub fn fall_back(self) -> Self {
        Self {
            fall_back: true,
            ..self
        }
    }

    /// Sets [`versions`](Self::versions).
    #[must_use]
    pub fn with_versions(self, versions: Versions) -> Self {
        let versions = Some(versions);
        Self { versions, ..self }
    }
}

/// A write that took effect.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Written {
    /// The lineage that the slot now has.
    pub lineage: Lineage,
    /// The size of its file in bytes.
    pub size: u64,
    /// Whether it will outlast a power cut.
    pub durability: Durability,
    /// The saves that it [kept](Backup::is_kept), since it does not descend from them.
    pub kept: Vec<Backup>,
}

/// A save whose every checksum holds.
#[derive(Debug)]
#[non_exhaustive]
pub struct Loaded {
    /// The save.
    pub game: SaveGame,
    /// Set when this is a backup and not the slot itself. Tell the player.
    pub fallback: Option<Fallback>,
}

/// Which backup was loaded in place of a slot, and why.
#[derive(Debug)]
#[non_exhaustive]
pub struct Fallback {
    /// The backup.
    pub backup: Backup,
    /// What is wrong with the slot.
    pub cause: StoreError,
}
