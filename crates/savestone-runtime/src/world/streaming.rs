//! Regions that are entered and left while the game runs.

use std::sync::Arc;

use foldhash::HashSet;
use savestone_format::{IdList, Limits, Region, RegionName, Section, WriteOptions};
use savestone_serial::{ImportReport, PersistentId};

use super::{
    WorldState,
    actors::{Actor, RegionSlot},
    capture::Group,
    captured::sort_blocks,
    census::Census,
    create::{Created, Occasion},
    decode::{Decoder, Outline},
    omissions::Omissions,
    placed::Candidate,
};
use crate::{
    Engine, Registry, RuntimeError, Tolerance, error::attempt, parallel, schema::check_region,
};

impl<E: Engine> WorldState<E> {
    /// Creates the actors of a region that is not live. On an error or a panic nothing has changed,
    /// unless `report` has an error too.
    pub(crate) fn enter(
        &mut self,
        world: &mut E::World,
        registry: &Registry<E>,
        name: &RegionName,
        limits: &Limits,
        report: &mut ImportReport,
    ) -> Result<Created<E>, RuntimeError> {
        check_region(name, &registry.migrations, limits)?;
        let decoder = Decoder {
            registry,
            atlas: &self.atlas,
            tolerance: Tolerance::Strict,
        };
        let mut notes = ImportReport::new();
        let region = decoder.whole(name.clone(), self.atlas.open(name, limits)?, &mut notes)?;
        self.take_census(world, registry);
        let mut waiting = self.candidates(world, registry);
        waiting.extend(self.held_back_in(world, registry, &region.outline));
        self.clear_again(world, registry, |region| region == name);
        E::begin_restore(world);
        let mut bystanders = self.leftovers.held_back.clone();
        bystanders.extend(waiting.iter().map(|candidate| candidate.entity));
        let mut known = bystanders.clone();
        let (built, outcome) = self.build(world, registry, &region.outline, &mut known);
        if let Err(error) = outcome {
            // Half a region must never be captured as the whole.
            self.remove_region(world, registry, name, &built.entities(), report);
            attempt(report, "ending a restore", |_| E::end_restore(world, &[]));
            return Err(error);
        }
        report.append(&notes, "");

        let regions = vec![region];
        let mut created = self.begin_creating(&regions);
        self.or_roll_back(
            (world, registry),
            &mut created,
            Some(&bystanders),
            report,
            |state, world, created, report| {
                let slot = state.open_slot(name);
                let mut candidates = state.adopt(world, registry, built, slot, &known);
                candidates.extend(waiting);
                state.create(
                    world,
                    registry,
                    regions,
                    candidates,
                    (&Occasion::Entry, created),
                    report,
                );
            },
        );
        Ok(created)
    }

    /// The actors that are held back, and that entering `region` gives another chance.
    fn held_back_in(
        &self,
        world: &E::World,
        registry: &Registry<E>,
        region: &Outline,
    ) -> Vec<Candidate<E>> {
        let mut candidates = Vec::new();
        if self.leftovers.held_back.is_empty() {
            return candidates;
        }
        E::for_each_placed(world, |entity, marks| {
            let placed = marks.placed.and_then(|key| self.atlas.placed(key));
            if self.leftovers.held_back.contains(&entity)
                && !self.leftovers.unremoved.contains(&entity)
                && self.id(entity).is_none()
                && placed
                    .is_some_and(|placed| placed.home == region.name || region.holds(placed.id))
            {
                candidates.extend(Candidate::of_game(world, registry, entity, marks));
            }
        });
        candidates
    }

    /// The actors that a live region holds.
    pub(crate) fn actors_in(&self, name: &RegionName) -> HashSet<E::Entity> {
        let slot = self.slots.get(name).copied();
        self.actors
            .iter()
            .filter(|actor| Some(actor.region) == slot)
            .map(|actor| actor.entity)
            .collect()
    }

