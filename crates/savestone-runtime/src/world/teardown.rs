//! Removing actors and scenery. It goes on to the end if the game's code panics, since what is
//! removed is already stored or replaced, and there is no way back.

use foldhash::{HashMap, HashSet};
use savestone_format::RegionName;
use savestone_serial::{ImportReport, PersistentId, SaveKey};

use super::{WorldState, describe_region, owners::despawn};
use crate::{
    Engine, Registry,
    error::{attempt, ignoring_panic},
};

/// What panics have left in the world, or taken from it, for the next load to put right.
pub(super) struct Leftovers<E: Engine> {
    /// Placed actors that could not be restored or removed. They are not matched with their records
    /// on each tick, where they would fail again.
    pub(super) held_back: HashSet<E::Entity>,
    /// Actors that could not be removed, and must not be taken for the game's own.
    pub(super) unremoved: HashSet<E::Entity>,
    /// Every dead handle of the stored actors that have more than one.
    pub(super) handles: HashMap<PersistentId, Vec<E::Entity>>,
    /// Regions whose clear callback is owed one more try.
    pub(super) uncleared: Vec<RegionName>,
    /// The placed actors that a failed load took away, and that only their records can make again.
    pub(super) from_records: HashSet<SaveKey>,
}

impl<E: Engine> Default for Leftovers<E> {
    fn default() -> Self {
        Self {
            held_back: HashSet::default(),
            unremoved: HashSet::default(),
            handles: HashMap::default(),
            uncleared: Vec::new(),
            from_records: HashSet::default(),
        }
    }
}

impl<E: Engine> Leftovers<E> {
    /// For a world that is cleared or replaced.
    pub(super) fn forget_entities(&mut self) {
        self.held_back.clear();
        self.unremoved.clear();
        self.handles.clear();
    }
}

impl<E: Engine> WorldState<E> {
    /// Despawns entities, but not the `spared` ones that they own.
    pub(super) fn remove_actors(
        &mut self,
        world: &mut E::World,
        registry: &Registry<E>,
        entities: &[E::Entity],
        spared: impl Fn(&Self, E::Entity) -> bool,
        report: &mut ImportReport,
    ) {
        let removed = attempt(report, "removing actors", |_| {
            despawn(world, registry, entities, &|entity| spared(self, entity));
        });
        if removed.is_some() {
            return;
        }
        for &entity in entities {
            ignoring_panic(|| E::despawn(world, entity));
            if E::contains(world, entity) {
                self.leftovers.held_back.insert(entity);
                self.leftovers.unremoved.insert(entity);
            }
        }
    }

    /// Runs `clear`, which calls the game's callback for a region whose actors are gone.
    pub(super) fn remove_scenery(
        &mut self,
        region: &RegionName,
        report: &mut ImportReport,
        clear: impl FnOnce(&Self),
    ) {
        self.leftovers.uncleared.retain(|own| own != region);
        let step = format!("clearing {}", describe_region(region));
        if attempt(report, &step, |_| clear(self)).is_none() {
            self.leftovers.uncleared.push(region.clone());
        }
    }

    /// Gives the `chosen` regions that failed to clear their second try. There is no third, and no
    /// second error, or a callback that cannot clear half a region would fail every later load.
    pub(super) fn clear_again(
        &mut self,
        world: &mut E::World,
        registry: &Registry<E>,
        chosen: impl Fn(&RegionName) -> bool,
    ) {
        let uncleared = &mut self.leftovers.uncleared;
        let due = uncleared.extract_if(.., |region| chosen(region));
        for region in due.collect::<Vec<_>>() {
            if !self.is_built(&region) {
                ignoring_panic(|| self.clear_region(world, registry, &region));
            }
        }
    }

    pub(super) fn is_built(&self, region: &RegionName) -> bool {
        let live = self.slots.get(region).and_then(|&slot| self.region(slot));
        live.is_some_and(|live| live.built)
    }
}
