use std::fmt;

use savestone_contributor::ContributorError;
use savestone_format::FormatError;
use savestone_runtime::{ModelFailure, RuntimeError};
use savestone_serial::BoxError;
use savestone_store::{Interrupted, StoreError};

use crate::LoadReport;

/// Why a save or load did not succeed.
///
/// After a failed save, every slot is as it was. After a failed load the game is as it was, unless
/// [`touched_game`](Self::touched_game) says otherwise.
///
/// The errors of registration, contributors and [`Slots`](crate::Slots) convert into it with `?`.
/// `Debug` prints the message, since that is what `main` and `unwrap` show; `{:#?}` prints the causes.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The slot is missing, damaged, foreign or too new, or its storage failed.
    #[error(transparent)]
    Store(#[from] StoreError),

    /// The bytes are not a save that this build can read, or the save could not be encoded.
    #[error(transparent)]
    Format(#[from] FormatError),

    /// A value could not be captured, or does not fit today's types.
    #[error(transparent)]
    Runtime(RuntimeError),

    /// A contributor refused, or is missing.
    #[error(transparent)]
    Contributor(#[from] ContributorError),

    /// Models failed, so nothing was written. There is at least one.
    #[error("nothing was saved: {}", summary(.0))]
    Models(Vec<ModelFailure>),

    /// The game was replaced, but a part of it could not be restored.
    #[error("the game was loaded only in part: {}", .0.problems().collect::<Vec<_>>().join("; "))]
    Incomplete(Box<LoadReport>),

    /// The slot holds more than the running game, whose load was partial or failed.
    #[error(
        "the save {slot:?} holds progress that the game lacks after a failed load, and overwriting \
         it would lose that; save to another slot, or force this save"
    )]
    #[non_exhaustive]
    Protected {
        /// The slot that was to be replaced.
        slot: String,
    },

    /// A partial load has paused autosaves.
    #[error(
        "autosave is paused, since the game was loaded only in part; save by hand, or accept the \
         partial load to go on with autosaves"
    )]
    AutosavePaused,

    /// An autosave was held off when it could wait no longer.
    #[error("the game is holding autosaves off")]
    AutosaveHeld,

    /// There is no save to continue from.
    #[error("there is no save that can be loaded; start a new game")]
    NothingToContinue,

    /// No checkpoint has this name.
    #[error("there is no checkpoint called {name:?}")]
    #[non_exhaustive]
    NoCheckpoint {
        /// The name that was asked for.
        name: String,
    },

    /// The running game has no value under this key.
    #[error(
        "nothing has been put or loaded under {name:?}; if older saves lack it, use `get_optional`, \
         and if it was renamed, redirect it with `rename_type`"
    )]
    #[non_exhaustive]
    NoValue {
        /// The key's name.
        name: String,
    },

    /// The level callback did not become ready. The game's saved state is untouched.
    #[error(
        "the level {level:?} was not ready in time; a level that takes frames needs the ticked load"
    )]
    #[non_exhaustive]
    LevelNotReady {
        /// The level that the save names.
        level: String,
    },

    /// The game's own loader of old saves failed, or what it left could not be saved and read back.
    #[error("the old save could not be imported: {0}")]
    Import(#[source] BoxError),

    /// The request was cancelled, or was a waiting autosave that a load or a later autosave
    /// made pointless.
    #[error("the request was cancelled")]
    Cancelled,

    /// The game [has ended](crate::Saves::end_game) and this was an autosave, or its playthrough has
    /// been [erased](crate::Saves::request_erase).
    #[error("the game has ended, so it was not saved; load a save or start a new game first")]
    GameEnded,
}

impl Error {
    /// Whether the running game was changed before the failure.
    pub fn touched_game(&self) -> bool {
        matches!(self, Self::Incomplete(_) | Self::Import(_))
    }

    /// Whether the save is from a newer build, so that updating the game is the remedy.
    pub fn is_too_new(&self) -> bool {
        match self {
            Self::Store(StoreError::TooNew { .. }) | Self::Format(FormatError::TooNew(_)) => true,
            Self::Runtime(error) => error.is_too_new(),
            Self::Contributor(error) => error.is_too_new(),
            Self::Models(failures) => failures.iter().any(|failure| failure.cause.is_too_new()),
            _ => false,
        }
    }

    /// Whether the file is empty, cut short or damaged, so that a backup or a salvage is the remedy.
    pub fn is_damaged(&self) -> bool {
        match self {
            // A file that has taken the place of a save of ours may be what is left of it.
            Self::Store(
                StoreError::Damaged { .. }
                | StoreError::Foreign {
                    backup: Some(_), ..
                },
            ) => true,
            Self::Store(error) => has_damaged_pack(error),
            Self::Format(error) => error.is_damaged(),
            Self::Runtime(RuntimeError::Section {
                source: source @ FormatError::Pack(_),
                ..
            }) => source.is_damaged(),
            _ => false,
        }
    }

    /// Whether there is no such save or checkpoint, so that a new game replaces nothing. A save that
    /// only lacks [a value](Self::NoValue) is not missing.
    pub fn is_missing(&self) -> bool {
        matches!(
            self,
            Self::Store(StoreError::Missing { .. })
                | Self::NothingToContinue
                | Self::NoCheckpoint { .. }
        )
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (variant, cause): (_, &dyn fmt::Debug) = match self {
            _ if !f.alternate() => return fmt::Display::fmt(self, f),
            Self::Store(cause) => ("Store", cause),
            Self::Format(cause) => ("Format", cause),
            Self::Runtime(cause) => ("Runtime", cause),
            Self::Contributor(cause) => ("Contributor", cause),
            Self::Models(failures) => ("Models", failures),
            Self::Incomplete(report) => ("Incomplete", report),
            Self::Import(cause) => ("Import", cause),
            // The message says all that there is.
            _ => return fmt::Display::fmt(self, f),
        };
        f.debug_tuple(variant).field(cause).finish()
    }
}

impl From<RuntimeError> for Error {
    fn from(error: RuntimeError) -> Self {
        match error {
            RuntimeError::Cancelled => Self::Cancelled,
            error => Self::Runtime(error),
        }
    }
}

impl From<Interrupted> for Error {
    fn from(interrupted: Interrupted) -> Self {
        Self::Store(interrupted.into())
    }
}

pub(crate) fn has_damaged_pack(error: &StoreError) -> bool {
    matches!(error, StoreError::Packs { faults, .. } if faults.iter().any(|it| it.problem.is_damage()))
}

fn summary(failures: &[ModelFailure]) -> String {
    match failures {
        [] => String::new(),
        [only] => only.to_string(),
        [first, rest @ ..] => format!("{first} (and {} more)", rest.len()),
    }
}
