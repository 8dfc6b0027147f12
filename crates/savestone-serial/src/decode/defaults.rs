//! Fills added fields from a type's `Default`.
//!
//! A format learns that a field has no serde default only from the visitor's `missing_field` error.
//! Each such error therefore adds one [`MissingField`], and the block is read again.

use std::cell::Cell;

use serde::de::DeserializeSeed;

use super::DecodeError;
use super::block::Block;
use super::decoder::{Decoder, Mode};
use super::error::Cause;
use super::renames::Renames;
use crate::path::Segment;
use crate::{Encoder, Nested, Value, ValueLimits};

/// A field that stored values lack, and a block that holds its default.
pub(super) struct MissingField {
    /// The fields and variants that lead to its struct.
    path: Vec<String>,
    field: &'static str,
    bytes: Vec<u8>,
}

impl MissingField {
    /// The field that `error` reports as missing, if `default` can fill it and it is not `known` yet.
    pub(super) fn find(error: &DecodeError, default: &Value, known: &[Self]) -> Option<Self> {
        let &Cause::MissingField(field) = error.cause() else {
            return None;
        };
        let mut path = Vec::new();
        let mut value = default;
        for segment in error.segments() {
            let (name, part) = match (segment, unwrapped(value)) {
                (Segment::Variant(name), _) if Nested::is_marked(name) => continue,
                (Segment::Field(name), value) => (name, value.field(name)?),
                (Segment::Variant(name), Value::Variant(variant, Some(content)))
                    if **variant == **name =>
                {
                    (name, &**content)
                }
                _ => return None,
            };
            path.push(name.clone());
            value = part;
        }
        if known.iter().any(|it| it.path == path && it.field == field) {
            return None;
        }
        let mut encoder = Encoder::new();
        encoder.push_value(unwrapped(value).field(field)?).ok()?;
        Some(Self {
            path,
            field,
            bytes: encoder.finish(),
        })
    }

    pub(super) fn dotted_path(&self) -> String {
        let names: Vec<_> = self
            .path
            .iter()
            .map(String::as_str)
            .chain([self.field])
            .collect();
        names.join(".")
    }
}

/// The value inside any `Some` and any mark of a nested type.
fn unwrapped(value: &Value) -> &Value {
    match value {
        Value::Option(Some(content)) => unwrapped(content),
        Value::Variant(mark, Some(content)) if Nested::is_marked(mark) => unwrapped(content),
        value => value,
    }
}

/// A node of [`Defaults`]: a struct or variant on the way to a missing field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct NodeId(usize);

impl NodeId {
    pub(super) const ROOT: Self = Self(0);
}

/// A missing field's default, ready to be read.
pub(super) struct Fill<'a> {
    pub(super) field: &'static str,
    missing: &'a MissingField,
    block: Block<'a>,
    uses: Cell<u64>,
}

impl<'de> Fill<'de> {
    #[inline(never)]
    pub(super) fn read<S: DeserializeSeed<'de>>(
        &'de self,
        seed: S,
    ) -> Result<S::Value, DecodeError> {
        self.uses.update(|uses| uses + 1);
        seed.deserialize(&mut Decoder::new(&self.block, Mode::ByName, &Renames::NONE))
            .map_err(|error| error.in_field(self.field))
    }
}

#[derive(Default)]
struct Node<'a> {
    children: Vec<(&'a str, NodeId)>,
    fills: Vec<Fill<'a>>,
}

/// The missing fields of one pass, as a tree that a decoder follows while it reads.
pub(super) struct Defaults<'a> {
    nodes: Vec<Node<'a>>,
}

impl<'a> Defaults<'a> {
    pub(super) fn new(fields: &'a [MissingField]) -> Result<Option<Self>, DecodeError> {
        if fields.is_empty() {
            return Ok(None);
        }
        let mut tree = Self {
            nodes: vec![Node::default()],
        };
        for missing in fields {
            let mut node = NodeId::ROOT;
            for name in &missing.path {
                node = tree.child(node, name).unwrap_or_else(|| {
                    let child = NodeId(tree.nodes.len());
                    tree.nodes.push(Node::default());
                    tree.nodes[node.0].children.push((name, child));
                    child
                });
            }
            let block = Block::open(&missing.bytes, &ValueLimits::default())?;
            tree.nodes[node.0].fills.push(Fill {
                field: missing.field,
                missing,
                block,
                uses: Cell::new(0),
            });
        }
        Ok(Some(tree))
    }

    fn child(&self, node: NodeId, name: &str) -> Option<NodeId> {
        let children = &self.nodes[node.0].children;
        children
            .iter()
            .find(|(child, _)| *child == name)
            .map(|(_, node)| *node)
    }

    pub(super) fn fills(&self, node: NodeId) -> &[Fill<'a>] {
        &self.nodes[node.0].fills
    }

    /// Each filled field's path, and how often it was filled.
    pub(super) fn uses(&self) -> impl Iterator<Item = (String, u64)> {
        let fills = self.nodes.iter().flat_map(|node| &node.fills);
        fills.map(|fill| (fill.missing.dotted_path(), fill.uses.get()))
    }
}

impl Decoder<'_> {
    pub(super) fn node_within(&self, node: Option<NodeId>, name: &str) -> Option<NodeId> {
        self.defaults?.child(node?, name)
    }
}
