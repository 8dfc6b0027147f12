//! What a save or a load did.

use std::fmt;

use savestone_contributor::ContributorError;
use savestone_format::{Header, Loss, SaveKind};
use savestone_runtime::ProcessReport;
use savestone_serial::{ImportReport, Severity};
use savestone_store::{Backup, Durability, Fallback};

/// What a save wrote.
#[non_exhaustive]
pub struct SaveReport {
    /// The slot, if it went to one.
    pub slot: Option<String>,
    /// Whether it was a manual, quick or automatic save.
    pub kind: SaveKind,
    /// The size of the file. A checkpoint has none.
    pub size: u64,
    /// Whether storage confirmed that it survives a power cut, if it went to storage.
    pub durability: Option<Durability>,
    /// The file, for a save to bytes. Otherwise it is empty.
    pub bytes: Vec<u8>,
    /// The saves that it displaced and does not descend from. They stay outside the rotation of
    /// backups, and [`Slots::restore`](crate::Slots::restore) brings one back.
    pub kept: Vec<Backup>,
    /// The counts, and warnings such as references to unsaved entities.
    pub process: ProcessReport,
}

impl SaveReport {
    /// Warnings, such as those about references to unsaved entities.
    pub fn notes(&self) -> &ImportReport {
        &self.process.notes
    }
}

/// A summary line, then each note and failure on a line of its own.
impl fmt::Display for SaveReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("saved")?;
        if let Some(slot) = &self.slot {
            write!(f, " {slot:?}")?;
        }
        write!(f, ": {} bytes", self.size)?;
        match &self.process {
            // Counts of nothing would make a save of plain values look empty.
            process if process.actors + process.processed > 0 => write!(f, ", {process}"),
            process => write_details(f, &process.notes, process.failed.iter()),
        }
    }
}

/// The file may hold sensitive payloads, so it is left out.
impl fmt::Debug for SaveReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SaveReport")
            .field("slot", &self.slot)
            .field("kind", &self.kind)
            .field("size", &self.size)
            .field("durability", &self.durability)
            .field("kept", &self.kept)
            .field("process", &self.process)
            .finish_non_exhaustive()
    }
}

/// What a load did, or what a dry run found that it would do.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct LoadReport {
    /// The slot, if it came from one.
    pub slot: Option<String>,
    /// The save's header.
    pub header: Header,
    /// The backup that was loaded in place of a damaged slot, and why.
    pub fallback: Option<Fallback>,
    /// The sections that a [salvage](crate::LoadRequest::salvage) could not rescue.
    pub lost: Vec<Loss>,
    /// The contributors that failed to restore, or that best effort left out.
    pub failed_contributors: Vec<ContributorError>,
    /// The counts, the failed models, and the notes.
    pub process: ProcessReport,
}

impl LoadReport {
    /// Migrations, warnings about what was dropped or is missing, and errors.
    pub fn notes(&self) -> &ImportReport {
        &self.process.notes
    }

    /// Whether nothing failed or was left out. There may still be warnings.
    pub fn is_complete(&self) -> bool {
        self.process.is_complete() && self.failed_contributors.is_empty()
    }

    /// One line for each thing that makes it incomplete.
    pub fn problems(&self) -> impl Iterator<Item = String> {
        let errors = self
            .notes()
            .messages()
            .iter()
            .filter(|message| message.severity == Severity::Error);
        self.failures().chain(errors.map(ToString::to_string))
    }

    fn failures(&self) -> impl Iterator<Item = String> {
        let contributors = self.failed_contributors.iter().map(ToString::to_string);
        contributors.chain(self.process.failed.iter().map(ToString::to_string))
    }
}

/// The summary line, then each note and failure on a line of its own.
impl fmt::Display for LoadReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.notes().summary())?;
        write_details(f, self.notes(), self.failures())
    }
}

fn write_details(
    f: &mut fmt::Formatter<'_>,
    notes: &ImportReport,
    mut failures: impl Iterator<Item: fmt::Display>,
) -> fmt::Result {
    for message in notes.messages() {
        write!(f, "\n  {message}")?;
    }
    failures.try_for_each(|failure| write!(f, "\n  failed: {failure}"))
}
