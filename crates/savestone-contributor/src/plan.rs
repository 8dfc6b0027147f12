//! What preflight decided, and restore then does.

use std::{cmp::Ordering, fmt};

use crate::{
    ContributorError, Descriptor, ErrorKind, Record, Requirement, Warning, WarningKind,
    instance::Instance,
};

/// A record that upgrade steps brought to the current schema.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Upgraded {
    /// The contributor's id.
    pub id: String,
    /// The record's schema, or `None` if the save had no record.
    pub from: Option<u32>,
    /// The current schema.
    pub to: u32,
}

/// A load that passed preflight, for [`Contributors::restore`](crate::Contributors::restore).
/// Dropping it cancels the load.
#[derive(Default)]
#[must_use = "nothing is restored until the plan is given to `restore`"]
pub struct Plan {
    /// Unknown Optional records, and what validation warned about.
    pub warnings: Vec<Warning>,
    /// The records of contributors that the game lacks, unchanged and in id order. Put them in the
    /// next save, so that a mod can come back.
    pub carried: Vec<Record>,
    /// What a best-effort preflight left out, in id order. Empty otherwise.
    pub skipped: Vec<ContributorError>,
    /// The records that were upgraded, in id order.
    pub upgraded: Vec<Upgraded>,
    pub(crate) tasks: Vec<Task>,
    pub(crate) best_effort: bool,
}

impl Plan {
    /// Whether every phase that has work was run.
    pub fn is_finished(&self) -> bool {
        self.tasks.is_empty()
    }

    /// The validated records that are still to be restored, each of its current schema.
    pub fn records(&self) -> impl Iterator<Item = Record> {
        let record = |task: &Task| Some(Record::new(&task.descriptor, task.payload.clone()?));
        self.tasks.iter().filter_map(record)
    }

    /// Fails a strict preflight, and is noted by a best-effort one.
    pub(crate) fn refuse(&mut self, error: ContributorError) -> Result<(), ContributorError> {
        if !self.best_effort {
            return Err(error);
        }
        tracing::warn!("skipped {error}");
        self.skipped.push(error);
        Ok(())
    }

    /// Takes the record of a contributor that the game lacks.
    pub(crate) fn carry(&mut self, record: Record) -> Result<(), ContributorError> {
        let Record { id, provider, .. } = &record;
        match record.requirement {
            Requirement::Required => {
                let kind = ErrorKind::UnknownRequiredRecord;
                self.refuse(ContributorError::new(id, provider, kind))?;
            }
            Requirement::Optional => {
                let kind = WarningKind::UnknownOptionalRecord;
                self.warnings.push(Warning::logged(id, provider, kind));
            }
        }
        self.carried.push(record);
        Ok(())
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let waiting: Vec<_> = self.tasks.iter().map(|task| &task.descriptor.id).collect();
        f.debug_struct("Plan")
            .field("waiting", &waiting)
            .field("warnings", &self.warnings)
            .field("carried", &self.carried)
            .field("skipped", &self.skipped)
            .field("upgraded", &self.upgraded)
            .finish()
    }
}

/// One contributor's part in a load: a payload to restore, or else a reset.
pub(crate) struct Task {
    pub(crate) serial: usize,
    pub(crate) descriptor: Descriptor,
    pub(crate) payload: Option<Vec<u8>>,
}

impl Task {
    pub(crate) fn reset(instance: &Instance) -> Self {
        Self {
            serial: instance.serial,
            descriptor: instance.descriptor.clone(),
            payload: None,
        }
    }

    pub(crate) fn order(&self, other: &Self) -> Ordering {
        self.descriptor
            .restore_order()
            .cmp(&other.descriptor.restore_order())
    }
}
