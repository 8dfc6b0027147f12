//! Fills added fields from a type's `Default`.
//!
//! A format learns that a field has no serde default only from the visitor's `missing_field` error.
//! Each such error therefore adds one [`Gap`], and the block is read again.

use std::cell::Cell;

use serde::de::DeserializeSeed;

use super::DecodeError;
use super::block::Block;
use super::decoder::{Decoder, Mode};
use super::error::Cause;
use crate::migrate::Renames;
use crate::path::Segment;
use crate::{Encoder, Value, ValueLimits};

/// A field that stored values lack, and a block that holds its default.
pub(super) struct Gap {
    /// The fields and variants that lead to its struct.
    path: Vec<String>,
    field: &'static str,
    bytes: Vec<u8>,
}

impl Gap {
    /// The gap that `error` shows, if `default` can fill it and it is not among those `known`.
    pub(super) fn find(error: &DecodeError, default: &Value, known: &[Gap]) -> Option<Self> {
        let &Cause::MissingField(field) = error.cause() else {
            return None;
        };
        let mut path = Vec::new();
        let mut value = default;
        for segment in error.segments() {
            let (name, part) = match (segment, unwrapped(value)) {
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
        if known
            .iter()
            .any(|gap| gap.path == path && gap.field == field)
        {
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

fn unwrapped(mut value: &Value) -> &Value {
    while let Value::Option(Some(content)) = value {
        value = content;
    }
    value
}

/// A struct or variant on the way to a gap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place(usize);

impl Place {
    pub(super) const ROOT: Self = Self(0);
}

pub(super) struct Fill<'a> {
    pub(super) field: &'static str,
    gap: &'a Gap,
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
        seed.deserialize(&mut Decoder::new(
            &self.block,
            Mode::Careful,
            &Renames::NONE,
        ))
        .map_err(|error| error.in_field(self.field))
    }
}

#[derive(Default)]
struct Node<'a> {
    children: Vec<(&'a str, Place)>,
    fills: Vec<Fill<'a>>,
}

/// The gaps of one pass, as a tree that a decoder follows while it reads.
pub(super) struct Defaults<'a> {
    nodes: Vec<Node<'a>>,
}

impl<'a> Defaults<'a> {
    pub(super) fn new(gaps: &'a [Gap]) -> Result<Option<Self>, DecodeError> {
        if gaps.is_empty() {
            return Ok(None);
        }
        let mut tree = Self {
            nodes: vec![Node::default()],
        };
        for gap in gaps {
            let mut place = Place::ROOT;
            for name in &gap.path {
                place = tree.child(place, name).unwrap_or_else(|| {
                    let child = Place(tree.nodes.len());
                    tree.nodes.push(Node::default());
                    tree.nodes[place.0].children.push((name, child));
                    child
                });
            }
            let block = Block::open(&gap.bytes, &ValueLimits::default())?;
            tree.nodes[place.0].fills.push(Fill {
                field: gap.field,
                gap,
                block,
                uses: Cell::new(0),
            });
        }
        Ok(Some(tree))
    }

    fn child(&self, place: Place, name: &str) -> Option<Place> {
        let children = &self.nodes[place.0].children;
        children
            .iter()
            .find(|(child, _)| *child == name)
            .map(|(_, place)| *place)
    }

    pub(super) fn fills(&self, place: Place) -> &[Fill<'a>] {
        &self.nodes[place.0].fills
    }

    /// Each filled field's path, and how often it was filled.
    pub(super) fn uses(&self) -> impl Iterator<Item = (String, u64)> {
        let fills = self.nodes.iter().flat_map(|node| &node.fills);
        fills.map(|fill| (fill.gap.dotted_path(), fill.uses.get()))
    }
}

impl Decoder<'_> {
    pub(super) fn place_within(&self, place: Option<Place>, name: &str) -> Option<Place> {
        self.defaults?.child(place?, name)
    }
}
