//! Going on after a panic in the game's own code.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Mutex, MutexGuard, PoisonError},
};

use savestone_runtime::RuntimeError;

/// Turns a panic in `work` into an error. `record` names what `work` was busy with.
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

/// Ignores poisoning, since no state behind this crate's locks is ever left half changed.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
