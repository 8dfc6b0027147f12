//! The part of a load that changes the game.

use std::mem;

use savestone_format::{Branch, PlaythroughId};
use savestone_runtime::{Boundary, Engine, ProcessId, Step, Tolerance};
use savestone_store::StorePath;

use super::{DECODED, Load, Next, Stage};
use crate::{
    Error, LoadReport,
    progress::{Ancestry, SeenSaves, Start, Status, has_loss},
    request::Source,
    state::{State, Tick},
};

impl<E: Engine> Load<E> {
    /// Ticks the manager once. It stops at each boundary, where the contributors of that phase run.
    pub(super) fn restore(
        &mut self,
        own: ProcessId,
        tick: &mut Tick<'_, '_, E>,
    ) -> Result<Next<E>, Error> {
        let Tick { state, host, pace } = tick;
        match state.manager.tick(host, *pace) {
            Step::Boundary(process, boundary) if process == own => {
                if boundary == Boundary::BeforeActorRestore {
                    self.replace_game(state);
                }
                let (plan, notes) = (self.plan.as_mut(), &mut self.report.process.notes);
                let failures = state.contributions.restore(host, plan, boundary, notes);
                self.report.failed_contributors.extend(failures);
            }
            Step::Finished(process, finished) if process == own => {
                self.report.process.append(finished?.report);
                return Ok(Next::Done);
            }
            Step::Working(_, progress) => {
                let fraction = DECODED + progress.fraction() * (1.0 - DECODED);
                return Ok(Next::Later(Stage::Restoring(own), fraction));
            }
            Step::Idle => return Err(Error::Cancelled),
            _ => {}
        }
        Ok(Next::Now(Stage::Restoring(own)))
    }

    /// From here on the running game is the loaded one.
    fn replace_game(&mut self, state: &mut State<E>) {
        let (is_new_game, source) = (self.is_new_game(), &self.request.source);
        let (header, slot) = (&mut self.report.header, &self.report.slot);
        let is_rollback = matches!(source, Source::Checkpoint(_) | Source::Bytes(_))
            && header.playthrough == state.playthrough.id;
        (self.has_replaced_game, self.is_rollback) = (true, is_rollback);
        state.report_arrivals();
        (state.contributions).adopt(mem::take(&mut self.contributors), self.plan.as_ref());
        let (now, game, info) = (state.now(), &mut state.game, &mut state.info);
        if is_new_game {
            header.playthrough = PlaythroughId::random();
            // The game names the title and the level of a new game itself.
            (header.title, header.level) = (info.title.clone(), info.level.clone());
        }
        if header.playthrough != state.playthrough.id {
            game.seen = SeenSaves::default();
        }
        (state.playthrough).resume(header, info, state.manager.migrations(), now);
        game.status = Status::Playing;
        if !matches!(source, Source::Checkpoint(_)) {
            game.start = Start::Made;
        }
        if let Some(slot) = slot {
            game.seen.insert(slot.clone(), self.history.clone());
        }
        if !is_rollback {
            // A game that starts before any profile is picked goes to the one that is picked next.
            let is_in_profile = *self.profile.slots.path() != StorePath::root();
            game.home = (slot.is_some() || is_in_profile).then(|| self.profile.clone());
        }
        game.ancestry = match self.checkpoint_ancestry.take() {
            Some(ancestry) => ancestry,
            None if is_new_game => Ancestry::default(),
            None => Ancestry::loaded(slot.clone(), header, self.history.clone()),
        };
    }

    /// Starts the autosave timer, records what the load has lost, and gives its result.
    pub(super) fn conclude(&mut self, tick: &mut Tick<'_, '_, E>) -> Result<LoadReport, Error> {
        let (state, report) = (&mut *tick.state, mem::take(&mut self.report));
        if self.request.dry_run {
            return Ok(report);
        }
        let now = state.now();
        if self.has_replaced_game && !self.is_rollback {
            state.timer.restart(now);
        }
        if self.replaces_game {
            state.timer.start(now);
            state.game.reset_actors(E::has_actors(tick.host.world()));
        }
        if let Source::Data(file) = &self.request.source {
            let mut branch = Branch::from(mem::take(&mut self.history));
            if !report.is_complete() || has_loss(report.notes()) {
                branch.note_loss();
            }
            self.profile.files.restart(file, branch);
        }
        state.game.origin().note_reading(report.notes());
        if report.is_complete() {
            return Ok(report);
        }
        state.game.origin().note_partial();
        match self.request.tolerance {
            Tolerance::BestEffort => Ok(report),
            _ => Err(Error::Incomplete(Box::new(report))),
        }
    }
}
