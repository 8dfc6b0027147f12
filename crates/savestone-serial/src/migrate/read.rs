//! Runs a chain of steps, and reads what comes out.

use std::borrow::Cow;

use serde::de::DeserializeOwned;

use super::{Migrations, ReadError, ReadErrorKind, Step};
use crate::decode::{Expect, Reading, Renames, TrackedRename, only};
use crate::{Code, ImportReport, Key};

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
        let renames: Vec<_> = self
            .of_type(&self.renames, name)
            .map(TrackedRename::new)
            .collect();
        let mut reading = Reading {
            context: name,
            limits: &self.limits,
            renames: &Renames(&renames),
            default: None,
            expect,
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
            report.add_info(
                Code::MIGRATED,
                name,
                format!("migrated {stored} -> {current}"),
            );
        }
        Ok(values)
    }

    fn of_type<'a, T>(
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
        let step_from = |from| {
            let mut steps = self
                .of_type(&self.steps, name)
                .filter(|step| step.from == from);
            match (steps.next(), steps.next()) {
                (Some(step), None) => Ok(step),
                (None, _) => Err(ReadErrorKind::MissingStep { from }),
                _ => Err(ReadErrorKind::DuplicateStep { from }),
            }
        };
        // A step that is numbered one too high leaves a gap and is unused. The gap is reported first.
        let chain = (stored..current).map(step_from).collect::<Result<_, _>>()?;
        let last = self.of_type(&self.steps, name).map(|step| step.from).max();
        if let Some(from) = last.filter(|&from| from >= current) {
            return Err(ReadErrorKind::UnusedStep { from, current });
        }
        Ok(chain)
    }
}
