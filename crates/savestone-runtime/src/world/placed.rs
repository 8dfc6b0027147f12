//! The placed entities that have no id yet, and may turn out to be stored actors.

use savestone_format::RegionName;
use savestone_serial::SaveKey;

use super::{
    live::{Actors, LiveRegions, Origin, Placement, RegionSlot},
    tick::WorldTick,
    types::WorldTypes,
};
use crate::{Engine, Marks, RuntimeError, global_region, stored::StoredWorld};

/// A live placed actor that has no id.
pub(super) struct Candidate<E: Engine> {
    pub(super) entity: E::Entity,
    pub(super) key: SaveKey,
    pub(super) home: RegionName,
    pub(super) origin: Origin,
    /// It is left over from the game before a load, and gives way to what the load brings.
    pub(super) left_over: bool,
}

impl<E: Engine> Candidate<E> {
    /// The error for its having the key of `holder`.
    pub(super) fn duplicates(&self, holder: E::Entity) -> RuntimeError {
        RuntimeError::DuplicateKey {
            key: self.key.clone(),
            first: format!("entity {holder:?}"),
            second: format!("entity {:?}", self.entity),
        }
    }

    /// An actor that was spawned outside the level callback, if it is a placed one.
    pub(super) fn of_game(
        world: &E::World,
        types: &WorldTypes<E>,
        entity: E::Entity,
        marks: Marks<'_>,
    ) -> Option<Self> {
        let key = marks.placed?.clone();
        let (home, origin) = match E::level_of(world, entity) {
            Some(region) => (Some(region), Origin::Level),
            None => {
                let locate = || types.callbacks.locate.as_ref()?(world, entity);
                (marks.region.cloned().or_else(locate), Origin::Game)
            }
        };
        Some(Self {
            entity,
            key,
            home: home.unwrap_or_else(global_region),
            origin,
            left_over: false,
        })
    }
}

/// The placed entities that have no id, and are not held back.
pub(super) fn find_candidates<E: Engine>(tick: &mut WorldTick<'_, E>) -> Vec<Candidate<E>> {
    let changed = tick.actors.unchecked.take_placed(tick.world);
    let (mut candidates, held_back) = (Vec::new(), tick.leftovers.held_back());
    let visit = |entity, marks: Marks<'_>| {
        if tick.actors.get_marked(entity, marks).is_none() && !held_back.contains(&entity) {
            candidates.extend(Candidate::of_game(tick.world, tick.types, entity, marks));
        }
    };
    match changed {
        Some(changed) => (tick.actors.unchecked).for_each_of(tick.world, &changed, visit),
        None => E::for_each_placed(tick.world, visit),
    }
    let waiting = candidates.iter().map(|candidate| candidate.entity);
    tick.actors.unchecked.put_back_placed(waiting);
    candidates
}

/// The placed entities that are no actors because another has their key, each with that other.
pub(super) fn find_duplicates<E: Engine>(
    tick: &mut WorldTick<'_, E>,
) -> Vec<(Candidate<E>, E::Entity)> {
    let candidates = find_candidates(tick).into_iter();
    let with_holder = |candidate: Candidate<E>| {
        let holder = tick
            .actors
            .entity(tick.stored.directory.id(&candidate.key)?)?;
        Some((candidate, holder))
    };
    candidates.filter_map(with_holder).collect()
}

/// Makes an actor of a placed entity whose key is new to this playthrough.
pub(crate) fn adopt_placed<E: Engine>(
    world: &E::World,
    types: &WorldTypes<E>,
    (actors, regions): (&mut Actors<E>, &LiveRegions),
    stored: &mut StoredWorld,
    entity: E::Entity,
    marks: Marks<'_>,
) {
    let is_new = |key| stored.directory.id(key).is_none() && actors.get(entity).is_none();
    if marks.placed.is_some_and(is_new)
        && let Some(Candidate {
            key, home, origin, ..
        }) = Candidate::of_game(world, types, entity, marks)
    {
        let id = stored.directory.new_id();
        let region = regions.slot(&home).unwrap_or(RegionSlot::GLOBAL);
        stored.directory.place(key.clone(), id, home);
        actors.insert(
            entity,
            id,
            region,
            Some(Placement::new(key, origin)),
            stored,
        );
    }
}
