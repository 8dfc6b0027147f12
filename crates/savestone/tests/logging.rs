//! A game that ignores its reports still hears of failures and losses.

#![allow(clippy::unwrap_used)]

use std::sync::{Arc, Mutex};

use savestone::{Key, LoadRequest, Saves, Slots};
use serde::{Deserialize, Serialize};
use tracing::{Event, Level, Metadata, Subscriber, field::Field, span};

/// Keeps the warnings and errors.
#[derive(Clone, Default)]
struct Log(Arc<Mutex<String>>);

impl Log {
    fn take(&self) -> String {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

impl Subscriber for Log {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        *metadata.level() <= Level::WARN
    }

    fn event(&self, event: &Event<'_>) {
        event.record(&mut |_: &Field, value: &dyn std::fmt::Debug| {
            *self.0.lock().unwrap() += &format!("{value:?}\n");
        });
    }

    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

#[derive(Serialize, Deserialize)]
struct Released {
    coins: u32,
}

#[derive(Default, Serialize, Deserialize)]
struct Renamed {
    gold: u32,
}

#[test]
fn losses_and_failures_are_logged_once_and_nothing_else_is() {
    let log = Log::default();
    tracing::subscriber::set_global_default(log.clone()).unwrap();
    let slots = Slots::in_memory();

    let mut released = Saves::new(slots.clone());
    released.load(LoadRequest::latest()).unwrap_err();
    released
        .put(Key::new("farm"), &Released { coins: 4 })
        .unwrap();
    released.save("quick").unwrap();
    released.load("quick").unwrap();
    assert_eq!(log.take(), "");

    let mut patched = Saves::new(slots);
    let farm = Key::<Renamed>::new("farm").with_default();
    patched.register().value(farm).unwrap();
    patched.load(LoadRequest::quick().dry_run()).unwrap();
    assert_eq!(log.take(), "");
    patched.load("quick").unwrap();
    assert_eq!(log.take().matches("`coins`").count(), 1);

    patched.load("other").unwrap_err();
    assert_eq!(log.take().matches("a load failed").count(), 1);
    patched.save("").unwrap_err();
    assert_eq!(log.take().matches("a save failed").count(), 1);

    let file = released.data_file("farm", Key::new("farm"));
    file.write(&Released { coins: 4 }).wait().unwrap();
    let file = patched.data_file("farm", Key::<Renamed>::new("farm").with_default());
    file.update(Option::unwrap_or_default).wait().unwrap();
    assert_eq!(log.take().matches("`coins`").count(), 1);
}
