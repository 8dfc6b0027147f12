//! The first half of a restore: finding, spawning and removing actors.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use savestone_format::{IdList, Region, RegionName};
use savestone_serial::{Code, ImportReport, PersistentId};

use super::{
    Atlas, DecodedRegion, Decoder, WorldState,
    actors::{Origin, Placement, RegionSlot},
    column::Revived,
    decode::{Part, Position},
    describe_region, global_region,
    placed::Candidate,
    rows,
};
use crate::{Engine, Marks, Registry, RuntimeError, Tolerance, Visit};

/// A decoded region whose members have their entities.
pub(super) struct Placing<E: Engine> {
    pub(super) region: DecodedRegion,
    /// `None` for deferred members that have arrived, which are not a whole region.
    pub(super) slot: Option<RegionSlot>,
    /// By position. A member without an entity is deferred.
    pub(super) entities: Vec<Option<E::Entity>>,
    /// The members that already have components, from level data or from a spawner.
    pub(super) furnished: Vec<Position>,
}

/// Actors that exist, and still lack their saved components.
pub(crate) struct Created<E: Engine> {
    pub(super) placings: Vec<Placing<E>>,
    pub(super) revived: Revived<E>,
}

impl<E: Engine> Default for Created<E> {
    fn default() -> Self {
        Self {
            placings: Vec::new(),
            revived: Revived::<E>::default(),
        }
    }
}

impl<E: Engine> Created<E> {
    pub(crate) fn is_empty(&self) -> bool {
        self.placings.is_empty()
    }
}

