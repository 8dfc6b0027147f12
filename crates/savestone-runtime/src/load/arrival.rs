//! Applying records that waited, to actors and objects that have appeared while the game runs.

use super::models::{Loader, Turn};
use crate::{
    Engine, ProcessReport, Purpose, Selection, error::guarded, model::OnLoaded, state::Tick,
    world::Created,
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
        let world = &mut tick.game.world;
        self.restored = created.map(|created| {
            world.fill(
                tick.host.world,
                tick.registry,
                created,
                &mut tick.report.notes,
            )
        });
        let (models, mut stage) = tick.stage();
        if !models.waiting.is_empty() {
            let found = models.find(Purpose::Load, selection, &stage);
            let due = found
                .objects
                .keys()
                .filter(|key| models.waiting.contains(*key) && models.loading(key).is_none());
            for key in due.collect::<Vec<_>>() {
                stage.report.collected += 1;
                self.loader.add(key, &found, models, &mut stage);
            }
        }
    }

    /// Says whether all its models are done.
    pub(crate) fn advance(&mut self, tick: &mut Tick<'_, E>) -> bool {
        let (models, mut stage) = tick.stage();
        self.loader.advance(Turn::Last, models, &mut stage)
    }

    pub(crate) fn cancel(&mut self, tick: &mut Tick<'_, E>) {
        let (models, mut stage) = tick.stage();
        self.loader.cancel(models, &mut stage);
    }

    /// Follows whatever else became of it.
    pub(crate) fn end(self, tick: &mut Tick<'_, E>) {
        if let Some(mut restored) = self.restored {
            restored.retain(|&entity| E::contains(tick.host.world, entity));
            tick.announce(&restored);
        }
        if let Some(on_loaded) = self.on_loaded {
            let told = guarded(|| "`on_loaded`".to_owned(), || on_loaded(tick.report));
            tick.report.note_panic(told);
        }
        self.loader.end_all(&mut tick.game.models);
    }
}
