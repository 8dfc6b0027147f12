//! A map that a save takes a copy of in no time, however large the world is.

use std::{collections::BTreeMap, sync::Arc};

use derive_where::derive_where;

/// A checkpoint keeps its clone for long. Past this many changes, one copy of the entries costs less than
/// every save's copy of the changes.
const MOST_CHANGES: usize = 16_384;

/// Clones share their entries. A change that is made meanwhile is kept beside them, since copying
/// them would cost a frame, and goes in with the first change after the last clone is gone.
#[derive(Clone)]
#[derive_where(Default)]
pub(super) struct SharedMap<K, V> {
    shared: Arc<BTreeMap<K, V>>,
    /// `None` for an entry that was removed.
    changes: BTreeMap<K, Option<V>>,
    len: usize,
}

impl<K: Ord + Clone, V: Clone> SharedMap<K, V> {
    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn get(&self, key: &K) -> Option<&V> {
        match self.changes.get(key) {
            Some(changed) => changed.as_ref(),
            None => self.shared.get(key),
        }
    }

    /// In no stated order.
    pub(super) fn iter(&self) -> impl Iterator<Item = (&K, &V)> {
        let unchanged = (self.shared.iter()).filter(|(key, _)| !self.changes.contains_key(key));
        let changed = (self.changes.iter()).filter_map(|(key, value)| Some((key, value.as_ref()?)));
        unchanged.chain(changed)
    }

    pub(super) fn insert(&mut self, key: K, value: V) -> Option<V> {
        let old = self.set(key, Some(value));
        self.len += usize::from(old.is_none());
        old
    }

    pub(super) fn remove(&mut self, key: &K) -> Option<V> {
        self.get(key)?;
        self.len -= 1;
        self.set(key.clone(), None)
    }

    fn set(&mut self, key: K, value: Option<V>) -> Option<V> {
        if Arc::strong_count(&self.shared) > 1 && self.changes.len() < MOST_CHANGES {
            let old = self.get(&key).cloned();
            self.changes.insert(key, value);
            return old;
        }
        let entries = Arc::make_mut(&mut self.shared);
        while let Some((key, value)) = self.changes.pop_first() {
            apply(entries, key, value);
        }
        apply(entries, key, value)
    }

    /// This may copy every entry, so it belongs on a worker.
    pub(super) fn into_entries(mut self) -> Arc<BTreeMap<K, V>> {
        for (key, value) in self.changes {
            apply(Arc::make_mut(&mut self.shared), key, value);
        }
        self.shared
    }
}

fn apply<K: Ord, V>(entries: &mut BTreeMap<K, V>, key: K, value: Option<V>) -> Option<V> {
    match value {
        Some(value) => entries.insert(key, value),
        None => entries.remove(&key),
    }
}

impl<K: Ord, V> FromIterator<(K, V)> for SharedMap<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        Arc::new(BTreeMap::from_iter(entries)).into()
    }
}

impl<K, V> From<Arc<BTreeMap<K, V>>> for SharedMap<K, V> {
    fn from(shared: Arc<BTreeMap<K, V>>) -> Self {
        Self {
            len: shared.len(),
            shared,
            changes: BTreeMap::new(),
        }
    }
}
