//! Stored values that the runtime carries from save to save without knowing their type.

use std::{collections::BTreeMap, sync::Arc};

use savestone_format::Block;
use savestone_serial::{Encoder, PersistentId, Value, ValueLimits, read_values};
use serde::Serialize;

use super::block::{Label, is_full};
use crate::{
    RuntimeError,
    schema::{miscounted, require_values},
};

/// One value of one actor.
#[derive(Clone)]
pub(crate) struct Row {
    pub(crate) type_name: Arc<str>,
    pub(crate) version: u32,
    pub(crate) value: Value,
}

impl Row {
    /// A row of one of the runtime's own blocks.
    pub(crate) fn own(
        name: &str,
        value: &impl Serialize,
        limits: ValueLimits,
    ) -> Result<Self, RuntimeError> {
        let mut encoder = Encoder::with_limits(limits);
        encoder.push(value).map_err(|source| RuntimeError::Encode {
            record: name.to_owned(),
            source,
        })?;
        Self::of(name, 1, &encoder.finish(), limits)
    }

    /// The row of a block that holds one value.
    pub(crate) fn of(
        name: &str,
        version: u32,
        bytes: &[u8],
        limits: ValueLimits,
    ) -> Result<Self, RuntimeError> {
        let value = values(name, bytes, &limits)?.pop();
        Ok(Self {
            type_name: name.into(),
            version,
            value: value.ok_or_else(|| miscounted(name.to_owned()))?,
        })
    }

    /// The names in it, if it is an actor's own list of registered types.
    pub(crate) fn registered(&self) -> impl Iterator<Item = &str> {
        let names = match &self.value {
            Value::Seq(names) if *self.type_name == *super::block::REGISTERED => &names[..],
            _ => &[],
        };
        names.iter().filter_map(|name| match name {
            Value::String(name) => Some(name.as_str()),
            _ => None,
        })
    }
}

pub(crate) fn values(
    name: &str,
    bytes: &[u8],
    limits: &ValueLimits,
) -> Result<Vec<Value>, RuntimeError> {
    read_values(bytes, limits).map_err(|source| RuntimeError::Decode {
        record: format!("{name:?}"),
        source,
    })
}

/// The values of a block, each with its actor.
pub(crate) fn split(
    block: &Block,
    limits: &ValueLimits,
) -> Result<Vec<(PersistentId, Row)>, RuntimeError> {
    let name = || format!("{:?}", block.type_name);
    require_values(block.encoding, name)?;
    let values = values(&block.type_name, &block.bytes, limits)?;
    if values.len() != block.ids.len() {
        return Err(miscounted(name()));
    }
    let type_name: Arc<str> = block.type_name.as_str().into();
    let rows = values.into_iter().map(|value| Row {
        type_name: Arc::clone(&type_name),
        version: block.version,
        value,
    });
    Ok(block.ids.iter().zip(rows).collect())
}

/// The blocks that hold these rows of one region, which come in id order.
pub(crate) fn join<'r>(
    rows: impl IntoIterator<Item = (PersistentId, &'r Row)>,
    limits: ValueLimits,
) -> Result<Vec<Block>, RuntimeError> {
    let mut columns: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (id, row) in rows {
        columns
            .entry((&*row.type_name, row.version))
            .or_default()
            .push((id, &row.value));
    }
    let (mut blocks, mut encoder) = (Vec::new(), Encoder::with_limits(limits));
    for ((name, version), column) in columns {
        let label = Label { name, version };
        let mut ids = Vec::new();
        for (index, &(id, value)) in column.iter().enumerate() {
            push_value(&mut encoder, name, id, value)?;
            ids.push(id);
            // A block lists an id once, but an actor may have several rows of one type.
            if is_full(&encoder) || column.get(index + 1).is_none_or(|&(next, _)| next == id) {
                blocks.push(label.block(ids.drain(..).collect(), &mut encoder));
            }
        }
    }
    Ok(blocks)
}

pub(crate) fn push_value(
    encoder: &mut Encoder,
    name: &str,
    id: PersistentId,
    value: &Value,
) -> Result<(), RuntimeError> {
    encoder
        .push_value(value)
        .map_err(|source| RuntimeError::Encode {
            record: format!("{name:?} of actor {id}"),
            source,
        })
}
