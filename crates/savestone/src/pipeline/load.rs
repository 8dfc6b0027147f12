//! A load, from its turn to its report.

use std::time::Duration;

use savestone_contributor::{Plan, PreflightOptions};
use savestone_format::{Branch, History, PlaythroughId};
use savestone_runtime::{
    Boundary, Depth, Engine, Host, Pace, PreparedLoad, ProcessId, RuntimeError, Step, Tolerance,
};
use savestone_serial::Code;
use savestone_store::{Pending, StorePath};

use super::{Asker, Request, decode::Decoding, fetch::Fetched, log, settle};
use crate::{
    Error, Event, LoadReport, LoadRequest, RequestId, Saves,
    contributors::StoredRecords,
    panics::caught,
    playthrough::warn_of_absent_content,
    progress::{Ancestry, Origin, Profile, SeenSaves, Start, Status, has_loss},
    request::Source,
};

/// How long the level callback may take. Levels load far more slowly than models get ready.
const LEVEL_TIMEOUT: Duration = Duration::from_secs(300);
/// The progress of a load once its file is read, and once it is decoded.
const READ: f32 = 0.1;
const DECODED: f32 = 0.7;

enum Stage<E: Engine> {
    /// Earlier saves may be of the very slot that is to be read.
    AwaitingWrites,
    Reading(Pending<Result<Fetched, Error>>),
    Decoding(Decoding<E>),
    AwaitingLevel(Box<PreparedLoad>, Duration),
    Applying(ProcessId),
}

pub(super) struct Loading<E: Engine> {
    request: LoadRequest<E>,
    profile: Profile,
    stage: Stage<E>,
    /// Whether the level callback has had the chance to change the game.
    has_called_level: bool,
    replaces_game: bool,
    restarts_timer: bool,
    /// The waiting autosaves that it overtook, which were meant for the game before it.
    passed: Vec<RequestId>,
    /// That of the checkpoint, if the load is of one.
    ancestry: Option<Ancestry>,
    history: History,
    contributors: StoredRecords,
    /// `None` for a new game.
    plan: Option<Plan>,
    report: LoadReport,
}

/// Where one step has brought a load.
enum Next<E: Engine> {
    Now(Stage<E>),
    Later(Stage<E>, f32),
    Done,
}

impl<E: Engine> Loading<E> {
    pub(super) fn new(request: LoadRequest<E>, profile: Profile, passed: Vec<RequestId>) -> Self {
        Self {
            passed,
            replaces_game: request.replaces_game(),
            profile,
            has_called_level: false,
            restarts_timer: false,
            ancestry: None,
            history: History::default(),
            request,
            stage: Stage::AwaitingWrites,
            contributors: StoredRecords::new(),
            plan: None,
            report: LoadReport::default(),
        }
    }

    pub(super) fn process(&self) -> Option<ProcessId> {
        match self.stage {
            Stage::Applying(process) => Some(process),
            _ => None,
        }
    }

    /// It ends with the game before it still running, whose level its callback may have torn down.
    pub(super) fn abandon(&self, running: &Origin) {
        if self.has_called_level {
            running.note_loss();
        }
    }

    /// Whether it goes back within the running playthrough, to a point that is in no slot.
    fn is_rollback(&self, running: PlaythroughId) -> bool {
        matches!(
            self.request.source,
            Source::Checkpoint(_) | Source::Bytes(_)
        ) && self.report.header.playthrough == running
    }

    fn is_new_game(&self) -> bool {
        matches!(self.request.source, Source::NewGame)
    }

    fn is_dry_run(&self) -> bool {
        self.request.dry_run
    }

    /// Whether the game before it is still the one being played.
    pub(super) fn is_in_background(&self) -> bool {
        matches!(
            self.stage,
            Stage::AwaitingWrites | Stage::Reading(_) | Stage::Decoding(_)
        )
    }
}

