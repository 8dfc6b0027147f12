//! Runs futures one after another, with no runtime and whether or not anyone awaits them.
//!
//! The queue is its own waker. Waking it polls the front job, on a new thread where there are
//! threads and inline where there are none, so an idle queue holds no thread.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};

use crate::pending::{Interrupted, Pending, lock};

type Job = Pin<Box<dyn Future<Output = ()> + Send>>;

#[derive(Clone, Default)]
pub(crate) struct Queue(Arc<Driver>);

#[derive(Default)]
struct Driver(Mutex<State>);

#[derive(Default)]
struct State {
    jobs: VecDeque<Job>,
    running: bool,
    /// A wake-up came while the front job was being polled.
    woken: bool,
}

impl Queue {
    /// Runs `work` once everything submitted earlier has finished.
    pub(crate) fn submit<T, E>(
        &self,
        work: impl Future<Output = Result<T, E>> + Send + 'static,
    ) -> Pending<Result<T, E>>
    where
        T: Send + 'static,
        E: From<Interrupted> + Send + 'static,
    {
        let (completer, pending) = Pending::channel();
        self.push(Box::pin(async move {
            let mut work = pin!(work);
            let result = poll_fn(|context| {
                catch_unwind(AssertUnwindSafe(|| work.as_mut().poll(context)))
                    .unwrap_or_else(|panic| Poll::Ready(Err(Interrupted::by_panic(&*panic).into())))
            });
            completer.complete(result.await);
        }));
        pending
    }

    /// Completes once everything submitted earlier has finished.
    pub(crate) fn drained(&self) -> Pending<()> {
        let (completer, pending) = Pending::channel_or(|| ());
        self.push(Box::pin(async move { completer.complete(()) }));
        pending
    }

    fn push(&self, job: Job) {
        let mut state = lock(&self.0.0);
        state.jobs.push_back(job);
        // Behind a waiting job there is nothing to do until that one is woken.
        let first = state.jobs.len() == 1;
        drop(state);
        if first {
            self.0.wake_by_ref();
        }
    }
}

impl Wake for Driver {
    fn wake(self: Arc<Self>) {
        let mut state = lock(&self.0);
        state.woken = true;
        let already = std::mem::replace(&mut state.running, true);
        drop(state);
        if !already && !worker::start(&self) {
            self.drive();
        }
    }
}

impl Driver {
    fn drive(self: &Arc<Self>) {
        let waker = Waker::from(Arc::clone(self));
        let mut state = lock(&self.0);
        while let Some(mut job) = state.jobs.pop_front() {
            state.woken = false;
            drop(state);
            // Completing a job runs the waker of whoever awaits it, which may panic.
            let poll = AssertUnwindSafe(|| job.as_mut().poll(&mut Context::from_waker(&waker)));
            let unfinished = matches!(catch_unwind(poll), Ok(Poll::Pending)).then_some(job);
            state = lock(&self.0);
            if let Some(job) = unfinished {
                state.jobs.push_front(job);
                if !state.woken {
                    break;
                }
            }
        }
        state.running = false;
    }
}

#[cfg(not(target_arch = "wasm32"))]
pub(crate) mod worker {
    use std::cell::Cell;
    use std::sync::Arc;

    thread_local!(static IS_WORKER: Cell<bool> = const { Cell::new(false) });

    /// Whether this thread is one of ours, and so may block.
    pub(crate) fn is_current() -> bool {
        IS_WORKER.get()
    }

    /// False if no thread can be spawned. The caller then does the work itself, since a slow frame
    /// is better than a lost save.
    pub(super) fn start(driver: &Arc<super::Driver>) -> bool {
        let driver = Arc::clone(driver);
        let thread = std::thread::Builder::new().name("savestone-store".into());
        let run = move || {
            IS_WORKER.set(true);
            driver.drive();
        };
        thread.spawn(run).is_ok()
    }
}

#[cfg(target_arch = "wasm32")]
mod worker {
    pub(super) fn start(_: &super::Driver) -> bool {
        false
    }
}
