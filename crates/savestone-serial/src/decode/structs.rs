//! Hands structs to visitors as sequences, which is faster than by name but may prove wrong.
//!
//! serde's list of fields includes aliases, so it can line up with a stored shape by accident. A
//! visitor then takes fewer elements than the list has. That, or any error, spoils the pass.

use serde::de::{DeserializeSeed, SeqAccess, Visitor};

use super::DecodeError;
use super::cursor::Item;
use super::decoder::{Decoder, Outcome, left_over};
use super::plan::{Plan, Target};
use crate::wire::SHAPE;

impl<'de> Decoder<'de> {
    #[inline]
    pub(super) fn structure<V: Visitor<'de>>(
        &mut self,
        target: Target,
        visitor: V,
    ) -> Outcome<'de, V> {
        let is_same = |tag| {
            let fields = self.recent.get(SHAPE.short(tag)?)?.same_fields?;
            (std::ptr::eq(fields, target.names) && self.place.is_none()).then_some(())
        };
        if self.cursor.take_tag(is_same).is_none() {
            return self.planned_structure(target, visitor);
        }
        let result = self.elements(target.names.len(), visitor);
        if result.is_err() {
            self.spoil(target);
        }
        result
    }

    #[cold]
    fn spoil(&mut self, target: Target) {
        self.misread.get_or_insert(target.id());
    }

    #[inline(never)]
    fn planned_structure<V: Visitor<'de>>(
        &mut self,
        target: Target,
        visitor: V,
    ) -> Outcome<'de, V> {
        let plan = match self.cursor.item()? {
            Item::Struct { shape, fields } => self.plan(shape, fields, target),
            // A struct is stored as a map for as long as it has a flattened field.
            Item::Map(len) => return self.map_as_fields(len, target, visitor),
            Item::Unit => return self.map_as_fields(0, target, visitor),
            item => return Err(self.refuse(item, &visitor)),
        };
        let sources = plan.sources.as_deref();
        let Some(sources) = sources.filter(|_| plan.is_proven.get() && self.place.is_none()) else {
            return self.fields_by_name(&plan, visitor);
        };
        self.nested(|decoder| {
            let mut fields = LinedUp {
                decoder,
                plan: &plan,
                sources,
                next: 0,
            };
            let result = visitor.visit_seq(&mut fields);
            let left = fields.sources.len();
            let error = match (result, fields.drop_until(plan.fields.len())) {
                (Ok(value), Ok(())) if left == 0 => return Ok(value),
                (Err(error), _) | (_, Err(error)) => error,
                _ => left_over(left),
            };
            decoder.spoil(target);
            Err(error)
        })
    }
}

/// Stored fields in the target's order, less those that were dropped.
struct LinedUp<'a, 'de> {
    decoder: &'a mut Decoder<'de>,
    plan: &'a Plan<'de>,
    sources: &'a [Option<usize>],
    next: usize,
}

impl LinedUp<'_, '_> {
    #[inline]
    fn drop_until(&mut self, source: usize) -> Result<(), DecodeError> {
        while self.next < source {
            self.plan.fields[self.next]
                .dropped
                .update(|count| count + 1);
            self.next += 1;
            self.decoder.cursor.skip(1)?;
        }
        Ok(())
    }
}

impl<'de> SeqAccess<'de> for LinedUp<'_, 'de> {
    type Error = DecodeError;

    /// A derived visitor answers `None` with the field's default, and goes on to the next.
    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, DecodeError> {
        let Some(&Some(source)) = self.sources.split_off_first() else {
            return Ok(None);
        };
        self.drop_until(source)?;
        self.next += 1;
        seed.deserialize(&mut *self.decoder).map(Some)
    }
}
