use std::fmt;

use savestone_serial::{Code, ImportReport};

use crate::{RecordType, RuntimeError};

/// What one save or load did.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct ProcessReport {
    /// Objects that collectors found.
    pub collected: usize,
    /// Models that were saved, or loaded.
    pub processed: usize,
    /// Records that wait for their object.
    pub deferred: usize,
    /// Static models that were written, or refreshed or reset.
    pub static_models: usize,
    /// Actors that were captured, or restored.
    pub actors: usize,
    /// The models that failed. In a save, each keeps its previous record.
    pub failed: Vec<ModelFailure>,
    /// Migrations, warnings, and errors that did not stop the process.
    pub notes: ImportReport,
}

/// A line of counts, then each note and failure on a line of its own.
impl fmt::Display for ProcessReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} actor(s), {} model(s)", self.actors, self.processed)?;
        for message in self.notes.messages() {
            write!(f, "\n  {message}")?;
        }
        let mut failures = self.failed.iter();
        failures.try_for_each(|failure| write!(f, "\n  failed: {failure}"))
    }
}

impl ProcessReport {
    /// Whether nothing failed. There may still be warnings.
    pub fn is_complete(&self) -> bool {
        self.failed.is_empty() && !self.notes.has_errors()
    }

    /// Adds the counts, failures and notes of another report.
    pub fn append(&mut self, other: Self) {
        self.collected += other.collected;
        self.processed += other.processed;
        self.deferred += other.deferred;
        self.static_models += other.static_models;
        self.actors += other.actors;
        self.failed.extend(other.failed);
        self.notes.append(&other.notes, "");
    }

    pub(crate) fn note_panic(&mut self, outcome: Result<(), RuntimeError>) {
        if let Err(panic) = outcome {
            self.notes.add_error(Code::PANICKED, "", panic.to_string());
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.processed + self.actors + self.failed.len() + self.notes.messages().len() == 0
    }
}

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

/// How far a process is, for a loading bar.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// Steps that are done.
    pub done: usize,
    /// All steps that are known so far.
    pub total: usize,
}

impl Progress {
    /// From 0 to 1.
    pub fn fraction(self) -> f32 {
        self.done as f32 / self.total.max(1) as f32
    }
}
