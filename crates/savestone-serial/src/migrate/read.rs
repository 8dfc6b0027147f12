//! Runs a chain of steps, and reads what comes out.

use std::{borrow::Cow, ops::Range, sync::Arc};

use serde::de::DeserializeOwned;

use super::edit::caught;
use super::{Migrations, ReadError, ReadErrorKind, Step};
use crate::decode::{Expect, NestedSteps, Reading, Renames, StepFailure, TrackedRename, only};
use crate::{Code, ImportReport, Key, Nested};

impl Migrations {
    /// Checks that steps lead from the stored version to the current one, without reading anything.
    ///
    /// # Errors
    /// The stored version is newer, or the chain has a gap, forks, or leads past the current one.
    pub fn check(
        &self,
        name: &str,
        stored_version: u32,
        current_version: u32,
    ) -> Result<(), ReadError> {
        self.chain(name, stored_version, current_version)
            .map(drop)
            .map_err(|kind| ReadError::new(name, kind))
    }

    /// Reads a block of one value that was stored as `stored_version`.
    ///
    /// `report` learns of migrations, renames, dropped fields and filled-in defaults, but only on
    /// success.
    ///
    /// # Errors
    /// [`check`](Self::check) or a step fails, or the bytes do not fit the type.
    pub fn read<T: DeserializeOwned>(
        &self,
        key: &Key<T>,
        stored_version: u32,
        bytes: &[u8],
        report: &mut ImportReport,
    ) -> Result<T, ReadError> {
        only(self.read_block(key, stored_version, bytes, Expect::One, report)?)
            .map_err(|source| ReadError::decode(key.name(), key.version(), source))
    }

    /// Like [`read`](Self::read), for every value of a block.
    ///
    /// # Errors
    /// As for `read`. [`ReadError::index`] tells which value failed.
    pub fn read_all<T: DeserializeOwned>(
        &self,
        key: &Key<T>,
        stored_version: u32,
        bytes: &[u8],
        report: &mut ImportReport,
    ) -> Result<Vec<T>, ReadError> {
        self.read_block(key, stored_version, bytes, Expect::Any, report)
    }

    fn read_block<T: DeserializeOwned>(
        &self,
        key: &Key<T>,
        stored: u32,
        bytes: &[u8],
        expect: Expect,
        report: &mut ImportReport,
    ) -> Result<Vec<T>, ReadError> {
        let (name, current) = (key.name(), key.version());
        let renames = self.tracked_renames(name);
        let all = Renames(&renames);
        let mut reading = Reading {
            expect,
            ..self.reading(name, &all)
        };
        let mut bytes = Cow::Borrowed(bytes);
        let mut steps_report = ImportReport::new();
        let failed = |kind| ReadError::new(name, kind);
        for step in self.chain(name, stored, current).map_err(failed)? {
            let upgraded = (step.upgrade)(&reading, &bytes, &mut steps_report);
            bytes = Cow::Owned(upgraded.map_err(failed)?);
        }
        reading.default = key.default;
        let values = reading
            .values(&bytes, report)
            .map_err(|source| ReadError::decode(name, current, source))?;
        for rename in renames {
            rename.report_uses(name, report);
        }
        if stored < current {
            report.append(&steps_report, "");
            report.note_migration(stored, current);
            note_migrated(report, name, stored, current);
        }
        Ok(values)
    }