/// Why regions are being created.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Occasion {
    Load,
    Entry,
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
        let (mut kept, mut doomed) = (Vec::new(), Vec::new());
        E::for_each_actor(world, |entity, marks| {
            let known = self
                .actors
                .get(entity)
                .filter(|actor| actor.key() == marks.placed);
            let origin = known
                .and_then(|actor| actor.placement.as_ref())
                .map(|placement| placement.origin);
            let stays = keep_placed && origin.is_none_or(|origin| origin == Origin::Game);
            match Candidate::of_game(world, registry, entity, marks).filter(|_| stays) {
                Some(candidate) => kept.push(Candidate {
                    left_over: true,
                    ..candidate
                }),
                None => doomed.push(entity),
            }
        });
        let spared: HashSet<_> = kept.iter().map(|candidate| candidate.entity).collect();
        self.despawn(world, registry, &doomed, &|entity| spared.contains(&entity));
        if let Some(clear) = &registry.clear {
            for region in self.live.iter().flatten().filter(|region| region.built) {
                clear(world, &region.name);
            }
        }
        kept.retain(|candidate| E::contains(world, candidate.entity));

        *self = Self::new(atlas);
        self.create(world, registry, regions, kept, Occasion::Load, report)
    }

    /// Makes `regions` live. Every actor in the world has an id, or is among `waiting`.
    pub(super) fn create(
        &mut self,
        world: &mut E::World,
        registry: &Registry<E>,
        regions: Vec<DecodedRegion>,
        waiting: Vec<Candidate<E>>,
        occasion: Occasion,
        report: &mut ImportReport,
    ) -> Created<E> {
        let mut known: HashSet<_> = waiting.iter().map(|candidate| candidate.entity).collect();
        let mut candidates = Vec::new();
        let mut expected = HashMap::default();
        let mut slots = Vec::new();
        for region in &regions {
            let slot = self.open_slot(&region.outline.name);
            self.atlas.take(&region.outline.name);
            let placed = region
                .outline
                .members
                .iter()
                .filter(|&&id| self.atlas.key(id).is_some());
            expected.extend(placed.map(|&id| (id, slot)));
            candidates.extend(self.build(world, registry, region, slot, &mut known, report));
            slots.push(slot);
        }
        candidates.extend(waiting);
        let matched = self.match_placed(world, registry, candidates, &|id| {
            expected.get(&id).copied()
        });
        if let Some(duplicate) = matched.duplicate {
            report.add_error(Code::DUPLICATE, "placed actors", duplicate.to_string());
        }

        let mut created = self.create_arrived(world, registry, matched.arrived, report);
        for (region, slot) in regions.into_iter().zip(slots) {
            let placing = self.populate(world, region, slot, occasion);
            self.add_placing(world, registry, placing, &mut created);
        }
        created
    }

    /// Runs the level callback, and returns the placed actors that it spawned.
    fn build(
        &mut self,
        world: &mut E::World,
        registry: &Registry<E>,
        region: &DecodedRegion,
        slot: RegionSlot,
        known: &mut HashSet<E::Entity>,
        report: &mut ImportReport,
    ) -> Vec<Candidate<E>> {
        if let Some(live) = self.region_mut(slot) {
            live.built = true;
        }
        let Some(build) = &registry.build else {
            return Vec::new();
        };
        let visit = if region.outline.source.registered.is_empty() {
            Visit::First
        } else {
            Visit::Return
        };
        if let Err(error) = build(world, &region.outline.name, visit) {
            let text = format!("the level callback failed: {error}");
            report.add_error(
                Code::new("LevelFailed"),
                describe_region(&region.outline.name),
                text,
            );
        }

        let (mut placed, mut unkeyed) = (Vec::new(), Vec::new());
        E::for_each_actor(world, |entity, marks| match marks.placed {
            _ if self.actors.get(entity).is_some() => {}
            None => unkeyed.push(entity),
            Some(key) if known.insert(entity) => placed.push(Candidate {
                entity,
                key: key.clone(),
                home: region.outline.name.clone(),
                origin: Origin::Level,
                left_over: false,
            }),
            Some(_) => {}
        });
        match visit {
            Visit::First => unkeyed.into_iter().for_each(|entity| {
                let id = self.atlas.new_id();
                self.bind(entity, id, slot, None);
            }),
            Visit::Return => {
                self.despawn(world, registry, &unkeyed, &|entity| known.contains(&entity))
            }
        }
        placed
    }

    /// Finds the members that level data placed, and spawns the others.
    fn populate(
        &mut self,
        world: &mut E::World,
        region: DecodedRegion,
        slot: RegionSlot,
        occasion: Occasion,
    ) -> Placing<E> {
        let mut entities = vec![None; region.outline.members.len()];
        let (mut furnished, mut missing) = (Vec::new(), Vec::new());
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
            let may_appear = home.is_some_and(|home| {
                *home == region.outline.name || (occasion == Occasion::Load && self.is_live(home))
            });
            if !may_appear {
                missing.push(position);
            }
        }
        self.actors.reserve(missing.len());
        for (position, entity) in missing.iter().zip(E::spawn(world, missing.len())) {
            let id = region.outline.members[*position];
            let placement = self.atlas.key(id).map(|key| Placement {
                key: key.clone(),
                origin: Origin::Records,
                away: true,
            });
            self.bind(entity, id, slot, placement);
            entities[*position] = Some(entity);
        }
        Placing {
            region,
            slot: Some(slot),
            entities,
            furnished,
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
                created.revived.insert(ghost, entity);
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

    /// Matches placed actors that the game has spawned since the last call.
    pub(crate) fn admit(
        &mut self,
        world: &mut E::World,
        registry: &Registry<E>,
        report: &mut ImportReport,
    ) -> (Created<E>, Option<RuntimeError>) {
        let candidates = self.candidates(world, registry);
        if candidates.is_empty() {
            return (Created::default(), None);
        }
        let matched = self.match_placed(world, registry, candidates, &|_| None);
        if !matched.arrived.is_empty() {
            E::begin_restore(world);
        }
        (
            self.create_arrived(world, registry, matched.arrived, report),
            matched.duplicate,
        )
    }

    /// Decodes the values that were kept for deferred members whose actors have appeared.
    fn create_arrived(
        &mut self,
        world: &mut E::World,
        registry: &Registry<E>,
        mut arrived: Vec<PersistentId>,
        report: &mut ImportReport,
    ) -> Created<E> {
        let mut created = Created::default();
        if arrived.is_empty() {
            return created;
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
            let source = Region {
                members: IdList::from_sorted(arrived.iter().copied()),
                blocks,
                ..Region::default()
            };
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
            region,
        };
        self.add_placing(world, registry, placing, &mut created);
        created
    }
}
