//! Matching the actors that level data places with what is stored for their keys.

use foldhash::{HashMap, HashSet};
use savestone_format::RegionName;
use savestone_serial::{PersistentId, SaveKey};

use super::{
    WorldState,
    actors::{Origin, Placement, RegionSlot},
    global_region,
    owners::despawn,
};
use crate::{Engine, Marks, Registry, RuntimeError};

/// A live placed actor that has no id.
pub(super) struct Candidate<E: Engine> {
    pub(super) entity: E::Entity,
    pub(super) key: SaveKey,
    pub(super) home: RegionName,
    pub(super) origin: Origin,
    /// It is left over from the game before a load, and gives way to what the load brings.
    pub(super) left_over: bool,
}

#[derive(Default)]
pub(super) struct Matched {
    /// Deferred members whose actor has appeared.
    pub(super) arrived: Vec<PersistentId>,
    pub(super) duplicate: Option<RuntimeError>,
}

enum Verdict {
    /// It takes this id and region.
    Bind(PersistentId, RegionSlot),
    /// It is destroyed, or exists somewhere else.
    Remove,
    /// Neither its home nor the region that stores it is loaded yet.
    Wait,
}

impl<E: Engine> WorldState<E> {
    /// The placed actors that have no id, and are not held back.
    pub(super) fn candidates(&self, world: &E::World, registry: &Registry<E>) -> Vec<Candidate<E>> {
        let mut candidates = Vec::new();
        E::for_each_placed(world, |entity, marks| {
            if self
                .actors
                .get(entity)
                .is_none_or(|actor| actor.key() != marks.placed)
                && !self.leftovers.held_back.contains(&entity)
            {
                candidates.extend(Candidate::of_game(world, registry, entity, marks));
            }
        });
        candidates
    }

    /// Decides the fate of each candidate. `expected` gives the region of an id that is being
    /// restored.
    pub(super) fn match_placed(
        &mut self,
        world: &mut E::World,
        registry: &Registry<E>,
        candidates: Vec<Candidate<E>>,
        expected: &dyn Fn(PersistentId) -> Option<RegionSlot>,
    ) -> Matched {
        let mut matched = Matched::default();
        let unbound: HashSet<_> = candidates
            .iter()
            .map(|candidate| candidate.entity)
            .collect();
        let mut taken = HashMap::default();
        let (mut bound, mut removed) = (Vec::new(), Vec::new());

        for candidate in candidates {
            let holder = taken.get(&candidate.key).copied().or_else(|| {
                let entity = self.actors.entity(self.atlas.placed(&candidate.key)?.id)?;
                (E::contains(world, entity) && !unbound.contains(&entity)).then_some(entity)
            });
            let verdict = match holder {
                Some(holder) if candidate.left_over || self.is_away(holder) => Verdict::Remove,
                Some(holder) => {
                    matched
                        .duplicate
                        .get_or_insert_with(|| candidate.duplicates(holder));
                    Verdict::Wait
                }
                None => self.judge(&candidate, expected, &mut matched),
            };
            if candidate.origin == Origin::Level && !matches!(verdict, Verdict::Wait) {
                // A patch may have moved it to another region's level data.
                self.atlas.rehome(&candidate.key, &candidate.home);
            }
            match verdict {
                Verdict::Bind(id, region) => {
                    taken.insert(candidate.key.clone(), candidate.entity);
                    bound.push((candidate, id, region));
                }
                Verdict::Remove => removed.push(candidate.entity),
                Verdict::Wait => {}
            }
        }

        // Binding waits for all verdicts, since it buries the dead actors whose indexes it takes.
        for (candidate, id, region) in bound {
            let placement = Placement {
                key: candidate.key,
                origin: candidate.origin,
                away: false,
            };
            self.bind(candidate.entity, id, region, Some(placement));
        }
        let is_stored = |id| expected(id).is_some() || matched.arrived.contains(&id);
        despawn(world, registry, &removed, &|entity| {
            self.id(entity).is_some_and(is_stored)
        });
        matched
    }

    /// The placed entities that are no actors because another has their key, each with that other.
    pub(super) fn duplicates(
        &self,
        world: &E::World,
        registry: &Registry<E>,
    ) -> Vec<(Candidate<E>, E::Entity)> {
        let with_holder = |candidate: Candidate<E>| {
            let holder = self.actors.entity(self.atlas.placed(&candidate.key)?.id)?;
            Some((candidate, holder))
        };
        let candidates = self.candidates(world, registry).into_iter();
        candidates.filter_map(with_holder).collect()
    }

    fn is_away(&self, entity: E::Entity) -> bool {
        let placement = self
            .actors
            .get(entity)
            .and_then(|actor| actor.placement.as_ref());
        placement.is_some_and(|placement| placement.away)
    }

    /// The verdict on a candidate whose key no live actor has.
    fn judge(
        &mut self,
        candidate: &Candidate<E>,
        expected: &dyn Fn(PersistentId) -> Option<RegionSlot>,
        matched: &mut Matched,
    ) -> Verdict {
        let home = self.slots.get(&candidate.home).copied();
        let Some(id) = self.atlas.placed(&candidate.key).map(|placed| placed.id) else {
            if candidate.left_over && home.is_none() {
                return Verdict::Remove;
            }
            let id = self.atlas.new_id();
            self.atlas
                .place(candidate.key.clone(), id, candidate.home.clone());
            return Verdict::Bind(id, home.unwrap_or(RegionSlot::GLOBAL));
        };
        if self.atlas.tombstones.contains(&id) {
            return Verdict::Remove;
        }
        if let Some(region) = expected(id) {
            return Verdict::Bind(id, region);
        }
        if let Some(region) = self.deferred.remove(&id) {
            matched.arrived.push(id);
            return Verdict::Bind(id, region);
        }
        if self.atlas.is_unloaded(id) {
            let waits = home.is_none() && !candidate.left_over;
            return if waits {
                Verdict::Wait
            } else {
                Verdict::Remove
            };
        }
        // The game has replaced the entity since the last census, or its region was lost to damage.
        let replaced = self
            .actors
            .entity(id)
            .and_then(|entity| self.actors.remove(entity));
        Verdict::Bind(
            id,
            replaced
                .map(|actor| actor.region)
                .or(self.cleared.remove(&id))
                .or(home)
                .unwrap_or(RegionSlot::GLOBAL),
        )
    }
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

    /// An actor that the game spawned outside the level callback, if it is a placed one.
    pub(super) fn of_game(
        world: &E::World,
        registry: &Registry<E>,
        entity: E::Entity,
        marks: Marks<'_>,
    ) -> Option<Self> {
        let key = marks.placed?.clone();
        let home = marks
            .region
            .cloned()
            .or_else(|| registry.locate.as_ref()?(world, entity));
        Some(Self {
            entity,
            key,
            home: home.unwrap_or_else(global_region),
            origin: Origin::Game,
            left_over: false,
        })
    }
}
