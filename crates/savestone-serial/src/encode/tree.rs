//! Writes a [`Value`], whose names serde cannot carry because they are not `'static`.

use serde::Serializer;

use super::EncodeError;
use super::serializer::Level;
use super::shapes::Names;
use crate::Value;
use crate::path::Segment;
use crate::wire::{MAP, SEQ, SHAPE, tag};

impl Level<'_> {
    pub(super) fn tree(self, value: &Value) -> Result<(), EncodeError> {
        self.writer.streams.make_room();
        match value {
            Value::Unit => self.serialize_unit()?,
            Value::Bool(value) => self.serialize_bool(*value)?,
            Value::U8(value) => self.serialize_u8(*value)?,
            Value::U16(value) => self.serialize_u16(*value)?,
            Value::U32(value) => self.serialize_u32(*value)?,
            Value::U64(value) => self.serialize_u64(*value)?,
            Value::U128(value) => self.serialize_u128(*value)?,
            Value::I8(value) => self.serialize_i8(*value)?,
            Value::I16(value) => self.serialize_i16(*value)?,
            Value::I32(value) => self.serialize_i32(*value)?,
            Value::I64(value) => self.serialize_i64(*value)?,
            Value::I128(value) => self.serialize_i128(*value)?,
            Value::F32(value) => self.serialize_f32(*value)?,
            Value::F64(value) => self.serialize_f64(*value)?,
            Value::Char(value) => self.serialize_char(*value)?,
            Value::String(text) => self.writer.string(text),
            Value::Bytes(bytes) => self.writer.bytes(bytes),
            Value::Option(None) => self.serialize_none()?,
            Value::Option(Some(content)) => {
                self.writer.streams.tags.push(tag::SOME);
                self.descend()?.tree(content)?;
            }
            Value::Seq(elements) => {
                let mut parts = self.descend()?;
                let start = parts.writer.open(SEQ, elements.len());
                for (index, element) in elements.iter().enumerate() {
                    parts
                        .again()
                        .tree(element)
                        .map_err(|error| error.inside(Segment::Index(index)))?;
                }
                parts
                    .writer
                    .close(SEQ, start, elements.len(), elements.len());
            }
            Value::Map(entries) => {
                let mut parts = self.descend()?;
                let start = parts.writer.open(MAP, entries.len());
                for (index, (key, value)) in entries.iter().enumerate() {
                    parts
                        .again()
                        .tree(key)
                        .and_then(|()| parts.again().tree(value))
                        .map_err(|error| error.inside(Segment::Index(index)))?;
                }
                parts.writer.close(MAP, start, entries.len(), entries.len());
            }
            Value::Struct(fields) => {
                let mut parts = self.descend()?;
                let start = parts.writer.open(SHAPE, 0);
                let mut names = Names::STRUCT;
                for (name, value) in fields {
                    names = parts.writer.shared_name(names, name)?;
                    parts
                        .again()
                        .tree(value)
                        .map_err(|error| parts.writer.failed_in_field(error, name))?;
                }
                parts.writer.close_struct(start, names);
            }
            Value::Variant(name, content) => {
                let root = if content.is_some() {
                    Names::VARIANT
                } else {
                    Names::UNIT_VARIANT
                };
                let names = self.writer.shared_name(root, name)?;
                self.writer.variant(names);
                if let Some(content) = content {
                    self.descend()
                        .and_then(|level| level.tree(content))
                        .map_err(|error| error.inside(Segment::Variant(name.to_string())))?;
                }
            }
        }
        Ok(())
    }
}
