//! Hands structs to visitors field by field, which suits every type.

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{DeserializeSeed, MapAccess, Visitor};

use super::DecodeError;
use super::collections::out_of_turn;
use super::cursor::Item;
use super::decoder::{Decoder, Outcome};
use super::defaults::{Fill, NodeId};
use super::plan::{Field, Plan, Target};

impl<'de> Decoder<'de> {
    pub(super) fn fields_by_name<V: Visitor<'de>>(
        &mut self,
        plan: &Plan<'de>,
        visitor: V,
    ) -> Outcome<'de, V> {
        let (value, dropped) =
            self.visit_fields(plan.target, Some(&plan.fields), plan.fields.len(), visitor)?;
        if dropped == plan.unknown_fields && plan.sources.is_some() && self.defaults_at.is_none() {
            plan.is_proven.set(true);
        }
        Ok(value)
    }

    pub(super) fn map_as_fields<V: Visitor<'de>>(
        &mut self,
        len: usize,
        target: Target,
        visitor: V,
    ) -> Outcome<'de, V> {
        self.visit_fields(target, None, len, visitor)
            .map(|(value, _)| value)
    }

    /// Returns the value, and how many fields the visitor ignored.
    fn visit_fields<V: Visitor<'de>>(
        &mut self,
        target: Target,
        planned: Option<&[Field<'de>]>,
        len: usize,
        visitor: V,
    ) -> Result<(V::Value, usize), DecodeError> {
        let node = self.defaults_at;
        let fills = self
            .defaults
            .zip(node)
            .map_or(&[][..], |(all, node)| all.fills(node));
        self.nested(|decoder| {
            let mut fields = Fields {
                decoder,
                target,
                planned,
                len,
                taken: 0,
                next: Next::Key,
                dropped: 0,
                node,
                fills,
                needless_fills: Vec::new(),
            };
            let result = visitor.visit_map(&mut fields);
            let parts_each = if planned.is_some() { 1 } else { 2 };
            let is_halfway = matches!(fields.next, Next::Stored(_));
            let left = (len - fields.taken) * parts_each + usize::from(is_halfway);
            let dropped = fields.dropped;
            decoder.defaults_at = node;
            if left > 0 {
                return Err(decoder.abandon(result.err(), left));
            }
            Ok((result?, dropped))
        })
    }
}

#[derive(Clone, Copy)]
enum Next<'de> {
    Key,
    Stored(&'de str),
    Default(&'de Fill<'de>),
}

struct Fields<'a, 'de> {
    decoder: &'a mut Decoder<'de>,
    target: Target,
    /// Absent for a stored map, whose names come between its values.
    planned: Option<&'a [Field<'de>]>,
    len: usize,
    taken: usize,
    next: Next<'de>,
    dropped: usize,
    node: Option<NodeId>,
    fills: &'de [Fill<'de>],
    /// Fields that this value has, although others in the block lack them.
    needless_fills: Vec<&'de str>,
}

impl<'de> Fields<'_, 'de> {
    #[inline]
    fn next_name(&mut self) -> Result<Option<&'de str>, DecodeError> {
        if !matches!(self.next, Next::Key) {
            return Err(out_of_turn());
        }
        if self.taken == self.len {
            return Ok(self.next_fill());
        }
        self.taken += 1;
        let name = match self.planned {
            Some(fields) => fields[self.taken - 1].name,
            None => self.stored_key()?,
        };
        if self.node.is_some() {
            self.enter_node(name);
        }
        self.next = Next::Stored(name);
        Ok(Some(name))
    }

    fn stored_key(&mut self) -> Result<&'de str, DecodeError> {
        match self.decoder.cursor.item()? {
            Item::Text(name)
            | Item::Variant {
                name,
                has_content: false,
                ..
            } => Ok(self.decoder.renames.field(self.target, name)),
            item => {
                self.next = Next::Stored("");
                Err(self.decoder.refuse(item, &"a field name"))
            }
        }
    }

    fn enter_node(&mut self, name: &'de str) {
        self.decoder.defaults_at = self.decoder.node_within(self.node, name);
        if self.fills.iter().any(|fill| fill.field == name) {
            self.needless_fills.push(name);
        }
    }

    fn next_fill(&mut self) -> Option<&'de str> {
        while let Some(fill) = self.fills.split_off_first() {
            if !self.needless_fills.contains(&fill.field) {
                self.next = Next::Default(fill);
                return Some(fill.field);
            }
        }
        None
    }

    fn count_dropped(&mut self, name: &'de str) {
        self.dropped += 1;
        match self.planned {
            Some(fields) => fields[self.taken - 1].dropped.update(|count| count + 1),
            None => {
                *self
                    .decoder
                    .dropped_keys
                    .entry((self.target.name, name))
                    .or_default() += 1
            }
        }
    }
}

impl<'de> MapAccess<'de> for Fields<'_, 'de> {
    type Error = DecodeError;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, DecodeError> {
        self.next_name()?
            .map(|name| seed.deserialize(BorrowedStrDeserializer::new(name)))
            .transpose()
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<S::Value, DecodeError> {
        match std::mem::replace(&mut self.next, Next::Key) {
            Next::Stored(name) => {
                let position = self.decoder.cursor.tags.len();
                let value = seed
                    .deserialize(&mut *self.decoder)
                    .map_err(|error| error.in_field(name))?;
                if self.decoder.ignored_at == position {
                    self.count_dropped(name);
                }
                Ok(value)
            }
            Next::Default(fill) => fill.read(seed),
            Next::Key => Err(out_of_turn()),
        }
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.len - self.taken)
    }
}
