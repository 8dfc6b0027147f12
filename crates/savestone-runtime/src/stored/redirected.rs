//! Bringing what redirects concern out of a save's packs, so that it is reconciled like the rest.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use savestone_format::{
    Limits, RegionName, SaveGame,
    packs::{PlacedKeys, unpack},
};
use savestone_serial::{Migrations, NameKind};

use super::{id_set::IdSet, renames::ASIDE};
use crate::RuntimeError;

/// Unpacks the regions that are stored under two names, and the placed actors of each region that has
/// a redirected name or key, or an actor in one of those. A region that is only renamed stays unread.
pub(super) fn unpack_redirected(
    game: &mut Cow<'_, SaveGame>,
    migrations: &Migrations,
    limits: &Limits,
) -> Result<(), RuntimeError> {
    let old_keys = migrations.old_names(NameKind::Key);
    let keys: HashSet<_> = old_keys
        .flat_map(|old| [old, migrations.key(old)])
        .collect();
    let regions: HashSet<_> = migrations.old_names(NameKind::Region).collect();
    let Some(world) = (game.packed.as_ref()).filter(|_| !keys.is_empty() || !regions.is_empty())
    else {
        return Ok(());
    };
    let mut copies = HashMap::<_, HashSet<_>>::default();
    for name in regions
        .iter()
        .flat_map(|&old| [old, migrations.region(old)])
    {
        if game.regions.contains_key(name) || world.regions.contains_key(name) {
            copies
                .entry(migrations.region(name))
                .or_default()
                .insert(name);
        }
    }
    let twice: HashSet<_> = copies
        .into_values()
        .filter(|it| it.len() > 1)
        .flatten()
        .collect();
    let failed = |source| RuntimeError::Section {
        part: "the world directory".to_owned(),
        source,
    };
    let (mut members, directory) = (
        IdSet::default(),
        game.directory.open(limits).map_err(failed)?,
    );
    for &name in &twice {
        let packed = world.regions.get(name).map(|region| region.members());
        let lists = packed.iter().chain(directory.members.get(name));
        lists.flatten().for_each(|id| members.insert(id));
    }
    let is_concerned = |home: &RegionName, placed: &PlacedKeys| {
        let mut is_concerned = regions.contains(home.as_str());
        placed.for_each(|actor| {
            // The names that earlier loads have set aside are taken.
            let stem = actor.key.rsplit_once(ASIDE).map(|(stem, _)| stem);
            is_concerned |= keys.contains(actor.key)
                || stem.is_some_and(|stem| keys.contains(stem))
                || members.contains(actor.id);
        });
        is_concerned
    };
    let is_twice = |name: &RegionName| twice.contains(name.as_str());
    unpack(game.to_mut(), is_twice, is_concerned, limits).map_err(failed)
}
