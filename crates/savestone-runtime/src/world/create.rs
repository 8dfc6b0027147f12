//! The first half of a restore: finding, spawning and removing actors.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use savestone_format::{IdList, Region, RegionName};
use savestone_serial::{Code, ImportReport, PersistentId, SaveKey};

use super::{
    WorldState,
    actors::{Origin, Placement, RegionSlot},
    atlas::Atlas,
    column::Revived,
    decode::{DecodedRegion, Decoder, Part, Position},
    describe_region, global_region,
    placed::Candidate,
    rollback::Undo,
    rows,
};
use crate::{Engine, Marks, Registry, RuntimeError, Tolerance, error::attempt};

/// A decoded region whose members have their entities.
pub(super) struct Placing<E: Engine> {
    pub(super) region: DecodedRegion,
    /// `None` for deferred members that have arrived, which are not a whole region.
    pub(super) slot: Option<RegionSlot>,
    /// By position. A member without an entity is deferred.
    pub(super) entities: Vec<Option<E::Entity>>,
    /// The members that already have components, from level data or from a spawner.
    pub(super) furnished: Vec<Position>,
    /// The placed members that were made from their records alone.
    pub(super) unplaced: Vec<Position>,
}

/// Actors that exist, and still lack their saved components.
pub(crate) struct Created<E: Engine> {
    pub(super) placings: Vec<Placing<E>>,
    pub(super) revived: Revived<E>,
    pub(super) undo: Undo,
}

impl<E: Engine> Default for Created<E> {
    fn default() -> Self {
        Self {
            placings: Vec::new(),
            revived: Revived::<E>::default(),
            undo: Undo::default(),
        }
    }
}

impl<E: Engine> Created<E> {
    pub(super) fn is_empty(&self) -> bool {
        self.placings.is_empty()
    }
}

/// Why regions are being created, which tells what becomes of a placed member that nothing placed.
pub(super) enum Occasion {
    /// With the keys of the actors that the game before had from records alone.
    Load(HashSet<SaveKey>),
    Entry,
}

/// What outlasts the game before a load.
struct TakenDown<E: Engine> {
    /// The placed actors that the game spawned by itself.
    kept: Vec<Candidate<E>>,
    /// Their entities, even if locating them failed.
    bystanders: HashSet<E::Entity>,
    from_records: HashSet<SaveKey>,
}

impl<E: Engine> WorldState<E> {
    /// Takes down the running world and creates the actors of another.
    ///
    /// Placed actors that the game spawned by itself stay if `keep_placed` is set, since nothing here
    /// could make them again.
    pub(crate) fn replace(
        &mut self,
        world: &mut E::World,
        registry: &Registry<E>,
        (atlas, regions): (Atlas, Vec<DecodedRegion>),
        keep_placed: bool,
        report: &mut ImportReport,
    ) -> Created<E> {
        let TakenDown {
            kept,
            mut bystanders,
            from_records,
        } = self.take_down(world, registry, keep_placed, report);
        let leftovers = std::mem::take(&mut self.leftovers);
        bystanders.extend(&leftovers.held_back);
        *self = Self {
            leftovers,
            ..Self::new(atlas)
        };

        let mut created = self.begin_creating(&regions);
        created.undo.from_records.clone_from(&from_records);
        let mut known = bystanders.clone();
        self.or_roll_back(
            (world, registry),
            &mut created,
            Some(&bystanders),
            report,
            |state, world, created, report| {
                let mut candidates = Vec::new();
                for DecodedRegion { outline, .. } in &regions {
                    let (built, outcome) = state.build(world, registry, outline, &mut known);
                    if let Err(error) = outcome {
                        let region = describe_region(&outline.name);
                        report.add_error(Code::LEVEL_FAILED, region, error.to_string());
                    }
                    let slot = state.open_slot(&outline.name);
                    candidates.extend(state.adopt(world, registry, built, slot, &known));
                }
                candidates.extend(kept);
                let occasion = &Occasion::Load(from_records);
                state.create(
                    world,
                    registry,
                    regions,
                    candidates,
                    (occasion, created),
                    report,
                );
            },
        );
        created
    }

