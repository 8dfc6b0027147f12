//! A game may ignore its events and reports, so what went wrong or was lost is logged too.

use savestone_runtime::ProcessReport;
use savestone_store::Backup;

use crate::{Error, LoadReport, SaveReport};

pub(crate) fn save(result: &Result<SaveReport, Error>) {
    match result {
        Ok(report) => {
            process("a save", &report.process);
            kept(&report.kept);
        }
        Err(error) => failure("a save", error),
    }
}

pub(crate) fn kept(backups: &[Backup]) {
    for backup in backups {
        tracing::info!("a save displaced one that it does not descend from, kept as {backup}");
    }
}

pub(crate) fn load(result: &Result<LoadReport, Error>) {
    match result {
        Ok(report) => {
            process("a load", &report.process);
            for failure in &report.failed_contributors {
                tracing::error!("a load: {failure}");
            }
        }
        Err(error) => failure("a load", error),
    }
}

pub(crate) fn process(what: &str, report: &ProcessReport) {
    if !report.notes.is_clean() {
        report.notes.log(what);
    }
    for failure in &report.failed {
        tracing::error!("{what}: {failure}");
    }
}

pub(crate) fn failure(what: &str, error: &Error) {
    match error {
        Error::Cancelled => {}
        // A first run that tries "continue" has done nothing wrong.
        Error::NothingToContinue => tracing::info!("{what} failed: {error}"),
        _ => tracing::error!("{what} failed: {error}"),
    }
}
