//! Compares a stored value with what the next save holds after it is loaded.
//!
//! A wider number, a new `Some`, a new field and another variant name are no change. Nor is a value
//! that comes back as another kind, which only a conversion of the game's own brings about.

use std::collections::BTreeMap;

use savestone_runtime::tracer::integer;
use savestone_serial::Value;

use super::scalars::{is_made_up, is_probe};
use crate::testing::{
    debug_diff::short,
    literal::{self, same_but_for_order},
};

/// A part that comes back as another value.
pub(super) struct Change {
    pub(super) names: Vec<String>,
    pub(super) stored: Value,
    pub(super) what: String,
}

/// A stored field whose name the next save lacks. It may have been renamed.
pub(super) struct Absent {
    pub(super) place: Place,
    pub(super) stored: Value,
    /// The other fields of its struct.
    pub(super) siblings: String,
    /// The fields of the next save's struct whose names were not stored.
    pub(super) new_fields: Vec<(String, Value)>,
}

/// Where a part is, and in what sort of value.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    /// The fields and variants on the way to it.
    pub(super) names: Vec<String>,
    /// The list and tuple elements on the way to it.
    indices: Vec<usize>,
    pub(super) is_in_sample: bool,
}

impl Place {
    fn member(&self, name: &str) -> Self {
        let mut place = self.clone();
        place.names.push(name.to_owned());
        place
    }
}

#[derive(Default)]
pub(super) struct Comparison {
    pub(super) changes: Vec<Change>,
    pub(super) absent: Vec<Absent>,
    /// The name that a variant comes back with, if it is another, by the names that lead to it.
    pub(super) variants: BTreeMap<Vec<String>, String>,
}

impl Comparison {
    pub(super) fn add(&mut self, stored: &Value, written: &Value, is_in_sample: bool) {
        self.compare(
            stored,
            written,
            &Place {
                is_in_sample,
                ..Place::default()
            },
        );
    }

    pub(super) fn compare(&mut self, stored: &Value, written: &Value, place: &Place) {
        if stored == written {
            return;
        }
        if let Some(stored) = fields(stored) {
            let is_empty = matches!(written, Value::Map(entries) if entries.is_empty());
            if let Some(written) = fields(written).or_else(|| is_empty.then(Vec::new)) {
                return self.compare_fields(&stored, &written, place);
            }
        }
        if let (Value::Variant(name, _), Value::Variant(other, _)) = (stored, written)
            && name != other
        {
            self.variants
                .insert(place.member(name).names, other.to_string());
        }
        let is_altered = match (stored, written) {
            (Value::Option(None), Value::Option(Some(_))) | (_, Value::Option(None)) => true,
            (_, Value::Option(Some(written))) => {
                return self.compare(content(stored), written, place);
            }
            (Value::Option(Some(stored)), _) => return self.compare(stored, written, place),
            (Value::Variant(name, Some(stored)), Value::Variant(_, Some(written))) => {
                return self.compare(stored, written, &place.member(name));
            }
            (Value::Seq(items), Value::Seq(others)) if has_room(items, others) => {
                let has_duplicates = (1..items.len()).any(|at| items[..at].contains(&items[at]));
                if !(has_duplicates && is_reordered(items, others)) {
                    // A sample's list without duplicates may be a set, whose order means nothing.
                    return self.compare_items(
                        items,
                        others,
                        place,
                        !has_duplicates && place.is_in_sample,
                    );
                }
                true
            }
            (Value::Map(entries), Value::Map(others)) if has_room(entries, others) => {
                return self.compare_entries(entries, others, place);
            }
            (Value::Seq(_), Value::Seq(_)) | (Value::Map(_), Value::Map(_)) => true,
            // Other text may be an enum's tag, which an alias renames.
            (Value::String(text), Value::String(_)) => is_probe(text),
            (Value::Bool(_), Value::Bool(_))
            | (Value::Char(_), Value::Char(_))
            | (Value::Bytes(_), Value::Bytes(_)) => true,
            _ => are_different_numbers(stored, written),
        };
        if is_altered {
            let what = match (stored, written) {
                (Value::Seq(items), Value::Seq(_)) if !items.is_empty() => {
                    "this list loses elements or their order, as a set does with duplicates"
                        .to_owned()
                }
                _ => format!(
                    "{} is loaded as {}",
                    short(&literal::write(stored)),
                    short(&literal::write(written))
                ),
            };
            let (names, stored) = (place.names.clone(), stored.clone());
            self.changes.push(Change {
                names,
                stored,
                what,
            });
        }
    }

