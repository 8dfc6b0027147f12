//! Tells a field that is no longer saved from one that is saved under another name.
//!
//! Among values that differ only in that field, one of the new fields differs too if it was renamed.

use std::collections::{BTreeMap, BTreeSet};

use savestone_runtime::tracer::integer;
use savestone_serial::Value;

use super::changes::{Absent, Comparison};
use crate::testing::literal::same_but_for_order;

/// The names on the way to each field that is no longer saved. Those that were renamed are compared
/// with their successors, which may add to the changes.
pub(super) fn fields(comparison: &mut Comparison) -> BTreeSet<Vec<String>> {
    let mut unwritten = BTreeSet::new();
    while !comparison.absent.is_empty() {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for absent in comparison.absent.drain(..) {
            let key = (absent.place.clone(), absent.siblings.clone());
            groups.entry(key).or_default().push(absent);
        }
        for ((place, _), group) in groups {
            if let Some(successor) = successor(&group) {
                for absent in &group {
                    if let Some(written) = new_field(absent, successor) {
                        comparison.compare(&absent.stored, written, &place);
                    }
                }
            } else if is_lost(&group) {
                unwritten.insert(place.names);
            }
        }
    }
    unwritten
}

fn new_field<'a>(absent: &'a Absent, name: &str) -> Option<&'a Value> {
    let found = absent.new_fields.iter().find(|(new, _)| new == name);
    found.map(|(_, value)| value)
}

/// The new field that follows the stored one. A random default does not: it differs even where the
/// stored values are equal.
fn successor(group: &[Absent]) -> Option<&str> {
    let first = group.first()?;
    let names = group.iter().flat_map(|absent| &absent.new_fields);
    let names: BTreeSet<_> = names.map(|(name, _)| name.as_str()).collect();
    names.into_iter().find(|name| {
        let mut differing = group
            .iter()
            .filter(
                |other| match (new_field(first, name), new_field(other, name)) {
                    (Some(first), Some(other)) => !same_but_for_order(first, other),
                    (first, other) => first != other,
                },
            )
            .peekable();
        differing.peek().is_some() && differing.all(|other| other.stored != first.stored)
    })
}

/// `skip_serializing_if` leaves out one value, so it takes two to show a loss. A sample has only
/// one, which counts unless it is a likely default.
fn is_lost(group: &[Absent]) -> bool {
    let is_telling = |absent: &Absent| {
        absent.place.is_in_sample
            && absent.new_fields.is_empty()
            && !is_likely_default(&absent.stored)
    };
    group
        .windows(2)
        .any(|pair| pair[0].stored != pair[1].stored)
        || group.iter().any(is_telling)
}

fn is_likely_default(value: &Value) -> bool {
    match value {
        Value::Unit | Value::Bool(_) | Value::Option(None) | Value::Variant(_, None) => true,
        Value::String(text) => text.is_empty(),
        Value::Seq(items) => items.is_empty(),
        Value::Map(entries) => entries.is_empty(),
        Value::F32(number) => [0.0, 1.0].contains(number),
        Value::F64(number) => [0.0, 1.0].contains(number),
        other => matches!(integer(other), Some(0 | 1)),
    }
}
