//! Turning a panic in the game's own code into an error.

use std::panic::{AssertUnwindSafe, catch_unwind};

use savestone_runtime::RuntimeError;

/// `record` names what `work` was busy with.
pub(crate) fn caught<T>(record: &str, work: impl FnOnce() -> T) -> Result<T, RuntimeError> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| panic.downcast_ref().copied());
        RuntimeError::Panicked {
            record: record.to_owned(),
            message: text.unwrap_or("no message").to_owned(),
        }
    })
}
