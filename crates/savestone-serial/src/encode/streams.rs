//! The streams of tags and numbers.
//!
//! What is written goes into small arrays first. Their size is known to the compiler, so a scalar
//! costs no bounds check and no call. Only the tags are watched: [`Streams::make_room`] must come at
//! least once in [`ROOM`] tags, and a tag brings at most one float or 16 bytes of integers.

use crate::wire::{Counted, short_varint, wide_varint};

const STAGED: usize = 256;
const WIDEST_INTEGER: usize = 16;
const STAGED_INTEGERS: usize = STAGED * WIDEST_INTEGER;
const ROOM: usize = 32;
/// How many elements or entries of a collection fit in [`ROOM`], with a margin for its own tags.
pub(super) const PARTS_PER_ROOM: usize = 8;

/// A stream whose end is in an array.
#[derive(Debug)]
pub(super) struct Stream<T, const N: usize> {
    settled: Vec<T>,
    staged_len: usize,
    staged: [T; N],
}

impl<T: Copy + Default, const N: usize> Stream<T, N> {
    fn new() -> Self {
        Self {
            settled: Vec::new(),
            staged_len: 0,
            staged: [T::default(); N],
        }
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.settled.len() + self.staged_len
    }

    /// The whole stream, for the rare work that the array cannot do.
    #[inline]
    pub(super) fn whole(&mut self) -> &mut Vec<T> {
        if self.staged_len > 0 {
            self.settled
                .extend_from_slice(&self.staged[..self.staged_len]);
            self.staged_len = 0;
        }
        &mut self.settled
    }
}

impl<T> Stream<T, STAGED> {
    #[inline(always)]
    pub(super) fn push(&mut self, item: T) {
        debug_assert!(self.staged_len < STAGED);
        self.staged[self.staged_len % STAGED] = item;
        self.staged_len += 1;
    }

    #[inline(always)]
    pub(super) fn at(&mut self, index: usize) -> &mut T {
        match index.checked_sub(self.settled.len()) {
            Some(staged) => &mut self.staged[staged % STAGED],
            None => &mut self.settled[index],
        }
    }
}

impl Stream<u8, { STAGED_INTEGERS + WIDEST_INTEGER }> {
    /// Appends the first `len` of `bytes`.
    #[inline(always)]
    pub(super) fn put<const N: usize>(&mut self, bytes: [u8; N], len: usize) {
        debug_assert!(self.staged_len < STAGED_INTEGERS);
        self.staged[self.staged_len % STAGED_INTEGERS..][..N].copy_from_slice(&bytes);
        self.staged_len += len;
    }

    #[inline(always)]
    pub(super) fn varint(&mut self, number: u64) {
        match short_varint(number) {
            Some((bytes, len)) => self.put(bytes, len),
            None => self.wide_varint(number),
        }
    }

    #[inline(never)]
    fn wide_varint(&mut self, number: u64) {
        let (bytes, len) = wide_varint(number);
        self.put(bytes, len);
    }
}

#[derive(Debug)]
pub(super) struct Streams {
    pub(super) tags: Stream<u8, STAGED>,
    pub(super) integers: Stream<u8, { STAGED_INTEGERS + WIDEST_INTEGER }>,
    pub(super) f32s: Stream<[u8; 4], STAGED>,
    pub(super) f64s: Stream<[u8; 8], STAGED>,
}

impl Streams {
    pub(super) fn new() -> Self {
        Self {
            tags: Stream::new(),
            integers: Stream::new(),
            f32s: Stream::new(),
            f64s: Stream::new(),
        }
    }

    #[inline(always)]
    pub(super) fn make_room(&mut self) {
        if self.tags.staged_len > STAGED - ROOM {
            self.settle();
        }
    }

    /// The tags are never settled alone, or their count would no longer bound the other arrays.
    #[cold]
    pub(super) fn settle(&mut self) -> &mut Vec<u8> {
        self.integers.whole();
        self.f32s.whole();
        self.f64s.whole();
        self.tags.whole()
    }

    /// Writes the tag of `family` that carries `number`.
    #[inline(always)]
    pub(super) fn counted(&mut self, family: Counted, number: usize) {
        match family.short_tag(number) {
            Some(tag) => self.tags.push(tag),
            None => family.write(self.settle(), number),
        }
    }
}
