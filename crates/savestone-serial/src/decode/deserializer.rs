//! The serde side of reading. Each method has a short path for the tag that its type writes.

use serde::de::{self, Visitor};

use super::DecodeError;
use super::cursor::Cursor;
use super::decoder::{Decoder, Outcome};
use super::numbers::Number;
use super::plan::Target;
use crate::wire::{MAP, SEQ, tag};

macro_rules! integers {
    ($($method:ident => $visit:ident($type:ty), $tag:ident by $read:ident;)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Outcome<'de, V> {
            visitor.$visit(if self.cursor.take(tag::$tag) {
                self.cursor.$read()?
            } else {
                self.convert(stringify!($type), Number::to_integer)?
            })
        }
    )*};
}

macro_rules! floats {
    ($($method:ident => $visit:ident($type:ident), $full:ident, $zero:ident, $one:ident, $fit:ident;)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Outcome<'de, V> {
            visitor.$visit(if self.cursor.take(tag::$full) {
                self.cursor.$type()?
            } else if self.cursor.take(tag::$zero) {
                0.0
            } else if self.cursor.take(tag::$one) {
                1.0
            } else {
                self.convert(stringify!($type), Number::$fit)?
            })
        }
    )*};
}

impl<'de> Cursor<'de> {
    #[inline]
    fn take_text(&mut self) -> Option<Result<&'de str, DecodeError>> {
        if self.take(tag::TEXT_AGAIN) {
            Some(self.repeated_text())
        } else {
            self.take(tag::TEXT).then(|| self.new_text())
        }
    }
}

impl<'de> de::Deserializer<'de> for &mut Decoder<'de> {
    type Error = DecodeError;

    integers! {
        deserialize_u8 => visit_u8(u8), U8 by u8;
        deserialize_u16 => visit_u16(u16), U16 by unsigned;
        deserialize_u32 => visit_u32(u32), U32 by unsigned;
        deserialize_u64 => visit_u64(u64), U64 by unsigned;
        deserialize_i8 => visit_i8(i8), I8 by i8;
        deserialize_i16 => visit_i16(i16), I16 by signed;
        deserialize_i32 => visit_i32(i32), I32 by signed;
        deserialize_i64 => visit_i64(i64), I64 by signed;
    }

    floats! {
        deserialize_f32 => visit_f32(f32), F32, F32_ZERO, F32_ONE, to_f32;
        deserialize_f64 => visit_f64(f64), F64, F64_ZERO, F64_ONE, to_f64;
    }

    serde::forward_to_deserialize_any! { char bytes byte_buf unit }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Outcome<'de, V> {
        self.of_type(name, |decoder| decoder.any(visitor))
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Outcome<'de, V> {
        self.any(visitor)
    }

    fn deserialize_u128<V: Visitor<'de>>(self, visitor: V) -> Outcome<'de, V> {
        visitor.visit_u128(self.convert("u128", Number::to_integer)?)
    }

    fn deserialize_i128<V: Visitor<'de>>(self, visitor: V) -> Outcome<'de, V> {
        visitor.visit_i128(self.convert("i128", Number::to_integer)?)
    }

    #[inline]
    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Outcome<'de, V> {
        let meaning = |tag| matches!(tag, tag::FALSE | tag::TRUE).then_some(tag == tag::TRUE);
        match self.cursor.take_tag(meaning) {
            Some(value) => visitor.visit_bool(value),
            None => self.any(visitor),
        }
    }

    #[inline]
    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Outcome<'de, V> {
        match self.cursor.take_text() {
            Some(text) => visitor.visit_borrowed_str(text?),
            None => self.any(visitor),
        }
    }

    #[inline]
    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Outcome<'de, V> {
        self.deserialize_str(visitor)
    }

    #[inline]
    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Outcome<'de, V> {
        self.deserialize_str(visitor)
    }

    /// A value that was stored before its field became optional is `Some`.
    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Outcome<'de, V> {
        if self.cursor.take(tag::NONE) {
            return visitor.visit_none();
        }
        self.cursor.take(tag::SOME);
        self.nested(|decoder| visitor.visit_some(decoder))
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Outcome<'de, V> {
        self.of_type(
            name,
            #[inline(always)]
            |decoder| visitor.visit_newtype_struct(decoder),
        )
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Outcome<'de, V> {
        match self.cursor.take_tag(|tag| SEQ.short(tag)) {
            Some(len) => self.elements(len, visitor),
            None => self.any(visitor),
        }
    }

    /// Passes on `len` as a constant, which lets the compiler drop the counting.
    #[inline]
    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Outcome<'de, V> {
        if len < SEQ.shorts && self.cursor.take(SEQ.first_short + len as u8) {
            self.elements(len, visitor)
        } else {
            self.any(visitor)
        }
    }

    #[inline]
    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        len: usize,
        visitor: V,
    ) -> Outcome<'de, V> {
        self.of_type(
            name,
            #[inline(always)]
            |decoder| decoder.deserialize_tuple(len, visitor),
        )
    }

    #[inline]
    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Outcome<'de, V> {
        match self.cursor.take_tag(|tag| MAP.short(tag)) {
            Some(len) => self.entries(len, visitor),
            None => self.any(visitor),
        }
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Outcome<'de, V> {
        let target = Target {
            name,
            names: fields,
        };
        self.of_type(
            name,
            #[inline(always)]
            |decoder| decoder.structure(target, visitor),
        )
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Outcome<'de, V> {
        let target = Target {
            name,
            names: variants,
        };
        self.of_type(
            name,
            #[inline(always)]
            |decoder| decoder.enumeration(target, visitor),
        )
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Outcome<'de, V> {
        self.ignored_at = self.cursor.tags.len();
        self.cursor.skip(1)?;
        visitor.visit_unit()
    }
}
