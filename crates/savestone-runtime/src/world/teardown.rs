//! Removing actors and scenery. It goes on to the end if the game's code panics, since what is
//! removed is already stored or replaced, and there is no way back.

use savestone_format::RegionName;

use super::{
    link_index::LinkIndex,
    live::Actors,
    owners::{despawn, ownerships},
    tick::WorldTick,
};
use crate::{
    Engine,
    error::{attempt, ignoring_panic},
    stored::describe_region,
};

/// Despawns entities, but not the `spared` ones that they own.
pub(super) fn remove_actors<E: Engine>(
    tick: &mut WorldTick<'_, E>,
    entities: &[E::Entity],
    spared: impl Fn(&Actors<E>, E::Entity) -> bool,
) {
    let removed = attempt(tick.report, "removing actors", |_| {
        despawn(tick.world, tick.types, entities, &|entity| {
            spared(tick.actors, entity)
        });
    });
    for &entity in entities.iter().filter(|_| removed.is_none()) {
        ignoring_panic(|| E::despawn(tick.world, entity));
        if E::contains(tick.world, entity) {
            tick.leftovers.note_unremoved(entity);
        }
    }
}

/// Runs the game's clear callback for a region whose actors are gone.
pub(super) fn clear_region<E: Engine>(tick: &mut WorldTick<'_, E>, region: &RegionName) {
    tick.leftovers.uncleared.retain(|own| own != region);
    let step = format!("clearing {}", describe_region(region));
    if tick
        .attempt(&step, |tick| call_clear(tick, region))
        .is_none()
    {
        tick.leftovers.uncleared.push(region.clone());
    }
}

/// Gives the `chosen` regions that failed to clear their second try. There is no third, and no
/// second error, or a callback that cannot clear half a region would fail every later load.
pub(super) fn clear_again<E: Engine>(
    tick: &mut WorldTick<'_, E>,
    chosen: impl Fn(&RegionName) -> bool,
) {
    let due = tick.leftovers.uncleared.extract_if(.., |name| chosen(name));
    for region in due.collect::<Vec<_>>() {
        if !tick.regions.is_built(&region) {
            ignoring_panic(|| call_clear(tick, &region));
        }
    }
}

/// Actors that have walked out of the region may still be children of its unsaved scenery. They are
/// unlinked during the callback, so that they are not destroyed with it.
fn call_clear<E: Engine>(tick: &mut WorldTick<'_, E>, region: &RegionName) {
    let clearers = &tick.types.callbacks.clear.all;
    if clearers.is_empty() {
        return;
    }
    let (world, actors, directory) = (&mut *tick.world, &*tick.actors, &tick.stored.directory);
    let mut unlinked = Vec::new();
    for relation in ownerships(tick.types) {
        let from_there = directory.placed_from(region);
        let links =
            LinkIndex::new(world, relation).beside(from_there.filter_map(|id| actors.entity(id)));
        for (owned, owner) in links {
            let is_from_there = |key| directory.is_from(key, region);
            if actors.key(owned).is_some_and(is_from_there) && actors.id(owner).is_none() {
                unlinked.push((relation, owned, owner));
            }
        }
    }
    for &(relation, owned, _) in &unlinked {
        relation.unlink(world, owned);
    }
    clearers.iter().for_each(|clear| clear(world, region));
    for (relation, owned, owner) in unlinked {
        if E::contains(world, owned) && E::contains(world, owner) {
            relation.link(world, owned, owner);
        }
    }
}
