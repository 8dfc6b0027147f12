//! Finds the parts of a value that a read ignores.
//!
//! The loader reports a dropped field, but not one inside `flatten` or an untagged enum, nor a variant
//! that `#[serde(other)]` swallows. All of them show when garbage in their place changes nothing.

use std::collections::BTreeSet;

use savestone_serial::Value;

use super::reader::{Outcome, Reader};
use crate::testing::literal::children;

const NO_SUCH_NAME: &str = "no such name";

/// A value inside another.
pub(super) struct Site {
    /// Its place among the children, on each level.
    pub(super) address: Vec<usize>,
    pub(super) names: Vec<String>,
    /// For a field, what tells its struct from the other variants of a tagged enum.
    owner: Option<String>,
}

pub(super) fn sites(value: &Value) -> Vec<Site> {
    let mut sites = Vec::new();
    let root = Site {
        address: Vec::new(),
        names: Vec::new(),
        owner: None,
    };
    collect(&mut value.clone(), root, &mut sites);
    sites
}

fn collect(value: &mut Value, mut site: Site, sites: &mut Vec<Site>) {
    let fields: Vec<(Option<&str>, &Value)> = match &*value {
        Value::Struct(fields) => fields
            .iter()
            .map(|(name, value)| (Some(&**name), value))
            .collect(),
        Value::Map(entries) => entries
            .iter()
            .map(|(key, value)| (text(key), value))
            .collect(),
        Value::Variant(name, _) => {
            // A field that holds an enum is two sites, since either can be ignored.
            if site.owner.is_some() {
                sites.push(Site {
                    address: site.address.clone(),
                    names: site.names.clone(),
                    owner: site.owner.take(),
                });
            }
            site.names.push(name.to_string());
            Vec::new()
        }
        _ => Vec::new(),
    };
    let owner: Vec<_> = fields
        .iter()
        .map(|(name, value)| (name, text(value)))
        .collect();
    let owner = format!("{owner:?}");
    let fields: Vec<_> = fields
        .iter()
        .map(|(name, _)| name.map(str::to_owned))
        .collect();
    let (address, names) = (site.address.clone(), site.names.clone());
    sites.push(site);
    for (index, child) in children(value).into_iter().enumerate() {
        let field = fields.get(index).cloned().flatten();
        let site = Site {
            address: [&address[..], &[index]].concat(),
            owner: field.as_ref().map(|_| owner.clone()),
            names: names.iter().cloned().chain(field).collect(),
        };
        collect(child, site, sites);
    }
}

/// What no type that reads `value` takes in its place. An enum's tag may be bytes, but not a `bool`.
fn garbage(value: &Value) -> Value {
    match value {
        Value::String(_) => Value::Bool(false),
        _ => Value::Bytes(vec![0xff, 0xfe]),
    }
}

fn text(value: &Value) -> Option<&str> {
    match value {
        Value::String(text) => Some(text),
        _ => None,
    }
}

/// A copy of `value` with another value at `address`, if `change` has one.
pub(super) fn changed(
    value: &Value,
    address: &[usize],
    change: impl FnOnce(&Value) -> Option<Value>,
) -> Option<Value> {
    let mut copy = value.clone();
    let part = address.iter().try_fold(&mut copy, |part, &index| {
        children(part).into_iter().nth(index)
    })?;
    *part = change(part)?;
    Some(copy)
}

pub(super) struct Loss {
    pub(super) names: Vec<String>,
    pub(super) is_variant: bool,
}

/// Remembers what it has tried, since the cases of a layout have most of their parts in common.
#[derive(Default)]
pub(super) struct Prober {
    tried: BTreeSet<(Vec<String>, Option<String>)>,
    pub(super) losses: Vec<Loss>,
}

impl Prober {
    pub(super) fn probe(&mut self, reader: Reader<'_>, value: &Value, whole: &Outcome) {
        for Site {
            address,
            names,
            owner,
        } in sites(value)
        {
            let is_field = owner.is_some();
            let is_lost = self
                .losses
                .iter()
                .any(|loss| names.starts_with(&loss.names));
            if is_lost || !self.tried.insert((names.clone(), owner)) {
                continue;
            }
            let garbage = |part: &Value| is_field.then(|| garbage(part));
            if let Some(outcome) =
                changed(value, &address, garbage).map(|spoilt| reader.read(&spoilt))
            {
                // A default that is random makes every read differ.
                let is_reported = names.last().is_some_and(|field| outcome.warns_of(field));
                if is_reported || outcome.is_same(whole) {
                    self.losses.push(Loss {
                        names,
                        is_variant: false,
                    });
                    continue;
                }
            }
            let mut names = names;
            let renamed = changed(value, &address, |part| match part {
                Value::Variant(_, content) if !is_field => {
                    Some(Value::Variant(NO_SUCH_NAME.into(), content.clone()))
                }
                // It may be an enum's tag. A step is free to ignore text, though.
                Value::String(tag) if !reader.has_steps() => {
                    names.push(tag.clone());
                    Some(Value::String(NO_SUCH_NAME.to_owned()))
                }
                _ => None,
            });
            if renamed.is_some_and(|renamed| reader.read(&renamed).is_same(whole)) {
                self.losses.push(Loss {
                    names,
                    is_variant: true,
                });
            }
        }
    }
}
