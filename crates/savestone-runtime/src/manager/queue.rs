//! Starting, ticking and cancelling saves and loads.

use std::sync::Arc;

use std::borrow::Cow;

use savestone_format::SaveGame;
use savestone_serial::ImportReport;

use super::{
    Manager,
    step::{Finished, ProcessId, Step},
};
use crate::{
    Depth, Engine, Host, Pace, Preparation, PreparedLoad, ProcessReport, RuntimeError, Selection,
    Snapshot, Tolerance,
    load::{PartLoad, Restore, Source, validate},
    progress::Advance,
    save::Save,
    settings::Budget,
    state::Tick,
    stored::{open_objects, reconcile, renamed_statics},
};

enum Process<E: Engine> {
    Save(Save<E>),
    Load(PartLoad<E>),
    Restore(Box<Restore<E>>),
}

impl<E: Engine> Process<E> {
    /// After a panic, the next call goes on past the work that panicked.
    fn advance(
        &mut self,
        tick: &mut Tick<'_, E>,
    ) -> Result<Advance<Option<Snapshot>>, RuntimeError> {
        Ok(match self {
            Self::Save(save) => save.advance(tick)?.map(Some),
            Self::Load(load) => load.advance(tick)?.map(|()| None),
            Self::Restore(restore) => restore.advance(tick)?.map(|()| None),
        })
    }

    fn cancel(&mut self, tick: &mut Tick<'_, E>) {
        match self {
            Self::Save(save) => save.cancel(tick),
            Self::Load(load) => load.cancel(tick),
            Self::Restore(_) => {}
        }
    }

    fn end(self, tick: &mut Tick<'_, E>) {
        match self {
            Self::Save(_) => {}
            Self::Load(load) => load.end(tick),
            Self::Restore(restore) => restore.end(tick),
        }
    }

    fn has_touched_the_game(&self) -> bool {
        match self {
            Self::Save(_) => false,
            Self::Load(load) => load.has_touched_the_game(),
            Self::Restore(restore) => restore.has_touched_the_game(),
        }
    }
}

pub(super) struct Queued<E: Engine> {
    id: ProcessId,
    process: Process<E>,
    report: ProcessReport,
}

impl<E: Engine> Manager<E> {
    /// Starts a save of the whole game, or of only the models in `part`.
    pub fn start_save(&mut self, part: Option<Selection<E>>) -> ProcessId {
        self.start_save_with(part, Tolerance::Strict)
    }

    /// [`Self::start_save`], where best effort leaves out each component, resource, region's data
    /// or placed actor that would fail the save, and lists it as an error in the report.
    pub fn start_save_with(
        &mut self,
        part: Option<Selection<E>>,
        tolerance: Tolerance,
    ) -> ProcessId {
        self.start(Process::Save(Save::new(part, tolerance)))
    }

    /// Starts to apply records to the selected models. Actors and their components are left alone.
    ///
    /// With a `source`, the selected records are first taken over from that save, which is refused
    /// if one of them cannot be read.
    ///
    /// # Errors
    /// The records of `source` cannot be opened.
    pub fn start_load(
        &mut self,
        selection: Selection<E>,
        source: Option<&SaveGame>,
    ) -> Result<ProcessId, RuntimeError> {
        let migrations = self.registry.table.migrations();
        let source = source.map(|game| self.reconciled(game)).transpose()?;
        let source = match source.as_deref() {
            Some(game) => Some(Source {
                objects: open_objects(game, migrations, &self.settings.file.limits)?,
                statics: renamed_statics(&game.statics, migrations),
            }),
            None => None,
        };
        Ok(self.start(Process::Load(PartLoad::new(selection, source))))
    }

    /// The first half of loading a whole game, which needs neither the manager nor the game.
    pub fn prepare(&self, game: SaveGame, tolerance: Tolerance, depth: Depth) -> Preparation<E> {
        Preparation::new(
            game,
            Arc::clone(&self.registry),
            &self.settings,
            tolerance,
            depth,
        )
    }

    /// Runs the checks that a restore makes against the live game, and touches nothing.
    ///
    /// # Errors
    /// A shared handle is locked, or a strict load has a byte-saveable's record from a newer build.
    pub fn validate(
        &mut self,
        host: &mut Host<'_, E>,
        prepared: &PreparedLoad,
    ) -> Result<(), RuntimeError> {
        self.with_game(host, &mut ProcessReport::default(), |tick| {
            validate(prepared, tick)
        })
    }

    /// Starts to replace the running game with one that this manager has prepared.
    pub fn start_restore(&mut self, prepared: PreparedLoad) -> ProcessId {
        self.start(Process::Restore(Box::new(Restore::new(prepared))))
    }

    fn start(&mut self, process: Process<E>) -> ProcessId {
        self.next_process += 1;
        let id = ProcessId(self.next_process);
        self.queue.push_back(Queued {
            id,
            process,
            report: ProcessReport::default(),
        });
        id
    }

    /// Does one frame's work. Call it every frame, also with no process running: it notices placed
    /// actors and objects that appear, and applies the records that waited for them.
    pub fn tick(&mut self, host: &mut Host<'_, E>, pace: Pace) -> Step {
        self.unclaimed
            .pop_front()
            .unwrap_or_else(|| self.step(host, pace))
    }

