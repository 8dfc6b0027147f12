//! The text stream, which holds each distinct short string once.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use crate::wire::SHORT_TEXT;

#[derive(Debug)]
struct Short {
    start: usize,
    len: usize,
    hash: u64,
}

#[derive(Debug, Default)]
pub(super) struct Text {
    pub(super) bytes: Vec<u8>,
    shorts: Vec<Short>,
    numbers: HashTable<usize>,
    hasher: RandomState,
}

impl Text {
    /// The number of an equal earlier string. If there is none, `text` joins the stream.
    #[inline]
    pub(super) fn find_or_add(&mut self, text: &[u8]) -> Option<usize> {
        if text.len() <= SHORT_TEXT {
            let mut hasher = self.hasher.build_hasher();
            hasher.write(text);
            let hash = hasher.finish();
            let is_equal = |&number: &usize| {
                let short = &self.shorts[number];
                self.bytes[short.start..][..short.len] == *text
            };
            match self
                .numbers
                .entry(hash, is_equal, |&number| self.shorts[number].hash)
            {
                Entry::Occupied(earlier) => return Some(*earlier.get()),
                Entry::Vacant(free) => free.insert(self.shorts.len()),
            };
            self.shorts.push(Short {
                start: self.bytes.len(),
                len: text.len(),
                hash,
            });
        }
        self.bytes.extend_from_slice(text);
        None
    }

    #[inline]
    pub(super) fn short_count(&self) -> usize {
        self.shorts.len()
    }

    pub(super) fn truncate(&mut self, bytes: usize, shorts: usize) {
        self.bytes.truncate(bytes);
        self.shorts.truncate(shorts);
        if shorts == 0 {
            self.numbers.clear();
        } else {
            self.numbers.retain(|number| *number < shorts);
        }
    }
}
