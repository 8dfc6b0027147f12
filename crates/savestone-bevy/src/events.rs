//! What the plugin tells. Each is triggered for observers, then written as a message.

use std::sync::atomic::{AtomicU64, Ordering};

use bevy_ecs::prelude::*;
use savestone::{Error, LoadReport, RegionName, SaveReport, runtime::ProcessReport};

/// Names one save or load. Its events carry it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ticket(u64);

impl Ticket {
    /// A command has no world to count in when it is made.
    pub(crate) fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A save or a load has come this far.
#[derive(Event, Message, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SaveProgress {
    /// The save or load.
    pub ticket: Ticket,
    /// From 0 to 1.
    pub fraction: f32,
}

/// A save has ended.
#[derive(Event, Message, Debug)]
#[non_exhaustive]
pub struct SaveFinished {
    /// What the command returned. An autosave of the timer has a ticket of its own.
    pub ticket: Ticket,
    /// What was written, or why every slot is as it was.
    pub result: Result<SaveReport, Error>,
}

/// A load, a dry run or a new game has ended.
#[derive(Event, Message, Debug)]
#[non_exhaustive]
pub struct LoadFinished {
    /// What the command returned.
    pub ticket: Ticket,
    /// After an error the world is as it was, unless [`Error::touched_game`] says otherwise.
    pub result: Result<LoadReport, Error>,
}

/// A command to enter a region has been carried out.
#[derive(Event, Message, Debug)]
#[non_exhaustive]
pub struct RegionEntered {
    /// The region.
    pub region: RegionName,
    /// After an error the world is as it was, and the region keeps its bytes.
    pub result: Result<(), Error>,
}

/// A command to leave a region has been carried out.
#[derive(Event, Message, Debug)]
#[non_exhaustive]
pub struct RegionLeft {
    /// The region.
    pub region: RegionName,
    /// What was captured. After an error the region is still loaded.
    pub result: Result<ProcessReport, Error>,
}

/// Actors are back, with their components, links and models all in place: after a load, on entering
/// a region, or when a placed actor has appeared.
#[derive(Event, Message, Clone, Debug)]
#[non_exhaustive]
pub struct Restored {
    /// The actors. There is at least one.
    pub entities: Vec<Entity>,
}

/// Stored state was applied outside a load, with these warnings and failures.
#[derive(Event, Message, Debug)]
#[non_exhaustive]
pub struct RecordsArrived {
    /// What was applied.
    pub report: ProcessReport,
}
