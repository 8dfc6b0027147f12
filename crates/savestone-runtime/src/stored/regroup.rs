//! Making a stored region fit today's types: one value of each for an actor, split and merged.

use std::sync::Arc;

use savestone_format::{Block, Encoding, Record, Region, RegionName};
use savestone_serial::{ImportReport, Migrations, PersistentId, StoredValues};

use super::{block::sort_blocks, copies::set_copies_aside, region_names::describe_region};
use crate::RuntimeError;

/// The region itself, unless a split, a merge or a second copy of a type changes it.
pub(crate) fn regroup_region(
    name: &RegionName,
    mut region: Arc<Region>,
    migrations: &Migrations,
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
    let (place, changed) = (describe_region(name), Arc::make_mut(&mut region));
    let values = changed
        .blocks
        .extract_if(.., |block| is_due(block))
        .map(|block| StoredValues {
            ids: block.ids.iter().map(PersistentId::get).collect(),
            bytes: block.bytes.to_vec(),
            name: block.type_name,
            version: block.version,
        });
    for values in regroup(values.collect(), migrations, report, &place)? {
        let ids = values
            .ids
            .into_iter()
            .filter_map(PersistentId::new)
            .collect();
        changed.blocks.push(Block::new(
            ids,
            Record::values(values.name, values.version, values.bytes),
        ));
    }
    sort_blocks(&mut changed.blocks);
    let data = changed
        .data
        .extract_if(.., |record| is_data_due(record))
        .collect();
    changed
        .data
        .extend(regroup_records(data, migrations, report, &place)?);
    Ok(region)
}

/// Splits and merges `records`, which are stored together in `place`.
pub(super) fn regroup_records(
    records: Vec<Record>,
    migrations: &Migrations,
    report: &mut ImportReport,
    place: &str,
) -> Result<Vec<Record>, RuntimeError> {
    let values = records.into_iter().map(|record| StoredValues {
        ids: vec![0],
        bytes: record.bytes.to_vec(),
        name: record.type_name,
        version: record.version,
    });
    let values = regroup(values.collect(), migrations, report, place)?.into_iter();
    Ok(values
        .map(|it| Record::values(it.name, it.version, it.bytes))
        .collect())
}

fn regroup(
    mut values: Vec<StoredValues>,
    migrations: &Migrations,
    report: &mut ImportReport,
    place: &str,
) -> Result<Vec<StoredValues>, RuntimeError> {
    migrations
        .regroup(&mut values, report)
        .map_err(|source| RuntimeError::Read {
            record: format!("{:?} in {place}", source.type_name()),
            source,
        })?;
    Ok(values)
}
