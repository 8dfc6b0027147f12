//! Why a stored type could not be brought up to date and read.

use std::fmt;
use std::sync::Arc;

use super::edit::EditError;
use crate::path::{printable, shown};
use crate::{DecodeError, EncodeError, Nested};

/// Stored values could not be read as today's type.
///
/// The message names the stored type, the value, the field path and what to do.
#[derive(Clone, Debug)]
pub struct ReadError {
    type_name: Box<str>,
    kind: Box<ReadErrorKind>,
}

/// What went wrong in a [`ReadError`].
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadErrorKind {
    /// A newer build wrote the data, which must not be overwritten.
    #[error(
        "it was saved as version {stored}, but this build only knows up to {current}; update the game"
    )]
    #[non_exhaustive]
    TooNew {
        /// The version in the save.
        stored: u32,
        /// This build's version.
        current: u32,
    },
    /// The chain of steps has a gap.
    #[error(
        "no migration leads on from version {from}; add one with `Migrations::step`, whose number is \
         the version that it reads"
    )]
    #[non_exhaustive]
    MissingStep {
        /// The version that no step reads.
        from: u32,
    },
    /// The chain of steps forks.
    #[error("two migrations lead on from version {from}; keep one")]
    #[non_exhaustive]
    DuplicateStep {
        /// The version that two steps read.
        from: u32,
    },
    /// A step leads past the version of the key, so it would never run.
    #[error(
        "a migration leads on from version {from}, but the key is at version {current}; raise that \
         with `Key::with_version({next})`",
        next = from.saturating_add(1)
    )]
    #[non_exhaustive]
    UnusedStep {
        /// The highest version that a step reads.
        from: u32,
        /// The key's version.
        current: u32,
    },
    /// The bytes do not fit the type of that version.
    #[error("as version {version}: {source}")]
    #[non_exhaustive]
    Decode {
        /// The version that was being read: today's, or that of a step's old type.
        version: u32,
        /// What failed, and where.
        source: DecodeError,
    },
    /// A [`try_step`](crate::Migrations::try_step) refused a value.
    #[error("the migration from version {from} failed: {}", printable(&source.to_string(), 500))]
    #[non_exhaustive]
    Step {
        /// The version that the step reads.
        from: u32,
        /// The value's place in its block.
        index: usize,
        /// The step's own error.
        source: Arc<dyn std::error::Error + Send + Sync>,
    },
    /// What a step returned could not be written.
    #[error("the result of the migration from version {from} cannot be written: {source}")]
    #[non_exhaustive]
    Encode {
        /// The version that the step reads.
        from: u32,
        /// The value's place in its block.
        index: usize,
        /// What failed, and where.
        source: EncodeError,
    },
    /// A [merge](crate::Migrations::merge) was to run on a value that is stored apart from all others.
    #[error(
        "the migration from version {from} merges another type in, and only a load of the whole save has both"
    )]
    #[non_exhaustive]
    LoneMerge {
        /// The version that the step reads.
        from: u32,
    },
    /// No type is registered under the stored name.
    #[error("no type has that name; register it, or redirect it with `rename_type`")]
    UnknownType,
    /// The data was stored under another name than the key's.
    #[error(
        "the data is a `{}`; if that is its old name, redirect it with `rename_type`",
        shown(stored)
    )]
    #[non_exhaustive]
    OtherType {
        /// The name in the save.
        stored: String,
    },
}

impl ReadErrorKind {
    fn is_failed_step(&self) -> bool {
        match self {
            // The cause is what became of a nested type's steps, or else their panic.
            Self::Decode { source, .. } => std::error::Error::source(source)
                .is_some_and(|cause| cause.downcast_ref().is_none_or(Self::is_failed_step)),
            kind => matches!(kind, Self::Step { .. }),
        }
    }
}

impl ReadError {
    pub(crate) fn new(type_name: &str, kind: ReadErrorKind) -> Self {
        Self {
            type_name: type_name.into(),
            kind: Box::new(kind),
        }
    }

    pub(crate) fn decode(type_name: &str, version: u32, source: DecodeError) -> Self {
        match source.too_new() {
            Some((
                Nested {
                    name,
                    version: current,
                },
                stored,
            )) => Self::new(name, ReadErrorKind::TooNew { stored, current }),
            None => Self::new(type_name, ReadErrorKind::Decode { version, source }),
        }
    }

    /// The stored name of the type that was being read.
    #[must_use]
    pub fn type_name(&self) -> &str {
        &self.type_name
    }

    /// What went wrong.
    #[must_use]
    pub fn kind(&self) -> &ReadErrorKind {
        &self.kind
    }

    /// Whether a newer build wrote the data, which must then not be overwritten.
    #[must_use]
    pub fn is_too_new(&self) -> bool {
        matches!(*self.kind, ReadErrorKind::TooNew { .. })
    }

    /// Whether a step of the game has refused a value, or panicked on it.
    #[must_use]
    pub fn is_failed_step(&self) -> bool {
        self.kind.is_failed_step()
    }

    /// The place in its block of the value that failed, unless the block failed as a whole.
    #[must_use]
    pub fn index(&self) -> Option<usize> {
        match &*self.kind {
            ReadErrorKind::Decode { source, .. } => source.index(),
            ReadErrorKind::Step { index, .. } | ReadErrorKind::Encode { index, .. } => Some(*index),
            _ => None,
        }
    }

    /// The part that failed, such as `items[2].count`. Empty for the value as a whole.
    #[must_use]
    pub fn path(&self) -> String {
        match &*self.kind {
            ReadErrorKind::Decode { source, .. } => source.path(),
            ReadErrorKind::Encode { source, .. } => source.path(),
            ReadErrorKind::Step { source, .. } => {
                (source.downcast_ref()).map_or_else(String::new, EditError::path)
            }
            _ => String::new(),
        }
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot read `{}`", shown(&self.type_name))?;
        // Most blocks hold one value, where its place would only be noise.
        if let Some(index @ 1..) = self.index() {
            write!(f, " (value {index} of its block)")?;
        }
        let is_decode = matches!(*self.kind, ReadErrorKind::Decode { .. });
        write!(f, "{} {}", if is_decode { "" } else { ":" }, self.kind)
    }
}

impl std::error::Error for ReadError {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match &*self.kind {
            ReadErrorKind::Step { source, .. } => Some(&**source),
            kind => kind.source(),
        }
    }
}
