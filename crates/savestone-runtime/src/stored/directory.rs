//! The world directory: the ids that were handed out, the keys of placed actors, and tombstones.

use std::collections::BTreeSet;

use foldhash::HashMap;
use savestone_format::{Directory, PlacedActor, RegionName};
use savestone_serial::{Migrations, PersistentId, SaveKey};

use super::{records::renamed_key, region_names::renamed_region, shared_map::SharedMap};
use crate::RuntimeError;

/// Far above what a playthrough reaches, and low enough that counting on cannot overflow.
const HIGHEST_NEXT_ID: u64 = 1 << 62;

/// An id is never handed out twice, and a key and its id always lead to each other.
pub(crate) struct WorldDirectory {
    next_id: PersistentId,
    placed: SharedMap<SaveKey, PlacedActor>,
    keys: HashMap<PersistentId, SaveKey>,
    by_home: HashMap<RegionName, BTreeSet<PersistentId>>,
    tombstones: SharedMap<PersistentId, ()>,
}

/// The directory at the instant of a save.
pub(super) struct DirectorySnapshot {
    next_id: PersistentId,
    placed: SharedMap<SaveKey, PlacedActor>,
    tombstones: SharedMap<PersistentId, ()>,
}

impl DirectorySnapshot {
    /// Its stored form, which lists no regions yet.
    pub(super) fn write(self) -> Directory {
        let mut directory = Directory::new(self.next_id);
        directory.placed = self.placed.into_entries();
        directory.tombstones = self.tombstones.iter().map(|(&id, ())| id).collect();
        directory
    }
}

impl Default for WorldDirectory {
    fn default() -> Self {
        Self {
            next_id: PersistentId::FIRST,
            placed: SharedMap::default(),
            keys: HashMap::default(),
            by_home: HashMap::default(),
            tombstones: SharedMap::default(),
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
            tombstones: stored.tombstones.iter().map(|&id| (id, ())).collect(),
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

    pub(super) fn snapshot(&self) -> DirectorySnapshot {
        DirectorySnapshot {
            next_id: self.next_id,
            placed: self.placed.clone(),
            tombstones: self.tombstones.clone(),
        }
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
        let before = self.placed.insert(key, PlacedActor::new(id, home.clone()));
        self.leave_home(before);
        self.by_home.entry(home).or_default().insert(id);
    }

    fn leave_home(&mut self, placed: Option<PlacedActor>) {
        if let Some(placed) = placed
            && let Some(ids) = self.by_home.get_mut(&placed.home)
        {
            ids.remove(&placed.id);
        }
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
            let before = self.placed.remove(&key);
            self.leave_home(before);
        }
    }

    /// The actors that the level data of `region` has placed.
    pub(crate) fn placed_from(&self, region: &RegionName) -> impl Iterator<Item = PersistentId> {
        self.by_home.get(region).into_iter().flatten().copied()
    }

    pub(crate) fn has_tombstone(&self, id: PersistentId) -> bool {
        self.tombstones.get(&id).is_some()
    }

    pub(super) fn add_tombstone(&mut self, id: PersistentId) {
        self.tombstones.insert(id, ());
    }

    /// Unlike [`Self::revive`], it keeps the actor's key and id.
    pub(crate) fn remove_tombstone(&mut self, id: PersistentId) {
        self.tombstones.remove(&id);
    }
}