    /// Captures a live region, then removes its actors. On an error or a panic it is still live.
    pub(crate) fn leave(
        &mut self,
        world: &mut E::World,
        registry: &Registry<E>,
        (name, census): (&RegionName, &Census<E>),
        file: &WriteOptions,
        omissions: &mut Omissions<'_>,
    ) -> Result<(), RuntimeError> {
        let Some(&slot) = self.slots.get(name) else {
            return Ok(());
        };
        let destinations = self.destinations(registry, slot, census, &file.limits);
        let mut groups = vec![Group::Region(slot, name.clone())];
        groups.extend(
            destinations
                .iter()
                .map(|(name, _)| Group::Joining(name.clone())),
        );
        let group_of = |actor: &Actor<E>| {
            let stray = census.strays.get(&actor.entity);
            let joined =
                stray.and_then(|stray| destinations.iter().position(|(name, _)| name == stray));
            (actor.region == slot).then(|| joined.map_or(0, |index| index + 1))
        };
        let roster = self.roster(registry, groups.len(), group_of, omissions)?;
        let captured = self.capture(world, registry, census, (&groups, roster), None, omissions)?;
        let mut regions = captured.finish(omissions.report)?.into_iter();

        let mut leaving = HashSet::default();
        let own = regions.next().map(|region| (region, None));
        for ((name, mut region), stored) in own
            .into_iter()
            .chain(regions.zip(destinations.iter().map(|(_, stored)| Some(stored))))
        {
            leaving.extend(region.members.iter());
            if let Some(stored) = stored {
                region = joined(stored, region);
            }
            let (members, section) = (region.members.clone(), Section::new(region));
            parallel::pack_later(section.clone(), file.clone());
            self.atlas.store(name, members, section);
        }
        self.unload(world, registry, (slot, name), &leaving, omissions.report);
        Ok(())
    }

    /// The unloaded regions that actors of a live one have strayed into, with what they store. An
    /// actor whose destination cannot be opened or saved stays where it is.
    fn destinations(
        &self,
        registry: &Registry<E>,
        slot: RegionSlot,
        census: &Census<E>,
        limits: &Limits,
    ) -> Vec<(RegionName, Arc<Region>)> {
        let leaving = census.strays.iter().filter(|&(&entity, _)| {
            self.actors
                .get(entity)
                .is_some_and(|actor| actor.region == slot)
        });
        let names: std::collections::BTreeSet<_> = leaving.map(|(_, name)| name).collect();
        names
            .into_iter()
            .filter(|name| check_region(name, &registry.migrations, limits).is_ok())
            .filter_map(|name| Some((name.clone(), self.atlas.open(name, limits).ok()?)))
            .collect()
    }

    fn unload(
        &mut self,
        world: &mut E::World,
        registry: &Registry<E>,
        (slot, name): (RegionSlot, &RegionName),
        leaving: &HashSet<PersistentId>,
        report: &mut ImportReport,
    ) {
        attempt(report, "unlinking actors", |_| {
            self.park_links_to(world, registry, leaving)
        });
        self.carried.retain(|id, _| !leaving.contains(id));
        self.deferred.retain(|id, _| !leaving.contains(id));
        // Level data brings a duplicate back with the actor whose key it has.
        let duplicates = attempt(report, "locating actors", |_| {
            self.duplicates(world, registry)
        });
        let mut entities: Vec<_> = duplicates
            .into_iter()
            .flatten()
            .filter(|&(_, holder)| self.id(holder).is_some_and(|id| leaving.contains(&id)))
            .map(|(duplicate, _)| duplicate.entity)
            .collect();
        for actor in self.actors.iter_mut() {
            if actor.region == slot {
                entities.push(actor.entity);
            } else if let Some(placement) = &mut actor.placement {
                placement.away |= self
                    .atlas
                    .placed(&placement.key)
                    .is_some_and(|placed| placed.home == *name);
            }
        }
        for &entity in &entities {
            if let Some(actor) = self.actors.remove(entity) {
                self.actors.add_ghost(actor.id, entity);
            }
        }
        self.slots.remove(name);
        self.live[slot.0 as usize] = None;
        self.remove_region(world, registry, name, &entities, report);
    }

    /// Takes a region that is not live out of the world.
    fn remove_region(
        &mut self,
        world: &mut E::World,
        registry: &Registry<E>,
        name: &RegionName,
        actors: &[E::Entity],
        report: &mut ImportReport,
    ) {
        let is_actor = |state: &Self, entity| state.id(entity).is_some();
        self.remove_actors(world, registry, actors, is_actor, report);
        self.remove_scenery(name, report, |state| {
            state.clear_region(world, registry, name)
        });
    }
}

fn joined(stored: &Region, newcomers: Region) -> Region {
    let mut region = stored.clone();
    region.members = IdList::from_iter(stored.members.iter().chain(newcomers.members.iter()));
    region.blocks.extend(newcomers.blocks);
    sort_blocks(&mut region.blocks);
    region
}
