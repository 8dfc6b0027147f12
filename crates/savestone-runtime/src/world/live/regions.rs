//! The regions that are loaded.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use savestone_format::RegionName;

use crate::global_region;

/// The index of a live region, which is smaller to keep for each actor than its name. It is reused
/// once the region is unloaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RegionSlot(u32);

impl RegionSlot {
    pub(crate) const GLOBAL: Self = Self(0);

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// The global region is always among them.
pub(crate) struct LiveRegions {
    by_slot: Vec<Option<RegionName>>,
    slots: HashMap<RegionName, RegionSlot>,
    vacant: BTreeSet<usize>,
    /// Those that went through the level callback. The global region starts without that.
    built: HashSet<RegionName>,
}

impl Default for LiveRegions {
    fn default() -> Self {
        Self {
            by_slot: vec![Some(global_region())],
            slots: HashMap::from_iter([(global_region(), RegionSlot::GLOBAL)]),
            vacant: BTreeSet::new(),
            built: HashSet::default(),
        }
    }
}

impl LiveRegions {
    pub(crate) fn slot(&self, name: &RegionName) -> Option<RegionSlot> {
        self.slots.get(name).copied()
    }

    pub(crate) fn contains(&self, name: &RegionName) -> bool {
        self.slots.contains_key(name)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &RegionName> {
        self.by_slot.iter().flatten()
    }

    /// The region in each slot, by [`RegionSlot::index`].
    pub(crate) fn by_slot(&self) -> &[Option<RegionName>] {
        &self.by_slot
    }

    pub(crate) fn is_built(&self, name: &RegionName) -> bool {
        self.built.contains(name)
    }

    /// Makes a region live, now that the level callback has run for it.
    pub(crate) fn insert(&mut self, name: &RegionName) -> RegionSlot {
        self.built.insert(name.clone());
        *self.slots.entry(name.clone()).or_insert_with(|| {
            let index = self.vacant.pop_first().unwrap_or_else(|| {
                self.by_slot.push(None);
                self.by_slot.len() - 1
            });
            self.by_slot[index] = Some(name.clone());
            RegionSlot(index as u32)
        })
    }

    pub(crate) fn remove(&mut self, name: &RegionName) {
        self.built.remove(name);
        if let Some(slot) = self.slots.remove(name) {
            self.by_slot[slot.index()] = None;
            self.vacant.insert(slot.index());
        }
    }
}
