//! The links of relations, such as parent and child, with their order.

use foldhash::{HashMap, HashSet};
use savestone_serial::{Code, ImportReport, PersistentId};
use serde::{Deserialize, Serialize};

use super::{
    WorldState,
    roster::{Roster, Seat},
};
use crate::{Engine, Registry};

/// What a relation stores for a source.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Link {
    /// `None` if the target was not saved. A restore then leaves the source's link alone.
    pub(super) target: Option<PersistentId>,
    /// The source's place among those of its target.
    pub(super) order: u32,
}

/// A link of a live source that is not made, since its target is not alive.
pub(super) struct Parked {
    pub(super) relation: usize,
    pub(super) source: PersistentId,
    pub(super) target: PersistentId,
    pub(super) order: u32,
}

impl<E: Engine> WorldState<E> {
    /// The links whose source is an actor.
    fn links(
        &self,
        world: &E::World,
        registry: &Registry<E>,
        relation: usize,
    ) -> Vec<(E::Entity, Link)> {
        let mut links = Vec::new();
        let mut counts: HashMap<_, u32> = HashMap::default();
        registry.relations[relation]
            .1
            .for_each(world, &mut |source, target| {
                if self.actors.get(source).is_some() {
                    let count = counts.entry(target).or_default();
                    let (target, order) = (self.id(target), *count);
                    links.push((source, Link { target, order }));
                    *count += 1;
                }
            });
        links
    }

    /// Forgets the parked links that have lost an end, or whose source the game has linked anew.
    pub(super) fn drop_superseded_links(&mut self, world: &E::World, registry: &Registry<E>) {
        if self.parked.is_empty() {
            return;
        }
        let mut linked = HashSet::default();
        for (relation, (_, linker)) in registry.relations.iter().enumerate() {
            linker.for_each(world, &mut |source, _| {
                linked.extend(self.id(source).map(|source| (relation, source)));
            });
        }
        let mut parked = std::mem::take(&mut self.parked);
        parked.retain(|link| {
            self.exists(link.source)
                && self.exists(link.target)
                && !linked.contains(&(link.relation, link.source))
        });
        self.parked = parked;
    }

    /// The rows of one relation, for the captured actors.
    pub(super) fn link_rows(
        &self,
        world: &E::World,
        registry: &Registry<E>,
        relation: usize,
        roster: &Roster,
        report: &mut ImportReport,
    ) -> Vec<(Seat, Link)> {
        let mut rows = Vec::new();
        for (source, link) in self.links(world, registry, relation) {
            let Some(seat) = roster.seat(E::index(source)) else {
                continue;
            };
            // Level data links a placed actor to its unsaved surroundings again.
            if link.target.is_none() && self.key(source).is_none() {
                report.add_warning(
                    Code::DANGLING_REFERENCE,
                    format!(
                        "{:?} of {}",
                        registry.relations[relation].0.name,
                        self.actors.describe(source)
                    ),
                    "links to an entity that is not saved, and has no link once loaded",
                );
            }
            rows.push((seat, link));
        }
        let parked = self.parked.iter().filter(|link| link.relation == relation);
        rows.extend(parked.filter_map(|parked| {
            let seat = roster.seat(E::index(self.entity(parked.source)?))?;
            let (target, order) = (Some(parked.target), parked.order);
            Some((seat, Link { target, order }))
        }));
        rows
    }

    /// Parks the links from actors that stay to those that are about to be unloaded.
    pub(super) fn park_links_to(
        &mut self,
        world: &mut E::World,
        registry: &Registry<E>,
        leaving: &HashSet<PersistentId>,
    ) {
        self.parked
            .retain(|parked| !leaving.contains(&parked.source));
        for (relation, (_, linker)) in registry.relations.iter().enumerate() {
            for (entity, Link { target, order }) in self.links(world, registry, relation) {
                let (Some(source), Some(target)) = (self.id(entity), target) else {
                    continue;
                };
                if leaving.contains(&target) && !leaving.contains(&source) {
                    linker.unlink(world, entity);
                    self.parked.push(Parked {
                        relation,
                        source,
                        target,
                        order,
                    });
                }
            }
        }
    }

    /// Makes the parked links whose target is alive, unless the game has linked the source anew.
    pub(super) fn make_links(&mut self, world: &mut E::World, registry: &Registry<E>) {
        let mut parked = std::mem::take(&mut self.parked);
        parked.sort_by_key(|link| (link.relation, link.target, link.order, link.source));
        let mut waiting = Vec::new();
        for links in parked.chunk_by(|a, b| a.relation == b.relation) {
            let linker = &registry.relations[links[0].relation].1;
            let mut linked = HashSet::default();
            linker.for_each(world, &mut |source, _| {
                linked.insert(source);
            });
            for link in links {
                let alive = |id| self.entity(id).filter(|&entity| E::contains(world, entity));
                match (alive(link.source), alive(link.target)) {
                    (Some(source), _) if linked.contains(&source) => {}
                    (Some(source), Some(target)) => linker.link(world, source, target),
                    (Some(_), None) if self.exists(link.target) => waiting.push(Parked { ..*link }),
                    _ => {}
                }
            }
        }
        self.parked = waiting;
    }
}
