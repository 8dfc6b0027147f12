//! The last steps before the game is touched: the checks that need it, and the wait for the level.

use std::time::Duration;

use savestone_contributor::PreflightOptions;
use savestone_runtime::{Engine, Pace, PreparedLoad, Tolerance};

use super::{Load, Next, Stage};
use crate::{Error, state::Tick};

/// How long the level callback may take. Levels load far more slowly than models get ready.
const LEVEL_TIMEOUT: Duration = Duration::from_secs(300);

impl<E: Engine> Load<E> {
    /// A dry run ends here.
    pub(super) fn validate(
        &mut self,
        prepared: PreparedLoad,
        tick: &mut Tick<'_, '_, E>,
    ) -> Result<Next<E>, Error> {
        let Tick { state, host, .. } = tick;
        let mut options = PreflightOptions::default();
        options.best_effort = self.request.tolerance == Tolerance::BestEffort;
        // A dry run of a part, whose file has no contributors.
        options.partial = self.request.part.is_some();
        let notes = &mut self.report.process.notes;
        let mut plan = (state.contributions).preflight(host, &self.contributors, options, notes)?;
        self.report.failed_contributors.append(&mut plan.skipped);
        self.plan = Some(plan);
        state.manager.validate(host, &prepared)?;
        if self.request.dry_run {
            notes.append(prepared.notes(), "");
            return Ok(Next::Done);
        }
        let deadline = state.now().saturating_add(LEVEL_TIMEOUT);
        Ok(Next::Now(Stage::AwaitingLevel(prepared.into(), deadline)))
    }

    /// Asks the level callback. It is an error if the level is not ready and the load cannot wait.
    pub(super) fn is_level_ready(
        &mut self,
        deadline: Duration,
        tick: &mut Tick<'_, '_, E>,
    ) -> Result<bool, Error> {
        let Tick { state, host, pace } = tick;
        self.has_called_level |= state.level.is_some();
        let level = &self.report.header.level;
        let is_ready = state.level.as_mut().is_none_or(|ask| ask(host, level));
        if is_ready || (*pace == Pace::Frame && state.now() < deadline) {
            return Ok(is_ready);
        }
        let level = level.clone();
        Err(Error::LevelNotReady { level })
    }
}
