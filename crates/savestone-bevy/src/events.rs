//! The events of the plugin. Each is triggered for observers, then written as a message.

use bevy_ecs::prelude::*;
use savestone::{Error, LoadReport, ProcessReport, RegionName, RequestId, SaveReport, SlotInfo};

/// A save or a load has come this far.
#[derive(Event, Message, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RequestProgress {
    /// The save or load.
    pub request: RequestId,
    /// From 0 to 1.
    pub fraction: f32,
}

/// A save has ended.
#[derive(Event, Message, Debug)]
#[non_exhaustive]
pub struct SaveFinished {
    /// What the command returned. An autosave of the timer has an id of its own.
    pub request: RequestId,
    /// What was written, or why every slot is as it was.
    pub result: Result<SaveReport, Error>,
}

/// A load, a dry run or a new game has ended.
#[derive(Event, Message, Debug)]
#[non_exhaustive]
pub struct LoadFinished {
    /// What the command returned.
    pub request: RequestId,
    /// After an error the world is as it was, unless [`Error::touched_game`] says otherwise.
    pub result: Result<LoadReport, Error>,
}

/// A command to [erase a playthrough](crate::SaveCommandsExt::erase_playthrough) has ended.
#[derive(Event, Message, Debug)]
#[non_exhaustive]
pub struct PlaythroughErased {
    /// What the command returned.
    pub request: RequestId,
    /// After an error, some of its saves may be left.
    pub result: Result<(), Error>,
}

/// The answer to [`list_saves`](crate::SaveCommandsExt::list_saves).
#[derive(Event, Message, Debug)]
#[non_exhaustive]
pub struct SavesListed {
    /// Every slot, starting with the one that "continue" takes.
    pub result: Result<Vec<SlotInfo>, Error>,
}

/// A command to enter a region has been carried out.
#[derive(Event, Message, Debug)]
#[non_exhaustive]
pub struct RegionEntered {
    /// The region.
    pub region: RegionName,
    /// What was applied. After an error the region is still unloaded, and keeps its bytes.
    pub result: Result<ProcessReport, Error>,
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

/// Stored state was applied to an actor, an object or a contributor that appeared, or to the models of
/// an entered region that needed more frames.
#[derive(Event, Message, Debug)]
#[non_exhaustive]
pub struct RecordsArrived {
    /// What was applied.
    pub report: ProcessReport,
}
