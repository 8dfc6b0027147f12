//! The part of a save that belongs in packs.

use std::{collections::BTreeMap, sync::Arc};

use bytes::Bytes;

use super::{keys::PlacedKeys, piece::StoredRegion};
use crate::{Damage, FormatError, Limits, Part, PlacedActor, RegionName, SaveGame, SaveKey};

/// The unloaded regions of a world, and their part of its directory. Clones share them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PackedWorld {
    /// The regions, none of which is among those of the save itself.
    pub regions: Arc<BTreeMap<RegionName, StoredRegion>>,
    /// The placed actors, by the region whose level data makes them.
    pub placed: Arc<BTreeMap<RegionName, PlacedKeys>>,
}

impl PackedWorld {
    /// Whether it holds nothing.
    pub fn is_empty(&self) -> bool {
        self.regions.is_empty() && self.placed.is_empty()
    }

    /// Fails if what it has in packs is too much for one file, before any of that is read.
    pub fn check_fits_one_file(&self, limits: &Limits) -> Result<(), FormatError> {
        let pieces = self.regions.values().flat_map(StoredRegion::pieces);
        let ranges = pieces.filter_map(|it| it.with_place(|place, _| Some(place?.range.clone())));
        limits.check_file_len(ranges.map(|range| range.end - range.start).sum())
    }
}

/// Moves some regions, and the placed actors of some, from the packed world into the save itself.
/// No region is read until it is opened.
pub fn unpack(
    game: &mut SaveGame,
    is_wanted: impl Fn(&RegionName) -> bool,
    are_wanted: impl Fn(&RegionName, &PlacedKeys) -> bool,
    limits: &Limits,
) -> Result<(), FormatError> {
    let Some(mut world) = game.packed.clone() else {
        return Ok(());
    };
    let mut directory = Arc::unwrap_or_clone(game.directory.open(limits)?);
    let mut regions = game.regions.clone();
    let mut is_repeated = false;
    for (name, region) in Arc::make_mut(&mut world.regions).extract_if(.., |it, _| is_wanted(it)) {
        directory.members.insert(name.clone(), region.members());
        is_repeated |= regions.insert(name, region.section()).is_some();
    }
    let placed = Arc::make_mut(&mut directory.placed);
    let homes = Arc::make_mut(&mut world.placed);
    for (home, keys) in homes.extract_if(.., |home, keys| are_wanted(home, keys)) {
        keys.for_each(|actor| {
            let before = placed.insert(SaveKey::new(actor.key), PlacedActor::new(actor.id, &home));
            is_repeated |= before.is_some();
            directory
                .tombstones
                .extend(actor.is_destroyed.then_some(actor.id));
        });
    }
    if is_repeated {
        return Err(
            Damage::Malformed("a region or a placed actor is there twice").at(&Part::Packs),
        );
    }
    (game.regions, game.directory) = (regions, crate::Section::new(directory));
    game.packed = Some(world).filter(|world| !world.is_empty());
    Ok(())
}

/// Copies all but the regions out of the file that a save was read from, so that the file is freed
/// once those are in packs.
pub fn detach(game: &mut SaveGame) {
    let copy = |bytes: &mut Bytes| *bytes = Bytes::copy_from_slice(bytes);
    game.statics.values().for_each(crate::Section::detach);
    game.objects.detach();
    (game.contributors.values_mut()).for_each(|it| copy(&mut it.payload));
    (game.unknown.iter_mut()).for_each(|it| copy(&mut it.stored));
}

/// Checks one of the limits on a whole packed world.
pub fn check_limit(limits: &Limits, limit: crate::Limit, found: u64) -> Result<(), FormatError> {
    (limits.check(limit, found)).map_err(|over| over.reading(&Part::Packs))
}
