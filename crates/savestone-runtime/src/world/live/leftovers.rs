//! What panics and teardowns have left in the world, or taken from it, for a later step to put right.

use derive_where::derive_where;
use foldhash::HashSet;
use savestone_format::RegionName;
use savestone_serial::SaveKey;

use crate::Engine;

#[derive_where(Default)]
pub(crate) struct Leftovers<E: Engine> {
    /// Placed actors that could not be restored or removed. They are not matched with their records
    /// on each tick, where they would fail again.
    held_back: HashSet<E::Entity>,
    /// Those of them that could not be removed, and must not be taken for the game's own.
    unremoved: HashSet<E::Entity>,
    /// Regions whose clear callback panicked, and gets one more try.
    pub(crate) uncleared: Vec<RegionName>,
    /// The placed actors that a failed load took away, and that only their records can make again.
    pub(crate) from_records: HashSet<SaveKey>,
    /// The game has torn a level down. Its destroyed actors need their tombstones before it is placed
    /// again, or they would count as replaced.
    pub(crate) needs_refresh: bool,
}

impl<E: Engine> Leftovers<E> {
    pub(crate) fn held_back(&self) -> &HashSet<E::Entity> {
        &self.held_back
    }

    pub(crate) fn hold_back(&mut self, entity: E::Entity) {
        self.held_back.insert(entity);
    }

    pub(crate) fn is_unremoved(&self, entity: E::Entity) -> bool {
        self.unremoved.contains(&entity)
    }

    pub(crate) fn note_unremoved(&mut self, entity: E::Entity) {
        self.held_back.insert(entity);
        self.unremoved.insert(entity);
    }

    /// For a world that is cleared or replaced.
    pub(crate) fn forget_entities(&mut self) {
        self.held_back.clear();
        self.unremoved.clear();
    }
}
