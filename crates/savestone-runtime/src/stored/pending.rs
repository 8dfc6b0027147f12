//! What live regions store that has not reached the world, and goes into the next save as it is.

use std::collections::BTreeMap;

use foldhash::HashSet;
use savestone_format::{Record, Region, RegionName};
use savestone_serial::{PersistentId, ValueLimits};

use super::{
    block::REGISTERED,
    rows::{self, Row},
};
use crate::RuntimeError;

/// A *deferred* member of a live region has no entity: its placed actor has not appeared, or its
/// restore was rolled back. All of its values are *carried*. Of a live actor, only those are that
/// could not be applied, such as the components of an absent mod.
#[derive(Default)]
pub(crate) struct PendingRecords {
    deferred: BTreeMap<PersistentId, RegionName>,
    rows: BTreeMap<PersistentId, Vec<Row>>,
    region_data: BTreeMap<RegionName, Vec<Record>>,
}

impl PendingRecords {
    pub(crate) fn defer(&mut self, id: PersistentId, region: &RegionName) {
        self.deferred.insert(id, region.clone());
    }

    /// The region of a deferred member.
    pub(crate) fn deferred_in(&self, id: PersistentId) -> Option<&RegionName> {
        self.deferred.get(&id)
    }

    pub(crate) fn deferred(&self) -> impl Iterator<Item = (PersistentId, &RegionName)> {
        self.deferred.iter().map(|(&id, region)| (id, region))
    }

    /// The actor of a deferred member has appeared. Its rows stay until they are applied.
    pub(crate) fn undefer(&mut self, id: PersistentId) -> Option<RegionName> {
        self.deferred.remove(&id)
    }

    pub(crate) fn rows(&self, id: PersistentId) -> &[Row] {
        self.rows.get(&id).map_or(&[], Vec::as_slice)
    }

    /// In the order of their ids.
    pub(crate) fn all_rows(&self) -> impl Iterator<Item = (PersistentId, &[Row])> {
        self.rows.iter().map(|(&id, rows)| (id, &**rows))
    }

    /// Keeps values of live actors. Those of deferred members are all kept already.
    pub(crate) fn carry(&mut self, rows: impl IntoIterator<Item = (PersistentId, Row)>) {
        for (id, row) in rows {
            if !self.deferred.contains_key(&id) {
                self.rows.entry(id).or_default().push(row);
            }
        }
    }

    /// Keeps every value that `source` holds of these deferred members.
    pub(crate) fn carry_all(
        &mut self,
        source: &Region,
        members: HashSet<PersistentId>,
        limits: ValueLimits,
    ) -> Result<(), RuntimeError> {
        for block in &source.blocks {
            if block.ids.iter().any(|id| members.contains(&id)) {
                let rows = rows::split(block, &limits)?.into_iter();
                for (id, row) in rows.filter(|(id, _)| members.contains(id)) {
                    self.rows.entry(id).or_default().push(row);
                }
            }
        }
        // The region's list will be that of a later build when these rows are written again.
        let registered = Row::own(REGISTERED, &source.registered, limits)?;
        for id in members {
            let rows = self.rows.entry(id).or_default();
            if !rows.iter().any(|row| *row.type_name == *REGISTERED) {
                rows.push(registered.clone());
            }
        }
        Ok(())
    }

    pub(crate) fn retain_rows(&mut self, keep: impl Fn(PersistentId, &Row) -> bool) {
        self.rows.retain(|&id, rows| {
            rows.retain(|row| keep(id, row));
            !rows.is_empty()
        });
    }

    /// Drops all that is kept of one actor.
    pub(crate) fn forget(&mut self, id: PersistentId) {
        self.deferred.remove(&id);
        self.rows.remove(&id);
    }

    /// A region's data of unknown types, and that which the game refused.
    pub(crate) fn data(&self, region: &RegionName) -> &[Record] {
        self.region_data.get(region).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn carry_data(&mut self, region: &RegionName, record: Record) {
        self.region_data
            .entry(region.clone())
            .or_default()
            .push(record);
    }

    pub(crate) fn forget_data(&mut self, region: &RegionName) {
        self.region_data.remove(region);
    }

    pub(super) fn purge(&mut self, type_name: &str) {
        self.retain_rows(|_, row| *row.type_name != *type_name);
        for data in self.region_data.values_mut() {
            data.retain(|record| record.type_name != type_name);
        }
    }
}
