//! Any stored value, without the game's types.

use std::sync::Arc;

/// A stored value, exactly as a block holds it.
///
/// [`read_values`](crate::read_values) gives these, and
/// [`Encoder::push_value`](crate::Encoder::push_value) writes the same bytes for them as the game's
/// own values did. Floats compare by their bits, so NaN equals itself and `-0.0` differs from `0.0`.
///
/// A newtype struct is stored as its content, and a unit struct as [`Unit`](Self::Unit). The variants
/// are all that the format can hold, so a tool may match on them exhaustively.
#[derive(Clone, Debug)]
#[expect(
    missing_docs,
    reason = "a scalar variant is named for the Rust type that it holds"
)]
pub enum Value {
    Unit,
    Bool(bool),
    U8(u8),
    U16(u16),
    U32(u32),
    U64(u64),
    U128(u128),
    I8(i8),
    I16(i16),
    I32(i32),
    I64(i64),
    I128(i128),
    F32(f32),
    F64(f64),
    Char(char),
    String(String),
    /// What a type wrote with `serialize_bytes`. A plain `Vec<u8>` is a [`Seq`](Self::Seq).
    Bytes(Vec<u8>),
    Option(Option<Box<Value>>),
    /// A list, set, array, tuple or tuple struct.
    Seq(Vec<Value>),
    /// Keys and values, in the order written.
    Map(Vec<(Value, Value)>),
    /// Field names and values, in the order written.
    Struct(Vec<(Arc<str>, Value)>),
    /// An enum variant's name and content: none for a unit variant, a [`Seq`](Self::Seq) for a
    /// tuple variant and a [`Struct`](Self::Struct) for a struct variant.
    Variant(Arc<str>, Option<Box<Value>>),
}

impl Value {
    /// The field of that name, if this is a struct that has one.
    #[must_use]
    pub fn field(&self, name: &str) -> Option<&Value> {
        let Self::Struct(fields) = self else {
            return None;
        };
        fields
            .iter()
            .find(|(field, _)| **field == *name)
            .map(|(_, value)| value)
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Unit, Self::Unit) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::U8(a), Self::U8(b)) => a == b,
            (Self::U16(a), Self::U16(b)) => a == b,
            (Self::U32(a), Self::U32(b)) => a == b,
            (Self::U64(a), Self::U64(b)) => a == b,
            (Self::U128(a), Self::U128(b)) => a == b,
            (Self::I8(a), Self::I8(b)) => a == b,
            (Self::I16(a), Self::I16(b)) => a == b,
            (Self::I32(a), Self::I32(b)) => a == b,
            (Self::I64(a), Self::I64(b)) => a == b,
            (Self::I128(a), Self::I128(b)) => a == b,
            (Self::F32(a), Self::F32(b)) => a.to_bits() == b.to_bits(),
            (Self::F64(a), Self::F64(b)) => a.to_bits() == b.to_bits(),
            (Self::Char(a), Self::Char(b)) => a == b,
            (Self::String(a), Self::String(b)) => a == b,
            (Self::Bytes(a), Self::Bytes(b)) => a == b,
            (Self::Option(a), Self::Option(b)) => a == b,
            (Self::Seq(a), Self::Seq(b)) => a == b,
            (Self::Map(a), Self::Map(b)) => a == b,
            (Self::Struct(a), Self::Struct(b)) => a == b,
            (Self::Variant(a, x), Self::Variant(b, y)) => a == b && x == y,
            _ => false,
        }
    }
}

impl Eq for Value {}
