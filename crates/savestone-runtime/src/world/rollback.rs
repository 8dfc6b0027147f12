//! What becomes of actors whose restore is cut off by a panic: they go back to being stored.
//!
//! Half an actor must never be captured as the whole, nor a missing one as destroyed. So a region is
//! unloaded again with the bytes that it had, and members of regions that stay live are deferred.

use std::sync::Arc;

use foldhash::HashSet;
use savestone_format::{IdList, Region, RegionName, Section};
use savestone_serial::{Code, ImportReport, PersistentId, SaveKey};

use super::{
    WorldState,
    actors::{Origin, RegionSlot},
    column::Revived,
    create::Created,
    decode::DecodedRegion,
    describe_region, is_global,
    links::Parked,
    placed::Candidate,
    rows::Row,
};
use crate::{
    Engine, Registry,
    error::{attempt, ignoring_panic},
};

/// The stored state that a restore of actors uses up.
#[derive(Default)]
pub(super) struct Undo {
    regions: Vec<StoredRegion>,
    deferred: Vec<(PersistentId, RegionSlot, Vec<Row>)>,
    parked: Vec<Parked>,
    /// For [`Leftovers::from_records`](super::teardown::Leftovers::from_records).
    pub(super) from_records: HashSet<SaveKey>,
}

struct StoredRegion {
    name: RegionName,
    content: Arc<Region>,
    /// `None` if it was never visited.
    unloaded: Option<(IdList, Section<Region>)>,
}

impl<E: Engine> WorldState<E> {
    /// The start of a restore of these regions, or with none, of actors that have appeared.
    pub(super) fn begin_creating(&self, regions: &[DecodedRegion]) -> Created<E> {
        let regions = regions.iter().map(|region| StoredRegion {
            name: region.outline.name.clone(),
            content: Arc::clone(&region.outline.source),
            unloaded: self.atlas.stored(&region.outline.name),
        });
        let undo = Undo {
            regions: regions.collect(),
            parked: self.parked.iter().map(|link| Parked { ..*link }).collect(),
            ..Undo::default()
        };
        Created {
            undo,
            ..Created::default()
        }
    }

    /// Notes the deferred members that `candidates` may turn out to be.
    pub(super) fn note_deferred(&self, candidates: &[Candidate<E>], undo: &mut Undo) {
        undo.deferred
            .extend(candidates.iter().filter_map(|candidate| {
                let id = self.atlas.placed(&candidate.key)?.id;
                let rows = self.carried.get(&id).cloned().unwrap_or_default();
                Some((id, *self.deferred.get(&id)?, rows))
            }));
    }

    /// Runs one half of a restore. A panic goes into the report, and leaves `created` empty.
    ///
    /// If `work` spawns actors, `bystanders` are all those that had no id before it.
    pub(super) fn or_roll_back<T>(
        &mut self,
        (world, registry): (&mut E::World, &Registry<E>),
        created: &mut Created<E>,
        bystanders: Option<&HashSet<E::Entity>>,
        report: &mut ImportReport,
        work: impl FnOnce(&mut Self, &mut E::World, &mut Created<E>, &mut ImportReport) -> T,
    ) -> Option<T> {
        let done = attempt(report, "restoring actors", |report| {
            work(self, world, created, report)
        });
        if done.is_none() {
            let mut spawned = Vec::new();
            if let Some(bystanders) = bystanders {
                E::for_each_actor(world, |entity, _| spawned.push(entity));
                spawned.retain(|entity| self.id(*entity).is_none() && !bystanders.contains(entity));
            }
            self.roll_back(world, registry, std::mem::take(created), spawned, report);
        }
        done
    }