    /// The renames inside the stored type `name`, and those of the types that may be nested in it.
    fn tracked_renames<'a>(&'a self, name: &str) -> Vec<TrackedRename<'a>> {
        let own = self.type_name(name);
        let track = |(owner, rename): &'a (String, _)| {
            TrackedRename::new(
                rename,
                Some(self.type_name(owner)).filter(|&owner| owner != own),
            )
        };
        self.renames.iter().map(track).collect()
    }

    fn reading<'a>(&'a self, name: &'a str, renames: &'a Renames<'a>) -> Reading<'a> {
        Reading {
            context: name,
            limits: &self.limits,
            renames,
            steps: Some(self),
            default: None,
            expect: Expect::Any,
        }
    }

    /// Lends the way to read old values of a stored type.
    pub(super) fn with_reading<T>(&self, name: &str, read: impl FnOnce(&Reading<'_>) -> T) -> T {
        read(&self.reading(name, &Renames(&self.tracked_renames(name))))
    }

    /// Runs the steps from each of these `versions`, which need not reach today's.
    pub(super) fn run_steps(
        &self,
        name: &str,
        versions: Range<u32>,
        bytes: Vec<u8>,
        report: &mut ImportReport,
    ) -> Result<Vec<u8>, ReadErrorKind> {
        self.with_reading(name, |reading| {
            versions.into_iter().try_fold(bytes, |bytes, from| {
                (self.step_from(name, from)?.upgrade)(reading, &bytes, report)
            })
        })
    }

    fn step_from<'a>(&'a self, name: &'a str, from: u32) -> Result<&'a Step, ReadErrorKind> {
        let mut steps = self
            .of_type(&self.steps, name)
            .filter(|step| step.from == from);
        match (steps.next(), steps.next()) {
            (Some(step), None) => Ok(step),
            (None, _) => Err(ReadErrorKind::MissingStep { from }),
            _ => Err(ReadErrorKind::DuplicateStep { from }),
        }
    }

    pub(super) fn of_type<'a, T>(
        &'a self,
        entries: &'a [(String, T)],
        name: &'a str,
    ) -> impl Iterator<Item = &'a T> {
        let today = self.type_name(name);
        entries
            .iter()
            .filter(move |(name, _)| self.type_name(name) == today)
            .map(|(_, entry)| entry)
    }

    fn chain<'a>(
        &'a self,
        name: &'a str,
        stored: u32,
        current: u32,
    ) -> Result<Vec<&'a Step>, ReadErrorKind> {
        if stored > current {
            return Err(ReadErrorKind::TooNew { stored, current });
        }
        // A step that is numbered one too high leaves a gap and is unused. The gap is reported first.
        let chain = (stored..current)
            .map(|from| self.step_from(name, from))
            .collect::<Result<_, _>>()?;
        let last = self.of_type(&self.steps, name).map(|step| step.from).max();
        if let Some(from) = last.filter(|&from| from >= current) {
            return Err(ReadErrorKind::UnusedStep { from, current });
        }
        Ok(chain)
    }
}

impl NestedSteps for Migrations {
    fn is_same_type(&self, one: &str, other: &str) -> bool {
        self.type_name(one) == self.type_name(other)
    }

    /// The last step must be there even if no save needs it, since it is what tells this build's version.
    fn check(&self, Nested { name, version }: Nested<'_>) -> Result<(), StepFailure> {
        let chain = self.chain(name, version.saturating_sub(1).max(1), version);
        chain.map(drop).map_err(|kind| match kind {
            ReadErrorKind::UnusedStep { from, .. } => {
                let next = from.saturating_add(1);
                let text = format!(
                    "a migration leads on from version {from}, but its serde name is at version \
                     {version}; raise that to `@v{next}`"
                );
                crate::BoxError::from(text).into()
            }
            kind => Arc::new(kind) as StepFailure,
        })
    }

    fn upgrade(
        &self,
        Nested { name, version }: Nested<'_>,
        stored: u32,
        bytes: Vec<u8>,
        report: &mut ImportReport,
    ) -> Result<Vec<u8>, StepFailure> {
        let upgrade = || {
            self.chain(name, stored, version)?;
            self.run_steps(name, stored..version, bytes, report)
        };
        // Caught here, where the way out adds the value's path.
        let upgraded = caught(upgrade).map_err(StepFailure::from)?;
        note_migrated(report, name, stored, version);
        upgraded.map_err(|kind| Arc::new(kind) as StepFailure)
    }
}

pub(super) fn note_migrated(report: &mut ImportReport, name: &str, from: u32, to: u32) {
    report.add_info(Code::MIGRATED, name, format!("migrated {from} -> {to}"));
}
