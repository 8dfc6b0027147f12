//! Writes a [`Value`], whose names serde cannot carry because they are not `'static`.

use serde::Serializer;

use super::EncodeError;
use super::shapes::Names;
use super::writer::Writer;
use crate::Value;
use crate::path::Segment;
use crate::wire::{MAP, SEQ, SHAPE, tag};

impl Writer {
    pub(super) fn tree(&mut self, value: &Value) -> Result<(), EncodeError> {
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
            Value::String(text) => self.string(text),
            Value::Bytes(bytes) => self.bytes(bytes),
            Value::Option(None) => self.serialize_none()?,
            Value::Option(Some(content)) => {
                self.tags.push(tag::SOME);
                self.content(content)?;
            }
            Value::Seq(elements) => {
                let start = self.open(SEQ, elements.len())?;
                for (index, element) in elements.iter().enumerate() {
                    self.tree(element)
                        .map_err(|error| error.inside(Segment::Index(index)))?;
                }
                self.close(SEQ, start, elements.len(), elements.len());
            }
            Value::Map(entries) => {
                let start = self.open(MAP, entries.len())?;
                for (index, (key, value)) in entries.iter().enumerate() {
                    self.tree(key)
                        .and_then(|()| self.tree(value))
                        .map_err(|error| error.inside(Segment::Index(index)))?;
                }
                self.close(MAP, start, entries.len(), entries.len());
            }
            Value::Struct(fields) => {
                let start = self.open(SHAPE, 0)?;
                let mut names = Names::STRUCT;
                for (name, value) in fields {
                    names = self.shared_name(names, name)?;
                    self.tree(value)
                        .map_err(|error| self.failed_in_field(error, name))?;
                }
                self.close_struct(start, names);
            }
            Value::Variant(name, content) => {
                let root = if content.is_some() {
                    Names::VARIANT
                } else {
                    Names::UNIT_VARIANT
                };
                let names = self.shared_name(root, name)?;
                self.variant(names);
                if let Some(content) = content {
                    self.content(content)
                        .map_err(|error| error.inside(Segment::Variant(name.to_string())))?;
                }
            }
        }
        Ok(())
    }

    fn content(&mut self, content: &Value) -> Result<(), EncodeError> {
        self.descend()?;
        self.tree(content)?;
        self.ascend();
        Ok(())
    }
}
