//! The text stream, which holds each distinct short string once.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::wire::SHORT_TEXT;

#[derive(Debug)]
struct Short {
    start: usize,
    end: usize,
    hash: u64,
    number: usize,
}

#[derive(Debug, Default)]
pub(super) struct Text {
    pub(super) bytes: Vec<u8>,
    shorts: HashTable<Short>,
    hasher: RandomState,
}

impl Text {
    /// The number of an equal earlier string. If there is none, `text` joins the stream.
    #[inline]
    pub(super) fn find_or_add(&mut self, text: &[u8]) -> Option<usize> {
        match text.len() {
            4..8 => self.intern_by_ends::<4>(text),
            8..16 => self.intern_by_ends::<8>(text),
            16..=32 => self.intern_by_ends::<16>(text),
            ..=SHORT_TEXT => self.intern(text, self.hasher.hash_one(text), |other| other == text),
            _ => {
                self.bytes.extend_from_slice(text);
                None
            }
        }
    }

    /// A string of `N` to `2 * N` bytes is known by its length and its first and last `N`, which
    /// are hashed and compared in registers. Most ids are of that size.
    #[inline(always)]
    fn intern_by_ends<const N: usize>(&mut self, text: &[u8]) -> Option<usize> {
        let ours = ends::<N>(text);
        let mut hasher = self.hasher.build_hasher();
        if let Some((first, last)) = ours {
            if N == 16 {
                hasher.write_u128(widen(first));
                hasher.write_u128(widen(last));
            } else {
                hasher.write_u128(widen(first) << 64 | widen(last));
            }
        }
        self.intern(text, hasher.finish(), |other| {
            other.len() == text.len() && ends(other) == ours
        })
    }

    #[inline(always)]
    fn intern(
        &mut self,
        text: &[u8],
        hash: u64,
        is_equal: impl Fn(&[u8]) -> bool,
    ) -> Option<usize> {
        match self
            .shorts
            .find(hash, |short| is_equal(&self.bytes[short.start..short.end]))
        {
            Some(earlier) => Some(earlier.number),
            None => {
                self.add(text, hash);
                None
            }
        }
    }

    #[inline(never)]
    fn add(&mut self, text: &[u8], hash: u64) {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(text);
        let short = Short {
            start,
            end: self.bytes.len(),
            hash,
            number: self.shorts.len(),
        };
        self.shorts.insert_unique(hash, short, |short| short.hash);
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