    fn take_down(
        &mut self,
        world: &mut E::World,
        registry: &Registry<E>,
        keep_placed: bool,
        report: &mut ImportReport,
    ) -> TakenDown<E> {
        let (mut spared, mut doomed) = (HashSet::default(), Vec::new());
        let mut from_records = std::mem::take(&mut self.leftovers.from_records);
        let unremoved = std::mem::take(&mut self.leftovers.unremoved);
        self.leftovers.forget_entities();
        E::for_each_actor(world, |entity, marks| {
            let known = self
                .actors
                .get(entity)
                .filter(|actor| actor.key() == marks.placed);
            let origin = known
                .and_then(|actor| actor.placement.as_ref())
                .map(|placement| placement.origin);
            if origin == Some(Origin::Records) {
                from_records.extend(marks.placed.cloned());
            }
            let stays = keep_placed && origin.is_none_or(|origin| origin == Origin::Game);
            if stays && marks.placed.is_some() && !unremoved.contains(&entity) {
                spared.insert(entity);
            } else {
                doomed.push(entity);
            }
        });
        let mut kept = Vec::new();
        attempt(report, "locating actors", |_| {
            E::for_each_placed(world, |entity, marks| {
                if spared.contains(&entity) {
                    kept.extend(Candidate::of_game(world, registry, entity, marks));
                }
            });
        });
        kept.iter_mut()
            .for_each(|candidate| candidate.left_over = true);

        self.remove_actors(
            world,
            registry,
            &doomed,
            |_, entity| spared.contains(&entity),
            report,
        );
        self.clear_again(world, registry, |_| true);
        if let Some(clear) = &registry.clear {
            let built = self.live_regions().filter(|region| self.is_built(region));
            for region in built.cloned().collect::<Vec<_>>() {
                self.remove_scenery(&region, report, |_| clear(world, &region));
            }
        }
        kept.retain(|candidate| E::contains(world, candidate.entity));
        TakenDown {
            kept,
            bystanders: spared,
            from_records,
        }
    }

    /// Makes `regions` live, once they are built. Every actor in the world has an id, or is among
    /// the `candidates`.
    pub(super) fn create(
        &mut self,
        world: &mut E::World,
        registry: &Registry<E>,
        regions: Vec<DecodedRegion>,
        candidates: Vec<Candidate<E>>,
        (occasion, created): (&Occasion, &mut Created<E>),
        report: &mut ImportReport,
    ) {
        self.note_deferred(&candidates, &mut created.undo);
        let mut expected = HashMap::default();
        let mut slots = Vec::new();
        for DecodedRegion { outline, .. } in &regions {
            let slot = self.open_slot(&outline.name);
            self.atlas.take(&outline.name);
            let members = outline.members.iter().copied();
            let placed = members.filter(|&id| self.atlas.key(id).is_some());
            expected.extend(placed.map(|id| (id, slot)));
            slots.push(slot);
        }
        let matched = self.match_placed(world, registry, candidates, &|id| {
            expected.get(&id).copied()
        });
        if let Some(duplicate) = matched.duplicate {
            // Every record has found its actor, so the game is not partly loaded.
            report.add_warning(Code::DUPLICATE, "placed actors", duplicate.to_string());
        }

        self.create_arrived(world, registry, matched.arrived, created, report);
        for (region, slot) in regions.into_iter().zip(slots) {
            let placing = self.populate(world, region, slot, occasion, report);
            self.add_placing(world, registry, placing, created);
        }
    }

    /// Finds the members that level data placed, and spawns the others.
    fn populate(
        &mut self,
        world: &mut E::World,
        region: DecodedRegion,
        slot: RegionSlot,
        occasion: &Occasion,
        report: &mut ImportReport,
    ) -> Placing<E> {
        let mut entities = vec![None; region.outline.members.len()];
        let (mut furnished, mut unplaced, mut missing) = (Vec::new(), Vec::new(), Vec::new());
        for (position, &id) in region.outline.members.iter().enumerate() {
            let Some(key) = self.atlas.key(id) else {
                missing.push(position);
                continue;
            };
            if let Some(entity) = self.actors.entity(id) {
                entities[position] = Some(entity);
                furnished.push(position as Position);
                continue;
            }
            // Only its home can place it, and that has been built or is not coming.
            let home = self.atlas.placed(key).map(|placed| &placed.home);
            let may_appear = home.is_some_and(|home| match occasion {
                Occasion::Load(from_records) => self.is_live(home) && !from_records.contains(key),
                Occasion::Entry => *home == region.outline.name,
            });
            if may_appear {
                // A player who joins late will. An actor whose key has changed never will.
                let text =
                    "is not in the world, and its record waits; a new key needs `rename_save_key`";
                report.add_info(Code::ABSENT_ACTOR, key.as_str(), text);
            } else {
                unplaced.push(position as Position);
                missing.push(position);
            }
        }
        let spawned = E::spawn(world, missing.len());
        if let Some(last) = spawned.iter().copied().map(E::index).max() {
            self.actors.reserve_through(last);
        }
        for (position, entity) in missing.iter().zip(spawned) {
            let id = region.outline.members[*position];
            let placement = self.atlas.key(id).map(|key| Placement {
                key: key.clone(),
                origin: Origin::Records,
                away: true,
            });
            self.bind(entity, id, slot, placement);
            entities[*position] = Some(entity);
        }
        // References to these are mapped before their values are set aside.
        let members = region.outline.members.iter().zip(&entities);
        let absent = members.filter(|(_, entity)| entity.is_none());
        self.deferred.extend(absent.map(|(&id, _)| (id, slot)));
        Placing {
            region,
            slot: Some(slot),
            entities,
            furnished,
            unplaced,
        }
    }

