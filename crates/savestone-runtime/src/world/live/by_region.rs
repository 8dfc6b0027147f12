//! The actors of each live region, so that leaving one does not look at the others.

use foldhash::HashSet;

use super::regions::RegionSlot;

/// Entity indexes, by [`RegionSlot::index`]. The global region is never left, so it has no list.
#[derive(Default)]
pub(super) struct IndexesByRegion(Vec<HashSet<usize>>);

impl IndexesByRegion {
    #[inline]
    pub(super) fn insert(&mut self, region: RegionSlot, index: usize) {
        if region != RegionSlot::GLOBAL {
            if self.0.len() <= region.index() {
                self.0.resize_with(region.index() + 1, HashSet::default);
            }
            self.0[region.index()].insert(index);
        }
    }

    pub(super) fn remove(&mut self, region: RegionSlot, index: usize) {
        if let Some(indexes) = self.0.get_mut(region.index())
            && indexes.remove(&index)
            && indexes.is_empty()
        {
            // The next region in this slot may be far smaller.
            indexes.shrink_to_fit();
        }
    }

    /// In rising order.
    pub(super) fn get(&self, region: RegionSlot) -> Vec<usize> {
        let indexes = self.0.get(region.index()).into_iter().flatten();
        let mut indexes: Vec<_> = indexes.copied().collect();
        indexes.sort_unstable();
        indexes
    }
}
