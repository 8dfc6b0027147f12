//! Bringing the table of actors up to date with the world.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use savestone_format::RegionName;

use super::{WorldState, actors::RegionSlot};
use crate::{Engine, Registry};

/// How many actors are given ids between two looks at the clock.
const ADOPTIONS_PER_LOOK: usize = 4096;

/// What a census saw, besides who is alive.
pub(crate) struct Census<E: Engine> {
    pub(super) classes: Vec<(E::Entity, Arc<str>)>,
    pub(super) markers: Vec<(E::Entity, RegionName)>,
    /// Actors that belong in a region which is not loaded. They stay with the last live region that
    /// they were in, until that is unloaded.
    pub(super) strays: HashMap<E::Entity, RegionName>,
}

impl<E: Engine> WorldState<E> {
    /// Gives new spawned actors their ids, forgets destroyed actors, and finds each one's region.
    pub(crate) fn take_census(&mut self, world: &E::World, registry: &Registry<E>) -> Census<E> {
        self.census = self.census.wrapping_add(1);
        let mut census = Census {
            classes: Vec::new(),
            markers: Vec::new(),
            strays: HashMap::default(),
        };
        let mut class_names: HashSet<Arc<str>> = HashSet::default();
        let mut last_region: Option<(RegionName, Option<RegionSlot>)> = None;
        let mut seen = 0;

        E::for_each_actor(
            world,
            #[inline(always)]
            |entity, marks| {
                let actor = self
                    .actors
                    .get_mut(entity)
                    .filter(|actor| actor.key() == marks.placed);
                if actor.is_none() && marks.placed.is_some() {
                    // It waits for its region, or its key is taken.
                    return;
                }
                let located = match (marks.region, &registry.locate) {
                    (None, Some(locate)) => locate(world, entity),
                    _ => None,
                };
                let slot = marks.region.or(located.as_ref()).and_then(|region| {
                    // Neighbours in a query tend to be in one region.
                    if last_region.as_ref().is_none_or(|(last, _)| last != region) {
                        last_region = Some((region.clone(), self.slots.get(region).copied()));
                    }
                    let slot = last_region.as_ref().and_then(|&(_, slot)| slot);
                    if slot.is_none() {
                        census.strays.insert(entity, region.clone());
                    }
                    slot
                });
                match actor {
                    Some(actor) => {
                        actor.seen = self.census;
                        actor.region = slot.unwrap_or(actor.region);
                    }
                    None => {
                        let id = self.atlas.new_id();
                        self.bind(entity, id, slot.unwrap_or(RegionSlot::GLOBAL), None);
                    }
                }
                seen += 1;
                if let Some(region) = marks.region {
                    census.markers.push((entity, region.clone()));
                }
                if let Some(class) = marks.class {
                    let name = class_names.get(class).cloned().unwrap_or_else(|| {
                        let name = Arc::<str>::from(class);
                        class_names.insert(Arc::clone(&name));
                        name
                    });
                    census.classes.push((entity, name));
                }
            },
        );

        if seen != self.actors.len() {
            self.bury_unseen();
        }
        self.bury_cleared(world);
        self.follow_owners(world, registry, &mut census);
        census
    }

    /// Gives new spawned actors their ids until the time `is_spent`, so that the census of a world
    /// which has never been saved does not take a frame. Says whether there were many.
    pub(crate) fn adopt_newcomers(
        &mut self,
        world: &E::World,
        is_spent: impl Fn() -> bool,
    ) -> bool {
        let (mut adopted, mut spent) = (0_usize, false);
        E::for_each_actor(
            world,
            #[inline(always)]
            |entity, marks| {
                if !spent && marks.placed.is_none() && self.actors.get(entity).is_none() {
                    let id = self.atlas.new_id();
                    // The census finds its region.
                    self.bind(entity, id, RegionSlot::GLOBAL, None);
                    adopted += 1;
                    spent = adopted.is_multiple_of(ADOPTIONS_PER_LOOK) && is_spent();
                }
            },
        );
        // Nothing has been encoded ahead yet.
        self.actors.forget_turnover();
        adopted >= ADOPTIONS_PER_LOOK
    }

    fn bury_unseen(&mut self) {
        let unseen = self.actors.iter().filter(|actor| actor.seen != self.census);
        let unseen: Vec<_> = unseen.map(|actor| actor.entity).collect();
        for entity in unseen {
            if let Some(actor) = self.actors.remove(entity) {
                self.bury(&actor);
            }
        }
    }
}
