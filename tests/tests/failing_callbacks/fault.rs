//! Making the Nth call of the game's code panic.

use std::{cell::RefCell, collections::BTreeSet, panic::resume_unwind};

use rayon::ThreadPoolBuilder;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Fault {
    /// How many calls succeed first.
    after: usize,
    /// Whether every later call of the same callback panics too.
    pub(crate) repeats: bool,
}

struct Armed {
    fault: Fault,
    calls: usize,
    failed: Option<&'static str>,
}

thread_local! {
    static ARMED: RefCell<Option<Armed>> = const { RefCell::new(None) };
}

/// Every callback of the game starts with this.
pub(crate) fn called(callback: &'static str) {
    let fails = ARMED.with_borrow_mut(|armed| {
        // A panic during another aborts the process.
        let Some(armed) = armed.as_mut().filter(|_| !std::thread::panicking()) else {
            return false;
        };
        armed.calls += 1;
        match armed.failed {
            Some(failed) => armed.fault.repeats && failed == callback,
            None if armed.calls > armed.fault.after => {
                armed.failed = Some(callback);
                true
            }
            None => false,
        }
    });
    if fails {
        // Unlike `panic!`, it prints nothing.
        resume_unwind(Box::new(format!("the {callback} is broken")));
    }
}

pub(crate) fn has_failed() -> bool {
    ARMED.with_borrow(|armed| armed.as_ref().is_some_and(|armed| armed.failed.is_some()))
}

impl Fault {
    /// The result of `act`, and the callback that failed. `None` if there were too few calls.
    pub(crate) fn during<T>(self, act: impl FnOnce() -> T) -> Option<(T, &'static str)> {
        ARMED.set(Some(Armed {
            fault: self,
            calls: 0,
            failed: None,
        }));
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(act));
        let failed = ARMED.take().unwrap().failed;
        let Ok(result) = result else {
            panic!("{self:?}: the panic of {failed:?} reached the game");
        };
        Some((result, failed?))
    }
}

/// Runs `case` with every fault that it reaches, and asserts that the `expected` callbacks were among
/// those that failed. A case returns the callback that did.
pub(crate) fn for_every_fault(
    expected: &[&str],
    case: impl Fn(Fault) -> Option<&'static str> + Sync,
) {
    let mut failed = BTreeSet::new();
    // Parallel decoding then stays on the thread that is armed, and in one order.
    let one_thread = ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    for repeats in [false, true] {
        failed
            .extend((0..).map_while(|after| one_thread.install(|| case(Fault { after, repeats }))));
    }
    for callback in expected {
        assert!(failed.contains(callback), "no {callback} in {failed:?}");
    }
}
