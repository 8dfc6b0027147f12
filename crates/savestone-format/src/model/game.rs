use std::{
    cmp::Reverse,
    collections::{BTreeMap, BinaryHeap},
    fmt,
};

use bytes::Bytes;

use crate::{
    ContributorRecord, Damage, Directory, FormatError, Header, History, IdList, Limits, Objects,
    Part, Record, Region, RegionName, Section, Thumbnail,
    error::UNISSUED_ID,
    packs::{PackedWorld, unpack},
};

/// Everything that one save file holds. The default is an empty game.
///
/// Clones share their sections and payloads, so cloning costs by the number of sections and not by
/// their size.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct SaveGame {
    /// What menus and guards read.
    pub header: Header,
    /// The picture for the load menu.
    pub thumbnail: Option<Thumbnail>,
    /// Static models, by name.
    pub statics: BTreeMap<String, Section<Record>>,
    /// Contributors' records, by id.
    pub contributors: BTreeMap<String, ContributorRecord>,
    /// The records of per-object models.
    pub objects: Section<Objects>,
    /// Which entities exist, and where.
    pub directory: Section<Directory>,
    /// Every region ever visited. With packs, the live ones: see [`into_whole`](Self::into_whole).
    pub regions: BTreeMap<RegionName, Section<Region>>,
    /// The section that [`history`](Self::history) reads. It may describe an earlier save.
    pub stored_history: Option<History>,
    /// What a later build wrote and marked as safe to skip, kept for the next save.
    pub unknown: Vec<UnknownSection>,
    /// The rest of `regions` and `directory`, in a game that uses packs. Hidden, since only the runtime
    /// and the store work with it. [`into_whole`](Self::into_whole) moves it there.
    #[doc(hidden)]
    pub packed: Option<PackedWorld>,
}

impl SaveGame {
    /// Its history, which is known in part even if its section is missing or stale.
    pub fn history(&self) -> History {
        History::of(&self.header, self.stored_history.as_ref())
    }

    /// This game with all of its world in [`regions`](Self::regions) and [`directory`](Self::directory).
    /// It changes only a game that uses packs, whose regions are then read as they are opened.
    pub fn into_whole(mut self, limits: &Limits) -> Result<Self, FormatError> {
        unpack(&mut self, |_| true, |_, _| true, limits)?;
        Ok(self)
    }

    /// Opens every section, one at a time, and checks that the regions agree with the directory.
    ///
    /// [`from_bytes`](Self::from_bytes) proves that the bytes are the ones that were written. This
    /// also finds what a faulty writer or an editor got wrong. It does not decode the game's values.
    pub fn verify(&self, limits: &Limits) -> Result<(), FormatError> {
        if self.packed.is_some() {
            return self.clone().into_whole(limits)?.verify(limits);
        }
        for section in self.statics.values() {
            section.open(limits)?;
        }
        self.objects.open(limits)?;
        let directory = self.directory.open(limits)?;
        for (name, members) in &directory.members {
            if !members.is_empty() && !self.regions.contains_key(name) {
                return Err(Damage::Missing.at(&Part::Region(name.clone())));
            }
        }
        for (name, section) in &self.regions {
            if section.open(limits)?.members.last() >= Some(directory.next_id) {
                return Err(Damage::Malformed(UNISSUED_ID).at(&Part::Region(name.clone())));
            }
        }
        if !overlapping(&directory.members).is_empty() {
            return Err(Damage::Malformed("an entity is in two regions").at(&Part::Directory));
        }
        Ok(())
    }
}

/// The regions that must go for no entity to be in two. Of two that share one, the later goes.
///
/// Merges the lists rather than collecting them, since a few bytes can stand for millions of ids.
pub(crate) fn overlapping(members: &BTreeMap<RegionName, IdList>) -> Vec<RegionName> {
    let mut lists: Vec<_> = (members.iter())
        .map(|(name, ids)| (name, ids.iter()))
        .collect();
    let firsts = lists.iter_mut().enumerate();
    let mut heads: BinaryHeap<_> = firsts
        .filter_map(|(list, (_, ids))| Some(Reverse((ids.next()?, list))))
        .collect();
    let mut found = Vec::new();
    while let (Some(Reverse((id, list))), Some(&Reverse((next, other)))) =
        (heads.pop(), heads.peek())
    {
        let head = if id == next {
            heads.pop();
            found.push(lists[other].0.clone());
            Some(id)
        } else {
            lists[list].1.find(|&id| id >= next)
        };
        heads.extend(head.map(|id| Reverse((id, list))));
    }
    found
}

/// A section of a kind that this build does not know, exactly as the file held it.
#[derive(Clone, PartialEq, Eq)]
pub struct UnknownSection {
    /// The kind's number, which is above those of the known kinds.
    pub kind: u32,
    /// The section's name. No two sections share both kind and name.
    pub name: String,
    /// The compression method's number, which may be unknown too.
    pub compression: u8,
    /// The size once decompressed.
    pub raw_len: u64,
    /// The compressed bytes. `Debug` hides them, since they may be sensitive.
    pub stored: Bytes,
}

impl fmt::Debug for UnknownSection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UnknownSection")
            .field("kind", &self.kind)
            .field("name", &self.name)
            .field("raw_len", &self.raw_len)
            .finish_non_exhaustive()
    }
}
