//! The dead handles that stand for actors which are stored and not alive.
//!
//! A component that refers to such an actor holds one, so that a capture can store the right id, and
//! the reference can be pointed at the actor when it returns. There is one for every actor that was
//! unloaded since the last load, so each takes little room.

use std::hash::BuildHasher;

use derive_where::derive_where;
use foldhash::{HashMap, fast::RandomState};
use hashbrown::HashTable;
use savestone_serial::PersistentId;

use super::by_id::EntitiesById;
use crate::Engine;

/// Dead handles, and the live entities that take their place.
pub(crate) type Revived<E> = HashMap<<E as Engine>::Entity, <E as Engine>::Entity>;

#[derive_where(Default)]
pub(super) struct DeadHandles<E: Engine> {
    latest: EntitiesById<E>,
    /// The ids of `latest`, by the hash of their handles. They are in many tables, so that one grows
    /// within a frame.
    ids: HashMap<u8, HashTable<PersistentId>>,
    hasher: RandomState,
    /// An actor has more than one after a restore of it was rolled back.
    earlier: HashMap<PersistentId, Vec<E::Entity>>,
    earlier_ids: HashMap<E::Entity, PersistentId>,
}

/// A table goes by the lowest and the highest bits of a hash.
fn table_of(hash: u64) -> u8 {
    (hash >> 32) as u8
}

impl<E: Engine> DeadHandles<E> {
    pub(super) fn id(&self, handle: E::Entity) -> Option<PersistentId> {
        let hash = self.hasher.hash_one(Some(handle));
        let table = self.ids.get(&table_of(hash));
        let found = table.and_then(|ids| ids.find(hash, |&id| self.get(id) == Some(handle)));
        found.or_else(|| self.earlier_ids.get(&handle)).copied()
    }

    pub(super) fn get(&self, id: PersistentId) -> Option<E::Entity> {
        self.latest.get(id)
    }

    pub(super) fn insert(&mut self, id: PersistentId, handle: E::Entity) {
        if let Some(earlier) = self.remove_latest(id) {
            self.earlier.entry(id).or_default().push(earlier);
            self.earlier_ids.insert(earlier, id);
        }
        self.latest.insert(id, handle);
        let hash_of = |&id: &PersistentId| self.hasher.hash_one(self.latest.get(id));
        let (hash, is_same) = (hash_of(&id), |&it: &_| self.latest.get(it) == Some(handle));
        let ids = self.ids.entry(table_of(hash)).or_default();
        ids.entry(hash, is_same, hash_of).insert(id);
    }

    fn remove_latest(&mut self, id: PersistentId) -> Option<E::Entity> {
        let handle = self.latest.get(id)?;
        self.latest.remove(id);
        let hash = self.hasher.hash_one(Some(handle));
        if let Some(ids) = self.ids.get_mut(&table_of(hash))
            && let Ok(entry) = ids.find_entry(hash, |&it| it == id)
        {
            entry.remove();
        }
        Some(handle)
    }

    /// Passes on each handle of an actor that has returned.
    #[inline]
    pub(super) fn remove(&mut self, id: PersistentId, mut removed: impl FnMut(E::Entity)) {
        if self.latest.len() > 0
            && let Some(latest) = self.remove_latest(id)
        {
            for handle in self.earlier.remove(&id).into_iter().flatten() {
                self.earlier_ids.remove(&handle);
                removed(handle);
            }
            removed(latest);
        }
    }
}
