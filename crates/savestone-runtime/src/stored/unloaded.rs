//! The regions that are stored and not loaded.
//!
//! Only this file knows where their bytes are. The live side asks for one region at a time, by name,
//! and [opening](UnloadedRegions::open) it can fail.

use std::sync::Arc;

use savestone_format::{
    Directory, IdList, Limits, Region, RegionName, SaveGame, Section, WriteOptions,
};
use savestone_serial::{Migrations, PersistentId};

use super::{
    id_set::IdSet,
    records::open_section,
    region_names::{describe_region, renamed_region},
    shared_map::SharedMap,
};
use crate::RuntimeError;

/// All that is kept of one region. Cloning it does not copy its bytes.
#[derive(Clone)]
pub(crate) struct UnloadedRegion {
    members: IdList,
    section: Section<Region>,
}

#[derive(Default)]
pub(crate) struct UnloadedRegions {
    regions: SharedMap<RegionName, UnloadedRegion>,
    /// The members of all of them, so that looking for an actor opens no region.
    members: IdSet,
}

/// The unloaded regions at the instant of a save.
pub(super) struct RegionsSnapshot(SharedMap<RegionName, UnloadedRegion>);

impl RegionsSnapshot {
    /// Adds every region to a save.
    pub(super) fn write(self, game: &mut SaveGame, directory: &mut Directory) {
        let regions = || self.0.iter().map(|(name, one)| (name.clone(), one));
        directory.members = regions()
            .map(|(name, one)| (name, one.members.clone()))
            .collect();
        game.regions = regions()
            .map(|(name, one)| (name, one.section.clone()))
            .collect();
    }
}

impl UnloadedRegions {
    /// Every region of a save, under today's name.
    pub(super) fn read(
        game: &SaveGame,
        directory: &Directory,
        migrations: &Migrations,
    ) -> Result<Self, RuntimeError> {
        let mut listed = directory.members.keys();
        if let Some(lost) = listed.find(|name| !game.regions.contains_key(*name)) {
            return Err(RuntimeError::Inconsistent {
                part: describe_region(lost),
                problem: "the directory lists it, but the save does not hold it",
            });
        }
        let mut unloaded = Self::default();
        for (stored, section) in &game.regions {
            let region = renamed_region(stored, migrations);
            if unloaded.regions.get(&region).is_some() {
                return Err(RuntimeError::DuplicateRegion { region });
            }
            let members = directory.members.get(stored).cloned().unwrap_or_default();
            let section = section.clone();
            unloaded.insert(region, UnloadedRegion { members, section });
        }
        Ok(unloaded)
    }

    pub(super) fn snapshot(&self) -> RegionsSnapshot {
        RegionsSnapshot(self.regions.clone())
    }

    pub(crate) fn len(&self) -> usize {
        self.regions.len()
    }

    pub(crate) fn holds(&self, id: PersistentId) -> bool {
        self.members.contains(id)
    }

    /// In rising order.
    pub(crate) fn names(&self) -> impl Iterator<Item = &RegionName> {
        let mut names: Vec<_> = self.regions.iter().map(|(name, _)| name).collect();
        names.sort();
        names.into_iter()
    }

    /// Each with the number of its actors.
    pub(crate) fn sizes(&self) -> impl Iterator<Item = (&RegionName, usize)> {
        self.regions
            .iter()
            .map(|(name, one)| (name, one.members.len()))
    }

    /// What is stored for a region: nothing, if it was never visited.
    pub(crate) fn open(
        &self,
        name: &RegionName,
        limits: &Limits,
    ) -> Result<Arc<Region>, RuntimeError> {
        match self.regions.get(name) {
            Some(region) => open_section(&region.section, limits, || describe_region(name)),
            None => Ok(Arc::default()),
        }
    }

    /// Keeps a region that was just captured, and compresses it on another thread. Without threads
    /// the next save does that.
    pub(crate) fn store(&mut self, name: RegionName, region: Region, options: &WriteOptions) {
        let (members, section) = (region.members.clone(), Section::new(region));
        if cfg!(not(target_family = "wasm")) {
            let (section, options) = (section.clone(), options.clone());
            rayon::spawn(move || {
                if let Err(error) = section.pack(&options) {
                    tracing::warn!(%error, "an unloaded region cannot be packed, so saving will fail");
                }
            });
        }
        self.insert(name, UnloadedRegion { members, section });
    }

    /// For [`Self::insert`], should a restore of this region be rolled back.
    pub(crate) fn get(&self, name: &RegionName) -> Option<UnloadedRegion> {
        self.regions.get(name).cloned()
    }

    pub(crate) fn insert(&mut self, name: RegionName, region: UnloadedRegion) {
        region.members.iter().for_each(|id| self.members.insert(id));
        self.regions.insert(name, region);
    }

    /// Keeps `region` in place of one with other members.
    pub(crate) fn replace(&mut self, name: RegionName, region: Region) {
        self.remove(&name);
        let (members, section) = (region.members.clone(), Section::new(region));
        self.insert(name, UnloadedRegion { members, section });
    }

    /// Drops what is stored for a region, as when it is live.
    pub(crate) fn remove(&mut self, name: &RegionName) {
        if let Some(region) = self.regions.remove(name) {
            region.members.iter().for_each(|id| self.members.remove(id));
        }
    }

    /// Replaces each region for which `change` returns another with the same members.
    pub(super) fn rewrite(
        &mut self,
        limits: &Limits,
        mut change: impl FnMut(&RegionName, &Region) -> Result<Option<Region>, RuntimeError>,
    ) -> Result<(), RuntimeError> {
        for name in self.names().cloned().collect::<Vec<_>>() {
            if let Some(region) = change(&name, &*self.open(&name, limits)?)?
                && let Some(stored) = self.get(&name)
            {
                let section = Section::new(region);
                self.regions
                    .insert(name, UnloadedRegion { section, ..stored });
            }
        }
        Ok(())
    }
}
