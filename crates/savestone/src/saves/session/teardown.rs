//! Saving before the world goes away: for a menu, another level, or the end of the program.

use std::time::Duration;

use savestone_runtime::{Engine, Pace};

use crate::{RequestId, Session, scheduler::Scheduler};

/// A save with all the time that it wants captures within this many steps, unless a model is not ready.
const STEPS_TO_CAPTURE: usize = 8;

impl<E: Engine> Session<'_, E> {
    /// Starts the saves whose turn has come, without a tick. Those that need little time capture the game
    /// now, so they are written even if no other frame follows. It starts no load, and a save that was
    /// requested after a region waits until that has been read from its pack.
    pub fn start_saves(&mut self) {
        self.run_calls();
        if self.saves.scheduler.capturing().is_some() {
            return;
        }
        let (state, mut steps) = (&self.saves.state, 0);
        let until = state
            .now()
            .saturating_add(state.manager.settings().budget / 4);
        // Each step has a frame's budget, so a save gets a second one only if the first was short.
        while steps < STEPS_TO_CAPTURE
            && (steps < 2 || self.saves.state.now() < until)
            && self.step_save(Pace::Frame)
        {
            steps = self.saves.scheduler.capturing().map_or(0, |_| steps + 1);
        }
    }

    /// Has the requested saves capture the game now, whatever the frame's budget. Call it before tearing
    /// the world down. It starts no load, and does not wait for a thumbnail. It waits for storage only if
    /// a region that was asked for before those saves is still being read from its pack.
    ///
    /// It returns the saves that could not capture, since a model needs another frame, autosaves are
    /// held, or a browser is still reading such a region.
    pub fn capture_now(&mut self) -> Vec<RequestId> {
        let settings = self.saves.state.manager.settings_mut();
        let budget = std::mem::replace(&mut settings.budget, Duration::MAX);
        let calls = match self.saves.scheduler.uncaptured().is_empty() {
            true => Pace::Frame,
            false => Pace::Blocking,
        };
        self.run_calls_at(calls);
        let mut steps = 0;
        while steps < STEPS_TO_CAPTURE && self.step_save(calls) {
            steps = self.saves.scheduler.capturing().map_or(0, |_| steps + 1);
        }
        self.saves.state.manager.settings_mut().budget = budget;
        self.saves.scheduler.uncaptured()
    }

    /// Requests the autosave that the timer would, as when the program exits. Unlike
    /// [`SaveRequest::autosave`](crate::SaveRequest::autosave), it does nothing unless a game is
    /// [in progress](crate::Saves::is_in_progress), and a world that has lost its actors does not
    /// become "continue".
    pub fn autosave_now(&mut self) {
        self.with_tick(Pace::Frame, |scheduler, tick| {
            scheduler.request_autosave(tick, |timer, _| timer.has_started());
        });
    }

    fn step_save(&mut self, calls: Pace) -> bool {
        let has_stepped = self.with_tick(Pace::Frame, Scheduler::step_save);
        self.run_calls_at(calls);
        has_stepped
    }
}
