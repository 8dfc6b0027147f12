use std::io;

use savestone::{
    StoreError,
    dialogue::{CaptureError, TraversalError},
};

/// Why a command failed. Every message is written for the player.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Saving, loading or streaming a region failed.
    #[error(transparent)]
    Saves(#[from] savestone::Error),
    /// The conversation cannot go on.
    #[error(transparent)]
    Conversation(savestone::BoxError),
    /// The command makes no sense here, for this reason.
    #[error("{0}")]
    Refused(String),
    /// Only an edited save can lack its player.
    #[error("this game has no player; load another save, or start a new game")]
    NoPlayer,
    /// A region of `soak --packs` is not as the save says.
    #[error("the region {0:?} does not hold what was saved for it")]
    WrongWarren(savestone::RegionName),
    /// The tour's second process failed, or got another game out of the save.
    #[error("the second process {0}")]
    SecondProcess(String),
    /// Standard input failed.
    #[error("cannot read the input: {0}")]
    Input(#[source] io::Error),
    /// Standard output failed.
    #[error("cannot write the output: {0}")]
    Output(#[source] io::Error),
}

impl Error {
    pub(crate) fn refused(reason: impl Into<String>) -> Self {
        Self::Refused(reason.into())
    }
}

macro_rules! wrap {
    ($variant:ident: $($source:ty),*) => {$(
        impl From<$source> for Error {
            fn from(source: $source) -> Self {
                Self::$variant(source.into())
            }
        }
    )*};
}

wrap!(Saves: StoreError);
wrap!(Conversation: TraversalError, CaptureError);
