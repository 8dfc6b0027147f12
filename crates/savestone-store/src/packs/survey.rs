//! Where the parts of a world are, pack by pack, and the list of those for its slot file.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::sync::Arc;

use savestone_format::RegionName;
use savestone_format::packs::{Address, ListedPack, PackList, Piece, Place, PlacedKeys, Spare};

use super::pack::Pack;
use crate::pending::lock;

#[derive(Clone, Copy)]
pub(super) enum Thing<'a> {
    Piece(&'a Piece),
    Keys(&'a PlacedKeys),
}

/// One entry of a world.
#[derive(Clone, Copy)]
pub(super) struct Member<'a> {
    pub(super) name: &'a RegionName,
    pub(super) thing: Thing<'a>,
}

impl Member<'_> {
    /// Looks at its place, and at whether it must be rewritten all the same.
    pub(super) fn with_place<R>(self, look: impl FnOnce(Option<&Place>, bool) -> R) -> R {
        match self.thing {
            Thing::Piece(piece) => piece.with_place(look),
            Thing::Keys(keys) => look(keys.place().as_ref(), false),
        }
    }

    fn address(self) -> Option<Address> {
        match self.thing {
            Thing::Piece(piece) => piece.address(),
            Thing::Keys(keys) => keys.address(),
        }
    }

    pub(super) fn move_to(self, place: Place) -> Option<Place> {
        match self.thing {
            Thing::Piece(piece) => piece.move_to(place),
            Thing::Keys(keys) => keys.move_to(place),
        }
    }
}

/// What a world has in one pack.
pub(super) struct Used<'a> {
    pub(super) pack: Arc<Pack>,
    listed: ListedPack,
    members: Vec<Member<'a>>,
    pub(super) live: u64,
}

#[derive(Default)]
pub(super) struct Survey<'a> {
    /// The packs of a world, by the number in their addresses.
    pub(super) packs: foldhash::HashMap<NonZeroU32, Used<'a>>,
    /// Those of the members that have been purged of a type, which stay there if they cannot be read.
    pub(super) outdated: Vec<Arc<Pack>>,
}

impl<'a> Used<'a> {
    fn new(pack: Arc<Pack>) -> Self {
        let listed = ListedPack {
            info: pack.info.clone(),
            needed: Vec::new(),
            renamed: Vec::new(),
            spare: Spare::None,
        };
        let (members, live) = (Vec::with_capacity(pack.entries.len()), 0);
        Self {
            pack,
            listed,
            members,
            live,
        }
    }

    #[inline]
    fn add(&mut self, member: Member<'a>, entry: u32) {
        let (name, weight) = &self.pack.entries[entry as usize];
        // Nearly always it is the very same text, which then need not be looked at.
        if !std::ptr::eq(name.as_str(), member.name.as_str()) && name != member.name {
            self.listed.renamed.push((entry, member.name.clone()));
        }
        self.listed.need(entry);
        self.live += weight;
        self.members.push(member);
    }
}

impl<'a> Survey<'a> {
    /// Empties `batch`, and returns the number of its actors. What no pack has goes to `new`.
    pub(super) fn add_stored(
        &mut self,
        batch: &mut Vec<Member<'a>>,
        new: &mut Vec<Member<'a>>,
    ) -> u64 {
        // In so short a loop the cache misses overlap.
        let mut entities = 0;
        for member in batch.iter() {
            match member.thing {
                Thing::Piece(piece) => entities += piece.entities() as u64,
                Thing::Keys(keys) => _ = std::hint::black_box(keys.address()),
            }
        }
        new.extend(batch.drain(..).filter(|&it| !self.add_if_stored(it)));
        entities
    }

    /// Adds a member if a pack has exactly its content, and says whether one has.
    #[inline]
    fn add_if_stored(&mut self, member: Member<'a>) -> bool {
        if let Some(address) = member.address()
            && let Some(used) = self.packs.get_mut(&address.pack)
        {
            used.add(member, address.entry);
            return true;
        }
        member.with_place(|place, is_outdated| {
            let place = place.filter(|_| !is_outdated);
            place.map(|place| self.add(member, place)).is_some()
        })
    }

    fn add(&mut self, member: Member<'a>, place: &Place) {
        if let Some(pack) = Pack::of(place) {
            let used = self.packs.entry(place.address.pack);
            (used.or_insert_with(|| Used::new(pack))).add(member, place.address.entry);
        }
    }

    pub(super) fn all_packs(&self) -> impl Iterator<Item = &Arc<Pack>> {
        self.packs
            .values()
            .map(|used| &used.pack)
            .chain(&self.outdated)
    }

    /// Adds members wherever they are now.
    pub(super) fn add_all(&mut self, members: &[Member<'a>]) {
        for &member in members {
            member.with_place(|place, _| place.map(|place| self.add(member, place)));
        }
    }

    pub(super) fn take(&mut self, is_taken: impl Fn(&Used<'a>) -> bool) -> Vec<Member<'a>> {
        let taken = self.packs.extract_if(|_, used| is_taken(used));
        taken.flat_map(|(_, used)| used.members).collect()
    }
}

/// The packs whose spare table would otherwise go into the slot file.
pub(super) fn unspared(survey: &Survey<'_>) -> Vec<Arc<Pack>> {
    let packs = survey.packs.values().map(|used| &used.pack);
    (packs
        .filter(|pack| matches!(*lock(&pack.spare), Spare::Here(_)))
        .cloned())
    .collect()
}

/// The list for the slot file. A spare table whose holder is no longer needed moves into it.
pub(super) async fn list(survey: Survey<'_>) -> PackList {
    let by_name: BTreeMap<_, _> = (survey.packs.into_values())
        .map(|used| (used.pack.info.name, (used.pack, used.listed)))
        .collect();
    let mut list = PackList::default();
    for (pack, listed) in by_name.values() {
        let spare = lock(&pack.spare).clone();
        let spare = match spare {
            Spare::In(holder, _) if by_name.contains_key(&holder) => spare,
            Spare::Here(_) => spare,
            _ if pack.is_lost() => Spare::None,
            _ => (pack.read(&pack.info.table).await).map_or(Spare::None, Spare::Here),
        };
        *lock(&pack.spare) = spare.clone();
        list.0.push(ListedPack {
            spare,
            ..listed.clone()
        });
    }
    list
}
