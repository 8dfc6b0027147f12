//! Which unloaded regions are in memory. These calls are hidden, and outside the promise of a stable API,
//! since they are of no use without the packs that only the facade can reach.

use savestone_format::{RegionName, SaveGame};
use savestone_serial::ImportReport;

use super::Manager;
use crate::{
    Engine, RuntimeError,
    stored::{Overflow, StoredRegion, upgrade_save},
};

#[doc(hidden)]
impl<E: Engine> Manager<E> {
    /// A region that must be read from packs before it can be entered.
    pub fn region_in_pack(&self, name: &RegionName) -> Option<StoredRegion> {
        self.game.stored.unloaded.in_pack(name).cloned()
    }

    /// Counts a region that has been read from packs towards the budget, as the last to be evicted.
    pub fn note_fetched(&mut self, name: &RegionName) {
        self.game.stored.unloaded.note_resident(name);
    }

    /// Frees the regions that are over the budget, and returns those that must be written first.
    pub fn evict_regions(&mut self) -> Overflow {
        self.game.stored.unloaded.evict(self.settings.region_memory)
    }

    /// The bytes of all regions that this game has stored, which packs must take.
    pub fn region_bytes_added(&self) -> u64 {
        self.game.stored.unloaded.bytes_added()
    }

    /// [`Self::upgrade`], where `page_out` writes the regions that are done, and says whether it could.
    pub fn upgrade_paged(
        &self,
        game: &SaveGame,
        report: &mut ImportReport,
        page_out: &mut dyn FnMut(Overflow) -> bool,
    ) -> Result<SaveGame, RuntimeError> {
        upgrade_save(game, &self.registry.table, &self.settings, report, page_out)
    }
}
