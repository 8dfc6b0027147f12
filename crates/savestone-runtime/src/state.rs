//! The struct that owns the parts of a running game, and lends them to each tick.

use derive_where::derive_where;
use savestone_format::{Limits, UnknownSection};

use crate::{
    Engine, Host, Object, ProcessReport, Registry, Selection,
    model::{Collectors, ModelCache, ModelRecords, ModelTick, NewObjects, ObjectKeys, Statics},
    settings::Budget,
    stored::{StoredVersions, StoredWorld},
    world::{ActorMarks, Actors, Leftovers, LiveRegions, WorldTick, refresh_actors},
};

/// All that a manager knows of the running game.
#[derive_where(Default)]
pub(crate) struct Game<E: Engine> {
    pub(crate) actors: Actors<E>,
    pub(crate) regions: LiveRegions,
    pub(crate) leftovers: Leftovers<E>,
    pub(crate) stored: StoredWorld,

    pub(crate) records: ModelRecords,
    pub(crate) cache: ModelCache<E>,
    pub(crate) keys: ObjectKeys<E>,
    pub(crate) collectors: Collectors<E>,
    pub(crate) new_objects: NewObjects<E>,
    pub(crate) statics: Statics,

    pub(crate) unknown_sections: Vec<UnknownSection>,
    pub(crate) versions: StoredVersions,
}

/// What a process has to work with during one tick.
pub(crate) struct Tick<'a, E: Engine> {
    pub(crate) game: &'a mut Game<E>,
    pub(crate) host: Host<'a, E>,
    pub(crate) registry: &'a Registry<E>,
    pub(crate) budget: Budget,
    pub(crate) report: &'a mut ProcessReport,
}

impl<E: Engine> Tick<'_, E> {
    /// The parts for a step on the world, which cannot reach the models.
    pub(crate) fn world(&mut self) -> WorldTick<'_, E> {
        WorldTick {
            world: self.host.world,
            table: &self.registry.table,
            types: &self.registry.world,
            limits: &self.budget.settings.file.limits,
            actors: &mut self.game.actors,
            regions: &mut self.game.regions,
            leftovers: &mut self.game.leftovers,
            stored: &mut self.game.stored,
            report: &mut self.report.notes,
        }
    }

    /// The parts for a step on the models, which can only read the tables of the world.
    pub(crate) fn models(&mut self) -> ModelTick<'_, E> {
        ModelTick {
            records: &mut self.game.records,
            cache: &mut self.game.cache,
            keys: &mut self.game.keys,
            collectors: &mut self.game.collectors,
            new_objects: &mut self.game.new_objects,
            host: self.host.reborrow(),
            actors: &self.game.actors,
            stored: &self.game.stored,
            table: &self.registry.table,
            types: &self.registry.models,
            budget: &self.budget,
            report: self.report,
        }
    }

    pub(crate) fn limits(&self) -> Limits {
        self.budget.settings.file.limits
    }

    /// Refreshes the actors if keys in `selection` may depend on ids that they have yet to get. A few
    /// listed objects should not cost a pass over the world.
    pub(crate) fn refresh_for(&mut self, selection: &Selection<E>) -> Option<ActorMarks<E>> {
        let is_needed = selection.listed().is_none_or(|objects| {
            let mut entities = objects.iter().filter_map(Object::entity);
            entities.any(|entity| self.game.actors.id(entity).is_none())
        });
        is_needed.then(|| refresh_actors(&mut self.world()))
    }
}
