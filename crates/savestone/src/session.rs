use std::{any::Any, fmt};

use savestone_runtime::{
    Engine, Host, Object, Pace, ProcessReport, RegionName, RegisterOptions, SaveKey,
};
use savestone_serial::IdIssue;

use crate::{Error, Event, RequestId, Saves};

/// [`Saves`] together with the game that it borrows for a call.
///
/// Requests are carried out one at a time, in the order in which they were made. A save's turn ends
/// with its capture, and its file is written in the background, after those before it. A load waits
/// for those files. An autosave that has to wait lets later requests pass.
pub struct Session<'a, E: Engine> {
    pub(crate) saves: &'a mut Saves<E>,
    pub(crate) host: Host<'a, E>,
}

impl<'a, E: Engine> Session<'a, E> {
    pub(crate) fn new(saves: &'a mut Saves<E>, host: Host<'a, E>) -> Self {
        Self { saves, host }
    }

    /// Lets contributors and models find `state` by its type.
    #[must_use]
    pub fn lend(self, state: &'a mut impl Any) -> Self {
        Self {
            host: self.host.lend(state),
            ..self
        }
    }

    /// The saves.
    pub fn saves(&mut self) -> &mut Saves<E> {
        self.saves
    }

    /// The game.
    pub fn host(&mut self) -> &mut Host<'a, E> {
        &mut self.host
    }

    /// Does one frame's work on the requests, and never waits for storage. Call it every frame: it
    /// also runs the autosave timer, and gives waiting records to what has appeared.
    pub fn tick(&mut self) -> Vec<Event> {
        self.saves.request_due_autosave(self.host.world());
        self.saves.pump(&mut self.host, Pace::Frame, None);
        self.saves.schedule.take_events()
    }

    /// Withdraws a request, and says whether it could. A save cannot be cancelled once it has captured
    /// the game, nor a load once it has touched it.
    pub fn cancel(&mut self, request: RequestId) -> bool {
        self.saves.cancel(&mut self.host, request)
    }

    /// Builds a region through the level callback, and applies what is stored for it. The next tick
    /// reports what was applied, as [`Event::Arrived`].
    ///
    /// If the stored region cannot be read, the world is untouched and the region keeps its bytes.
    pub fn enter_region(&mut self, region: impl Into<RegionName>) -> Result<(), Error> {
        self.saves
            .manager
            .enter_region(&mut self.host, &region.into())?;
        self.saves.note_arrivals();
        Ok(())
    }

    /// Captures a region as it is now, then removes its actors. On an error the region stays.
    pub fn leave_region(&mut self, region: impl Into<RegionName>) -> Result<ProcessReport, Error> {
        Ok(self
            .saves
            .manager
            .leave_region(&mut self.host, &region.into())?)
    }

    /// Lifts the tombstone of a destroyed placed actor, so that it can be placed again as a new one.
    /// Says whether there was one.
    pub fn revive(&mut self, key: impl Into<SaveKey>) -> Result<bool, Error> {
        Ok(self.saves.manager.revive(&mut self.host, &key.into())?)
    }

    /// Adds one object to saves and loads, and by default gives it its record now.
    pub fn register_object(&mut self, object: Object<E>, options: RegisterOptions) {
        self.saves
            .manager
            .register_object(&mut self.host, object, options);
        self.saves.note_arrivals();
    }

    /// Lists the collected objects whose keys may change between sessions or builds, or collide.
    pub fn check_ids(&mut self) -> Result<Vec<IdIssue>, Error> {
        Ok(self.saves.manager.check_ids(&mut self.host)?)
    }
}

impl<E: Engine> fmt::Debug for Session<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session")
            .field("saves", &self.saves)
            .finish_non_exhaustive()
    }
}
