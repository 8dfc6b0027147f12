//! Making a stored region fit today's types: one value of each for an actor, split and merged.

use std::{collections::BTreeMap, sync::Arc};

use savestone_format::{Block, Encoding, Record, Region, RegionName};
use savestone_serial::{ImportReport, Migrations, PersistentId, StoredValues};

use super::{block::sort_blocks, copies::set_copies_aside, region_names::describe_region, rows};
use crate::{RuntimeError, Tolerance};

/// The region itself, unless a split, a merge or a second copy of a type changes it.
pub(crate) fn regroup_region(
    name: &RegionName,
    mut region: Arc<Region>,
    migrations: &Migrations,
    tolerance: Tolerance,
    report: &mut ImportReport,
) -> Result<Arc<Region>, RuntimeError> {
    set_copies_aside(&mut region, migrations, report)?;
    let is_due = |block: &Block| {
        block.encoding == Encoding::Values && migrations.regroups(&block.type_name, block.version)
    };
    let is_data_due = |record: &Record| migrations.regroups(&record.type_name, record.version);
    if !region.blocks.iter().any(is_due) && !region.data.iter().any(is_data_due) {
        return Ok(region);
    }
    let place = &describe_region(name);
    let regrouper = Regrouper {
        migrations,
        tolerance,
        place,
    };
    let Region { blocks, data, .. } = Arc::make_mut(&mut region);
    let due: Vec<_> = blocks.extract_if(.., |block| is_due(block)).collect();
    blocks.extend(regrouper.blocks(&due, report)?);
    sort_blocks(blocks);
    let due = data.extract_if(.., |record| is_data_due(record)).collect();
    data.extend(regrouper.records(due, report)?);
    Ok(region)
}

/// Splits and merges values that are stored together in `place`. With best effort, one that a step fails
/// on stays as it is, and the read that follows reports and carries it.
pub(super) struct Regrouper<'a> {
    pub(super) migrations: &'a Migrations,
    pub(super) tolerance: Tolerance,
    pub(super) place: &'a str,
}

impl Regrouper<'_> {
    pub(super) fn records(
        &self,
        records: Vec<Record>,
        report: &mut ImportReport,
    ) -> Result<Vec<Record>, RuntimeError> {
        let values = records.into_iter().map(|record| StoredValues {
            ids: vec![0],
            bytes: record.bytes.to_vec(),
            name: record.type_name,
            version: record.version,
        });
        let values = self.values(values.collect(), self.tolerance, report)?;
        Ok(values.into_iter().map(record).collect())
    }

    fn blocks(
        &self,
        blocks: &[Block],
        report: &mut ImportReport,
    ) -> Result<Vec<Block>, RuntimeError> {
        let regroup = |blocks: &[Block], tolerance, report: &mut ImportReport| {
            let values = self.values(blocks.iter().map(stored).collect(), tolerance, report)?;
            Ok::<Vec<_>, RuntimeError>(values.into_iter().map(block).collect())
        };
        let all = regroup(blocks, Tolerance::Strict, report);
        if all.is_ok() || self.tolerance == Tolerance::Strict {
            return all;
        }
        // Each actor alone, so that one bad value holds back no other.
        let limits = *self.migrations.limits();
        let mut actors = BTreeMap::<_, Vec<_>>::new();
        for block in blocks {
            for (id, row) in rows::split(block, &limits)? {
                actors.entry(id).or_default().push(row);
            }
        }
        let mut regrouped = Vec::new();
        for (&id, own) in &actors {
            let own = rows::join(own.iter().map(|row| (id, row)), limits)?;
            for block in regroup(&own, self.tolerance, report)? {
                regrouped.extend(rows::split(&block, &limits)?);
            }
        }
        rows::join(regrouped.iter().map(|(id, row)| (*id, row)), limits)
    }

    fn values(
        &self,
        mut values: Vec<StoredValues>,
        tolerance: Tolerance,
        report: &mut ImportReport,
    ) -> Result<Vec<StoredValues>, RuntimeError> {
        let mut failed = Vec::new();
        loop {
            let (mut regrouped, mut notes) = (values.clone(), ImportReport::new());
            let Err(source) = self.migrations.regroup(&mut regrouped, &mut notes) else {
                report.append(&notes, "");
                return Ok([regrouped, failed].concat());
            };
            if tolerance == Tolerance::Strict {
                let record = format!("{:?} in {}", source.type_name(), self.place);
                return Err(RuntimeError::Read { record, source });
            }
            // The value that failed may be a part that an earlier split has made.
            let name = self.migrations.type_name(source.type_name());
            let count = values.len();
            failed.extend(
                values.extract_if(.., |it| self.migrations.parts_of(&it.name).contains(&name)),
            );
            if values.len() == count {
                return Ok([values, failed].concat());
            }
        }
    }
}

fn stored(block: &Block) -> StoredValues {
    StoredValues {
        ids: block.ids.iter().map(PersistentId::get).collect(),
        bytes: block.bytes.to_vec(),
        name: block.type_name.clone(),
        version: block.version,
    }
}

fn record(values: StoredValues) -> Record {
    Record::values(values.name, values.version, values.bytes)
}

fn block(values: StoredValues) -> Block {
    let ids = values.ids.iter().copied().filter_map(PersistentId::new);
    Block::new(ids.collect(), record(values))
}
