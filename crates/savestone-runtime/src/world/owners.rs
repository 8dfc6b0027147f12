//! Entities that belong to others, as children do to their parent.
//!
//! An unsaved entity may stand between two actors, like the bone between a character and a sword.

use foldhash::{HashMap, HashSet};
use savestone_format::RegionName;

use super::{WorldState, census::Census};
use crate::{Engine, Registry, Relation};

/// From each owned entity to its owner.
type Owners<E> = HashMap<<E as Engine>::Entity, <E as Engine>::Entity>;

fn ownerships<E: Engine>(registry: &Registry<E>) -> impl Iterator<Item = &dyn Relation<E>> {
    let relations = registry.relations.iter().map(|(_, relation)| &**relation);
    relations.filter(|relation| relation.target_owns_sources())
}

fn owners_of<E: Engine>(
    world: &E::World,
    registry: &Registry<E>,
    is_wanted: impl Fn(E::Entity) -> bool,
) -> Owners<E> {
    let mut owners = Owners::<E>::default();
    for relation in ownerships(registry) {
        relation.for_each(world, &mut |owned, owner| {
            if is_wanted(owned) {
                owners.insert(owned, owner);
            }
        });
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
    registry: &Registry<E>,
    entities: &[E::Entity],
    spared: &dyn Fn(E::Entity) -> bool,
) {
    if entities.is_empty() {
        return;
    }
    let mut context = None;
    for relation in ownerships(registry) {
        let mut links = Vec::new();
        relation.for_each(world, &mut |owned, owner| {
            if spared(owned) && !spared(owner) {
                links.push((owned, owner));
            }
        });
        for (owned, owner) in links {
            let (doomed, owners) = context.get_or_insert_with(|| {
                let doomed: HashSet<_> = entities.iter().copied().collect();
                (doomed, owners_of(world, registry, |owned| !spared(owned)))
            });
            if upwards::<E>(owners, owner).any(|above| doomed.contains(&above)) {
                relation.unlink(world, owned);
            }
        }
    }
    for &entity in entities {
        E::despawn(world, entity);
    }
}

impl<E: Engine> WorldState<E> {
    /// Puts every owned actor in the region of its outermost owner, so they unload together.
    pub(super) fn follow_owners(
        &mut self,
        world: &E::World,
        registry: &Registry<E>,
        census: &mut Census<E>,
    ) {
        let is_actor = |entity| self.actors.get(entity).is_some();
        let mut owners = owners_of(world, registry, is_actor);
        let mut between = None;
        owners.retain(|_, owner| {
            if is_actor(*owner) {
                return true;
            }
            let between =
                between.get_or_insert_with(|| owners_of(world, registry, |owned| !is_actor(owned)));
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
            let Some(region) = self.actors.get(entity).map(|actor| actor.region) else {
                continue;
            };
            let stray = census.strays.get(&entity).cloned();
            for entity in chain.drain(..) {
                if let Some(actor) = self.actors.get_mut(entity) {
                    actor.region = region;
                }
                match &stray {
                    Some(destination) => census.strays.insert(entity, destination.clone()),
                    None => census.strays.remove(&entity),
                };
            }
        }
    }

    /// Runs the game's callback for a region whose actors are gone.
    ///
    /// Actors that have walked out of it may still hang from its unsaved scenery, and must not be
    /// destroyed with that.
    pub(super) fn clear_region(
        &self,
        world: &mut E::World,
        registry: &Registry<E>,
        region: &RegionName,
    ) {
        let Some(clear) = &registry.clear else { return };
        let came_from_there = |entity| {
            let placed = self.key(entity).and_then(|key| self.atlas.placed(key));
            placed.is_some_and(|placed| placed.home == *region)
        };
        let mut lifted = Vec::new();
        for relation in ownerships(registry) {
            relation.for_each(world, &mut |owned, owner| {
                if came_from_there(owned) && self.id(owner).is_none() {
                    lifted.push((relation, owned, owner));
                }
            });
        }
        for &(relation, owned, _) in &lifted {
            relation.unlink(world, owned);
        }
        clear(world, region);
        for (relation, owned, owner) in lifted {
            if E::contains(world, owned) && E::contains(world, owner) {
                relation.link(world, owned, owner);
            }
        }
    }
}
