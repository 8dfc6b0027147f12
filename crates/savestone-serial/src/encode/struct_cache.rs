//! Recognises a struct that the block has already seen, a few field names at a time.
//!
//! In a derived `Serialize` the names are constants. So the place to look is worked out by the
//! compiler, and all that is left to run is a comparison of addresses. A struct that finds its place
//! taken goes through the trie of [`Shapes`](super::shapes::Shapes), name by name.

use super::shapes::Names;

const STRIDE: usize = 4;
const PLACE_BITS: u32 = 6;

/// The latest fields of a struct, and the list that came before them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stride {
    pub(super) from: Names,
    /// The newest is first.
    names: [&'static str; STRIDE],
    len: usize,
    /// Of every name of the struct so far.
    hash: u64,
}

impl Stride {
    pub(super) const START: Self = Self {
        from: Names::STRUCT,
        names: [""; STRIDE],
        len: 0,
        hash: 0,
    };

    #[inline(always)]
    pub(super) fn is_full(&self) -> bool {
        self.len == STRIDE
    }

    /// The empty stride after this one, which has led `to` a list.
    #[inline(always)]
    pub(super) fn next(&self, to: Names) -> Self {
        Self {
            from: to,
            hash: self.hash,
            ..Self::START
        }
    }

    /// There is no loop or index here, which would keep the compiler from folding it away.
    #[inline(always)]
    pub(super) fn push(&mut self, name: &'static str) {
        let [a, b, c, _] = self.names;
        self.names = [name, a, b, c];
        self.len += 1;
        let ends = match *name.as_bytes() {
            [first, .., last] => u64::from(first) << 8 | u64::from(last),
            [only] => only.into(),
            [] => 0,
        };
        self.hash = (self.hash.rotate_left(23) ^ ends ^ (name.len() as u64) << 16)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }

    /// In the order that they were written.
    pub(super) fn names(&self) -> impl Iterator<Item = &'static str> {
        self.names[..self.len].iter().rev().copied()
    }

    /// Never 0, which marks a free place.
    #[inline(always)]
    fn key(&self, ending: Ending) -> u64 {
        self.from.number() << 8 | (self.len as u64) << 2 | ending as u64
    }

    #[inline(always)]
    fn place(&self) -> usize {
        (self.hash >> (u64::BITS - PLACE_BITS)) as usize
    }
}

/// What follows a stride.
#[derive(Clone, Copy)]
pub(super) enum Ending {
    MoreFields = 1,
    EndOfStruct = 2,
}

/// Where a stride has led before.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Known {
    pub(super) to: Names,
    /// At the end of a struct, the tag of its shape, and the total length of its names.
    pub(super) tag: u8,
    pub(super) name_bytes: usize,
}

#[derive(Clone, Copy, Debug, Default)]
struct Place {
    key: u64,
    names: [&'static str; STRIDE],
    known: Known,
}

#[derive(Debug)]
pub(super) struct Forecast([Place; 1 << PLACE_BITS]);

impl Forecast {
    pub(super) fn new() -> Self {
        Self([Place::default(); 1 << PLACE_BITS])
    }

    #[inline(always)]
    pub(super) fn get(&self, stride: &Stride, ending: Ending) -> Option<Known> {
        let place = &self.0[stride.place()];
        let same = |n: usize| n >= stride.len || std::ptr::eq(place.names[n], stride.names[n]);
        (place.key == stride.key(ending) && same(0) && same(1) && same(2) && same(3))
            .then_some(place.known)
    }

    /// The first stride to want a place keeps it, so that two cannot keep driving each other out.
    pub(super) fn offer(&mut self, stride: &Stride, ending: Ending, known: Known) {
        let place = &mut self.0[stride.place()];
        if place.key == 0 {
            *place = Place {
                key: stride.key(ending),
                names: stride.names,
                known,
            };
        }
    }

    pub(super) fn clear(&mut self) {
        for place in &mut self.0 {
            place.key = 0;
        }
    }
}