    fn compare_fields(&mut self, stored: &[Field<'_>], written: &[Field<'_>], place: &Place) {
        for &(name, value) in stored {
            let place = place.member(name);
            if let Some((_, other)) = written.iter().find(|(other, _)| *other == name) {
                self.compare(value, other, &place);
                continue;
            }
            let siblings = stored.iter().filter(|(other, _)| *other != name);
            let new = (written.iter()).filter(|(new, _)| stored.iter().all(|(old, _)| old != new));
            self.absent.push(Absent {
                place,
                stored: value.clone(),
                siblings: siblings
                    .map(|(_, value)| literal::write(value) + ",")
                    .collect(),
                new_fields: new
                    .map(|&(name, value)| (name.to_owned(), value.clone()))
                    .collect(),
            });
        }
    }

    /// With `may_be_set`, any order that matches will do.
    fn compare_items(
        &mut self,
        stored: &[Value],
        written: &[Value],
        place: &Place,
        may_be_set: bool,
    ) {
        for (index, (item, other)) in stored.iter().zip(written).enumerate() {
            let mut place = place.clone();
            place.indices.push(index);
            let matches = |other: &&Value| {
                let mut attempt = Self::default();
                attempt.compare(item, other, &place);
                attempt.changes.is_empty()
            };
            let matching = may_be_set.then(|| [other].into_iter().chain(written).find(matches));
            self.compare(item, matching.flatten().unwrap_or(other), &place);
        }
    }

    fn compare_entries(
        &mut self,
        stored: &[(Value, Value)],
        written: &[(Value, Value)],
        place: &Place,
    ) {
        if let ([(key, value)], [(other_key, other)]) = (stored, written) {
            self.compare(key, other_key, place);
            return self.compare(value, other, place);
        }
        for (key, value) in stored {
            if let Some((_, other)) = written.iter().find(|(other, _)| other == key) {
                self.compare(value, other, place);
            }
        }
    }
}

type Field<'a> = (&'a str, &'a Value);

/// Those of a struct, or of the map that a struct with a flattened field is stored as.
fn fields(value: &Value) -> Option<Vec<Field<'_>>> {
    match value {
        Value::Struct(fields) => Some(
            fields
                .iter()
                .map(|(name, value)| (&**name, value))
                .collect(),
        ),
        Value::Map(entries) if !entries.is_empty() => (entries.iter())
            .map(|(key, value)| match key {
                Value::String(name) if !is_made_up(name) => Some((name.as_str(), value)),
                _ => None,
            })
            .collect(),
        _ => None,
    }
}

/// Whether `written` may hold all of `stored`. A tuple may grow, but what was empty must stay so.
fn has_room<T>(stored: &[T], written: &[T]) -> bool {
    written.len() >= stored.len() && !stored.is_empty()
}

/// What is in an option, or else the value itself.
fn content(value: &Value) -> &Value {
    match value {
        Value::Option(Some(content)) => content,
        other => other,
    }
}

/// Whether these are the same elements in another order.
fn is_reordered(stored: &[Value], written: &[Value]) -> bool {
    (stored.iter().zip(written)).any(|(item, other)| !same_but_for_order(item, other))
        && same_but_for_order(&Value::Seq(stored.to_vec()), &Value::Seq(written.to_vec()))
}

fn are_different_numbers(first: &Value, second: &Value) -> bool {
    let float = |value: &Value| match *value {
        Value::F32(number) => Some(f64::from(number)),
        Value::F64(number) => Some(number),
        Value::U128(number) => Some(number as f64),
        _ => integer(value).map(|number| number as f64),
    };
    match (
        integer(first).zip(integer(second)),
        float(first).zip(float(second)),
    ) {
        (Some((first, second)), _) => first != second,
        (_, Some((first, second))) => first != second && !(first.is_nan() && second.is_nan()),
        _ => false,
    }
}
