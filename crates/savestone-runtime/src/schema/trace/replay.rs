//! Hands a stored value to a type's `Deserialize`.

use savestone_serial::Value;
use serde::de::{
    Deserializer, IntoDeserializer, Visitor,
    value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer},
};

use super::explore::Stop;

pub(super) struct Replay(pub(super) Value);

impl IntoDeserializer<'_, Stop> for Replay {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

fn entries<'de>(
    entries: impl IntoIterator<Item = (Value, Value)>,
) -> MapDeserializer<'de, impl Iterator<Item = (Replay, Replay)>, Stop> {
    let entries = entries.into_iter();
    MapDeserializer::new(entries.map(|(key, value)| (Replay(key), Replay(value))))
}

fn text(name: &str) -> Value {
    Value::String(name.to_owned())
}

impl<'de> Deserializer<'de> for Replay {
    type Error = Stop;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Stop> {
        match self.0 {
            Value::Unit => visitor.visit_unit(),
            Value::Bool(value) => visitor.visit_bool(value),
            Value::U8(value) => visitor.visit_u8(value),
            Value::U16(value) => visitor.visit_u16(value),
            Value::U32(value) => visitor.visit_u32(value),
            Value::U64(value) => visitor.visit_u64(value),
            Value::U128(value) => visitor.visit_u128(value),
            Value::I8(value) => visitor.visit_i8(value),
            Value::I16(value) => visitor.visit_i16(value),
            Value::I32(value) => visitor.visit_i32(value),
            Value::I64(value) => visitor.visit_i64(value),
            Value::I128(value) => visitor.visit_i128(value),
            Value::F32(value) => visitor.visit_f32(value),
            Value::F64(value) => visitor.visit_f64(value),
            Value::Char(value) => visitor.visit_char(value),
            Value::String(value) => visitor.visit_string(value),
            Value::Bytes(value) => visitor.visit_byte_buf(value),
            Value::Option(None) => visitor.visit_none(),
            Value::Option(Some(value)) => visitor.visit_some(Self(*value)),
            Value::Seq(items) => {
                visitor.visit_seq(SeqDeserializer::new(items.into_iter().map(Self)))
            }
            Value::Map(map) => visitor.visit_map(entries(map)),
            Value::Struct(fields) => visitor.visit_map(entries(
                fields.into_iter().map(|(name, value)| (text(&name), value)),
            )),
            Value::Variant(name, None) => visitor.visit_str(&name),
            Value::Variant(name, Some(content)) => {
                visitor.visit_map(entries([(text(&name), *content)]))
            }
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Stop> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Stop> {
        let variant = match self.0 {
            Value::Variant(name, content) => (text(&name), content.map_or(Value::Unit, |c| *c)),
            name => (name, Value::Unit),
        };
        visitor.visit_enum(MapAccessDeserializer::new(entries([variant])))
    }

    serde::forward_to_deserialize_any! {
        bool u8 u16 u32 u64 u128 i8 i16 i32 i64 i128 f32 f64 char str string bytes byte_buf option
        unit unit_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}
