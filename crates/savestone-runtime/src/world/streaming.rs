//! Regions that are entered and left while the game runs.

use std::sync::Arc;

use foldhash::HashSet;
use savestone_format::{IdList, Limits, Region, RegionName, Section, WriteOptions};
use savestone_serial::{ImportReport, PersistentId};

use super::{
    Census, Created, Decoder, Omissions, WorldState,
    actors::{Actor, RegionSlot},
    capture::Group,
    captured::sort_blocks,
    create::Occasion,
    owners::despawn,
};
use crate::{Engine, Registry, RuntimeError, Tolerance, names::check_region, parallel};

impl<E: Engine> WorldState<E> {
    /// Creates the actors of a region that is not live. On an error nothing has changed.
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
        let region = decoder.whole(name.clone(), self.atlas.open(name, limits)?, report)?;
        self.take_census(world, registry);
        let waiting = self.candidates(world, registry);
        E::begin_restore(world);
        let mut known = waiting.iter().map(|candidate| candidate.entity).collect();
        let (built, outcome) = self.build(world, registry, &region.outline, &mut known);
        if let Err(error) = outcome {
            // Half a region must never be captured as the whole.
            despawn(world, registry, &built.entities(), &|entity| {
                self.id(entity).is_some()
            });
            self.clear_region(world, registry, name);
            E::end_restore(world, &[]);
            return Err(error);
        }
        let slot = self.open_slot(name);
        let mut candidates = self.adopt(world, registry, built, slot, &known);
        candidates.extend(waiting);
        let occasion = &Occasion::Entry;
        Ok(self.create(world, registry, vec![region], candidates, occasion, report))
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

    /// Captures a live region, then removes its actors. On an error it is still live.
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
        self.unload(world, registry, slot, name, &leaving);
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
        slot: RegionSlot,
        name: &RegionName,
        leaving: &HashSet<PersistentId>,
    ) {
        self.park_links_to(world, registry, leaving);
        self.carried.retain(|id, _| !leaving.contains(id));
        self.deferred.retain(|id, _| !leaving.contains(id));
        // Level data brings a duplicate back with the actor whose key it has.
        let duplicates = self.duplicates(world, registry).into_iter();
        let mut entities: Vec<_> = duplicates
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
        despawn(world, registry, &entities, &|entity| {
            self.id(entity).is_some()
        });
        self.clear_region(world, registry, name);
    }
}

fn joined(stored: &Region, newcomers: Region) -> Region {
    let mut region = stored.clone();
    region.members = IdList::from_iter(stored.members.iter().chain(newcomers.members.iter()));
    region.blocks.extend(newcomers.blocks);
    sort_blocks(&mut region.blocks);
    region
}
