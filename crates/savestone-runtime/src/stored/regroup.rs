//! Making a stored region fit today's types: one value of each for an actor, split and merged.

use std::{collections::BTreeSet, sync::Arc};

use foldhash::HashSet;
use savestone_format::{Block, Encoding, Record, Region, RegionName};
use savestone_serial::{ImportReport, Migrations, PersistentId, StoredValues};

use super::{
    block::sort_blocks,
    region_names::describe_region,
    renames::{aside, warn_of_copy},
    rows,
};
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

/// Where an actor has a component under two names, the one that the capturing build knew was written
/// last. The other was only carried.
fn set_copies_aside(
    region: &mut Arc<Region>,
    migrations: &Migrations,
    report: &mut ImportReport,
) -> Result<(), RuntimeError> {
    let names: BTreeSet<_> = region.blocks.iter().map(|block| &block.type_name).collect();
    let later_name = |name: &String| {
        let is_same =
            |own: &&String| *own != name && migrations.type_name(own) == migrations.type_name(name);
        let later = names
            .iter()
            .copied()
            .filter(is_same)
            .find(|own| region.registered.contains(own))?;
        (!region.registered.contains(name)).then(|| (name.clone(), later.clone()))
    };
    if names.iter().all(|name| migrations.type_name(name) == *name) {
        return Ok(());
    }
    for (loser, winner) in names
        .iter()
        .copied()
        .filter_map(later_name)
        .collect::<Vec<_>>()
    {
        let blocks = &mut Arc::make_mut(region).blocks;
        let of_winner = blocks.iter().filter(|block| block.type_name == winner);
        let holders: HashSet<_> = of_winner.flat_map(|block| block.ids.iter()).collect();
        let aside = aside(&loser, |name| {
            blocks.iter().any(|block| block.type_name == name)
        });
        let is_copy = |block: &mut Block| {
            block.type_name == loser && block.ids.iter().any(|id| holders.contains(&id))
        };
        for block in blocks.extract_if(.., is_copy).collect::<Vec<_>>() {
            let mut rows = rows::split(&block, migrations.limits())?;
            for (_, row) in rows.iter_mut().filter(|(id, _)| holders.contains(id)) {
                row.type_name = aside.as_str().into();
            }
            blocks.extend(rows::join(
                rows.iter().map(|(id, row)| (*id, row)),
                *migrations.limits(),
            )?);
            warn_of_copy(
                report,
                "component",
                [&winner, &loser, &aside],
                "it was written last",
            );
        }
        sort_blocks(blocks);
    }
    Ok(())
}