impl<E: Engine> Saves<E> {
    /// Returns the load if it needs another frame.
    pub(super) fn advance_load(
        &mut self,
        id: RequestId,
        mut load: Box<Loading<E>>,
        host: &mut Host<'_, E>,
        pace: Pace,
    ) -> Option<Box<Loading<E>>> {
        let is_dry_run = load.is_dry_run();
        let result = loop {
            let stage = std::mem::replace(&mut load.stage, Stage::AwaitingWrites);
            load.has_called_level |=
                matches!(stage, Stage::AwaitingLevel(..)) && self.level.is_some();
            let is_applying = matches!(stage, Stage::Applying(_));
            let next = match caught("the load", || self.step(&mut load, stage, host, pace)) {
                Ok(next) => next,
                // Whatever the step was, nothing is known of how far it got.
                Err(panic) if is_applying || load.has_called_level => {
                    self.game.ancestry.origin.note_partial();
                    let notes = &mut load.report.process.notes;
                    notes.add_error(Code::PANICKED, "", panic.to_string());
                    break Err(Error::Incomplete(Box::new(load.report)));
                }
                Err(panic) => Err(panic.into()),
            };
            match next {
                Ok(Next::Now(stage)) => load.stage = stage,
                Ok(Next::Later(stage, fraction)) => {
                    load.stage = stage;
                    self.schedule.progress(id, fraction);
                    return Some(load);
                }
                Ok(Next::Done) => break self.conclude(*load, host.world()),
                Err(error) => {
                    load.abandon(&self.game.ancestry.origin);
                    if load.replaces_game
                        && matches!(load.request.source, Source::Slot(_) | Source::Latest)
                        && load.report.header.playthrough != self.playthrough.id
                    {
                        self.game.start.note_failed_load(&error);
                    }
                    break Err(error);
                }
            }
        };
        if !is_dry_run {
            log::load(&result);
        }
        self.schedule.events.push(Event::Loaded(id, result));
        None
    }

    fn step(
        &mut self,
        load: &mut Loading<E>,
        stage: Stage<E>,
        host: &mut Host<'_, E>,
        pace: Pace,
    ) -> Result<Next<E>, Error> {
        Ok(match stage {
            Stage::AwaitingWrites if load.is_new_game() && load.replaces_game => Next::Now(
                Stage::Applying(self.manager.start_restore(PreparedLoad::new_game())),
            ),
            Stage::AwaitingWrites if self.collect_writes(pace) => {
                if let Source::Checkpoint(name) = &load.request.source {
                    load.ancestry = self
                        .checkpoints
                        .get(name)
                        .map(|checkpoint| checkpoint.ancestry.fork());
                }
                Next::Now(Stage::Reading(
                    self.fetch(&load.request, &load.profile.slots),
                ))
            }
            Stage::AwaitingWrites => Next::Later(stage, 0.0),
            Stage::Reading(reading) => match settle(reading, pace) {
                Ok(read) => Next::Now(self.begin_decoding(load, read?, pace)?),
                Err(reading) => Next::Later(Stage::Reading(reading), 0.0),
            },
            Stage::Decoding(decoding) => match decoding.advance(pace, self.manager.settings()) {
                Ok(prepared) => self.validate(load, prepared?, host)?,
                Err(decoding) => {
                    let fraction = READ + decoding.fraction() * (DECODED - READ);
                    Next::Later(Stage::Decoding(decoding), fraction)
                }
            },
            Stage::AwaitingLevel(prepared, deadline) => {
                let level = &load.report.header.level;
                if self
                    .level
                    .as_mut()
                    .is_none_or(|is_ready| is_ready(host, level))
                {
                    Next::Now(Stage::Applying(self.manager.start_restore(*prepared)))
                } else if pace == Pace::Frame && self.manager.settings().clock.now() < deadline {
                    Next::Later(Stage::AwaitingLevel(prepared, deadline), DECODED)
                } else {
                    return Err(Error::LevelNotReady {
                        level: level.clone(),
                    });
                }
            }
            Stage::Applying(process) => self.apply(load, process, host, pace)?,
        })
    }

    fn begin_decoding(
        &mut self,
        load: &mut Loading<E>,
        (game, report): Fetched,
        pace: Pace,
    ) -> Result<Stage<E>, Error> {
        (load.report, load.history) = (report, game.history());
        if !load.is_dry_run()
            && let Some(selection) = load.request.part.take()
        {
            return Ok(Stage::Applying(
                self.manager.start_load(selection, Some(&game))?,
            ));
        }
        warn_of_absent_content(
            &game.header,
            &self.info,
            self.manager.migrations(),
            &mut load.report.process.notes,
        );
        load.contributors = game.contributors.clone();
        let depth = if load.is_dry_run() {
            Depth::Everything
        } else {
            Depth::Live
        };
        Ok(Stage::Decoding(Decoding::start(
            self.manager.prepare(game, load.request.tolerance, depth),
            pace,
        )))
    }

