//! Snapshots to JSON and back.

mod decode;
mod encode;

use crate::{Problem, limits::MAX_JSON_BYTES};

/// The envelope's `format`.
pub const FORMAT: &str = "DialogueRuntimeSnapshot";

/// The envelope's `version`, and the only one that decodes.
pub const FORMAT_VERSION: u32 = 3;

/// Why bytes are not a snapshot.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeSnapshotError {
    /// The envelope names another format.
    #[error("not a dialogue snapshot: format: expected {FORMAT:?}, found {found:?}")]
    #[non_exhaustive]
    WrongFormat {
        /// The format that it names.
        found: String,
    },
    /// The envelope names another version. Its payload was not looked at.
    #[error("unsupported dialogue snapshot: version: expected {FORMAT_VERSION}, found {found}")]
    #[non_exhaustive]
    UnsupportedVersion {
        /// The number that it gives, which may not be whole.
        found: String,
    },
    /// The text is malformed or contradicts itself.
    #[error("invalid dialogue snapshot: {0}")]
    Invalid(Problem),
}

impl DecodeSnapshotError {
    /// The snapshot's version, if a later release wrote it. Such a save must not be overwritten.
    pub fn later_version(&self) -> Option<u32> {
        let Self::UnsupportedVersion { found } = self else {
            return None;
        };
        let version = u32::try_from(found.parse::<u64>().ok()?).unwrap_or(u32::MAX);
        (version > FORMAT_VERSION).then_some(version)
    }

    /// The path of the offending field. Empty when the text as a whole is at fault.
    pub fn path(&self) -> String {
        match self {
            Self::WrongFormat { .. } => "format".to_owned(),
            Self::UnsupportedVersion { .. } => "version".to_owned(),
            Self::Invalid(problem) => problem.place().path(),
        }
    }
}

impl From<Problem> for DecodeSnapshotError {
    fn from(problem: Problem) -> Self {
        Self::Invalid(problem)
    }
}

/// Why a snapshot was not encoded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum EncodeSnapshotError {
    /// It takes this many bytes, which decoding would refuse.
    #[error("the dialogue snapshot takes {0} bytes, over the limit of {MAX_JSON_BYTES}")]
    TooLarge(usize),
    /// The JSON writer failed.
    #[error("cannot write the dialogue snapshot as JSON")]
    Json(#[source] Box<dyn std::error::Error + Send + Sync>),
}
