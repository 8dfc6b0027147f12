//! The serde side of writing.

use serde::ser::{self, Error as _, Serialize};

use super::EncodeError;
use super::compound::{Collection, Fields};
use super::shapes::Names;
use super::writer::Writer;
use crate::path::Segment;
use crate::wire::{MAP, SEQ, tag, zigzag};

type Done = Result<(), EncodeError>;

macro_rules! varints {
    ($($method:ident($type:ty) => $tag:ident by $widen:expr;)*) => {$(
        #[inline(always)]
        fn $method(self, value: $type) -> Done {
            self.integer(tag::$tag, $widen(value.into()));
            Ok(())
        }
    )*};
}

macro_rules! fixed_width {
    ($($method:ident($type:ty) => $tag:ident;)*) => {$(
        #[inline(always)]
        fn $method(self, value: $type) -> Done {
            self.tags.push(tag::$tag);
            self.integers.extend_from_slice(&value.to_le_bytes());
            Ok(())
        }
    )*};
}

macro_rules! floats {
    ($($method:ident($type:ty) => $stream:ident, $full:ident, $zero:ident, $one:ident;)*) => {$(
        #[inline(always)]
        fn $method(self, value: $type) -> Done {
            let tag = if value.to_bits() == 0 {
                tag::$zero
            } else if value.to_bits() == <$type>::to_bits(1.0) {
                tag::$one
            } else {
                self.$stream.push(value.to_le_bytes());
                tag::$full
            };
            self.tags.push(tag);
            Ok(())
        }
    )*};
}

impl Writer {
    /// Starts a variant whose content follows.
    #[inline(always)]
    fn open_variant(&mut self, variant: &'static str) -> Done {
        let names = self.name(Names::VARIANT, variant)?;
        self.variant(names);
        self.descend()
    }
}

impl<'a> ser::Serializer for &'a mut Writer {
    type Ok = ();
    type Error = EncodeError;
    type SerializeSeq = Collection<'a>;
    type SerializeTuple = Collection<'a>;
    type SerializeTupleStruct = Collection<'a>;
    type SerializeTupleVariant = Collection<'a>;
    type SerializeMap = Collection<'a>;
    type SerializeStruct = Fields<'a>;
    type SerializeStructVariant = Fields<'a>;

    varints! {
        serialize_u16(u16) => U16 by std::convert::identity;
        serialize_u32(u32) => U32 by std::convert::identity;
        serialize_u64(u64) => U64 by std::convert::identity;
        serialize_char(char) => CHAR by std::convert::identity;
        serialize_i16(i16) => I16 by zigzag;
        serialize_i32(i32) => I32 by zigzag;
        serialize_i64(i64) => I64 by zigzag;
    }

    fixed_width! {
        serialize_u8(u8) => U8;
        serialize_i8(i8) => I8;
        serialize_u128(u128) => U128;
        serialize_i128(i128) => I128;
    }

    floats! {
        serialize_f32(f32) => f32s, F32, F32_ZERO, F32_ONE;
        serialize_f64(f64) => f64s, F64, F64_ZERO, F64_ONE;
    }

    #[inline(always)]
    fn serialize_bool(self, value: bool) -> Done {
        self.tags.push(if value { tag::TRUE } else { tag::FALSE });
        Ok(())
    }

    #[inline(always)]
    fn serialize_str(self, value: &str) -> Done {
        self.string(value);
        Ok(())
    }

    #[inline(always)]
    fn serialize_bytes(self, value: &[u8]) -> Done {
        self.bytes(value);
        Ok(())
    }

    #[inline(always)]
    fn serialize_none(self) -> Done {
        self.tags.push(tag::NONE);
        Ok(())
    }

    #[inline(always)]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Done {
        self.tags.push(tag::SOME);
        self.descend()?;
        value.serialize(&mut *self)?;
        self.ascend();
        Ok(())
    }

    #[inline(always)]
    fn serialize_unit(self) -> Done {
        self.tags.push(tag::UNIT);
        Ok(())
    }

    #[inline(always)]
    fn serialize_unit_struct(self, _: &'static str) -> Done {
        self.serialize_unit()
    }

    #[inline(always)]
    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Done {
        let names = self.name(Names::UNIT_VARIANT, variant)?;
        self.variant(names);
        Ok(())
    }

    #[inline(always)]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Done {
        value.serialize(self)
    }

    #[inline(always)]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Done {
        self.open_variant(variant)?;
        value
            .serialize(&mut *self)
            .map_err(|error| self.failed_at(error, Segment::Variant(variant.to_owned())))?;
        self.ascend();
        Ok(())
    }

    #[inline(always)]
    fn serialize_seq(self, len: Option<usize>) -> Result<Collection<'a>, EncodeError> {
        Collection::open(self, SEQ, len.unwrap_or(0))
    }

    #[inline(always)]
    fn serialize_tuple(self, len: usize) -> Result<Collection<'a>, EncodeError> {
        Collection::open(self, SEQ, len)
    }

    #[inline(always)]
    fn serialize_tuple_struct(
        self,
        _: &'static str,
        len: usize,
    ) -> Result<Collection<'a>, EncodeError> {
        Collection::open(self, SEQ, len)
    }

    #[inline(always)]
    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        len: usize,
    ) -> Result<Collection<'a>, EncodeError> {
        self.open_variant(variant)?;
        Collection::open(self, SEQ, len)
    }

    #[inline(always)]
    fn serialize_map(self, len: Option<usize>) -> Result<Collection<'a>, EncodeError> {
        Collection::open(self, MAP, len.unwrap_or(0))
    }

    #[inline(always)]
    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Fields<'a>, EncodeError> {
        Fields::open(self)
    }

    #[inline(always)]
    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Fields<'a>, EncodeError> {
        self.open_variant(variant)?;
        Fields::open(self)
    }

    // serde's own version panics when `Display` fails.
    fn collect_str<T: std::fmt::Display + ?Sized>(self, value: &T) -> Done {
        let mut text = String::new();
        std::fmt::write(&mut text, format_args!("{value}")).map_err(EncodeError::custom)?;
        self.serialize_str(&text)
    }
}
