//! Binding a command to the state of the saves when a system issued it.
//!
//! A command is applied later, and a system can switch the profile or hold autosaves at once.

use std::{
    collections::VecDeque,
    sync::atomic::{AtomicU64, Ordering},
};

use savestone::Moment;

/// Commands wait for a frame or two, and a game does not switch more often than this meanwhile.
const REMEMBERED: usize = 16;

/// A point in the order of events. `Commands` cannot reach a resource, so the counter is global.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Issued(u64);

impl Issued {
    pub(crate) fn now() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// Earlier states of the saves, each with the last time that it is known to have held.
#[derive(Default)]
pub(crate) struct Moments(VecDeque<(Issued, Moment)>);

impl Moments {
    /// Call it before the game gets at the saves.
    pub(crate) fn note(&mut self, moment: Moment) {
        self.0.pop_back_if(|(_, last)| *last == moment);
        self.0.push_back((Issued::now(), moment));
        if self.0.len() > REMEMBERED {
            self.0.pop_front();
        }
    }

    /// `None` if the game has not been at the saves since.
    pub(crate) fn at(&self, issued: Issued) -> Option<Moment> {
        let (_, moment) = self.0.iter().find(|(until, _)| *until > issued)?;
        Some(moment.clone())
    }

    /// A command has changed the saves, which the commands after it are meant to see.
    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }
}
