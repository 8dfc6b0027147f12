//! The unloaded regions whose bytes are in memory, oldest first.

use std::collections::BTreeMap;

use foldhash::HashMap;
use savestone_format::RegionName;

#[derive(Default)]
pub(super) struct Resident {
    by_turn: BTreeMap<u64, (RegionName, u64)>,
    turns: HashMap<RegionName, u64>,
    bytes: u64,
    last_turn: u64,
}

impl Resident {
    /// Adds a region as the newest.
    pub(super) fn insert(&mut self, name: &RegionName, bytes: u64) {
        self.remove(name);
        if bytes > 0 {
            (self.bytes, self.last_turn) = (self.bytes + bytes, self.last_turn + 1);
            self.by_turn.insert(self.last_turn, (name.clone(), bytes));
            self.turns.insert(name.clone(), self.last_turn);
        }
    }

    pub(super) fn remove(&mut self, name: &RegionName) {
        let turn = self.turns.remove(name);
        if let Some((_, bytes)) = turn.and_then(|turn| self.by_turn.remove(&turn)) {
            self.bytes -= bytes;
        }
    }

    pub(super) fn bytes(&self) -> u64 {
        self.bytes
    }

    pub(super) fn oldest_first(&self) -> impl Iterator<Item = &(RegionName, u64)> {
        self.by_turn.values()
    }
}
