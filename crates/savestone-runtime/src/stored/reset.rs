//! Resetting an unloaded region to how it was authored, or forgetting it.

use foldhash::HashSet;
use savestone_format::{Limits, Region, RegionName, WriteOptions};
use savestone_serial::{Code, ImportReport, Message, PersistentId, Severity};

use super::{
    StoredWorld,
    divide::{divide, with_owned},
    region_names::{describe_actor, describe_region},
};
use crate::{RuntimeError, schema::TypeTable};

/// What becomes of the placed actors from other regions that are in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Visitors {
    Stay,
    /// Their level data places them again.
    GoHome,
}

/// Drops what is stored for the region, and the tombstones of its level data. Its placed actors that
/// are elsewhere stay there. It returns the actors whose records are gone.
pub(crate) fn reset_region(
    stored: &mut StoredWorld,
    (name, visitors): (&RegionName, Visitors),
    is_alive: impl Fn(PersistentId) -> bool,
    table: &TypeTable,
    file: &WriteOptions,
    report: &mut ImportReport,
) -> Result<HashSet<PersistentId>, RuntimeError> {
    let limits: &Limits = &file.limits;
    let directory = &mut stored.directory;
    let is_visitor = |id| {
        directory
            .key(id)
            .is_some_and(|key| !directory.is_from(key, name))
    };
    let stays = |id| visitors == Visitors::Stay && is_visitor(id);
    // Only those that stay need its content, which may be damaged, or in a pack.
    let members = stored.unloaded.members_of(name);
    let region = match members.iter().any(stays) {
        true => stored.unloaded.open(name, limits)?,
        false => Region::new(members, Vec::new()).into(),
    };
    let stay = with_owned(&region, stays, table)?;
    let (staying, rest) = divide(&region, |id| stay.contains(&id), limits.values)?;

    let mut note = |id, text: &str| {
        report.add_info(
            Code::REGION_RESET,
            describe_actor(id, directory.key(id)),
            text,
        )
    };
    for id in region.members.iter().filter(|&id| is_visitor(id)) {
        match visitors {
            Visitors::Stay => note(id, "has wandered in, and stays"),
            Visitors::GoHome => note(
                id,
                "had wandered in, and will be placed again where it was authored",
            ),
        }
    }
    stored.unloaded.remove(name);
    let own: Vec<_> = directory.placed_from(name).collect();
    let is_away = |id| {
        stay.contains(&id)
            || is_alive(id)
            || stored.unloaded.holds(id)
            || stored.pending.deferred_in(id).is_some()
    };
    let (away, gone): (Vec<_>, Vec<_>) = own.into_iter().partition(|&id| is_away(id));
    away.into_iter()
        .for_each(|id| note(id, "has wandered out, and stays where it is"));
    let unkeyed = rest
        .members
        .iter()
        .filter(|&id| directory.key(id).is_none())
        .count();
    let text = "held actors without a key, which are gone";
    report.add(
        Message::new(
            Severity::Info,
            Code::REGION_RESET,
            describe_region(name),
            text,
        )
        .times(unkeyed as u64),
    );

    for &id in &gone {
        match visitors {
            // It keeps its id, so that what refers to it finds it again.
            Visitors::Stay => directory.remove_tombstone(id),
            Visitors::GoHome => directory.forget(id),
        }
    }
    if !staying.members.is_empty() {
        stored.unloaded.store(name.clone(), staying, file);
    }
    Ok(rest.members.iter().chain(gone).collect())
}
