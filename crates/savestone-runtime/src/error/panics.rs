//! Keeping a panic in the game's code from unwinding through a save or a load.

use std::panic::{AssertUnwindSafe, catch_unwind};

use savestone_serial::{Code, ImportReport};

use super::RuntimeError;

/// Runs the game's code, and turns a panic into an error that names `record`.
pub(crate) fn guarded<T>(
    record: impl FnOnce() -> String,
    call: impl FnOnce() -> T,
) -> Result<T, RuntimeError> {
    catch_unwind(AssertUnwindSafe(call)).map_err(|panic| {
        let message = match panic.downcast::<String>() {
            Ok(message) => *message,
            Err(panic) => panic
                .downcast_ref::<&str>()
                .map_or("no message", |text| text)
                .to_owned(),
        };
        RuntimeError::Panicked {
            record: record(),
            message,
        }
    })
}

/// Runs a step that there is no way back from, and makes a panic an error in `report`.
pub(crate) fn attempt<T>(
    report: &mut ImportReport,
    step: &str,
    call: impl FnOnce(&mut ImportReport) -> T,
) -> Option<T> {
    note_panic(guarded(|| step.to_owned(), || call(report)), report)
}

/// Moves the error of [`guarded`] into `report`.
pub(crate) fn note_panic<T>(
    outcome: Result<T, RuntimeError>,
    report: &mut ImportReport,
) -> Option<T> {
    outcome
        .inspect_err(|panic| report.add_error(Code::PANICKED, "", panic.to_string()))
        .ok()
}

/// For tidying up, where a panic adds nothing to what has been reported.
pub(crate) fn ignoring_panic(call: impl FnOnce()) {
    if let Err(error) = guarded(|| "tidying up".to_owned(), call) {
        tracing::warn!(%error, "something of the game's was left behind");
    }
}