    /// Gives the actors their marks and unsaved parts, and notes who has returned.
    fn add_placing(
        &mut self,
        world: &mut E::World,
        registry: &Registry<E>,
        mut placing: Placing<E>,
        created: &mut Created<E>,
    ) {
        let region = &placing.region;
        let mut marks: Vec<(Option<&str>, Option<RegionName>)> = Vec::new();
        for part in &region.parts {
            if matches!(part, Part::Classes(_) | Part::Markers(_)) {
                marks.resize(region.outline.members.len(), (None, None));
            }
            match part {
                Part::Classes(classes) => {
                    for (position, class) in classes {
                        marks[*position as usize].0 = Some(class);
                    }
                }
                Part::Markers(markers) => {
                    for (position, name) in markers {
                        let renamed = name
                            .as_deref()
                            .map(|name| registry.migrations.region(name).into());
                        marks[*position as usize].1 =
                            renamed.or_else(|| self.holder(&placing, *position));
                    }
                }
                _ => {}
            }
        }
        let mut from_level = placing.furnished.iter().copied().peekable();
        let mut from_spawner = Vec::new();
        for (position, (&id, entity)) in
            (0..).zip(region.outline.members.iter().zip(&placing.entities))
        {
            let Some(entity) = *entity else { continue };
            if let Some(ghost) = self.actors.take_ghost(id) {
                let others = self.leftovers.handles.remove(&id).unwrap_or_default();
                let handles = others.into_iter().chain([ghost]);
                created.revived.extend(handles.map(|ghost| (ghost, entity)));
            }
            let existed = from_level.next_if_eq(&position).is_some();
            let (class, marker) = marks
                .get(position as usize)
                .map_or((None, None), |(class, marker)| (*class, marker.as_ref()));
            if let Some(spawn) = class
                .filter(|_| !existed)
                .and_then(|class| registry.spawners.get(class))
            {
                spawn(world, entity);
                from_spawner.push(position);
            }
            let marks = Marks::new(self.key(entity), marker, class);
            if marks != Marks::default() {
                E::mark(world, entity, marks);
            }
        }
        placing.furnished.extend(from_spawner);
        created.placings.push(placing);
    }

    /// The region that a member is in.
    fn holder(&self, placing: &Placing<E>, position: Position) -> Option<RegionName> {
        let actor = self.actors.get(placing.entities[position as usize]?)?;
        Some(self.region(actor.region)?.name.clone())
    }

    /// Matches placed actors that the game has spawned since the last call. It returns actors if it
    /// has told the engine of a restore, and the error for a key that two actors have.
    pub(crate) fn admit(
        &mut self,
        world: &mut E::World,
        registry: &Registry<E>,
        report: &mut ImportReport,
    ) -> (Option<Created<E>>, Option<RuntimeError>) {
        let candidates = self.candidates(world, registry);
        if candidates.is_empty() {
            return (None, None);
        }
        let (mut created, mut has_begun) = (self.begin_creating(&[]), false);
        self.note_deferred(&candidates, &mut created.undo);
        let duplicate = self.or_roll_back(
            (world, registry),
            &mut created,
            None,
            report,
            |state, world, created, report| {
                let matched = state.match_placed(world, registry, candidates, &|_| None);
                if !matched.arrived.is_empty() {
                    E::begin_restore(world);
                    has_begun = true;
                }
                state.create_arrived(world, registry, matched.arrived, created, report);
                matched.duplicate
            },
        );
        (has_begun.then_some(created), duplicate.flatten())
    }

    /// Decodes the values that were kept for deferred members whose actors have appeared.
    fn create_arrived(
        &mut self,
        world: &mut E::World,
        registry: &Registry<E>,
        mut arrived: Vec<PersistentId>,
        created: &mut Created<E>,
        report: &mut ImportReport,
    ) {
        if arrived.is_empty() {
            return;
        }
        arrived.sort_unstable();
        let kept = arrived.iter().flat_map(|&id| {
            self.carried
                .get(&id)
                .into_iter()
                .flatten()
                .map(move |row| (id, row))
        });
        let decoder = Decoder {
            registry,
            atlas: &self.atlas,
            tolerance: Tolerance::BestEffort,
        };
        let decoded = rows::join(kept, *registry.migrations.limits()).and_then(|blocks| {
            let source = Region::new(IdList::from_iter(arrived.iter().copied()), blocks);
            decoder.whole(global_region(), Arc::new(source), report)
        });
        let region = match decoded {
            Ok(region) => {
                arrived.iter().for_each(|id| drop(self.carried.remove(id)));
                region
            }
            Err(error) => {
                report.add_error(Code::CORRUPT, "deferred records", error.to_string());
                DecodedRegion::new(global_region(), Arc::default())
            }
        };
        let placing = Placing {
            slot: None,
            entities: region
                .outline
                .members
                .iter()
                .map(|&id| self.actors.entity(id))
                .collect(),
            furnished: (0..region.outline.members.len() as Position).collect(),
            unplaced: Vec::new(),
            region,
        };
        self.add_placing(world, registry, placing, created);
    }
}
