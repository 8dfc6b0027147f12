//! Replaces the part of a value that a read refuses, so that the next read gets to what is behind it.
//!
//! No table says what a type would take there: it may be the old type of a migration step. So each
//! part of today's layout is tried, until the refusal has gone or has moved elsewhere.

use std::{cell::OnceCell, collections::BTreeMap};

use savestone_runtime::tracer::{Layout, scalars};
use savestone_serial::Value;

use super::{
    cases::Generator,
    loader::{Outcome, Refusal},
    losses::garbage,
    nested::{at, changed},
    schema::Revision,
};
use crate::testing::literal;

type Read<'a> = dyn Fn(&Value) -> Outcome + 'a;
type PathAndMember = (String, Option<String>);

/// Where a spare part goes.
#[derive(Clone, Copy)]
enum Spot {
    /// In the field that the refused struct lacks.
    NewField,
    /// In place of the refused part's key in its map.
    Key,
    /// In place of the refused part, or of what holds it this many levels up.
    Above(usize),
}

pub(super) struct Repairs<'a> {
    today: &'a Layout,
    spares: OnceCell<Vec<Value>>,
    /// What has mended the refusal with each path and member, or `None` if nothing does.
    known: BTreeMap<PathAndMember, Option<(Spot, Value)>>,
}

impl<'a> Repairs<'a> {
    pub(super) fn new(today: &'a Layout) -> Self {
        let (spares, known) = Default::default();
        Self {
            today,
            spares,
            known,
        }
    }

    /// Mends what `refusal` names, and returns the address of the part that is new.
    pub(super) fn apply(
        &mut self,
        value: &mut Value,
        refusal: &Refusal,
        read: &Read<'_>,
    ) -> Option<Vec<usize>> {
        let site = Site {
            address: locate(value, refusal, read),
            value,
            refusal,
            read,
        };
        let key = (refusal.path.clone(), refusal.member.clone());
        let known = self.known.entry(key).or_insert_with(|| {
            let spares = self.spares.get_or_init(|| spares(self.today));
            let above = (0..=site.address.len()).map(Spot::Above);
            let mut spots: Vec<_> = [Spot::NewField].into_iter().chain(above).collect();
            spots.insert(2, Spot::Key);
            spots.into_iter().find_map(|spot| {
                let spare = spares
                    .iter()
                    .find(|spare| site.mend(spot, spare).is_some())?;
                Some((spot, spare.clone()))
            })
        });
        let (spot, spare) = known.as_ref()?;
        let (mended, address) = site.mend(*spot, spare)?;
        *value = mended;
        Some(address)
    }
}

fn spares(today: &Layout) -> Vec<Value> {
    let empty = [
        Value::Option(None),
        Value::Seq(Vec::new()),
        Value::Map(Vec::new()),
    ];
    let mut spares = Generator::new(today, false, Revision::First).parts();
    spares.extend(scalars().into_iter().map(|(_, value)| value).chain(empty));
    spares.sort_by_cached_key(literal::write);
    spares.dedup();
    spares
}

/// The refused part of a value.
struct Site<'a> {
    value: &'a Value,
    address: Vec<usize>,
    refusal: &'a Refusal,
    read: &'a Read<'a>,
}

impl Site<'_> {
    /// The value with `spare` at `spot`, and the address of that, if it mends the refusal.
    fn mend(&self, spot: Spot, spare: &Value) -> Option<(Value, Vec<usize>)> {
        let (value, address) = self.put(spot, spare.clone())?;
        let is_mended = (self.read)(&value).failure().is_none_or(|next| {
            let now = locate(&value, &next, self.read);
            (&now, &next.member) != (&self.address, &self.refusal.member)
                && !now.starts_with(&address)
        });
        is_mended.then_some((value, address))
    }

    fn put(&self, spot: Spot, spare: Value) -> Option<(Value, Vec<usize>)> {
        let (mut value, mut address) = (self.value.clone(), self.address.clone());
        match spot {
            Spot::NewField => {
                let name = self.refusal.member.as_deref()?;
                let index = match at(&mut value, &address)? {
                    Value::Struct(fields) => push(fields, (name.into(), spare)),
                    Value::Map(entries) => push(entries, (Value::String(name.into()), spare)),
                    _ => return None,
                };
                address.push(index);
            }
            Spot::Key => {
                let entry = address.pop()?;
                let Value::Map(entries) = at(&mut value, &address)? else {
                    return None;
                };
                entries.get_mut(entry)?.0 = spare;
                // No address leads to a key. This one leads nowhere, so the entry's value is still tried.
                address.extend([entry, usize::MAX]);
            }
            Spot::Above(levels) => {
                address.truncate(address.len().checked_sub(levels)?);
                *at(&mut value, &address)? = spare;
            }
        }
        Some((value, address))
    }
}

fn push<T>(list: &mut Vec<T>, item: T) -> usize {
    list.push(item);
    list.len() - 1
}

/// The name of the variant at the end of an error's `path`, if there is one.
pub(super) fn variant_at(value: &Value, path: &str) -> Option<String> {
    match follow(value, path, &|_, _| false).1 {
        Value::Variant(name, _) => Some(name.to_string()),
        _ => None,
    }
}

/// The address of the refused part, or of the innermost one around it that can be found.
fn locate(value: &Value, refusal: &Refusal, read: &Read<'_>) -> Vec<usize> {
    // A path has today's name for a renamed field. Garbage in the right one is refused by that name.
    let is_called = |address: &[usize], path: &str| {
        let spoilt = changed(value, address, |part| Some(garbage(part)));
        let failure = spoilt.and_then(|spoilt| read(&spoilt).failure());
        failure.is_some_and(|it| it.path == path && it.reason != refusal.reason)
    };
    follow(value, &refusal.path, &is_called).0
}

/// Follows a path such as `items[2].count` as far as it leads. `is_called` says whether the field at
/// an address goes by another name, given the path up to the end of that name.
fn follow<'a>(
    mut part: &'a Value,
    path: &str,
    is_called: &dyn Fn(&[usize], &str) -> bool,
) -> (Vec<usize>, &'a Value) {
    let (mut address, mut rest) = (Vec::new(), path);
    loop {
        let (name, after_name) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
        let bracket = rest.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        let step = match (part, bracket) {
            (Value::Option(Some(content)), _) => Some((0, &**content, rest)),
            _ if rest.is_empty() => None,
            (Value::Variant(_, Some(content)), None) => Some((0, &**content, after_name)),
            (Value::Seq(items), Some((index, after))) => (index.parse().ok())
                .and_then(|index: usize| Some((index, items.get(index)?, after))),
            (Value::Map(entries), Some((key, after))) => {
                let is_it = |other: &Value| entries.len() == 1 || literal::write(other) == key;
                let index = entries.iter().position(|(other, _)| is_it(other));
                index.map(|index| (index, &entries[index].1, after))
            }
            (Value::Struct(fields), None) => {
                let so_far = &path[..path.len() - after_name.len()];
                let index = (fields.iter().position(|(field, _)| **field == *name)).or_else(|| {
                    (0..fields.len())
                        .find(|&index| is_called(&[&address[..], &[index]].concat(), so_far))
                });
                index.map(|index| (index, &fields[index].1, after_name))
            }
            _ => None,
        };
        let Some((index, inner, after)) = step else {
            return (address, part);
        };
        address.push(index);
        (part, rest) = (inner, after.strip_prefix('.').unwrap_or(after));
    }
}
