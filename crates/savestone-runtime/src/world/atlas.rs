//! The part of a world that is stored: ids, keys, tombstones and the regions that are not loaded.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use foldhash::HashMap;
use savestone_format::{
    Directory, IdList, Limits, PlacedActor, Region, RegionName, SaveGame, Section,
};
use savestone_serial::{Migrations, PersistentId, SaveKey};

use super::{describe_region, ids::IdSet, is_global};
use crate::RuntimeError;

/// Far above what a playthrough reaches, and low enough that counting on cannot overflow.
const HIGHEST_NEXT_ID: u64 = 1 << 62;

const DIRECTORY: &str = "the world directory";

struct Unloaded {
    members: IdList,
    section: Section<Region>,
}

pub(crate) struct Atlas {
    next_id: PersistentId,
    placed: Arc<BTreeMap<SaveKey, PlacedActor>>,
    keys: HashMap<PersistentId, SaveKey>,
    pub(crate) tombstones: BTreeSet<PersistentId>,
    unloaded: BTreeMap<RegionName, Unloaded>,
    unloaded_ids: IdSet,
}

impl Default for Atlas {
    fn default() -> Self {
        Self {
            next_id: PersistentId::FIRST,
            placed: Arc::default(),
            keys: HashMap::default(),
            tombstones: BTreeSet::new(),
            unloaded: BTreeMap::new(),
            unloaded_ids: IdSet::default(),
        }
    }
}

impl Atlas {
    /// The atlas of a save under today's names, with every region unloaded, and the regions that
    /// were live.
    pub(crate) fn read(
        game: &SaveGame,
        migrations: &Migrations,
        limits: &Limits,
    ) -> Result<(Self, BTreeSet<RegionName>), RuntimeError> {
        let directory = game
            .directory
            .open(limits)
            .map_err(|source| RuntimeError::Section {
                part: DIRECTORY.to_owned(),
                source,
            })?;
        if directory.next_id.get() > HIGHEST_NEXT_ID {
            return Err(RuntimeError::Inconsistent {
                part: DIRECTORY.to_owned(),
                problem: "its next id is higher than any game can reach",
            });
        }
        let renamed = |region: &RegionName| match migrations.region(region.as_str()) {
            name if is_global(region) || name == region.as_str() => region.clone(),
            name => RegionName::from(name),
        };
        let mut atlas = Self {
            next_id: directory.next_id,
            tombstones: directory.tombstones.clone(),
            ..Self::default()
        };
        for (stored, placed) in directory.placed.iter() {
            let key = renamed_key(stored, migrations);
            if let Some(first) = atlas.placed.get(&key) {
                return Err(RuntimeError::DuplicateKey {
                    key,
                    first: format!("stored actor {}", first.id),
                    second: format!("stored actor {}", placed.id),
                });
            }
            atlas.place(key, placed.id, renamed(&placed.home));
        }
        if let Some(lost) = directory
            .members
            .keys()
            .find(|name| !game.regions.contains_key(*name))
        {
            return Err(RuntimeError::Inconsistent {
                part: describe_region(lost),
                problem: "the directory lists it, but the save does not hold it",
            });
        }
        for (stored, section) in &game.regions {
            let region = renamed(stored);
            if atlas.unloaded.contains_key(&region) {
                return Err(RuntimeError::DuplicateRegion { region });
            }
            let members = directory.members.get(stored).cloned().unwrap_or_default();
            atlas.store(region, members, section.clone());
        }
        Ok((atlas, directory.live.iter().map(renamed).collect()))
    }

    /// The directory and sections of all that is not live.
    pub(crate) fn write(&self) -> (Directory, BTreeMap<RegionName, Section<Region>>) {
        let stored = || {
            self.unloaded
                .iter()
                .map(|(name, stored)| (name.clone(), stored))
        };
        let mut directory = Directory::new(self.next_id);
        directory.placed = Arc::clone(&self.placed);
        directory.tombstones = self.tombstones.clone();
        directory.members = stored()
            .map(|(name, stored)| (name, stored.members.clone()))
            .collect();
        (
            directory,
            stored()
                .map(|(name, stored)| (name, stored.section.clone()))
                .collect(),
        )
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
        let Some(id) = self.placed(key).map(|placed| placed.id) else {
            return false;
        };
        let destroyed = self.tombstones.remove(&id);
        if destroyed {
            self.keys.remove(&id);
            Arc::make_mut(&mut self.placed).remove(key);
        }
        destroyed
    }

    pub(crate) fn is_unloaded(&self, id: PersistentId) -> bool {
        self.unloaded_ids.contains(id)
    }

    pub(crate) fn unloaded_regions(&self) -> impl ExactSizeIterator<Item = &RegionName> {
        self.unloaded.keys()
    }

    /// What is stored for a region: nothing, if it was never visited.
    pub(crate) fn open(
        &self,
        name: &RegionName,
        limits: &Limits,
    ) -> Result<Arc<Region>, RuntimeError> {
        match self.unloaded.get(name) {
            Some(stored) => open_region(name, &stored.section, limits),
            None => Ok(Arc::default()),
        }
    }

    /// What [`Self::store`] was given for a region.
    pub(crate) fn stored(&self, name: &RegionName) -> Option<(IdList, Section<Region>)> {
        let stored = self.unloaded.get(name)?;
        Some((stored.members.clone(), stored.section.clone()))
    }

    pub(crate) fn store(&mut self, name: RegionName, members: IdList, section: Section<Region>) {
        members.iter().for_each(|id| self.unloaded_ids.insert(id));
        self.unloaded.insert(name, Unloaded { members, section });
    }

    /// Replaces each unloaded region for which `change` returns another with the same members.
    pub(crate) fn rewrite(
        &mut self,
        limits: &Limits,
        mut change: impl FnMut(&RegionName, &Region) -> Result<Option<Region>, RuntimeError>,
    ) -> Result<(), RuntimeError> {
        for (name, stored) in &mut self.unloaded {
            if let Some(region) = change(name, &*open_region(name, &stored.section, limits)?)? {
                stored.section = Section::new(region);
            }
        }
        Ok(())
    }

    /// Drops what is stored for a region, because it is live now.
    pub(crate) fn take(&mut self, name: &RegionName) {
        if let Some(stored) = self.unloaded.remove(name) {
            stored
                .members
                .iter()
                .for_each(|id| self.unloaded_ids.remove(id));
        }
    }
}

fn open_region(
    name: &RegionName,
    section: &Section<Region>,
    limits: &Limits,
) -> Result<Arc<Region>, RuntimeError> {
    section
        .open(limits)
        .map_err(|source| RuntimeError::Section {
            part: describe_region(name),
            source,
        })
}

pub(crate) fn renamed_key(stored: &SaveKey, migrations: &Migrations) -> SaveKey {
    match migrations.key(stored.as_str()) {
        key if key == stored.as_str() => stored.clone(),
        key => SaveKey::new(key),
    }
}
