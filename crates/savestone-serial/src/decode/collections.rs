//! Hands sequences, runs and maps to visitors.

use std::marker::PhantomData;

use serde::de::{Deserialize, DeserializeSeed, Error as _, MapAccess, SeqAccess, Visitor};

use super::DecodeError;
use super::cursor::Item;
use super::decoder::{Decoder, Mode, Outcome, left_over};
use super::numbers::Number;
use crate::path::{Segment, shown};

impl<'de> Decoder<'de> {
    #[inline(always)]
    pub(super) fn elements<V: Visitor<'de>>(&mut self, len: usize, visitor: V) -> Outcome<'de, V> {
        self.nested(|decoder| {
            let mut taken = 0;
            let elements = Elements {
                decoder,
                len,
                taken: &mut taken,
            };
            let result = visitor.visit_seq(elements);
            let left = len - taken;
            if left == 0 {
                result
            } else {
                Err(decoder.abandon(result.err(), left))
            }
        })
    }

    pub(super) fn run<V: Visitor<'de>>(
        &mut self,
        tag: &'de [u8],
        len: usize,
        visitor: V,
    ) -> Outcome<'de, V> {
        self.nested(|decoder| {
            let after = decoder.cursor.tags;
            let mut taken = 0;
            let run = Run {
                elements: Elements {
                    decoder,
                    len,
                    taken: &mut taken,
                },
                tag,
            };
            let result = visitor.visit_seq(run);
            let left = len - taken;
            decoder.cursor.tags = after;
            // Inside the run, `ignored_at` counted in its one-tag stream, and not in the block's.
            decoder.ignored_at = 0;
            decoder.cursor.skip_run(tag, left)?;
            if left == 0 {
                result
            } else {
                Err(result.err().unwrap_or_else(|| left_over(left)))
            }
        })
    }

    #[inline]
    pub(super) fn entries<V: Visitor<'de>>(&mut self, len: usize, visitor: V) -> Outcome<'de, V> {
        self.nested(|decoder| {
            let mut entries = Entries {
                decoder,
                len,
                left: len * 2,
                key: None,
            };
            let result = visitor.visit_map(&mut entries);
            let left = entries.left;
            if left == 0 {
                result
            } else {
                Err(decoder.abandon(result.err(), left))
            }
        })
    }
}

struct Elements<'a, 'de> {
    decoder: &'a mut Decoder<'de>,
    len: usize,
    taken: &'a mut usize,
}

impl<'de> SeqAccess<'de> for Elements<'_, 'de> {
    type Error = DecodeError;

    #[inline(always)]
    fn next_element<T: Deserialize<'de>>(&mut self) -> Result<Option<T>, DecodeError> {
        self.next_element_seed(PhantomData)
    }

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, DecodeError> {
        let index = *self.taken;
        if index == self.len {
            return Ok(None);
        }
        *self.taken += 1;
        seed.deserialize(&mut *self.decoder)
            .map(Some)
            .map_err(|error| error.in_element(index))
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.len - *self.taken)
    }
}

struct Run<'a, 'de> {
    elements: Elements<'a, 'de>,
    tag: &'de [u8],
}

impl<'de> SeqAccess<'de> for Run<'_, 'de> {
    type Error = DecodeError;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, DecodeError> {
        self.elements.decoder.cursor.tags = &self.tag[..1];
        self.elements.next_element_seed(seed)
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        self.elements.size_hint()
    }
}

struct Entries<'a, 'de> {
    decoder: &'a mut Decoder<'de>,
    len: usize,
    /// Keys and values, so it is odd between the two.
    left: usize,
    key: Option<Item<'de>>,
}

impl<'de> Entries<'_, 'de> {
    #[inline]
    fn part<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, DecodeError> {
        self.left -= 1;
        seed.deserialize(&mut *self.decoder)
            .map_err(|error| error.inside(self.segment()))
    }

    #[cold]
    fn segment(&self) -> Segment {
        Segment::Key(match (self.key, self.key.and_then(Number::of)) {
            (_, Some(number)) => number.to_string(),
            (Some(Item::Text(key)), _) => format!("\"{}\"", shown(key)),
            (Some(Item::Variant { name, .. }), _) => shown(name),
            _ => format!("entry {}", self.len - 1 - self.left / 2),
        })
    }
}

impl<'de> MapAccess<'de> for Entries<'_, 'de> {
    type Error = DecodeError;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, DecodeError> {
        if self.left == 0 {
            return Ok(None);
        }
        if self.left % 2 == 1 {
            return Err(out_of_turn());
        }
        if matches!(self.decoder.mode, Mode::ByName) {
            self.key = self.decoder.cursor.peek();
        }
        self.part(seed).map(Some)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<S::Value, DecodeError> {
        if self.left.is_multiple_of(2) {
            return Err(out_of_turn());
        }
        self.part(seed)
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.left / 2)
    }
}

#[cold]
pub(super) fn out_of_turn() -> DecodeError {
    DecodeError::custom("`Deserialize` must take a map's keys and values in turn")
}