    /// Ticks until the process `id` has ended, passing over its boundaries.
    ///
    /// # Errors
    /// The error that ended the process, or [`RuntimeError::Cancelled`] if there is no such
    /// process.
    pub fn run(&mut self, host: &mut Host<'_, E>, id: ProcessId) -> Result<Finished, RuntimeError> {
        let is_own = |step: &Step| matches!(step, Step::Finished(finished, _) if *finished == id);
        let ended = self
            .unclaimed
            .iter()
            .position(is_own)
            .and_then(|index| self.unclaimed.remove(index));
        let mut step = ended.unwrap_or_else(|| self.step(host, Pace::Blocking));
        loop {
            match step {
                Step::Finished(finished, result) if finished == id => {
                    return result.map(|finished| *finished);
                }
                Step::Finished(..) => self.unclaimed.push_back(step),
                Step::Idle => return Err(RuntimeError::Cancelled),
                Step::Working(..) | Step::Boundary(..) => {}
            }
            step = self.step(host, Pace::Blocking);
        }
    }

    /// Ends a process early, and says whether it could. A later tick gives its result: an error, or
    /// for a partial load that has begun, a report that lists the models that were left out.
    ///
    /// A restore cannot be cancelled once it has touched the game.
    pub fn cancel(&mut self, host: &mut Host<'_, E>, id: ProcessId) -> bool {
        let index = self
            .queue
            .iter()
            .position(|queued| queued.id == id && !queued.is_restoring());
        let budget = Budget::start(&self.settings, Pace::Blocking);
        let Some(mut queued) = index.and_then(|index| self.queue.remove(index)) else {
            return false;
        };
        let cancelled = self.with_tick(host, budget.clone(), &mut queued.report, |tick| {
            queued.process.cancel(tick)
        });
        queued.report.note_panic(cancelled);
        let touched = queued.process.has_touched_the_game();
        let result = touched.then_some(None).ok_or(RuntimeError::Cancelled);
        let finished = self.finish(host, budget, queued, result);
        self.unclaimed.push_back(finished);
        true
    }

    /// Whether the game is half restored, so that gameplay must not run.
    pub fn is_restoring(&self) -> bool {
        self.queue.front().is_some_and(Queued::is_restoring)
    }

    /// A save whose records are taken outside a load, which has no report for the notes.
    pub(super) fn reconciled<'g>(
        &self,
        game: &'g SaveGame,
    ) -> Result<Cow<'g, SaveGame>, RuntimeError> {
        let (table, mut notes) = (&self.registry.table, ImportReport::new());
        let game = reconcile(
            game,
            table,
            &self.settings.file.limits,
            Tolerance::Strict,
            &mut notes,
        )?;
        if !notes.is_clean() {
            notes.log("reading a save");
        }
        Ok(game)
    }

    pub(super) fn require_not_restoring(&self) -> Result<(), RuntimeError> {
        if self.is_restoring() {
            Err(RuntimeError::Restoring)
        } else {
            Ok(())
        }
    }

    fn step(&mut self, host: &mut Host<'_, E>, pace: Pace) -> Step {
        self.notice_clearing(host);
        let mut duplicate = None;
        if !self.is_restoring() {
            let front = self.queue.front().map(|queued| &queued.process);
            let save_begins =
                matches!(front, Some(Process::Save(save)) if save.is_about_to_collect());
            if save_begins {
                // A save relies on no record of changes, which a game can bypass.
                self.game.actors.unchecked.note_all_placed();
            }
            if !matches!(front, Some(Process::Restore(_))) {
                duplicate = self.apply_to_new(host, save_begins);
                self.advance_arrivals(host);
            }
        }
        let budget = Budget::start(&self.settings, pace);
        let Some(mut queued) = self.queue.pop_front() else {
            return Step::Idle;
        };
        let was_restoring = queued.is_restoring();
        let is_strict_save =
            matches!(&queued.process, Process::Save(save) if save.tolerance == Tolerance::Strict);
        let advance = match duplicate.filter(|_| is_strict_save) {
            Some(duplicate) => Err(duplicate),
            None => self.advance(host, &budget, &mut queued),
        };
        if queued.is_restoring() && !was_restoring {
            self.cancel_arrivals(host);
        }
        let result = match advance {
            Err(error) => Err(error),
            Ok(Advance::Done(snapshot)) => Ok(snapshot),
            Ok(Advance::Working(progress)) => {
                return Step::Working(self.resume_later(queued), progress);
            }
            Ok(Advance::Boundary(boundary)) => {
                return Step::Boundary(self.resume_later(queued), boundary);
            }
        };
        let finished = self.finish(host, budget, queued, result);
        if was_restoring {
            self.load_postponed(host);
        }
        finished
    }

    /// A panic ends a process that has not touched the game. Any other reports it, and goes on.
    fn advance(
        &mut self,
        host: &mut Host<'_, E>,
        budget: &Budget,
        Queued {
            process, report, ..
        }: &mut Queued<E>,
    ) -> Result<Advance<Option<Snapshot>>, RuntimeError> {
        loop {
            match self.with_tick(host, budget.clone(), report, |tick| process.advance(tick)) {
                Err(panic) if process.has_touched_the_game() => report.note_panic(Err(panic)),
                outcome => return outcome?,
            }
        }
    }

    fn resume_later(&mut self, queued: Queued<E>) -> ProcessId {
        let id = queued.id;
        self.queue.push_front(queued);
        id
    }

    /// Ends a process, whatever became of it.
    fn finish(
        &mut self,
        host: &mut Host<'_, E>,
        budget: Budget,
        Queued {
            id,
            process,
            mut report,
        }: Queued<E>,
        result: Result<Option<Snapshot>, RuntimeError>,
    ) -> Step {
        let ended = self.with_tick(host, budget, &mut report, |tick| process.end(tick));
        report.note_panic(ended);
        Step::Finished(
            id,
            result.map(|snapshot| Box::new(Finished { report, snapshot })),
        )
    }
}

impl<E: Engine> Queued<E> {
    fn is_restoring(&self) -> bool {
        matches!(&self.process, Process::Restore(restore) if restore.has_touched_the_game())
    }
}
