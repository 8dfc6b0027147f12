//! Writes the parts of collections and structs.
//!
//! Inlining is forced, so that lengths and names become constants in a derived `Serialize`.

use serde::ser::{self, Error as _, Serialize};

use super::EncodeError;
use super::serializer::Level;
use super::streams::PARTS_PER_ROOM;
use super::struct_cache::FieldGroup;
use crate::wire::{Counted, MAP, SEQ, SHAPE};

type Done = Result<(), EncodeError>;

/// A sequence or map. Its announced length is only a guess, which is corrected at the end.
pub(super) struct Collection<'a> {
    parts: Level<'a>,
    start: usize,
    guess: usize,
    len: usize,
    awaits_value: bool,
}

impl<'a> Collection<'a> {
    #[inline(always)]
    pub(super) fn open(
        level: Level<'a>,
        family: Counted,
        guess: usize,
    ) -> Result<Self, EncodeError> {
        let parts = level.descend()?;
        let start = parts.writer.open(family, guess);
        Ok(Self {
            parts,
            start,
            guess,
            len: 0,
            awaits_value: false,
        })
    }

    #[inline(always)]
    fn part<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        value
            .serialize(self.parts.again())
            .map_err(|error| self.parts.writer.failed_in_element(error, self.len))
    }

    #[inline(always)]
    fn count(&mut self) {
        self.len += 1;
        if self.len.is_multiple_of(PARTS_PER_ROOM) {
            self.parts.writer.streams.make_room();
        }
    }

    #[inline(always)]
    fn expect_value(&mut self, expected: bool) -> Done {
        if self.awaits_value == expected {
            return Ok(());
        }
        let error = EncodeError::custom("a map's keys and values must alternate");
        Err(self.parts.writer.failed_in_element(error, self.len))
    }
}

macro_rules! sequences {
    ($($trait:ident::$method:ident;)*) => {$(
        impl ser::$trait for Collection<'_> {
            type Ok = ();
            type Error = EncodeError;

            #[inline(always)]
            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
                self.part(value)?;
                self.count();
                Ok(())
            }

            #[inline(always)]
            fn end(self) -> Done {
                self.parts.writer.close(SEQ, self.start, self.guess, self.len);
                Ok(())
            }
        }
    )*};
}

sequences! {
    SerializeSeq::serialize_element;
    SerializeTuple::serialize_element;
    SerializeTupleStruct::serialize_field;
    SerializeTupleVariant::serialize_field;
}

impl ser::SerializeMap for Collection<'_> {
    type Ok = ();
    type Error = EncodeError;

    #[inline(always)]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Done {
        self.expect_value(false)?;
        self.awaits_value = true;
        self.part(key)
    }

    #[inline(always)]
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        self.expect_value(true)?;
        self.awaits_value = false;
        self.part(value)?;
        self.count();
        Ok(())
    }

    #[inline(always)]
    fn end(mut self) -> Done {
        self.expect_value(false)?;
        self.parts
            .writer
            .close(MAP, self.start, self.guess, self.len);
        Ok(())
    }
}

/// A struct. Its shape is known only once every field has been named.
pub(super) struct Fields<'a> {
    parts: Level<'a>,
    start: usize,
    group: FieldGroup,
}

impl<'a> Fields<'a> {
    #[inline(always)]
    pub(super) fn open(level: Level<'a>) -> Result<Self, EncodeError> {
        let parts = level.descend()?;
        let start = parts.writer.open(SHAPE, 0);
        Ok(Self {
            parts,
            start,
            group: FieldGroup::START,
        })
    }
}

macro_rules! structs {
    ($($trait:ident;)*) => {$(
        impl ser::$trait for Fields<'_> {
            type Ok = ();
            type Error = EncodeError;

            #[inline(always)]
            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Done {
                if self.group.is_full() {
                    self.group = self.group.next(self.parts.writer.end_group(self.group)?);
                }
                self.group.push(name);
                value
                    .serialize(self.parts.again())
                    .map_err(|error| self.parts.writer.failed_in_field(error, name))
            }

            #[inline(always)]
            fn end(self) -> Done {
                self.parts.writer.close_fields(self.start, self.group)
            }
        }
    )*};
}

structs! {
    SerializeStruct;
    SerializeStructVariant;
}
