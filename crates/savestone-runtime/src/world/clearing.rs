//! Following a world that the game has cleared or replaced.
//!
//! Its new entities have the handles of old ones, and must not inherit their ids. The outcome is that
//! of despawning each entity: a placed actor that is spawned again before the next capture is the same
//! actor, and every other is destroyed.

use foldhash::HashSet;

use super::WorldState;
use crate::Engine;

impl<E: Engine> WorldState<E> {
    /// Forgets every handle if the world was cleared, and says whether it was.
    pub(crate) fn notice_clearing(&mut self, world: &mut E::World) -> bool {
        if !E::was_cleared(world, &mut self.witness) {
            return false;
        }
        self.leftovers.forget_entities();
        for actor in std::mem::take(&mut self.actors).iter() {
            if actor.placement.is_some() {
                self.cleared.insert(actor.id, actor.region);
            } else {
                self.bury(actor);
            }
        }
        true
    }

    /// Leaves a tombstone for each placed actor that was cleared away and has not been spawned again.
    pub(super) fn bury_cleared(&mut self, world: &E::World) {
        if self.cleared.is_empty() {
            return;
        }
        let mut present = HashSet::default();
        E::for_each_placed(world, |_, marks| {
            let placed = marks.placed.and_then(|key| self.atlas.placed(key));
            present.extend(placed.map(|placed| placed.id));
        });
        for (id, _) in self.cleared.extract_if(.., |id, _| !present.contains(id)) {
            self.carried.remove(&id);
            self.atlas.tombstones.insert(id);
        }
    }
}
