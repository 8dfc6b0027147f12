//! A save: wait for the models, encode ahead what can be, then capture one instant.

mod leave;
mod models;
mod snapshot;

use savestone_serial::ImportReport;

pub(crate) use self::leave::leave_region;
use self::models::Saver;
pub use self::snapshot::Snapshot;
use crate::{
    Engine, FailureKind, ModelFailure, Pace, Progress, Purpose, RecordType, RuntimeError,
    Selection, Tolerance,
    progress::Advance,
    state::Tick,
    world::{CapturedWorld, Census, EncodedAhead, Omissions},
};

/// A world that changes faster than it can be encoded is captured after this many frames anyway.
const MOST_PASSES: u32 = 120;

/// How often the capture is put off for models that have appeared, or are no longer ready.
const MOST_ROUNDS: u32 = 8;

pub(crate) struct Save<E: Engine> {
    /// `None` for the whole game.
    part: Option<Selection<E>>,
    pub(crate) tolerance: Tolerance,
    saver: Saver<E>,
    ticks: u32,
    rounds: u32,
    ahead: Option<EncodedAhead<E>>,
    passes: u32,
    caught_up: bool,
}

impl<E: Engine> Save<E> {
    pub(crate) fn new(part: Option<Selection<E>>, tolerance: Tolerance) -> Self {
        Self {
            part,
            tolerance,
            saver: Saver::new(),
            ticks: 0,
            rounds: 0,
            ahead: None,
            passes: 0,
            caught_up: false,
        }
    }

    /// Whether it has yet to ask the collectors.
    pub(crate) fn is_about_to_collect(&self) -> bool {
        self.ticks == 0
            && self
                .part
                .as_ref()
                .is_none_or(|part| part.listed().is_none())
    }

    pub(crate) fn cancel(&mut self, tick: &mut Tick<'_, E>) {
        self.saver.cancel(&mut tick.game.models);
    }

    fn working(&self) -> Advance<Snapshot> {
        let models = self.saver.progress();
        Advance::Working(Progress {
            total: models.total + 1,
            ..models
        })
    }

    pub(crate) fn advance(
        &mut self,
        tick: &mut Tick<'_, E>,
    ) -> Result<Advance<Snapshot>, RuntimeError> {
        if self.ticks == 0 && self.prepare_to_spread(tick) {
            return Ok(self.working());
        }
        self.ticks += 1;
        let mut census = None;
        if self.ticks == 1 {
            census = self.collect(tick);
        }
        let (models, mut stage) = tick.stage();
        if !self.saver.advance(models, &mut stage) || !self.encode_ahead(tick)? {
            return Ok(self.working());
        }

        if self.ticks > 1 {
            // The game has run since the save began.
            census = self.collect(tick);
            self.rounds += 1;
            let may_wait = self.rounds < MOST_ROUNDS;
            tick.budget.lift();
            let (models, mut stage) = tick.stage();
            self.saver.ask_again(may_wait, models, &mut stage);
            if !self.saver.advance(models, &mut stage) && may_wait {
                return Ok(self.working());
            }
        }
        let (models, mut stage) = tick.stage();
        self.saver.capture(models, &mut stage);
        if self.part.as_ref().is_some_and(Selection::is_open) {
            tick.game.models.sweep(&tick.host, &tick.game.world);
        }
        let (records, limits) = (&tick.game.models.records, tick.budget.settings.file.limits);
        let snapshot = match &self.part {
            Some(part) if part.is_all() => {
                Snapshot::of_game(tick.game, tick.registry, None, limits)
            }
            Some(part) if part.is_open() => {
                let mut covered = Vec::new();
                for (key, record) in records {
                    covered.extend(part.covers(key)?.then_some((key, record)));
                }
                Snapshot::of_records(covered.into_iter(), limits)
            }
            Some(_) => Snapshot::of_records(
                self.saver
                    .keys
                    .iter()
                    .filter_map(|key| records.get_key_value(key)),
                limits,
            ),
            None => {
                // Hooks have had the world in their hands.
                let census = census.filter(|_| self.saver.keys.is_empty());
                let world = self.capture_world(tick, census)?;
                Snapshot::of_game(tick.game, tick.registry, Some(world), limits)
            }
        };
        Ok(Advance::Done(snapshot))
    }

