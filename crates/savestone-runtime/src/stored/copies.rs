//! Choosing between the values that a stored region holds under two names of one type.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use foldhash::HashMap;
use savestone_format::Region;
use savestone_serial::{ImportReport, Migrations, PersistentId};

use super::{
    block::{REGISTERED, sort_blocks},
    renames::{CANNOT_TELL, PREFERRED, aside, warn_of_copy},
    rows,
};
use crate::RuntimeError;

/// Leaves each actor, and the region's data, one value of each type. The others get a name of their own.
pub(super) fn set_copies_aside(
    region: &mut Arc<Region>,
    migrations: &Migrations,
    report: &mut ImportReport,
) -> Result<(), RuntimeError> {
    for names in same_types(region.blocks.iter().map(|it| &it.type_name), migrations) {
        set_components_aside(Arc::make_mut(region), &names, migrations, report)?;
    }
    for names in same_types(region.data.iter().map(|it| &it.type_name), migrations) {
        let names = Vec::from_iter(names.iter().map(String::as_str));
        let (winner, why) = choose(&names, |_| false, migrations);
        let data = &mut Arc::make_mut(region).data;
        for &loser in names.iter().filter(|&&name| name != winner) {
            let aside = aside(loser, |name| data.iter().any(|it| it.type_name == name));
            for record in data.iter_mut().filter(|it| it.type_name == loser) {
                record.type_name.clone_from(&aside);
            }
            warn_of_copy(report, "region data", [winner, loser, &aside], why);
        }
    }
    Ok(())
}

/// Each set of several stored names that are one today.
fn same_types<'n>(
    names: impl Iterator<Item = &'n String>,
    migrations: &Migrations,
) -> Vec<BTreeSet<String>> {
    let mut sets = BTreeMap::<_, BTreeSet<_>>::new();
    for name in names {
        let today = migrations.type_name(name);
        sets.entry(today).or_default().insert(name);
    }
    let several = sets.into_values().filter(|names| names.len() > 1);
    several
        .map(|it| it.into_iter().cloned().collect())
        .collect()
}

/// The winner among `names`, and the reason. A name that the capturing build did not know was only carried.
fn choose<'n>(
    names: &[&'n str],
    was_known: impl Fn(&str) -> bool,
    migrations: &Migrations,
) -> (&'n str, &'static str) {
    let rank = |name: &&str| {
        let is_newest = migrations.type_name(name) == *name;
        (migrations.is_preferred(name), was_known(name), is_newest)
    };
    let winner = names.iter().copied().max_by_key(rank).unwrap_or_default();
    match rank(&winner) {
        (true, ..) => (winner, PREFERRED),
        (_, true, _) => (winner, "it was written last"),
        _ => (winner, CANNOT_TELL),
    }
}

fn set_components_aside(
    region: &mut Region,
    names: &BTreeSet<String>,
    migrations: &Migrations,
    report: &mut ImportReport,
) -> Result<(), RuntimeError> {
    let limits = migrations.limits();
    let mut held = BTreeMap::<PersistentId, Vec<&str>>::new();
    // An actor that was sent here from elsewhere has a list of its own.
    let mut own_lists = HashMap::<_, Vec<String>>::default();
    for block in &region.blocks {
        if let Some(name) = names.get(&block.type_name) {
            (block.ids.iter()).for_each(|id| held.entry(id).or_default().push(name));
        } else if block.type_name == REGISTERED {
            for (id, row) in rows::split(block, limits)? {
                let known = row.registered().map(str::to_owned);
                own_lists.entry(id).or_default().extend(known);
            }
        }
    }
    let mut lost = BTreeMap::<&str, BTreeMap<_, _>>::new();
    for (id, names) in held {
        let known = own_lists
            .get(&id)
            .map_or(&region.registered[..], Vec::as_slice);
        let choice = choose(&names, |name| known.iter().any(|it| it == name), migrations);
        for loser in names.into_iter().filter(|&name| name != choice.0) {
            lost.entry(loser).or_default().insert(id, choice);
        }
    }

    let blocks = &mut region.blocks;
    for (loser, holders) in lost {
        let aside = aside(loser, |name| blocks.iter().any(|it| it.type_name == name));
        let copies: Vec<_> = blocks.extract_if(.., |it| it.type_name == loser).collect();
        for block in copies {
            let mut rows = rows::split(&block, limits)?;
            for (_, row) in rows.iter_mut().filter(|(id, _)| holders.contains_key(id)) {
                row.type_name = aside.as_str().into();
            }
            blocks.extend(rows::join(
                rows.iter().map(|(id, row)| (*id, row)),
                *limits,
            )?);
        }
        for (winner, why) in BTreeSet::from_iter(holders.into_values()) {
            warn_of_copy(report, "component", [winner, loser, &aside], why);
        }
    }
    sort_blocks(blocks);
    Ok(())
}
