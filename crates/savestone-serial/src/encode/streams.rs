//! The streams of tags and numbers.
//!
//! What is written goes into small buffers first. Their size is known to the compiler, so a scalar
//! costs no bounds check and no call. Only the tags are counted: [`Streams::make_room`] must come at
//! least once in [`ROOM`] tags, and a tag brings at most one float or 16 bytes of integers.

use crate::wire::{Counted, short_varint, wide_varint};

const BUFFERED: usize = 256;
const WIDEST_INTEGER: usize = 16;
const BUFFERED_INTEGERS: usize = BUFFERED * WIDEST_INTEGER;
const ROOM: usize = 32;
/// From this many bytes on, a stream grows by an eighth at a time.
const LARGE: usize = 16 << 20;
/// How many elements or entries of a collection fit in [`ROOM`], with a margin for its own tags.
pub(super) const PARTS_PER_ROOM: usize = 8;

/// A stream whose latest items are in a fixed-size buffer, and the rest in a `Vec`.
#[derive(Debug)]
pub(super) struct Stream<T, const N: usize> {
    flushed: Vec<T>,
    buffer_len: usize,
    buffer: [T; N],
}

impl<T: Copy + Default, const N: usize> Stream<T, N> {
    fn new() -> Self {
        Self {
            flushed: Vec::new(),
            buffer_len: 0,
            buffer: [T::default(); N],
        }
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.flushed.len() + self.buffer_len
    }

    /// Flushes the buffer and gives the whole stream, for the rare work that is more than appending.
    #[inline]
    pub(super) fn whole(&mut self) -> &mut Vec<T> {
        if self.buffer_len > 0 {
            if self.flushed.capacity() - self.flushed.len() < self.buffer_len {
                self.grow();
            }
            self.flushed
                .extend_from_slice(&self.buffer[..self.buffer_len]);
            self.buffer_len = 0;
        }
        &mut self.flushed
    }

    /// Doubling a large stream could leave as much room unused as the value takes.
    #[cold]
    fn grow(&mut self) {
        match size_of_val(&*self.flushed) < LARGE {
            true => self.flushed.reserve(self.buffer_len),
            false => self.flushed.reserve_exact(self.flushed.len() / 8),
        }
    }
}

impl<T> Stream<T, BUFFERED> {
    #[inline(always)]
    pub(super) fn push(&mut self, item: T) {
        debug_assert!(self.buffer_len < BUFFERED);
        self.buffer[self.buffer_len % BUFFERED] = item;
        self.buffer_len += 1;
    }

    #[inline(always)]
    pub(super) fn at(&mut self, index: usize) -> &mut T {
        match index.checked_sub(self.flushed.len()) {
            Some(offset) => &mut self.buffer[offset % BUFFERED],
            None => &mut self.flushed[index],
        }
    }
}

impl Stream<u8, { BUFFERED_INTEGERS + WIDEST_INTEGER }> {
    /// Appends the first `len` of `bytes`.
    #[inline(always)]
    pub(super) fn put<const N: usize>(&mut self, bytes: [u8; N], len: usize) {
        debug_assert!(self.buffer_len < BUFFERED_INTEGERS);
        self.buffer[self.buffer_len % BUFFERED_INTEGERS..][..N].copy_from_slice(&bytes);
        self.buffer_len += len;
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
    pub(super) tags: Stream<u8, BUFFERED>,
    pub(super) integers: Stream<u8, { BUFFERED_INTEGERS + WIDEST_INTEGER }>,
    pub(super) f32s: Stream<[u8; 4], BUFFERED>,
    pub(super) f64s: Stream<[u8; 8], BUFFERED>,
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
        if self.tags.buffer_len > BUFFERED - ROOM {
            self.flush();
        }
    }

    /// Flushes every buffer, and gives the tags. The tags are never flushed alone, or their count
    /// would no longer bound what the other buffers hold.
    #[cold]
    pub(super) fn flush(&mut self) -> &mut Vec<u8> {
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
            None => family.write(self.flush(), number),
        }
    }
}
