//! The failure of one model, which need not fail its save or load.

use std::fmt;

use super::RuntimeError;

/// A model that was not saved, or not loaded.
#[derive(Debug)]
#[non_exhaustive]
pub struct ModelFailure {
    /// The space that its key is in.
    pub record_type: RecordType,
    /// Its key, or nothing if it has none.
    pub key: String,
    /// The step that failed.
    pub kind: FailureKind,
    /// Why, and what to do.
    pub cause: RuntimeError,
}

impl ModelFailure {
    pub(crate) fn new(
        record_type: RecordType,
        key: &str,
        kind: FailureKind,
        cause: RuntimeError,
    ) -> Self {
        Self {
            record_type,
            key: key.to_owned(),
            kind,
            cause,
        }
    }
}

impl fmt::Display for ModelFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.key.as_str() {
            "" => self.cause.fmt(f),
            key => write!(f, "model {key:?}: {}", self.cause),
        }
    }
}

impl std::error::Error for ModelFailure {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&self.cause)
    }
}

/// The step at which a model failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FailureKind {
    /// Its object has no key or no model, shares its key or is locked, or a collector panicked.
    Collection,
    /// Its record could not be read.
    Record,
    /// Its load target could not be prepared.
    LoadTarget,
    /// It was not ready in time.
    TimedOut,
    /// It was not ready in a call that cannot wait.
    NeedsFrame,
    /// Another of its hooks failed or panicked.
    Hook,
    /// The load was cancelled before its turn.
    Cancelled,
}

/// The space of keys that a record is in. The same key may be in both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RecordType {
    /// The record of a [`Model`](crate::Model).
    Collected,
    /// The record of a [`StaticModel`](crate::StaticModel), a resource, or a value of `put`.
    Static,
}
