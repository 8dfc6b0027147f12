use savestone_runtime::{ProcessReport, RegionName};

use crate::{Error, LoadReport, RequestId, SaveReport};

/// What a tick has to tell.
#[derive(Debug)]
#[non_exhaustive]
#[allow(
    clippy::large_enum_variant,
    reason = "a frame has a few events at most, and boxes would get in the way of matching"
)]
pub enum Event {
    /// A request is this far, from 0 to 1.
    Progress(RequestId, f32),
    /// A save has ended. One that the autosave timer started has an id of its own.
    Saved(RequestId, Result<SaveReport, Error>),
    /// A load, a dry run or a new game has ended.
    Loaded(RequestId, Result<LoadReport, Error>),
    /// Stored state was applied outside a load: to an actor, an object or a contributor that appeared,
    /// or to the models of an entered region that needed more frames.
    Arrived(ProcessReport),
    /// A playthrough has been erased, or could not be.
    Erased(RequestId, Result<(), Error>),
    /// A region that was [asked for](crate::Saves::request_enter_region) has been entered, or could not be.
    Entered(RegionName, Result<ProcessReport, Error>),
}

impl Event {
    /// Whether it is the result of `request`.
    pub(crate) fn ends(&self, request: RequestId) -> bool {
        matches!(self, Self::Saved(id, _) | Self::Loaded(id, _) | Self::Erased(id, _) if *id == request)
    }
}
