//! Applying records to the actors and objects that appear between saves and loads.

use super::Manager;
use crate::{
    Engine, Host, Pace, ProcessReport, RuntimeError, Selection,
    load::Arrival,
    model::{OnLoaded, find_new_objects},
    settings::Budget,
    state::Tick,
    world::{Created, create_appeared},
};

impl<E: Engine> Manager<E> {
    /// What has been applied outside saves and loads since the last call: to regions that were
    /// entered, and to actors and objects that appeared after their records were loaded.
    pub fn take_arrivals(&mut self) -> Option<ProcessReport> {
        Some(std::mem::take(&mut self.arrived)).filter(|report| !report.is_empty())
    }

    /// Gives the actors and objects that have appeared their records. With `thorough` it also looks
    /// at the objects that it knows, whose keys may have changed. Returns the error for a key that
    /// two actors have.
    pub(super) fn apply_to_new(
        &mut self,
        host: &mut Host<'_, E>,
        thorough: bool,
    ) -> Option<RuntimeError> {
        let (created, duplicate) = self.match_new_actors(host);
        let owed = self.between_processes(host, |tick| find_new_objects(&mut tick.models()));
        if created.is_some() || (thorough && self.game.records.has_waiting()) {
            self.start_arrival(host, created, &Selection::all_models(), None);
        } else if !owed.is_empty() {
            self.start_arrival(host, None, &Selection::objects(owed), None);
        }
        duplicate
    }

    pub(super) fn match_new_actors(
        &mut self,
        host: &mut Host<'_, E>,
    ) -> (Option<Created<E>>, Option<RuntimeError>) {
        self.between_processes(host, |tick| create_appeared(&mut tick.world()))
    }

    /// [`Self::with_tick`], for work whose notes and panics only [`Self::take_arrivals`] can tell of.
    pub(super) fn between_processes<R: Default>(
        &mut self,
        host: &mut Host<'_, E>,
        work: impl FnOnce(&mut Tick<'_, E>) -> R,
    ) -> R {
        let budget = Budget::start(&self.settings, Pace::Frame);
        let mut report = std::mem::take(&mut self.arrived);
        let outcome = self.with_tick(host, budget, &mut report, work);
        self.arrived = report;
        outcome.unwrap_or_else(|panic| {
            self.arrived.note_panic(Err(panic));
            R::default()
        })
    }

    /// Applies at once all that does not have to wait for a model.
    pub(super) fn start_arrival(
        &mut self,
        host: &mut Host<'_, E>,
        created: Option<Created<E>>,
        selection: &Selection<E>,
        on_loaded: Option<OnLoaded>,
    ) {
        let mut budget = Budget::start(&self.settings, Pace::Frame);
        budget.lift();
        let report = self.run_arrival(host, budget, Arrival::new(on_loaded), |arrival, tick| {
            arrival.begin(tick, created, selection);
            arrival.advance(tick)
        });
        self.arrived.append(report);
    }

    /// Always at the pace of frames, since a blocking pace would fail the models that are not ready.
    /// A blocking save keeps their records.
    pub(super) fn advance_arrivals(&mut self, host: &mut Host<'_, E>) {
        for arrival in std::mem::take(&mut self.arrivals) {
            let budget = Budget::start(&self.settings, Pace::Frame);
            let report = self.run_arrival(host, budget, arrival, Arrival::advance);
            self.arrived.append(report);
        }
    }

    /// The game that they belong to is being replaced, so they leave no report.
    pub(super) fn cancel_arrivals(&mut self, host: &mut Host<'_, E>) {
        for arrival in std::mem::take(&mut self.arrivals) {
            let budget = Budget::start(&self.settings, Pace::Blocking);
            self.run_arrival(host, budget, arrival, |arrival, tick| {
                arrival.cancel(tick);
                true
            });
        }
    }

    /// Ends the arrival if `work` says so or panics, and returns its report. Otherwise it is kept for
    /// the next tick, and the report is empty.
    fn run_arrival(
        &mut self,
        host: &mut Host<'_, E>,
        budget: Budget,
        mut arrival: Arrival<E>,
        work: impl FnOnce(&mut Arrival<E>, &mut Tick<'_, E>) -> bool,
    ) -> ProcessReport {
        let mut report = std::mem::take(&mut arrival.report);
        let is_done = self.with_tick(host, budget.clone(), &mut report, |tick| {
            work(&mut arrival, tick)
        });
        if let Ok(false) = is_done {
            arrival.report = report;
            self.arrivals.push(arrival);
            return ProcessReport::default();
        }
        report.note_panic(is_done.map(drop));
        let ended = self.with_tick(host, budget, &mut report, |tick| arrival.end(tick));
        report.note_panic(ended);
        report
    }
}
