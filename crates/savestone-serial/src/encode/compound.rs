//! Writes the parts of collections and structs.
//!
//! Inlining is forced, so that lengths and names become constants in a derived `Serialize`.

use serde::ser::{self, Error as _, Serialize};

use super::EncodeError;
use super::shapes::Names;
use super::writer::Writer;
use crate::wire::{Counted, MAP, SEQ, SHAPE};

type Done = Result<(), EncodeError>;

/// A sequence or map. Its announced length is only a guess, which is corrected at the end.
pub(super) struct Collection<'a> {
    writer: &'a mut Writer,
    start: usize,
    guess: usize,
    len: usize,
    awaits_value: bool,
}

impl<'a> Collection<'a> {
    #[inline(always)]
    pub(super) fn open(
        writer: &'a mut Writer,
        family: Counted,
        guess: usize,
    ) -> Result<Self, EncodeError> {
        let start = writer.open(family, guess)?;
        Ok(Self {
            writer,
            start,
            guess,
            len: 0,
            awaits_value: false,
        })
    }

    #[inline(always)]
    fn part<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        value
            .serialize(&mut *self.writer)
            .map_err(|error| self.writer.failed_in_element(error, self.len))
    }

    #[inline(always)]
    fn expect_value(&mut self, expected: bool) -> Done {
        if self.awaits_value == expected {
            return Ok(());
        }
        let error = EncodeError::custom("a map's keys and values must alternate");
        Err(self.writer.failed_in_element(error, self.len))
    }
}

macro_rules! sequences {
    ($($trait:ident::$method:ident, in_variant: $in_variant:literal;)*) => {$(
        impl ser::$trait for Collection<'_> {
            type Ok = ();
            type Error = EncodeError;

            #[inline(always)]
            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
                self.part(value)?;
                self.len += 1;
                Ok(())
            }

            #[inline(always)]
            fn end(self) -> Done {
                self.writer.close(SEQ, self.start, self.guess, self.len);
                if $in_variant {
                    self.writer.ascend();
                }
                Ok(())
            }
        }
    )*};
}

sequences! {
    SerializeSeq::serialize_element, in_variant: false;
    SerializeTuple::serialize_element, in_variant: false;
    SerializeTupleStruct::serialize_field, in_variant: false;
    SerializeTupleVariant::serialize_field, in_variant: true;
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
        self.len += 1;
        Ok(())
    }

    #[inline(always)]
    fn end(mut self) -> Done {
        self.expect_value(false)?;
        self.writer.close(MAP, self.start, self.guess, self.len);
        Ok(())
    }
}

/// A struct. Its shape is known only once every field has been named.
pub(super) struct Fields<'a> {
    writer: &'a mut Writer,
    start: usize,
    names: Names,
}

impl<'a> Fields<'a> {
    #[inline(always)]
    pub(super) fn open(writer: &'a mut Writer) -> Result<Self, EncodeError> {
        let start = writer.open(SHAPE, 0)?;
        Ok(Self {
            writer,
            start,
            names: Names::STRUCT,
        })
    }
}

macro_rules! structs {
    ($($trait:ident, in_variant: $in_variant:literal;)*) => {$(
        impl ser::$trait for Fields<'_> {
            type Ok = ();
            type Error = EncodeError;

            #[inline(always)]
            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Done {
                self.names = self.writer.name(self.names, name)?;
                value
                    .serialize(&mut *self.writer)
                    .map_err(|error| self.writer.failed_in_field(error, name))
            }

            #[inline(always)]
            fn end(self) -> Done {
                self.writer.close_struct(self.start, self.names);
                if $in_variant {
                    self.writer.ascend();
                }
                Ok(())
            }
        }
    )*};
}

structs! {
    SerializeStruct, in_variant: false;
    SerializeStructVariant, in_variant: true;
}