    fn roll_back(
        &mut self,
        world: &mut E::World,
        registry: &Registry<E>,
        created: Created<E>,
        mut doomed: Vec<E::Entity>,
        report: &mut ImportReport,
    ) {
        let Created {
            placings,
            revived,
            undo,
        } = created;
        let unloading = undo.regions.iter().map(|region| region.name.clone());
        let unloading: Vec<_> = unloading.filter(|name| !is_global(name)).collect();
        let built: Vec<_> = (unloading.iter().filter(|name| self.is_built(name))).collect();

        let members = (undo.regions.iter()).flat_map(|region| region.content.members.iter());
        let stored: HashSet<_> =
            (members.chain(undo.deferred.iter().map(|&(id, ..)| id))).collect();
        let mut ids = stored.clone();
        for name in &unloading {
            let actors = self.actors_in(name).into_iter();
            ids.extend(actors.filter_map(|entity| self.id(entity)));
            if let Some(slot) = self.slots.remove(name) {
                self.live[slot.0 as usize] = None;
            }
        }
        // Only to unlink the actors that stay: `undo` has their links.
        ignoring_panic(|| self.park_links_to(world, registry, &ids));
        for id in ids {
            doomed.extend(self.unbind(id, stored.contains(&id)));
        }
        self.put_back(undo, registry, report);
        self.keep_handles(revived);

        let is_doomed: HashSet<_> = doomed.iter().copied().collect();
        let mut actors = HashSet::default();
        E::for_each_actor(world, |entity, _| _ = actors.insert(entity));
        let spared = |_: &Self, entity| actors.contains(&entity) && !is_doomed.contains(&entity);
        self.remove_actors(world, registry, &doomed, spared, report);
        for name in built {
            self.remove_scenery(name, report, |state| {
                state.clear_region(world, registry, name);
            });
        }
        E::for_each_placed(world, |entity, marks| {
            let is_known = (marks.placed).is_some_and(|key| self.atlas.placed(key).is_some());
            if is_known && self.actors.get(entity).is_none() {
                self.leftovers.held_back.insert(entity);
            }
        });
        ignoring_panic(|| drop(placings));
    }

    /// Forgets what was restored of an actor. Returns its entity, unless the game itself spawned
    /// that, since nothing here could make it again.
    fn unbind(&mut self, id: PersistentId, is_stored: bool) -> Option<E::Entity> {
        self.carried.remove(&id);
        self.deferred.remove(&id);
        self.atlas.tombstones.remove(&id);
        let actor = self.actors.remove(self.actors.entity(id)?)?;
        if is_stored {
            self.actors.add_ghost(id, actor.entity);
        }
        let origin = actor.placement.map(|placement| placement.origin);
        (origin != Some(Origin::Game)).then_some(actor.entity)
    }

    fn put_back(&mut self, undo: Undo, registry: &Registry<E>, report: &mut ImportReport) {
        self.parked = undo.parked;
        self.leftovers.from_records.extend(undo.from_records);
        for (id, slot, rows) in undo.deferred {
            self.deferred.insert(id, slot);
            self.carried.insert(id, rows);
            let text = "was not restored, and is not saved; its record is kept for the next load";
            let key = self.atlas.key(id).map_or("", SaveKey::as_str);
            report.add_warning(Code::NOT_LOADED, key, text);
        }
        for region in undo.regions {
            let place = describe_region(&region.name);
            if is_global(&region.name) {
                self.defer_global(&region, registry, report);
                let text = "lacks its actors; their records are kept for the next load";
                report.add_warning(Code::NOT_LOADED, place, text);
                continue;
            }
            if let Some((members, section)) = region.unloaded {
                self.atlas.store(region.name, members, section);
            }
            let text = "is not loaded, and keeps what it stores";
            report.add_warning(Code::NOT_LOADED, place, text);
        }
    }

    /// The global region cannot be unloaded.
    fn defer_global(
        &mut self,
        StoredRegion { name, content, .. }: &StoredRegion,
        registry: &Registry<E>,
        report: &mut ImportReport,
    ) {
        self.atlas.take(name);
        let members: HashSet<_> = content.members.iter().collect();
        (self.deferred).extend(members.iter().map(|&id| (id, RegionSlot::GLOBAL)));
        if let Err(error) = self.carry_all(content, members, registry) {
            report.add_error(Code::CORRUPT, "carried records", error.to_string());
        }
        if let Some(global) = self.region_mut(RegionSlot::GLOBAL) {
            global.carried.clone_from(&content.data);
        }
    }

    /// References may hold an actor's old dead handle or its new entity by now, so both stand for it.
    fn keep_handles(&mut self, revived: Revived<E>) {
        for (ghost, entity) in revived {
            if let Some(id) = self.actors.referenced_id(entity) {
                self.actors.add_ghost(id, ghost);
                let handles = self.leftovers.handles.entry(id).or_default();
                handles.extend([ghost, entity]);
            }
        }
    }
}
