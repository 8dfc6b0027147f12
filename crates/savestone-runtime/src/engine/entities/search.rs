//! Finds engine entities inside a value.
//!
//! Engines serialize an entity as a bare number, which no format can tell from any other. A
//! serializer does see the Rust type of each field and element, though, and this one counts those
//! that are entities.

use std::{
    any::type_name,
    fmt::{Display, Error},
};

use serde::{Serialize, Serializer, de::DeserializeOwned, ser};

use super::wrapped::{self, Wrapped};

/// Whether more than `mapped` values of type `Entity` are serialized inside `value`.
pub(crate) fn holds_more<Entity: DeserializeOwned>(
    value: &(impl Serialize + DeserializeOwned),
    mapped: usize,
) -> bool {
    if size_of::<Entity>() == 0 {
        return false;
    }
    let mut search = Search::<_, true>::new(type_name::<Entity>(), |_| ());
    // A value that cannot be serialized is reported by the encoder, with the cause.
    let _ = search.visit(value);
    mapped
        .checked_sub(search.found)
        .is_none_or(|spare| wrapped::hides_more::<Entity, _>(value, search.wrapped, spare))
}

/// Passes on every `u64` that is serialized inside `value`.
#[inline]
pub(super) fn numbers(value: &impl Serialize, number: impl FnMut(u64)) {
    let _ = value.serialize(&mut Search::<_, false>::new("", number));
}

/// A serializer that writes nothing.
///
/// Without `COUNTS` it looks at no type names, so that it can be optimized away.
struct Search<F, const COUNTS: bool> {
    wanted: Name,
    found: usize,
    /// The type of the innermost field or element.
    visiting: Name,
    /// How many `u64`s have been serialized.
    numbers: usize,
    wrapped: Vec<Wrapped>,
    number: F,
}

impl<F: FnMut(u64), const COUNTS: bool> Search<F, COUNTS> {
    #[inline]
    fn new(wanted: Name, number: F) -> Self {
        Self {
            wanted,
            found: 0,
            visiting: "",
            numbers: 0,
            wrapped: Vec::new(),
            number,
        }
    }

    #[inline]
    fn visit<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        if COUNTS {
            self.visiting = type_name::<T>().trim_start_matches('&');
            self.found += usize::from(self.visiting == self.wanted);
        }
        value.serialize(self)
    }
}

macro_rules! ignore {
    ($($method:ident($($argument:ty),*))*) => {$(
        fn $method(self, $(_: $argument),*) -> Result<(), Error> {
            Ok(())
        }
    )*};
}

macro_rules! descend {
    ($($method:ident($($argument:ty),*))*) => {$(
        fn $method<T: Serialize + ?Sized>(self, $(_: $argument,)* value: &T) -> Result<(), Error> {
            self.visit(value)
        }
    )*};
}

macro_rules! open {
    ($($method:ident($($argument:ty),*) -> $compound:ident)*) => {$(
        type $compound = Self;

        fn $method(self, $(_: $argument),*) -> Result<Self, Error> {
            Ok(self)
        }
    )*};
}

macro_rules! compound {
    ($($compound:ident { $($method:ident($($argument:ty),*))* })*) => {$(
        impl<F: FnMut(u64), const COUNTS: bool> ser::$compound for &mut Search<F, COUNTS> {
            type Ok = ();
            type Error = Error;

            $(fn $method<T: Serialize + ?Sized>(
                &mut self,
                $(_: $argument,)*
                value: &T,
            ) -> Result<(), Error> {
                self.visit(value)
            })*

            fn end(self) -> Result<(), Error> {
                Ok(())
            }
        }
    )*};
}

type Name = &'static str;

impl<F: FnMut(u64), const COUNTS: bool> Serializer for &mut Search<F, COUNTS> {
    type Ok = ();
    type Error = Error;

    fn serialize_u64(self, number: u64) -> Result<(), Error> {
        if COUNTS {
            if self.visiting != "u64" && self.visiting != self.wanted {
                self.wrapped.push(Wrapped {
                    wrapper: self.visiting,
                    place: self.numbers,
                });
            }
            self.numbers += 1;
        }
        (self.number)(number);
        Ok(())
    }

    fn collect_str<T: Display + ?Sized>(self, _: &T) -> Result<(), Error> {
        Ok(())
    }

    ignore! {
        serialize_bool(bool) serialize_char(char) serialize_str(&str) serialize_bytes(&[u8])
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32)
        serialize_i128(i128) serialize_u128(u128) serialize_f32(f32) serialize_f64(f64)
        serialize_none() serialize_unit() serialize_unit_struct(Name)
        serialize_unit_variant(Name, u32, Name)
    }

    descend! {
        serialize_some()
        serialize_newtype_struct(Name)
        serialize_newtype_variant(Name, u32, Name)
    }

    open! {
        serialize_seq(Option<usize>) -> SerializeSeq
        serialize_tuple(usize) -> SerializeTuple
        serialize_tuple_struct(Name, usize) -> SerializeTupleStruct
        serialize_tuple_variant(Name, u32, Name, usize) -> SerializeTupleVariant
        serialize_map(Option<usize>) -> SerializeMap
        serialize_struct(Name, usize) -> SerializeStruct
        serialize_struct_variant(Name, u32, Name, usize) -> SerializeStructVariant
    }
}

compound! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key() serialize_value() }
    SerializeStruct { serialize_field(Name) }
    SerializeStructVariant { serialize_field(Name) }
}
