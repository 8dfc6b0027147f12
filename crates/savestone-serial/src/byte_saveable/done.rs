use std::{
    fmt, mem,
    sync::{Arc, Mutex, PoisonError},
};

use crate::{BoxError, ImportReport};

type Slot<T> = Arc<Mutex<Option<ByteOutcome<T>>>>;

/// Gives the one answer to an asynchronous save or load. Dropping it unanswered is a failure.
///
/// ```
/// use savestone_serial::Done;
///
/// let (done, mut awaited) = Done::channel();
/// assert!(awaited.poll().is_none());
/// done.finish(Ok(vec![1, 2]));
/// assert_eq!(awaited.poll().unwrap().result.unwrap(), [1, 2]);
/// ```
#[must_use = "dropping it unanswered fails the save or load"]
pub struct Done<T> {
    /// `None` once answered.
    slot: Option<Slot<T>>,
    report: ImportReport,
}

impl<T> Done<T> {
    /// A handle for the object, and the end that a save system polls.
    pub fn channel() -> (Self, Awaited<T>) {
        let slot = Slot::default();
        (
            Self {
                slot: Some(Arc::clone(&slot)),
                report: ImportReport::new(),
            },
            Awaited(slot),
        )
    }

    /// The report that goes with the answer, whether that is a success or not.
    pub fn report(&mut self) -> &mut ImportReport {
        &mut self.report
    }

    /// Whether anyone still waits. After a timeout or a cancellation the work can stop.
    pub fn is_awaited(&self) -> bool {
        self.slot
            .as_ref()
            .is_some_and(|slot| Arc::strong_count(slot) > 1)
    }

    /// Answers.
    pub fn finish(mut self, result: Result<T, BoxError>) {
        self.answer(result.map_err(ByteFailure::Failed));
    }

    fn answer(&mut self, result: Result<T, ByteFailure>) {
        if let Some(slot) = self.slot.take() {
            let outcome = ByteOutcome {
                result,
                report: mem::take(&mut self.report),
            };
            *slot.lock().unwrap_or_else(PoisonError::into_inner) = Some(outcome);
        }
    }
}

impl<T> Drop for Done<T> {
    fn drop(&mut self) {
        self.answer(Err(ByteFailure::Abandoned));
    }
}

impl<T> fmt::Debug for Done<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Done")
            .field("is_awaited", &self.is_awaited())
            .finish_non_exhaustive()
    }
}

/// Receives the answer of a [`Done`].
pub struct Awaited<T>(Slot<T>);

impl<T> Awaited<T> {
    /// The answer, once: `None` before it is given and after it was taken. Never waits for it.
    pub fn poll(&mut self) -> Option<ByteOutcome<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

impl<T> fmt::Debug for Awaited<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Awaited").finish_non_exhaustive()
    }
}

/// How an asynchronous save or load ended.
#[derive(Debug)]
#[non_exhaustive]
pub struct ByteOutcome<T> {
    /// The bytes of a save, `()` for a load, or the failure.
    pub result: Result<T, ByteFailure>,
    /// What the object reported on the way.
    pub report: ImportReport,
}

/// Why an asynchronous save or load failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ByteFailure {
    /// The object answered with this error.
    #[error(transparent)]
    Failed(BoxError),
    /// The [`Done`] was dropped unanswered, perhaps by a panic.
    #[error("the object dropped its `Done` handle without an answer; call `finish` on every path")]
    Abandoned,
}
