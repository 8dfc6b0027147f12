//! Applying records that waited, to actors and objects that have appeared while the game runs.

use super::{
    ProcessReport, Tick,
    loader::{Loader, Turn},
};
use crate::{Engine, Purpose, Selection, error::guarded, model::OnLoaded, world::Created};

pub(crate) struct Arrival<E: Engine> {
    loader: Loader,
    /// The actors to announce, if the engine has been told of a restore.
    restored: Option<Vec<E::Entity>>,
    pub(crate) on_loaded: Option<OnLoaded>,
    /// The report so far, between ticks.
    pub(crate) report: ProcessReport,
}

impl<E: Engine> Arrival<E> {
    /// Fills the `created` actors, and takes on each waiting record whose object is in `selection`,
    /// unless another load is applying it.
    pub(crate) fn begin(
        tick: &mut Tick<'_, E>,
        created: Option<Created<E>>,
        selection: &Selection<E>,
    ) -> Self {
        let world = &mut tick.game.world;
        let restored = created.map(|created| {
            world.fill(
                tick.host.world,
                tick.registry,
                created,
                &mut tick.report.notes,
            )
        });
        let mut loader = Loader::default();
        let (models, mut stage) = tick.stage();
        if !models.waiting.is_empty() {
            let found = models.find(Purpose::Load, selection, &stage);
            let due = found
                .objects
                .keys()
                .filter(|key| models.waiting.contains(*key) && models.loading(key).is_none());
            for key in due.collect::<Vec<_>>() {
                stage.report.collected += 1;
                loader.add(key, &found, models, &mut stage);
            }
        }
        Self {
            loader,
            restored,
            on_loaded: None,
            report: ProcessReport::default(),
        }
    }

    /// Says whether it has ended.
    pub(crate) fn advance(&mut self, tick: &mut Tick<'_, E>) -> bool {
        let (models, mut stage) = tick.stage();
        let ended = self.loader.advance(Turn::Last, models, &mut stage);
        if ended {
            self.end(tick);
        }
        ended
    }

    pub(crate) fn cancel(&mut self, tick: &mut Tick<'_, E>) {
        let (models, mut stage) = tick.stage();
        self.loader.cancel(models, &mut stage);
        self.end(tick);
    }

    fn end(&mut self, tick: &mut Tick<'_, E>) {
        if let Some(mut restored) = self.restored.take() {
            restored.retain(|&entity| E::contains(tick.host.world, entity));
            tick.announce(&restored);
        }
        if let Some(on_loaded) = self.on_loaded.take() {
            let told = guarded(|| "`on_loaded`".to_owned(), || on_loaded(tick.report));
            tick.report.note_panic(told);
        }
    }
}