    /// The checks that need the game. They are the last before it is touched.
    fn validate(
        &mut self,
        load: &mut Loading<E>,
        prepared: PreparedLoad,
        host: &mut Host<'_, E>,
    ) -> Result<Next<E>, Error> {
        let mut options = PreflightOptions::default();
        options.best_effort = load.request.tolerance == Tolerance::BestEffort;
        // A dry run of a part, whose file has no contributors.
        options.partial = load.request.part.is_some();
        let mut plan = self.contributions.preflight(
            host,
            &load.contributors,
            options,
            &mut load.report.process.notes,
        )?;
        load.report.failed_contributors.append(&mut plan.skipped);
        load.plan = Some(plan);
        self.manager.validate(host, &prepared)?;
        if load.is_dry_run() {
            load.report.process.notes.append(prepared.notes(), "");
            return Ok(Next::Done);
        }
        let deadline = self
            .manager
            .settings()
            .clock
            .now()
            .saturating_add(LEVEL_TIMEOUT);
        Ok(Next::Now(Stage::AwaitingLevel(
            Box::new(prepared),
            deadline,
        )))
    }

    fn apply(
        &mut self,
        load: &mut Loading<E>,
        own: ProcessId,
        host: &mut Host<'_, E>,
        pace: Pace,
    ) -> Result<Next<E>, Error> {
        match self.manager.tick(host, pace) {
            Step::Boundary(process, boundary) if process == own => {
                if boundary == Boundary::BeforeActorRestore {
                    self.take_over(load);
                }
                let failures = self.contributions.restore(
                    host,
                    load.plan.as_mut(),
                    boundary,
                    &mut load.report.process.notes,
                );
                load.report.failed_contributors.extend(failures);
            }
            Step::Finished(process, finished) if process == own => {
                load.report.process.append(finished?.report);
                return Ok(Next::Done);
            }
            Step::Working(_, progress) => {
                return Ok(Next::Later(
                    Stage::Applying(own),
                    DECODED + progress.fraction() * (1.0 - DECODED),
                ));
            }
            Step::Idle => return Err(RuntimeError::Cancelled.into()),
            _ => {}
        }
        Ok(Next::Now(Stage::Applying(own)))
    }

    /// From here on the running game is the loaded one.
    fn take_over(&mut self, load: &mut Loading<E>) {
        // A rollback writes no file, so the timer goes on, and its save stays due.
        let is_rollback = load.is_rollback(self.playthrough.id);
        self.schedule.withdraw(|id, request| {
            let is_timed = matches!(request, Request::Save(save) if save.asker == Asker::Timer);
            load.passed.contains(&id) && !(is_rollback && is_timed)
        });
        self.note_arrivals();
        self.contributions
            .adopt(std::mem::take(&mut load.contributors), load.plan.as_ref());
        if load.is_new_game() {
            load.report.header.playthrough = PlaythroughId::random();
            // The game names the title and the level of a new game itself.
            (load.report.header.title, load.report.header.level) =
                (self.info.title.clone(), self.info.level.clone());
        }
        if load.report.header.playthrough != self.playthrough.id {
            self.game.seen = SeenSaves::default();
        }
        let clock = &self.manager.settings().clock;
        self.playthrough.resume(
            &load.report.header,
            &mut self.info,
            self.manager.migrations(),
            clock,
        );
        let (game, report) = (&mut self.game, &load.report);
        game.status = Status::Playing;
        if !matches!(load.request.source, Source::Checkpoint(_)) {
            game.start = Start::Made;
        }
        if let Some(slot) = &report.slot {
            game.seen.insert(slot.clone(), load.history.clone());
        }
        if !is_rollback {
            // A game that starts before any profile is picked goes to the one that is picked next.
            let is_in_profile = *load.profile.slots.path() != StorePath::root();
            game.home = (report.slot.is_some() || is_in_profile).then(|| load.profile.clone());
        }
        load.restarts_timer = !is_rollback;
        game.ancestry = match load.ancestry.take() {
            Some(ancestry) => ancestry,
            None if load.is_new_game() => Ancestry::default(),
            None => Ancestry::loaded(report.slot.clone(), &report.header, load.history.clone()),
        };
    }

    fn conclude(&mut self, load: Loading<E>, world: &E::World) -> Result<LoadReport, Error> {
        if load.is_dry_run() {
            return Ok(load.report);
        }
        let now = self.manager.settings().clock.now();
        if load.restarts_timer {
            self.timer.restart(now);
        }
        if load.replaces_game {
            self.timer.start(now);
            self.game.reset_actors(E::has_actors(world));
        }
        let is_complete = load.report.is_complete();
        if let Source::Data(file) = &load.request.source {
            let mut branch = Branch::from(load.history);
            if !is_complete || has_loss(load.report.notes()) {
                branch.note_loss();
            }
            load.profile.files.restart(file, branch);
        }
        self.game.ancestry.origin.note_reading(load.report.notes());
        if is_complete {
            return Ok(load.report);
        }
        self.game.ancestry.origin.note_partial();
        match load.request.tolerance {
            Tolerance::BestEffort => Ok(load.report),
            _ => Err(Error::Incomplete(Box::new(load.report))),
        }
    }
}
