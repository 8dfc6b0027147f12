//! Running the game's level callback, and taking in what it spawned.

use foldhash::HashSet;
use savestone_format::RegionName;
use savestone_serial::BoxError;

use super::decode::OpenedRegion;
use crate::{
    Engine, Marks, RuntimeError,
    error::guarded,
    stored::describe_region,
    world::{live::Origin, owners::despawn, placed::Candidate, tick::WorldTick, types::Visit},
};

/// Having an engine pass over actors can cost as much as this many visits to each.
const SCANS_PER_BATCH: usize = 16;

/// The actors that have no id, and that the next level callback will not have spawned.
pub(crate) struct Known<E: Engine> {
    placed: HashSet<E::Entity>,
    scans: usize,
    /// Actors that the engine has yet to be told of.
    batch: Vec<E::Entity>,
}

impl<E: Engine> Known<E> {
    pub(crate) fn new(placed: HashSet<E::Entity>) -> Self {
        Self {
            placed,
            scans: 0,
            batch: Vec::new(),
        }
    }
}

/// The actors that one run of the level callback spawned.
pub(crate) struct Built<E: Engine> {
    visit: Visit,
    placed: Vec<Candidate<E>>,
    unkeyed: Vec<E::Entity>,
}

/// Runs the level callback. Every actor in the world has an id or is in `known`, to which the new
/// placed ones are added. A callback that fails may still have spawned some.
pub(crate) fn build_level<E: Engine>(
    tick: &mut WorldTick<'_, E>,
    region: &OpenedRegion,
    known: &mut Known<E>,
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
    let builders = &tick.types.callbacks.build.all;
    if builders.is_empty() {
        return (built, Ok(()));
    }
    let callback = || format!("the level callback of {}", describe_region(&region.name));
    let failed = |source: BoxError| RuntimeError::Callback {
        callback: callback(),
        source,
    };
    let build_all =
        || (builders.iter()).try_for_each(|build| build(tick.world, &region.name, built.visit));
    let outcome = guarded(callback, build_all).and_then(|outcome| outcome.map_err(failed));
    if tick.actors.notice_clearing(tick.world, tick.stored) {
        tick.leftovers.forget_entities();
    }

    let changed = tick.actors.unchecked.newly_changed(tick.world);
    let mut visit = |entity, marks: Marks<'_>| match marks.placed {
        _ if tick.actors.get(entity).is_some() => {}
        None => built.unkeyed.push(entity),
        Some(key) if known.placed.insert(entity) => built.placed.push(Candidate {
            entity,
            key: key.clone(),
            home: region.name.clone(),
            origin: Origin::Level,
            left_over: false,
        }),
        Some(_) => {}
    };
    if let Some(changed) = changed {
        (tick.actors.unchecked).for_each_of(tick.world, &changed, visit);
    } else {
        known.scans += 1;
        let batch = std::mem::take(&mut known.batch);
        E::for_each_new_actor(tick.world, &batch, |entity, marks| {
            if known.scans.is_multiple_of(SCANS_PER_BATCH) {
                known.batch.push(entity);
            }
            visit(entity, marks);
        });
    }
    (built, outcome)
}

impl<E: Engine> Built<E> {
    pub(crate) fn entities(&self) -> Vec<E::Entity> {
        let placed = self.placed.iter().map(|candidate| candidate.entity);
        placed.chain(self.unkeyed.iter().copied()).collect()
    }

    /// Makes the region live, and returns its actors that have a key. Those without one are kept on
    /// a first visit. On a later one they are despawned, since their records bring them back.
    pub(crate) fn make_live(
        self,
        tick: &mut WorldTick<'_, E>,
        region: &RegionName,
        known: &Known<E>,
    ) -> Vec<Candidate<E>> {
        let slot = tick.regions.insert(region);
        if self.visit == Visit::First {
            for entity in self.unkeyed {
                tick.actors.insert_new(entity, slot, tick.stored);
            }
        } else {
            let spared = |entity| known.placed.contains(&entity);
            despawn(tick.world, tick.types, &self.unkeyed, &spared);
        }
        self.placed
    }
}
