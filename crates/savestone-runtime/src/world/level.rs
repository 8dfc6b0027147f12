//! Running the game's level callback, and taking in what it spawned.

use foldhash::HashSet;
use savestone_serial::BoxError;

use super::{
    WorldState,
    actors::{Origin, RegionSlot},
    decode::Outline,
    describe_region,
    owners::despawn,
    placed::Candidate,
};
use crate::{Engine, Registry, RuntimeError, Visit, error::guarded};

/// The actors that one run of the level callback spawned.
pub(super) struct Built<E: Engine> {
    visit: Visit,
    placed: Vec<Candidate<E>>,
    unkeyed: Vec<E::Entity>,
}

impl<E: Engine> Built<E> {
    pub(super) fn entities(&self) -> Vec<E::Entity> {
        let placed = self.placed.iter().map(|candidate| candidate.entity);
        placed.chain(self.unkeyed.iter().copied()).collect()
    }
}

impl<E: Engine> WorldState<E> {
    /// Runs the level callback. Every actor in the world has an id or is in `known`, to which the new
    /// placed ones are added. A callback that fails may still have spawned some.
    pub(super) fn build(
        &mut self,
        world: &mut E::World,
        registry: &Registry<E>,
        region: &Outline,
        known: &mut HashSet<E::Entity>,
    ) -> (Built<E>, Result<(), RuntimeError>) {
        let mut built = Built {
            visit: if region.source.registered.is_empty() {
                Visit::First
            } else {
                Visit::Return
            },
            placed: Vec::new(),
            unkeyed: Vec::new(),
        };
        let Some(build) = &registry.build else {
            return (built, Ok(()));
        };
        let callback = || format!("the level callback of {}", describe_region(&region.name));
        let failed = |source: BoxError| RuntimeError::Callback {
            callback: callback(),
            source,
        };
        let outcome = guarded(callback, || build(world, &region.name, built.visit))
            .and_then(|outcome| outcome.map_err(failed));
        self.notice_clearing(world);

        E::for_each_actor(world, |entity, marks| match marks.placed {
            _ if self.actors.get(entity).is_some() => {}
            None => built.unkeyed.push(entity),
            Some(key) if known.insert(entity) => built.placed.push(Candidate {
                entity,
                key: key.clone(),
                home: region.name.clone(),
                origin: Origin::Level,
                left_over: false,
            }),
            Some(_) => {}
        });
        (built, outcome)
    }

    /// Settles the actors without a key, and returns those with one.
    pub(super) fn adopt(
        &mut self,
        world: &mut E::World,
        registry: &Registry<E>,
        built: Built<E>,
        slot: RegionSlot,
        known: &HashSet<E::Entity>,
    ) -> Vec<Candidate<E>> {
        if let Some(live) = self.region_mut(slot) {
            live.built = true;
        }
        match built.visit {
            Visit::First => built.unkeyed.into_iter().for_each(|entity| {
                let id = self.atlas.new_id();
                self.bind(entity, id, slot, None);
            }),
            Visit::Return => despawn(world, registry, &built.unkeyed, &|entity| {
                known.contains(&entity)
            }),
        }
        built.placed
    }
}