    /// Sets up the encoding ahead, if this save can do that, and says whether it took this frame.
    fn prepare_to_spread(&mut self, tick: &mut Tick<'_, E>) -> bool {
        let has_ticks = self.part.is_none()
            && tick.budget.pace == Pace::Frame
            && E::change_tick(tick.host.world).is_some();
        self.ahead = EncodedAhead::new(tick.registry).filter(|_| has_ticks);
        let is_spent = || tick.budget.is_spent();
        let is_busy = self.ahead.is_some()
            && self.passes < MOST_PASSES
            && tick.game.world.adopt_newcomers(tick.host.world, is_spent);
        self.passes += u32::from(is_busy);
        is_busy
    }

    /// Gives every actor its id, writes the static models, and takes on the collected objects.
    fn collect(&mut self, tick: &mut Tick<'_, E>) -> Option<Census<E>> {
        let all = Selection::all_models();
        let selection = self.part.as_ref().unwrap_or(&all);
        let census = tick
            .needs_census(selection)
            .then(|| tick.game.world.take_census(tick.host.world, tick.registry));
        if selection.is_all() {
            tick.write_statics();
            check_redeclared(tick);
        }
        let (models, mut stage) = tick.stage();
        let found = models.find(Purpose::Save, selection, &stage);
        self.saver.add(found, models, &mut stage);
        census
    }

    /// Says whether what is left can be done in this tick.
    fn encode_ahead(&mut self, tick: &mut Tick<'_, E>) -> Result<bool, RuntimeError> {
        let Some(ahead) = &mut self.ahead else {
            return Ok(true);
        };
        if self.caught_up || self.passes == MOST_PASSES || tick.budget.pace == Pace::Blocking {
            return Ok(true);
        }
        // The census has had this frame.
        if self.ticks > 1 {
            self.passes += 1;
            let now = E::change_tick(tick.host.world).unwrap_or_default();
            let is_spent = || tick.budget.is_spent();
            let pass = tick.game.world.encode_ahead(
                tick.host.world,
                tick.registry,
                ahead,
                now,
                Some(&is_spent),
            );
            self.caught_up = self.end_pass(pass)?;
        }
        Ok(false)
    }

    /// Best effort gives up encoding ahead after a failure, and has the capture find what to leave
    /// out.
    fn end_pass(&mut self, pass: Result<bool, RuntimeError>) -> Result<bool, RuntimeError> {
        if pass.is_err() && self.tolerance == Tolerance::BestEffort {
            self.ahead = None;
            return Ok(true);
        }
        pass
    }

    fn capture_world(
        &mut self,
        tick: &mut Tick<'_, E>,
        census: Option<Census<E>>,
    ) -> Result<CapturedWorld, RuntimeError> {
        let (game, registry, notes) = (&mut *tick.game, tick.registry, &mut tick.report.notes);
        let census = census.unwrap_or_else(|| game.world.take_census(tick.host.world, registry));
        game.models.sweep(&tick.host, &game.world);
        if let Some(ahead) = &mut self.ahead {
            let now = E::change_tick(tick.host.world).unwrap_or_default();
            let pass = game
                .world
                .encode_ahead(tick.host.world, registry, ahead, now, None);
            self.end_pass(pass)?;
        }
        let omissions = &mut Omissions {
            tolerance: self.tolerance,
            limits: tick.budget.settings.file.limits,
            report: notes,
        };
        let (world, ahead) = (&*tick.host.world, self.ahead.take());
        let captured = game
            .world
            .capture_all(world, registry, &census, ahead, omissions)?;
        for resource in &registry.resources {
            let name = &*resource.schema().name;
            match game
                .world
                .capture_resource(world, registry, &**resource, omissions)
            {
                Ok(Some(record)) => game.statics.store(record),
                Ok(None) if game.statics.unapplied.contains(name) => {}
                Ok(None) => drop(game.statics.records.remove(name)),
                // Its last record stays.
                Err(error) => omissions.leave_out(error)?,
            }
        }
        tick.report.actors = captured.actors();
        Ok(captured)
    }
}

/// Fails each value that was put under one declaration, and that a later one cannot read.
fn check_redeclared<E: Engine>(tick: &mut Tick<'_, E>) {
    let (statics, registry) = (&tick.game.statics, tick.registry);
    for name in &registry.redeclared {
        // What a load could not read, or could not open, is carried as it is.
        if !statics.unapplied.contains(&**name)
            && let Ok(Some(record)) = statics.open(name, &tick.budget.settings.file.limits)
            && let Some((_, schema)) = registry.names.get(name)
            && let Err(cause) = schema.decode(
                &registry.migrations,
                (&*record).into(),
                1,
                &mut ImportReport::new(),
                &|_| format!("{name:?}"),
            )
        {
            let failure = ModelFailure::new(RecordType::Static, name, FailureKind::Record, cause);
            tick.report.failed.push(failure);
        }
    }
}
