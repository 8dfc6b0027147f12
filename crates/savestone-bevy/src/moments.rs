//! Finding the [`Moment`] of a command: the profile that was in use when a system issued it, and
//! whether autosaves were held or the game had ended.
//!
//! A command is applied later, but a system can change all three at once, through the resource.

use std::{
    collections::VecDeque,
    sync::atomic::{AtomicU64, Ordering},
};

use savestone::Moment;

/// How many moments are kept. A command waits for a frame or two, in which a game makes fewer changes.
const REMEMBERED: usize = 16;

/// When a command was issued, as a number that only rises. `Commands` cannot reach a resource, so
/// the counter is global.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Issued(u64);

impl Issued {
    pub(crate) fn now() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// Earlier moments, oldest first, each with the last time at which it is known to have applied.
#[derive(Default)]
pub(crate) struct MomentHistory(VecDeque<(Issued, Moment)>);

impl MomentHistory {
    /// Call it before the game's code can change the saves.
    pub(crate) fn record(&mut self, moment: Moment) {
        self.0.pop_back_if(|(_, last)| *last == moment);
        self.0.push_back((Issued::now(), moment));
        if self.0.len() > REMEMBERED {
            self.0.pop_front();
        }
    }

    /// `None` if the game cannot have changed the saves since.
    pub(crate) fn at(&self, issued: Issued) -> Option<Moment> {
        let (_, moment) = self.0.iter().find(|(until, _)| *until > issued)?;
        Some(moment.clone())
    }

    /// Call it when a command has changed the moment, since the commands after it get the new one.
    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }
}
