//! Entities that belong to others, as children do to their parent.
//!
//! An unsaved entity may stand between two actors, like the bone between a character and a sword.

use foldhash::{HashMap, HashSet};
use savestone_format::RegionName;

use super::{link_index::LinkIndex, live::Actors, types::WorldTypes};
use crate::{Engine, Relation};

/// From each owned entity to its owner.
pub(super) type Owners<E> = HashMap<<E as Engine>::Entity, <E as Engine>::Entity>;

pub(super) fn ownerships<E: Engine>(
    types: &WorldTypes<E>,
) -> impl Iterator<Item = &dyn Relation<E>> {
    let relations = types.relations().iter().map(|(_, relation)| &**relation);
    relations.filter(|relation| relation.target_owns_sources())
}

fn indexes<'a, E: Engine>(world: &'a E::World, types: &'a WorldTypes<E>) -> Vec<LinkIndex<'a, E>> {
    let indexes = ownerships(types).map(|relation| LinkIndex::new(world, relation));
    indexes.collect()
}

pub(super) fn all_owners<E: Engine>(
    world: &E::World,
    types: &WorldTypes<E>,
    is_wanted: impl Fn(E::Entity) -> bool,
) -> Owners<E> {
    let mut owners = Owners::<E>::default();
    for relation in ownerships(types) {
        relation.for_each(world, &mut |owned, owner| {
            if is_wanted(owned) {
                owners.insert(owned, owner);
            }
        });
    }
    owners
}

/// Adds to `entities` all that they own and all that own them, at any depth. Returns their owners.
pub(super) fn add_families<E: Engine>(
    world: &E::World,
    types: &WorldTypes<E>,
    entities: &mut HashSet<E::Entity>,
) -> Owners<E> {
    let (indexes, mut owners) = (indexes(world, types), Owners::<E>::default());
    let mut due: Vec<_> = entities.iter().copied().collect();
    while let Some(owner) = due.pop() {
        let owned = indexes.iter().flat_map(|index| index.sources(owner));
        due.extend(owned.filter(|&one| entities.insert(one)));
    }
    due.extend(entities.iter());
    while let Some(owned) = due.pop() {
        if let Some(owner) = indexes.iter().rev().find_map(|index| index.target(owned)) {
            owners.insert(owned, owner);
            due.extend(entities.insert(owner).then_some(owner));
        }
    }
    owners
}

/// `entity` and its owners, nearest first. It ends even if they form a cycle.
fn upwards<E: Engine>(owners: &Owners<E>, entity: E::Entity) -> impl Iterator<Item = E::Entity> {
    std::iter::successors(Some(entity), |entity| owners.get(entity).copied()).take(owners.len() + 1)
}

/// Despawns entities, but not the `spared` ones that they own at any depth.
pub(super) fn despawn<E: Engine>(
    world: &mut E::World,
    types: &WorldTypes<E>,
    entities: &[E::Entity],
    spared: &dyn Fn(E::Entity) -> bool,
) {
    if entities.is_empty() {
        return;
    }
    let (indexes, mut seen, mut cut) = (indexes(world, types), HashSet::default(), Vec::new());
    let mut due = entities.to_vec();
    while let Some(owner) = due.pop() {
        for (relation, index) in ownerships(types).zip(&indexes) {
            for owned in index.sources(owner) {
                if !spared(owned) {
                    due.extend(seen.insert(owned).then_some(owned));
                } else if !spared(owner) {
                    cut.push((relation, owned));
                }
            }
        }
    }
    for (relation, owned) in cut {
        relation.unlink(world, owned);
    }
    for &entity in entities {
        E::despawn(world, entity);
    }
}

/// Puts every owned actor in the region of its outermost owner, so that they unload together. If the
/// owner is among the pending `moves`, so is the actor. `owners_of` gives those of the entities that
/// its argument picks.
pub(super) fn follow_owners<E: Engine>(
    owners_of: impl Fn(&dyn Fn(E::Entity) -> bool) -> Owners<E>,
    actors: &mut Actors<E>,
    moves: &mut HashMap<E::Entity, RegionName>,
) {
    let is_actor = |entity| actors.get(entity).is_some();
    let mut owners = owners_of(&is_actor);
    let mut between = None;
    owners.retain(|_, owner| {
        if is_actor(*owner) {
            return true;
        }
        let between = between.get_or_insert_with(|| owners_of(&|owned| !is_actor(owned)));
        let actor = upwards::<E>(between, *owner).find(|&above| is_actor(above));
        actor.map(|actor| *owner = actor).is_some()
    });

    let owned: Vec<_> = owners.keys().copied().collect();
    let mut chain = Vec::new();
    for mut entity in owned {
        // Each link is followed once, which also ends a cycle.
        while let Some(owner) = owners.remove(&entity) {
            chain.push(entity);
            entity = owner;
        }
        let Some(region) = actors.get(entity).map(|actor| actor.region) else {
            continue;
        };
        let destination = moves.get(&entity).cloned();
        for entity in chain.drain(..) {
            actors.confirm(entity, Some(region));
            match &destination {
                Some(destination) => moves.insert(entity, destination.clone()),
                None => moves.remove(&entity),
            };
        }
    }
}
