//! Collects the warnings that the current thread logs.

use std::{cell::RefCell, fmt::Debug, sync::Once};

use tracing::{Event, Level, Subscriber, field::Field};
use tracing_subscriber::{Layer, layer::Context, prelude::*};

thread_local!(static WARNINGS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) });

struct Collector;

impl<S: Subscriber> Layer<S> for Collector {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        if *event.metadata().level() <= Level::WARN {
            event.record(&mut |_: &Field, text: &dyn Debug| {
                WARNINGS.with_borrow_mut(|all| all.push(format!("{text:?}")));
            });
        }
    }
}

/// The warnings and errors with `text` in them that `code` logs.
pub(crate) fn warnings(text: &str, code: impl FnOnce()) -> Vec<String> {
    // A scoped subscriber would miss call sites that another test's thread reaches first.
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| tracing_subscriber::registry().with(Collector).init());
    WARNINGS.take();
    code();
    let mut all = WARNINGS.take();
    all.retain(|line| line.contains(text));
    all
}
