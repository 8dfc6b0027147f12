//! Applying records that waited, to actors and objects that have appeared while the game runs.

use savestone_serial::SaveKey;

use super::{
    ProcessReport, Tick,
    loader::{Loader, Turn},
};
use crate::{Engine, Purpose, Selection, model::OnLoaded, world::Created};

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
    /// unless another load `is_loading` it.
    pub(crate) fn begin(
        tick: &mut Tick<'_, E>,
        created: Option<Created<E>>,
        selection: &Selection<E>,
        is_loading: &dyn Fn(&SaveKey) -> bool,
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
            let mut found = models.find(Purpose::Load, selection, &stage);
            if !selection.is_all() {
                stage.report.failed.append(&mut found.failures);
            }
            let due = found
                .objects
                .keys()
                .filter(|key| models.waiting.contains(*key) && !is_loading(key));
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

    pub(crate) fn is_loading(&self, key: &SaveKey) -> bool {
        self.loader.is_loading(key)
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
            on_loaded(tick.report);
        }
    }
}
