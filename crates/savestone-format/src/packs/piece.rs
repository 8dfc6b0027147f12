//! An unloaded region, whose bytes may be in memory, in a pack, or both.

use std::{
    iter,
    sync::{Arc, Mutex, MutexGuard},
};

use bytes::Bytes;

use super::{
    body,
    place::{Address, AddressCell, Place, RegionTypes, UsedTypes, lock},
};
use crate::{Damage, FormatError, IdList, Limits, Part, Region, Section};

/// A region, or some actors that have joined one. Its content never changes, but where that is kept
/// does, for all clones at once.
#[derive(Clone, Debug)]
pub struct Piece(Arc<Inner>);

#[derive(Debug)]
#[repr(C)] // What every save reads shares a cache line.
struct Inner {
    address: AddressCell,
    /// The length of `members`, which every save adds up.
    entities: usize,
    members: IdList,
    state: Mutex<State>,
}

/// It has `content`, or a `place`, or both.
#[derive(Clone, Debug, Default)]
struct State {
    content: Option<Section<Region>>,
    place: Option<Place>,
    /// The types whose values `place` has, and this piece has not.
    purged: Vec<String>,
}

impl State {
    fn address(&self) -> Option<Address> {
        let place = self.place.as_ref().filter(|_| self.purged.is_empty());
        place.map(|it| it.address)
    }
}

impl Piece {
    fn with(members: IdList, state: State) -> Self {
        let address = AddressCell::default();
        address.set(state.address());
        let (entities, state) = (members.len(), Mutex::new(state));
        Self(Arc::new(Inner {
            address,
            members,
            entities,
            state,
        }))
    }

    /// One that is only in memory.
    pub fn new(members: IdList, content: Section<Region>) -> Self {
        let content = Some(content);
        Self::with(
            members,
            State {
                content,
                ..State::default()
            },
        )
    }

    /// One that is only in a pack.
    pub fn in_pack(members: IdList, place: Place) -> Self {
        let place = Some(place);
        Self::with(
            members,
            State {
                place,
                ..State::default()
            },
        )
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.0.state)
    }

    /// A copy that is only in its pack, whatever becomes of this one. It must have a place.
    #[must_use]
    pub fn detached(&self) -> Self {
        let state = State {
            content: None,
            ..self.state().clone()
        };
        Self::with(self.members().clone(), state)
    }

    /// Its actors.
    pub fn members(&self) -> &IdList {
        &self.0.members
    }

    /// How many actors it has.
    #[inline]
    pub fn entities(&self) -> usize {
        self.0.entities
    }

    /// Its content, if that is in memory.
    pub fn content(&self) -> Option<Section<Region>> {
        self.state().content.clone()
    }

    /// Where it was last written, if it was.
    pub fn place(&self) -> Option<Place> {
        self.state().place.clone()
    }

    /// The entry that has exactly its content, if one has.
    #[inline]
    pub fn address(&self) -> Option<Address> {
        self.0.address.get()
    }

    /// Looks at its place, and at whether that still has values which were purged.
    pub fn with_place<R>(&self, look: impl FnOnce(Option<&Place>, bool) -> R) -> R {
        let state = self.state();
        look(state.place.as_ref(), !state.purged.is_empty())
    }

    /// Notes where it has been written, and returns where it was.
    pub fn move_to(&self, place: Place) -> Option<Place> {
        let mut state = self.state();
        let is_there = |name: &String| place.types.used.iter().any(|it| *it.0 == **name);
        state.purged.retain(is_there);
        let before = state.place.replace(place);
        self.0.address.set(state.address());
        before
    }

    /// Keeps its content in memory.
    pub fn keep(&self, content: Section<Region>) {
        self.state().content.get_or_insert(content);
    }

    /// Frees its content if a pack has that, and says whether one has.
    pub fn evict(&self) -> bool {
        let mut state = self.state();
        state.place.is_some() && {
            state.content = None;
            true
        }
    }

    /// The types that it has values of. This reads no pack.
    pub fn types(&self, limits: &Limits) -> Result<UsedTypes, FormatError> {
        let state = self.state().clone();
        let Some(place) = &state.place else {
            return Ok(RegionTypes::of(&*self.open(limits)?).used);
        };
        let is_kept = |it: &&(Arc<str>, u32)| state.purged.iter().all(|name| **name != *it.0);
        Ok(match state.purged.is_empty() {
            true => Arc::clone(&place.types.used),
            false => place.types.used.iter().filter(is_kept).cloned().collect(),
        })
    }

    /// This piece without the values of one type, or `None` if it has none. One that is not in memory
    /// is not read: the next save does that.
    pub fn without(&self, type_name: &str, limits: &Limits) -> Result<Option<Self>, FormatError> {
        let (members, mut state) = (self.members().clone(), self.state().clone());
        if let Some(content) = state.content {
            let region = content.open(limits)?;
            let mut kept = Region::clone(&region);
            purge(&mut kept, type_name);
            let items = |region: &Region| region.blocks.len() + region.data.len();
            let has_changed = items(&kept) < items(&region);
            return Ok(has_changed.then(|| Self::new(members, Section::new(kept))));
        }
        let mut used = state.place.iter().flat_map(|it| it.types.used.iter());
        let has_values = used.any(|it| *it.0 == *type_name);
        state.purged.push(type_name.into());
        Ok(has_values.then(|| Self::with(members, state)))
    }

    /// Its content, out of the `body` that was read from `place`.
    pub fn decode(
        &self,
        place: &Place,
        body: &Bytes,
        limits: &Limits,
    ) -> Result<Region, FormatError> {
        let part = Part::Region(place.name.clone());
        let mut region: Region = body::decode(body, &part, limits)?;
        if region.members != *self.members() {
            return Err(
                Damage::Malformed("its actors are not those of its pack's table").at(&part),
            );
        }
        region.registered = place.types.registered.to_vec();
        (self.state().purged.iter()).for_each(|name| purge(&mut region, name));
        Ok(region)
    }

    /// Its content, which is [read](super::PackReader::read_now) if it is not in memory.
    pub fn open(&self, limits: &Limits) -> Result<Arc<Region>, FormatError> {
        let State { content, place, .. } = self.state().clone();
        let (None, Some(place)) = (&content, place) else {
            return content.unwrap_or_default().open(limits);
        };
        let mut body = Arc::clone(&place.pack).read_now(place.range.clone());
        if let Err(FormatError::Pack(fault)) = &mut body {
            fault.regions = vec![place.name.clone()];
        }
        self.decode(&place, &body?, limits).map(Arc::new)
    }
}

