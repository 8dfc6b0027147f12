//! The records of models, and how far each has come on the way to its object.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use savestone_format::ObjectRecord;
use savestone_serial::{PersistentId, SaveKey};

/// One attempt to apply a record. A later attempt makes it void.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Attempt(u64);

#[derive(Default)]
pub(crate) struct ModelRecords {
    records: BTreeMap<SaveKey, ObjectRecord>,
    /// Records that have not been applied to an object yet. A save never replaces one of them.
    waiting: BTreeSet<SaveKey>,
    /// Records that failed to load into their object. A save replaces them, with a warning.
    refused: BTreeSet<SaveKey>,
    /// Records that are being applied, so that none is applied twice.
    loading: HashMap<SaveKey, Attempt>,
    attempts: u64,
}

impl ModelRecords {
    pub(crate) fn all(&self) -> &BTreeMap<SaveKey, ObjectRecord> {
        &self.records
    }

    pub(crate) fn get(&self, key: &SaveKey) -> Option<&ObjectRecord> {
        self.records.get(key)
    }

    /// Takes the records of another save. None of them waits yet.
    pub(crate) fn replace(&mut self, records: BTreeMap<SaveKey, ObjectRecord>) {
        *self = Self {
            records,
            attempts: self.attempts,
            ..Self::default()
        };
    }

    pub(crate) fn insert(&mut self, key: SaveKey, record: ObjectRecord) {
        self.records.insert(key, record);
    }

    pub(crate) fn remove(&mut self, key: &SaveKey) {
        self.records.remove(key);
        self.waiting.remove(key);
        self.refused.remove(key);
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(&ObjectRecord) -> bool) {
        self.records.retain(|_, record| keep(record));
        self.waiting.retain(|key| self.records.contains_key(key));
        self.refused.retain(|key| self.records.contains_key(key));
    }

    pub(crate) fn has_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub(crate) fn is_waiting(&self, key: &SaveKey) -> bool {
        self.waiting.contains(key)
    }

    /// Whether the record waits, and no load has taken it on.
    pub(crate) fn is_unclaimed(&self, key: &SaveKey) -> bool {
        self.is_waiting(key) && self.attempt(key).is_none()
    }

    /// Makes the record wait for its object, if there is such a record.
    pub(crate) fn wait(&mut self, key: &SaveKey) {
        if self.records.contains_key(key) {
            self.waiting.insert(key.clone());
        }
    }

    pub(crate) fn wait_all(&mut self) {
        self.waiting = self.records.keys().cloned().collect();
    }

    pub(crate) fn stop_waiting(&mut self, key: &SaveKey) {
        self.waiting.remove(key);
    }

    pub(crate) fn begin_attempt(&mut self, key: &SaveKey) -> Attempt {
        self.attempts += 1;
        self.loading.insert(key.clone(), Attempt(self.attempts));
        Attempt(self.attempts)
    }

    /// The attempt that is applying this record now.
    pub(crate) fn attempt(&self, key: &SaveKey) -> Option<Attempt> {
        self.loading.get(key).copied()
    }

    pub(crate) fn end_attempt(&mut self, key: &SaveKey) {
        self.loading.remove(key);
    }

    /// The record has reached its object, which belongs to the actor `owner`, if any.
    pub(crate) fn mark_applied(&mut self, key: &SaveKey, owner: Option<PersistentId>) {
        self.waiting.remove(key);
        self.refused.remove(key);
        if let Some(record) = self.records.get_mut(key) {
            record.owner = owner.or(record.owner);
        }
    }

    pub(crate) fn mark_refused(&mut self, key: &SaveKey) {
        self.waiting.remove(key);
        self.refused.insert(key.clone());
    }

    /// Says whether the record had failed to load, and forgets that.
    pub(crate) fn take_refusal(&mut self, key: &SaveKey) -> bool {
        self.refused.remove(key)
    }
}
