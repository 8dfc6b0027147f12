//! What a save or a load did.

use std::fmt;

use savestone_serial::ImportReport;

use crate::{ModelFailure, RuntimeError, error::note_panic};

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
        note_panic(outcome, &mut self.notes);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.processed + self.actors + self.failed.len() + self.notes.messages().len() == 0
    }
}
