//! Applying records that waited, to actors and objects that have appeared while the game runs.

use super::{
    models::{Loader, Turn},
    respawn::respawn_actors,
    steps::announce,
};
use crate::{
    Engine, ProcessReport, Purpose, Selection,
    error::guarded,
    model::{OnLoaded, find_objects},
    state::Tick,
    world::{Created, fill_actors},
};

pub(crate) struct Arrival<E: Engine> {
    loader: Loader,
    /// The actors to announce, if the engine has been told of a restore.
    restored: Option<Vec<E::Entity>>,
    on_loaded: Option<OnLoaded>,
    /// The report so far, between ticks.
    pub(crate) report: ProcessReport,
}

impl<E: Engine> Arrival<E> {
    pub(crate) fn new(on_loaded: Option<OnLoaded>) -> Self {
        Self {
            loader: Loader::default(),
            restored: None,
            on_loaded,
            report: ProcessReport::default(),
        }
    }

    /// Fills the `created` actors, and takes on each waiting record whose object is in `selection`,
    /// unless another load is applying it.
    pub(crate) fn begin(
        &mut self,
        tick: &mut Tick<'_, E>,
        created: Option<Created<E>>,
        selection: &Selection<E>,
    ) {
        self.restored = created.map(|mut created| {
            respawn_actors(tick, &mut created, &mut self.loader);
            fill_actors(&mut tick.world(), created)
        });
        let tick = &mut tick.models();
        if tick.records.has_waiting() {
            let found = find_objects(tick, Purpose::Load, selection);
            let due = found
                .objects
                .keys()
                .filter(|key| tick.records.is_unclaimed(key) || self.loader.has(key));
            for key in due.collect::<Vec<_>>() {
                tick.report.collected += 1;
                self.loader.add(key, &found, tick);
            }
        }
    }

    /// Says whether all its models are done.
    pub(crate) fn advance(&mut self, tick: &mut Tick<'_, E>) -> bool {
        self.loader.advance(Turn::Last, &mut tick.models())
    }

    pub(crate) fn cancel(&mut self, tick: &mut Tick<'_, E>) {
        self.loader.cancel(&mut tick.models());
    }

    /// Runs last, whether it finished, panicked or was cancelled.
    pub(crate) fn end(self, tick: &mut Tick<'_, E>) {
        if let Some(restored) = self.restored {
            announce(tick, restored);
        }
        if let Some(on_loaded) = self.on_loaded {
            let told = guarded(|| "`on_loaded`".to_owned(), || on_loaded(tick.report));
            tick.report.note_panic(told);
        }
        self.loader.end_all(&mut tick.game.records);
    }
}