fn purge(region: &mut Region, type_name: &str) {
    region.blocks.retain(|it| it.type_name != type_name);
    region.data.retain(|it| it.type_name != type_name);
}

/// All that is stored for one region. Actors that join it while it is only in a pack are a piece of
/// their own, so that leaving a region never waits for storage.
#[derive(Clone, Debug)]
pub struct StoredRegion {
    first: Piece,
    joined: Vec<Piece>,
}

impl From<Piece> for StoredRegion {
    fn from(first: Piece) -> Self {
        let joined = Vec::new();
        Self { first, joined }
    }
}

impl StoredRegion {
    /// Its pieces. There is at least one.
    #[inline]
    pub fn pieces(&self) -> impl Iterator<Item = &Piece> {
        iter::once(&self.first).chain(&self.joined)
    }

    /// Its pieces, to replace them.
    pub fn pieces_mut(&mut self) -> impl Iterator<Item = &mut Piece> {
        iter::once(&mut self.first).chain(&mut self.joined)
    }

    /// Adds a piece.
    pub fn push(&mut self, piece: Piece) {
        self.joined.push(piece);
    }

    /// The actors of all its pieces.
    pub fn members(&self) -> IdList {
        match self.joined.is_empty() {
            true => self.first.members().clone(),
            false => self.pieces().flat_map(Piece::members).collect(),
        }
    }

    /// Its pieces as one region.
    pub fn open(&self, limits: &Limits) -> Result<Arc<Region>, FormatError> {
        let mut region = self.first.open(limits)?;
        if !self.joined.is_empty() {
            let all = Arc::make_mut(&mut region);
            for piece in &self.joined {
                let piece = Arc::unwrap_or_clone(piece.open(limits)?);
                all.registered.extend(piece.registered);
                all.data.extend(piece.data);
                all.blocks.extend(piece.blocks);
            }
            all.blocks.sort_by(|a, b| a.type_name.cmp(&b.type_name));
            all.members = self.members();
        }
        Ok(region)
    }

    /// As a section of a save, which reads nothing until it is opened.
    pub fn section(&self) -> Section<Region> {
        let whole = self.first.content().filter(|_| self.joined.is_empty());
        whole.unwrap_or_else(|| {
            let region = self.clone();
            Section::lazy(move |limits| region.open(limits))
        })
    }
}

impl PartialEq for StoredRegion {
    fn eq(&self, other: &Self) -> bool {
        self.section() == other.section()
    }
}
