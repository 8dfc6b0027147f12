//! The dead handles that stand for actors which are stored and not alive.
//!
//! A component that refers to such an actor holds one, so that a capture can store the right id, and
//! the reference can be pointed at the actor when it returns.

use derive_where::derive_where;
use foldhash::HashMap;
use savestone_serial::PersistentId;

use crate::Engine;

/// Dead handles, and the live entities that take their place.
pub(crate) type Revived<E> = HashMap<<E as Engine>::Entity, <E as Engine>::Entity>;

#[derive_where(Default)]
pub(super) struct DeadHandles<E: Engine> {
    ids: HashMap<E::Entity, PersistentId>,
    latest: HashMap<PersistentId, E::Entity>,
    /// An actor has more than one after a restore of it was rolled back.
    earlier: HashMap<PersistentId, Vec<E::Entity>>,
}

impl<E: Engine> DeadHandles<E> {
    pub(super) fn id(&self, handle: E::Entity) -> Option<PersistentId> {
        self.ids.get(&handle).copied()
    }

    pub(super) fn get(&self, id: PersistentId) -> Option<E::Entity> {
        self.latest.get(&id).copied()
    }

    pub(super) fn insert(&mut self, id: PersistentId, handle: E::Entity) {
        self.ids.insert(handle, id);
        if let Some(earlier) = self.latest.insert(id, handle) {
            self.earlier.entry(id).or_default().push(earlier);
        }
    }

    /// Passes on each handle of an actor that has returned.
    #[inline]
    pub(super) fn remove(&mut self, id: PersistentId, mut removed: impl FnMut(E::Entity)) {
        if !self.latest.is_empty()
            && let Some(latest) = self.latest.remove(&id)
        {
            for handle in self
                .earlier
                .remove(&id)
                .into_iter()
                .flatten()
                .chain([latest])
            {
                self.ids.remove(&handle);
                removed(handle);
            }
        }
    }
}
