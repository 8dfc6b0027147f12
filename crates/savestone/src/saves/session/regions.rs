//! Entering, leaving, resetting and forgetting regions.

use savestone_runtime::{Engine, Pace, ProcessReport, RegionName, RuntimeError, Tolerance};

use super::Call;
use crate::{Error, Session, log};

impl<E: Engine> Session<'_, E> {
    /// Builds a region through the level callback, applies what is stored for it, and reports on that.
    /// It does nothing to a region that is loaded. If models need more frames, a later tick brings the
    /// rest of the report, as [`Event::Arrived`](crate::Event::Arrived).
    ///
    /// With [packs](crate::Saves::with_packs), it waits for storage if the region is not in memory, and
    /// in a browser it fails then. [`Saves::request_enter_region`](crate::Saves::request_enter_region)
    /// does neither.
    ///
    /// # Errors
    /// If the stored region cannot be read or the level callback fails. The region then stays unloaded
    /// and keeps its bytes.
    pub fn enter_region(&mut self, region: impl Into<RegionName>) -> Result<ProcessReport, Error> {
        self.enter(&region.into(), Tolerance::Strict)
    }

    /// [`enter_region`](Self::enter_region), less the components that cannot be read. The report lists
    /// those, and later saves carry them. The game then counts as partly loaded.
    pub fn enter_region_best_effort(
        &mut self,
        region: impl Into<RegionName>,
    ) -> Result<ProcessReport, Error> {
        self.enter(&region.into(), Tolerance::BestEffort)
    }

    /// [`call_in_turn`](Self::call_in_turn), once `region` is in memory, so that `call` can enter or
    /// reset it without waiting for a pack. It gets the error if the region could not be read.
    pub fn call_with_region(
        &mut self,
        region: impl Into<RegionName>,
        call: impl FnOnce(&mut Session<'_, E>, Result<(), Error>) + Send + 'static,
    ) {
        let fetch = self.saves.state.start_fetch(region.into());
        self.saves.scheduler.push_call(Call::new(Some(fetch), call));
        self.run_calls();
    }

    fn enter(&mut self, region: &RegionName, tolerance: Tolerance) -> Result<ProcessReport, Error> {
        let state = &mut self.saves.state;
        if cfg!(not(target_arch = "wasm32")) && !state.manager.is_restoring() {
            // The manager could read it too, but only the store can tell which other save would do.
            let fetched =
                state.advance_fetch(&mut state.start_fetch(region.clone()), Pace::Blocking);
            (fetched.transpose()).inspect_err(|error| log::failure("entering a region", error))?;
        }
        // What arrived before is no part of this report.
        self.saves.state.report_arrivals();
        let manager = &mut self.saves.state.manager;
        (manager.enter_region_with(&mut self.host, region, tolerance))
            .map_err(Error::from)
            .inspect_err(|error| log::failure("entering a region", error))?;
        let report = manager.take_arrivals().unwrap_or_default();
        self.saves.state.note_late_losses(&report);
        Ok(report)
    }

    /// Captures a region as it is now, then removes its actors. On an error the region stays.
    ///
    /// A request to enter it that still waits ends in [`Error::Cancelled`].
    pub fn leave_region(&mut self, region: impl Into<RegionName>) -> Result<ProcessReport, Error> {
        self.leave(&region.into(), Tolerance::Strict)
    }

    /// [`leave_region`](Self::leave_region), less the objects that cannot be captured. The report
    /// lists those.
    pub fn leave_region_best_effort(
        &mut self,
        region: impl Into<RegionName>,
    ) -> Result<ProcessReport, Error> {
        self.leave(&region.into(), Tolerance::BestEffort)
    }

    fn leave(&mut self, region: &RegionName, tolerance: Tolerance) -> Result<ProcessReport, Error> {
        // Otherwise the region would be entered after this, and stay.
        let fetches = self
            .saves
            .scheduler
            .calls_mut()
            .filter_map(|call| call.fetch.as_mut());
        fetches.for_each(|fetch| fetch.withdraw(region));
        let left = (self.saves.state.manager).leave_region_with(&mut self.host, region, tolerance);
        if let Ok(report) = &left {
            let game = &mut self.saves.state.game;
            if !report.is_complete() {
                game.origin().note_loss();
            }
            // Actors that went with their region are stored, not lost.
            if report.actors > 0 {
                game.reset_actors(E::has_actors(self.host.world()));
            }
        }
        self.saves.state.page_regions(Pace::Blocking);
        left.map_err(Error::from)
            .inspect(|report| log::process("leaving a region", report))
            .inspect_err(|error| log::failure("leaving a region", error))
    }

    /// Makes a region as it was authored. See [`Manager::reset_region`](savestone_runtime::Manager::reset_region).
    pub fn reset_region(&mut self, region: impl Into<RegionName>) -> Result<ProcessReport, Error> {
        let reset = (self.saves.state.manager).reset_region(&mut self.host, &region.into());
        self.after_dropping(reset)
    }

    /// Drops all that is stored for a region. See [`Manager::forget_region`](savestone_runtime::Manager::forget_region).
    pub fn forget_region(&mut self, region: impl Into<RegionName>) -> Result<ProcessReport, Error> {
        let forgotten = (self.saves.state.manager).forget_region(&mut self.host, &region.into());
        self.after_dropping(forgotten)
    }

    fn after_dropping(
        &mut self,
        outcome: Result<ProcessReport, RuntimeError>,
    ) -> Result<ProcessReport, Error> {
        let state = &mut self.saves.state;
        state.report_arrivals();
        if outcome.as_ref().is_ok_and(|report| report.actors > 0) {
            // The game means to be without them.
            state.game.reset_actors(E::has_actors(self.host.world()));
        }
        (outcome.map_err(Error::from))
            .inspect(|report| log::process("resetting a region", report))
            .inspect_err(|error| log::failure("resetting a region", error))
    }
}
