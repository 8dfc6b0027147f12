//! Actors, their regions and the references between them.

mod actors;
mod ahead;
mod atlas;
mod blocks;
mod capture;
mod captured;
mod census;
mod clearing;
mod column;
mod create;
mod decode;
mod fill;
mod ids;
mod indexes;
mod interleave;
mod lacking;
mod level;
mod links;
mod lone;
mod omissions;
mod owners;
mod placed;
mod rollback;
mod roster;
mod rows;
mod streaming;
mod teardown;

use std::collections::BTreeMap;

use foldhash::HashMap;
use savestone_format::{Record, RegionName};
use savestone_serial::{PersistentId, SaveKey};

use self::{
    actors::{Actor, Actors, Placement, RegionSlot},
    links::Parked,
    rows::Row,
    teardown::Leftovers,
};
pub(crate) use self::{
    atlas::{Atlas, renamed_key},
    capture::EncodedAhead,
    captured::CapturedWorld,
    census::Census,
    column::Column,
    create::Created,
    decode::{DecodedRegion, Decoder, Outline, Part, warn_unknown},
    links::Link,
    lone::{Accessed, Lone, describe_lone},
    omissions::Omissions,
    rows::{CLASS, RESERVED_PREFIX},
};
use crate::Engine;

/// The region of every actor that is in no other. It is always loaded, and its name is empty.
pub fn global_region() -> RegionName {
    RegionName::from("")
}

pub(crate) fn is_global(region: &RegionName) -> bool {
    region.as_str().is_empty()
}

/// Names a region in a message.
pub(crate) fn describe_region(region: &RegionName) -> String {
    if is_global(region) {
        "the global region".to_owned()
    } else {
        format!("region {:?}", region.as_str())
    }
}

struct LiveRegion {
    name: RegionName,
    /// Whether it went through the level callback. Only the global region starts without that.
    built: bool,
    /// Its data of unknown types.
    carried: Vec<Record>,
}

/// What the runtime knows about a world between captures.
///
/// Every id that was handed out is in exactly one state: an actor in `actors` or `cleared`, a key
/// in `deferred`, a member of an unloaded region in `atlas`, or destroyed.
pub(crate) struct WorldState<E: Engine> {
    actors: Actors<E>,
    census: u32,
    live: Vec<Option<LiveRegion>>,
    slots: HashMap<RegionName, RegionSlot>,
    pub(crate) atlas: Atlas,
    /// Members of live regions whose placed actor has not appeared, or whose restore was rolled back.
    deferred: BTreeMap<PersistentId, RegionSlot>,
    /// All values of deferred members, and those of live actors that could not be applied.
    carried: BTreeMap<PersistentId, Vec<Row>>,
    parked: Vec<Parked>,
    leftovers: Leftovers<E>,
    /// For [`Engine::was_cleared`].
    witness: Option<E::Entity>,
    /// Placed actors whose world was cleared, until they are spawned again or found to be destroyed.
    cleared: BTreeMap<PersistentId, RegionSlot>,
}

impl<E: Engine> WorldState<E> {
    pub(crate) fn new(atlas: Atlas) -> Self {
        let mut state = Self {
            actors: Actors::default(),
            census: 0,
            live: Vec::new(),
            slots: HashMap::default(),
            atlas,
            deferred: BTreeMap::new(),
            carried: BTreeMap::new(),
            parked: Vec::new(),
            leftovers: Leftovers::default(),
            witness: None,
            cleared: BTreeMap::new(),
        };
        state.open_slot(&global_region());
        state
    }

    pub(crate) fn id(&self, entity: E::Entity) -> Option<PersistentId> {
        self.actors.get(entity).map(|actor| actor.id)
    }

    pub(crate) fn key(&self, entity: E::Entity) -> Option<&SaveKey> {
        self.actors.get(entity)?.key()
    }

    pub(crate) fn entity(&self, id: PersistentId) -> Option<E::Entity> {
        self.actors.entity(id)
    }

    pub(crate) fn absent_actors(&self) -> impl Iterator<Item = &SaveKey> {
        self.deferred.keys().filter_map(|&id| self.atlas.key(id))
    }

    /// Whether `id` is alive, or stored so that it can return.
    pub(crate) fn exists(&self, id: PersistentId) -> bool {
        self.actors.entity(id).is_some()
            || self.deferred.contains_key(&id)
            || self.cleared.contains_key(&id)
            || self.atlas.is_unloaded(id)
    }

    pub(crate) fn is_live(&self, region: &RegionName) -> bool {
        self.slots.contains_key(region)
    }

    pub(crate) fn live_regions(&self) -> impl Iterator<Item = &RegionName> {
        self.live.iter().flatten().map(|region| &region.name)
    }

    /// How many regions a save holds, loaded or not.
    pub(crate) fn region_count(&self) -> usize {
        self.slots.len() + self.atlas.unloaded_regions().len()
    }

    /// Forgets the carried values of one type in the live regions.
    pub(crate) fn purge(&mut self, type_name: &str) {
        for rows in self.carried.values_mut() {
            rows.retain(|row| *row.type_name != *type_name);
        }
        for region in self.live.iter_mut().flatten() {
            region
                .carried
                .retain(|record| record.type_name != type_name);
        }
    }

    fn open_slot(&mut self, name: &RegionName) -> RegionSlot {
        if let Some(&slot) = self.slots.get(name) {
            return slot;
        }
        let index = self
            .live
            .iter()
            .position(Option::is_none)
            .unwrap_or_else(|| {
                self.live.push(None);
                self.live.len() - 1
            });
        self.live[index] = Some(LiveRegion {
            name: name.clone(),
            built: false,
            carried: Vec::new(),
        });
        let slot = RegionSlot(index as u32);
        self.slots.insert(name.clone(), slot);
        slot
    }

    fn region(&self, slot: RegionSlot) -> Option<&LiveRegion> {
        self.live[slot.0 as usize].as_ref()
    }

    fn region_mut(&mut self, slot: RegionSlot) -> Option<&mut LiveRegion> {
        self.live[slot.0 as usize].as_mut()
    }

    #[inline]
    fn bind(
        &mut self,
        entity: E::Entity,
        id: PersistentId,
        region: RegionSlot,
        placement: Option<Placement>,
    ) {
        let actor = Actor {
            entity,
            id,
            region,
            seen: self.census,
            placement: placement.map(Box::new),
        };
        if let Some(dead) = self.actors.insert(actor) {
            self.bury(&dead);
        }
    }

    /// Records that an actor, which is no longer in the table, was destroyed.
    fn bury(&mut self, actor: &Actor<E>) {
        self.carried.remove(&actor.id);
        if actor.placement.is_some() {
            self.atlas.tombstones.insert(actor.id);
        }
    }
}
