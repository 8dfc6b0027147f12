//! The world directory: the ids that were handed out, the keys of placed actors, and tombstones.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use foldhash::HashMap;
use savestone_format::{Directory, PlacedActor, RegionName};
use savestone_serial::{Migrations, PersistentId, SaveKey};

use super::{records::renamed_key, region_names::renamed_region};
use crate::RuntimeError;

/// Far above what a playthrough reaches, and low enough that counting on cannot overflow.
const HIGHEST_NEXT_ID: u64 = 1 << 62;

/// An id is never handed out twice, and a key and its id always lead to each other.
pub(crate) struct WorldDirectory {
    next_id: PersistentId,
    placed: Arc<BTreeMap<SaveKey, PlacedActor>>,
    keys: HashMap<PersistentId, SaveKey>,
    tombstones: BTreeSet<PersistentId>,
}

impl Default for WorldDirectory {
    fn default() -> Self {
        Self {
            next_id: PersistentId::FIRST,
            placed: Arc::default(),
            keys: HashMap::default(),
            tombstones: BTreeSet::new(),
        }
    }
}

impl WorldDirectory {
    /// The directory of a save, under today's names.
    pub(super) fn read(stored: &Directory, migrations: &Migrations) -> Result<Self, RuntimeError> {
        if stored.next_id.get() > HIGHEST_NEXT_ID {
            return Err(RuntimeError::Inconsistent {
                part: "the world directory".to_owned(),
                problem: "its next id is higher than any game can reach",
            });
        }
        let mut directory = Self {
            next_id: stored.next_id,
            tombstones: stored.tombstones.clone(),
            ..Self::default()
        };
        for (key, placed) in stored.placed.iter() {
            let key = renamed_key(key, migrations);
            if let Some(first) = directory.placed.get(&key) {
                return Err(RuntimeError::DuplicateKey {
                    key,
                    first: format!("stored actor {}", first.id),
                    second: format!("stored actor {}", placed.id),
                });
            }
            directory.place(key, placed.id, renamed_region(&placed.home, migrations));
        }
        Ok(directory)
    }

    /// Its stored form, which lists no regions yet.
    pub(super) fn write(&self) -> Directory {
        let mut directory = Directory::new(self.next_id);
        directory.placed = Arc::clone(&self.placed);
        directory.tombstones = self.tombstones.clone();
        directory
    }

    /// Whether this playthrough has never had an actor.
    pub(crate) fn is_unused(&self) -> bool {
        self.next_id == PersistentId::FIRST
    }

    #[inline]
    pub(crate) fn new_id(&mut self) -> PersistentId {
        let id = self.next_id;
        self.next_id = PersistentId::new(id.get() + 1).unwrap_or(id);
        id
    }

    pub(crate) fn placed(&self, key: &SaveKey) -> Option<&PlacedActor> {
        self.placed.get(key)
    }

    pub(crate) fn id(&self, key: &SaveKey) -> Option<PersistentId> {
        Some(self.placed.get(key)?.id)
    }

    /// Whether the level data of `region` places the actor with this key.
    pub(crate) fn is_from(&self, key: &SaveKey, region: &RegionName) -> bool {
        self.placed(key)
            .is_some_and(|placed| placed.home == *region)
    }

    pub(crate) fn key(&self, id: PersistentId) -> Option<&SaveKey> {
        self.keys.get(&id)
    }

    pub(crate) fn place(&mut self, key: SaveKey, id: PersistentId, home: RegionName) {
        self.keys.insert(id, key.clone());
        Arc::make_mut(&mut self.placed).insert(key, PlacedActor::new(id, home));
    }

    pub(crate) fn rehome(&mut self, key: &SaveKey, home: &RegionName) {
        if let Some(placed) = self.placed(key).filter(|placed| placed.home != *home) {
            self.place(key.clone(), placed.id, home.clone());
        }
    }

    /// Forgets that the actor with this key was destroyed, and says whether it was.
    pub(crate) fn revive(&mut self, key: &SaveKey) -> bool {
        let Some(id) = self.id(key) else {
            return false;
        };
        let destroyed = self.has_tombstone(id);
        if destroyed {
            self.forget(id);
        }
        destroyed
    }

    /// Drops the key of a placed actor, and its tombstone.
    pub(super) fn forget(&mut self, id: PersistentId) {
        self.tombstones.remove(&id);
        if let Some(key) = self.keys.remove(&id) {
            Arc::make_mut(&mut self.placed).remove(&key);
        }
    }

    /// The actors that the level data of `region` has placed.
    pub(super) fn placed_from(&self, region: &RegionName) -> impl Iterator<Item = PersistentId> {
        let own = self
            .placed
            .values()
            .filter(move |placed| placed.home == *region);
        own.map(|placed| placed.id)
    }

    pub(crate) fn has_tombstone(&self, id: PersistentId) -> bool {
        self.tombstones.contains(&id)
    }

    pub(super) fn add_tombstone(&mut self, id: PersistentId) {
        self.tombstones.insert(id);
    }

    /// Unlike [`Self::revive`], it keeps the actor's key and id.
    pub(crate) fn remove_tombstone(&mut self, id: PersistentId) {
        self.tombstones.remove(&id);
    }
}
