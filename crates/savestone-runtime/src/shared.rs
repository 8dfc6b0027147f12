//! Handles to values that the game and the save system both reach.

use std::{
    fmt,
    sync::{Arc, Mutex, MutexGuard, PoisonError, TryLockError, Weak},
};

use derive_where::derive_where;

use crate::RuntimeError;

/// A handle to a value that the game and the save system both reach. Clones share the value.
///
/// The save system never waits for the lock: finding it held is [`RuntimeError::Locked`].
#[derive(Default)]
#[derive_where(Clone)]
pub struct Shared<T>(pub(crate) Arc<Mutex<T>>);

impl<T> Shared<T> {
    /// Shares `value`.
    pub fn new(value: T) -> Self {
        Self(Arc::new(Mutex::new(value)))
    }

    /// Waits for the value. Drop the guard before saving or loading.
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether both handles share one value.
    pub fn ptr_eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn downgrade(&self) -> Weak<Mutex<T>> {
        Arc::downgrade(&self.0)
    }
}

impl<T: fmt::Debug> fmt::Debug for Shared<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

pub(crate) fn lock_now<T: ?Sized>(
    value: &Mutex<T>,
    record: impl FnOnce() -> String,
) -> Result<MutexGuard<'_, T>, RuntimeError> {
    match value.try_lock() {
        Ok(guard) => Ok(guard),
        // A panic in a hook was reported when it happened, and must not block every later save.
        Err(TryLockError::Poisoned(poisoned)) => Ok(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => Err(RuntimeError::Locked { record: record() }),
    }
}
