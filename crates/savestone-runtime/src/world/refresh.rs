//! Bringing the table of actors up to date with the world.

use std::sync::Arc;

use derive_where::derive_where;
use foldhash::{HashMap, HashSet};
use savestone_format::RegionName;

use super::{
    live::{Actors, LiveRegions, RegionSlot},
    owners::follow_owners,
    tick::WorldTick,
};
use crate::{Engine, stored::StoredWorld};

/// How many actors are given ids between two checks of the clock.
const IDS_PER_CHECK: usize = 4096;

/// The classes, region markers and pending moves found while refreshing the table of actors.
#[derive_where(Default)]
pub(crate) struct ActorMarks<E: Engine> {
    pub(super) classes: Vec<(E::Entity, Arc<str>)>,
    pub(super) markers: Vec<(E::Entity, RegionName)>,
    /// Actors that belong in a region which is not loaded. They stay with the last live region that
    /// they were in, until that is unloaded.
    pub(super) moves: HashMap<E::Entity, RegionName>,
}

/// Gives new spawned actors their ids, forgets destroyed actors, and finds each one's region.
pub(crate) fn refresh_actors<E: Engine>(tick: &mut WorldTick<'_, E>) -> ActorMarks<E> {
    let (world, types, regions) = (&*tick.world, tick.types, &*tick.regions);
    let (actors, stored) = (&mut *tick.actors, &mut *tick.stored);
    let mut found = ActorMarks::default();
    let mut class_names: HashSet<Arc<str>> = HashSet::default();
    let mut last_region: Option<(RegionName, Option<RegionSlot>)> = None;
    let mut count = 0;

    actors.begin_refresh();
    E::for_each_actor(
        world,
        #[inline(always)]
        |entity, marks| {
            let is_known = actors.get_marked(entity, marks).is_some();
            if !is_known && marks.placed.is_some() {
                // It waits for its region, or its key is taken.
                return;
            }
            let located = match (marks.region, &types.callbacks.locate) {
                (None, Some(locate)) => locate(world, entity),
                _ => None,
            };
            let slot = marks.region.or(located.as_ref()).and_then(|region| {
                // Neighbours in a query tend to be in one region.
                if last_region.as_ref().is_none_or(|(last, _)| last != region) {
                    last_region = Some((region.clone(), regions.slot(region)));
                }
                let slot = last_region.as_ref().and_then(|&(_, slot)| slot);
                if slot.is_none() {
                    found.moves.insert(entity, region.clone());
                }
                slot
            });
            if is_known {
                actors.confirm(entity, slot);
            } else {
                let slot = slot.unwrap_or_else(|| first_region::<E>(world, regions, entity));
                actors.insert_new(entity, slot, stored);
            }
            count += 1;
            if let Some(region) = marks.region {
                found.markers.push((entity, region.clone()));
            }
            if let Some(class) = marks.class {
                let name = class_names.get(class).cloned().unwrap_or_else(|| {
                    let name = Arc::<str>::from(class);
                    class_names.insert(Arc::clone(&name));
                    name
                });
                found.classes.push((entity, name));
            }
        },
    );
    actors.end_refresh(count, world, stored);
    follow_owners(world, types, actors, &mut found.moves);
    found
}

/// The region of a new actor that neither a marker nor the game locates.
#[inline]
fn first_region<E: Engine>(
    world: &E::World,
    regions: &LiveRegions,
    entity: E::Entity,
) -> RegionSlot {
    let slot = E::level_of(world, entity).and_then(|region| regions.slot(&region));
    slot.unwrap_or(RegionSlot::GLOBAL)
}

/// Gives new spawned actors their ids until the time `is_spent`, so that refreshing a world which
/// has never been saved does not take a frame. Says whether there were many.
pub(crate) fn assign_ids<E: Engine>(
    world: &E::World,
    actors: &mut Actors<E>,
    regions: &LiveRegions,
    stored: &mut StoredWorld,
    is_spent: impl Fn() -> bool,
) -> bool {
    let (mut assigned, mut spent) = (0_usize, false);
    E::for_each_actor(
        world,
        #[inline(always)]
        |entity, marks| {
            if !spent && marks.placed.is_none() && actors.get(entity).is_none() {
                // The refresh looks at its marker.
                actors.insert_new(entity, first_region::<E>(world, regions, entity), stored);
                assigned += 1;
                spent = assigned.is_multiple_of(IDS_PER_CHECK) && is_spent();
            }
        },
    );
    assigned >= IDS_PER_CHECK
}
