//! The text stream, which holds each distinct short string once.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;
use hashbrown::hash_table::{Entry, HashTable};

#[derive(Debug)]
struct ShortString {
    start: usize,
    end: usize,
    hash: u64,
    number: usize,
}

#[derive(Debug, Default)]
pub(super) struct Text {
    pub(super) bytes: Vec<u8>,
    shorts: HashTable<ShortString>,
    hasher: RandomState,
}

impl Text {
    /// The hash of a string of `N` to `2 * N` bytes, and the number of an equal earlier one if that
    /// is the first candidate. Such a string is known by its length and its first and last `N`
    /// bytes, which are hashed and compared in registers. Most ids are of that size.
    #[inline(always)]
    pub(super) fn find_by_ends<const N: usize>(&self, text: &[u8]) -> (u64, Option<usize>) {
        let mut hasher = self.hasher.build_hasher();
        if let Some((first, last)) = ends::<N>(text) {
            if N == 16 {
                hasher.write_u128(widen(first));
                hasher.write_u128(widen(last));
            } else {
                hasher.write_u128(widen(first) << 64 | widen(last));
            }
        }
        let hash = hasher.finish();
        let earlier = self.shorts.find(hash, |_| true).filter(|short| {
            let other = self.bytes.get(short.start..short.end).unwrap_or_default();
            other.len() == text.len() && ends::<N>(other) == ends(text)
        });
        (hash, earlier.map(|short| short.number))
    }

    /// The hash of a string of any other length.
    pub(super) fn hash(&self, text: &[u8]) -> u64 {
        self.hasher.hash_one(text)
    }

    /// The number of an equal earlier short string. If there is none, `text` joins the stream.
    #[inline]
    pub(super) fn find_or_add(&mut self, text: &[u8], hash: u64) -> Option<usize> {
        let number = self.shorts.len();
        let is_equal =
            |short: &ShortString| short.hash == hash && self.bytes[short.start..short.end] == *text;
        match self.shorts.entry(hash, is_equal, |short| short.hash) {
            Entry::Occupied(earlier) => Some(earlier.get().number),
            Entry::Vacant(place) => {
                let start = self.bytes.len();
                self.bytes.extend_from_slice(text);
                place.insert(ShortString {
                    start,
                    end: self.bytes.len(),
                    hash,
                    number,
                });
                None
            }
        }
    }

    #[inline]
    pub(super) fn short_count(&self) -> usize {
        self.shorts.len()
    }

    pub(super) fn truncate(&mut self, bytes: usize, shorts: usize) {
        self.bytes.truncate(bytes);
        if shorts == 0 {
            self.shorts.clear();
        } else {
            self.shorts.retain(|short| short.number < shorts);
        }
    }
}

#[inline]
fn ends<const N: usize>(text: &[u8]) -> Option<([u8; N], [u8; N])> {
    Some((*text.first_chunk()?, *text.last_chunk()?))
}

#[inline]
fn widen<const N: usize>(bytes: [u8; N]) -> u128 {
    let mut wide = [0; 16];
    wide[..N].copy_from_slice(&bytes);
    u128::from_le_bytes(wide)
}
