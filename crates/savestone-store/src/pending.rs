//! A result that arrives later, for game loops and async code alike.

use std::fmt;
use std::pin::Pin;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};

use crate::queue::Queue;

/// The result of work that is already under way.
///
/// [`poll`](Self::poll) it once a frame, `.await` it, or `wait` for it. Dropping it does not cancel
/// the work.
///
/// ```
/// use savestone_store::{Pending, StoreError};
///
/// let (completer, mut pending) = Pending::<Result<u32, StoreError>>::channel();
/// assert!(pending.poll().is_none());
/// completer.complete(Ok(7));
/// assert!(matches!(pending.poll(), Some(Ok(7))));
/// ```
#[must_use = "the work goes on, but a failure would go unnoticed"]
pub struct Pending<T>(Arc<Shared<T>>);

/// The sending half of a [`Pending`]. Dropping it unused reports [`Interrupted`].
pub struct Completer<T> {
    shared: Option<Arc<Shared<T>>>,
    if_dropped: fn() -> T,
}

/// Work ended without a result: it panicked, or its [`Completer`] was dropped.
#[derive(Clone, Debug, Default, PartialEq, Eq, thiserror::Error)]
#[error("the operation stopped before it finished{}; try again", reason(.panic))]
pub struct Interrupted {
    panic: Option<String>,
}

fn reason(panic: &Option<String>) -> String {
    panic
        .as_ref()
        .map_or_else(String::new, |text| format!(" (it panicked: {text:?})"))
}

impl Interrupted {
    pub(crate) fn by_panic(payload: &(dyn std::any::Any + Send)) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| payload.downcast_ref::<&str>().copied());
        Self {
            panic: Some(text.unwrap_or_default().to_owned()),
        }
    }
}

struct Shared<T> {
    state: Mutex<State<T>>,
    done: Condvar,
}

enum State<T> {
    Waiting(Option<Waker>),
    Ready(T),
    Taken,
}

impl<T> State<T> {
    fn take(&mut self) -> Option<T> {
        match std::mem::replace(self, Self::Taken) {
            Self::Ready(value) => Some(value),
            other => {
                *self = other;
                None
            }
        }
    }
}

/// No lock in this crate guards a half-made change, so poisoning can be ignored.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

const TAKEN: &str = "the result of this `Pending` was already taken";

impl<T> Pending<T> {
    fn with_state(state: State<T>) -> Self {
        Self(Arc::new(Shared {
            state: Mutex::new(state),
            done: Condvar::new(),
        }))
    }

    /// A result that is there already.
    pub fn ready(value: T) -> Self {
        Self::with_state(State::Ready(value))
    }

    /// Like [`channel`](Self::channel), for any type: `if_dropped` gives the result when the
    /// completer is dropped unused.
    pub fn channel_or(if_dropped: fn() -> T) -> (Completer<T>, Self) {
        let pending = Self::with_state(State::Waiting(None));
        let shared = Some(Arc::clone(&pending.0));
        (Completer { shared, if_dropped }, pending)
    }

    /// Takes the result if it has arrived. Never blocks, and gives the result only once.
    pub fn poll(&mut self) -> Option<T> {
        lock(&self.0.state).take()
    }

    /// Blocks until the result arrives. Absent on wasm32, where nothing may block.
    ///
    /// # Panics
    /// If [`poll`](Self::poll) has already given the result.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn wait(self) -> T {
        let mut state = lock(&self.0.state);
        loop {
            assert!(!matches!(*state, State::Taken), "{TAKEN}");
            if let Some(value) = state.take() {
                return value;
            }
            state = (self.0.done.wait(state)).unwrap_or_else(PoisonError::into_inner);
        }
    }
}

impl<T, E: From<Interrupted>> Pending<Result<T, E>> {
    /// A pending result, and the handle that delivers it from any thread or task.
    pub fn channel() -> (Completer<Result<T, E>>, Self) {
        Self::channel_or(|| Err(Interrupted::default().into()))
    }

    /// Runs `work` to its end with no async runtime: on a thread of its own, or on wasm32 inline
    /// each time that it is woken. A panic becomes [`Interrupted`].
    pub fn spawn(work: impl Future<Output = Result<T, E>> + Send + 'static) -> Self
    where
        T: Send + 'static,
        E: Send + 'static,
    {
        Queue::default().submit(work)
    }
}

impl<T> Future for Pending<T> {
    type Output = T;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        let mut state = lock(&self.0.state);
        assert!(!matches!(*state, State::Taken), "{TAKEN}");
        if let Some(value) = state.take() {
            return Poll::Ready(value);
        }
        *state = State::Waiting(Some(context.waker().clone()));
        Poll::Pending
    }
}

impl<T> Completer<T> {
    /// Delivers the result. Hold no lock or borrow while calling this: on wasm32 the next step of
    /// the waiting operation runs inside the call.
    pub fn complete(mut self, value: T) {
        if let Some(shared) = self.shared.take() {
            shared.deliver(value);
        }
    }
}

impl<T> Drop for Completer<T> {
    fn drop(&mut self) {
        if let Some(shared) = self.shared.take() {
            shared.deliver((self.if_dropped)());
        }
    }
}

impl<T> Shared<T> {
    fn deliver(&self, value: T) {
        let before = std::mem::replace(&mut *lock(&self.state), State::Ready(value));
        self.done.notify_all();
        if let State::Waiting(Some(waker)) = before {
            waker.wake();
        }
    }
}

impl<T> fmt::Debug for Pending<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match *lock(&self.0.state) {
            State::Waiting(_) => "Pending(waiting)",
            State::Ready(_) => "Pending(ready)",
            State::Taken => "Pending(taken)",
        })
    }
}

impl<T> fmt::Debug for Completer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Completer").finish_non_exhaustive()
    }
}
