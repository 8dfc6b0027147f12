//! Finds the parts of a value that a read ignores.
//!
//! The loader reports a dropped field, but not one inside `flatten` or an untagged enum, nor a variant
//! that `#[serde(other)]` swallows. So each part is replaced with garbage in turn: if the
//! result of the read stays the same, that part is ignored.

use std::collections::BTreeSet;

use savestone_serial::Value;

use super::{
    loader::{Loader, Outcome},
    nested::{changed, nested_values},
    scalars::is_made_up,
};

const NO_SUCH_NAME: &str = "no such name";

/// A value that any type which reads `value` refuses. Text gets a `bool`, since an enum's tag may be
/// bytes as well as text.
pub(super) fn garbage(value: &Value) -> Value {
    match value {
        Value::String(_) => Value::Bool(false),
        _ => Value::Bytes(vec![0xff, 0xfe]),
    }
}

/// A field or variant that a read ignores, and the names on the way to it.
pub(super) struct Loss {
    pub(super) names: Vec<String>,
    pub(super) is_variant: bool,
}

impl Loss {
    /// Whether these names lead to what is lost, or into it. The key of a made-up map does not count.
    pub(super) fn covers(&self, names: &[String]) -> bool {
        let mut names = names.iter().filter(|name| !is_made_up(name));
        (self.names.iter().filter(|name| !is_made_up(name))).all(|name| names.next() == Some(name))
            && self.names.last().is_some_and(|last| !is_made_up(last))
    }
}

/// Remembers what it has tried, since the cases of a layout have most of their parts in common.
#[derive(Default)]
pub(super) struct LossFinder {
    tried: BTreeSet<(Vec<String>, Option<String>)>,
    pub(super) losses: Vec<Loss>,
}

impl LossFinder {
    /// `intact` is the outcome of reading `value` unchanged. What is at the `repaired` addresses is
    /// not from the lock, and is passed over.
    pub(super) fn search(
        &mut self,
        loader: Loader<'_>,
        value: &Value,
        intact: &Outcome,
        repaired: &[Vec<usize>],
    ) {
        for nested in nested_values(value) {
            if repaired.iter().any(|it| nested.address.starts_with(it)) {
                continue;
            }
            let (address, mut names, owner) = (nested.address, nested.names, nested.owner);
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
                changed(value, &address, garbage).map(|corrupted| loader.read(&corrupted))
            {
                // The warning counts too, since a random default makes every read differ.
                let is_reported = names.last().is_some_and(|field| outcome.warns_of(field));
                if is_reported || outcome.is_same(intact) {
                    self.losses.push(Loss {
                        names,
                        is_variant: false,
                    });
                    continue;
                }
            }
            let renamed = changed(value, &address, |part| match part {
                Value::Variant(_, content) if !is_field => {
                    Some(Value::Variant(NO_SUCH_NAME.into(), content.clone()))
                }
                // Text may be an enum's tag, so it is tried too, unless a migration step could be
                // ignoring it on purpose.
                Value::String(tag) if !loader.has_steps() => {
                    names.push(tag.clone());
                    Some(Value::String(NO_SUCH_NAME.to_owned()))
                }
                _ => None,
            });
            if renamed.is_some_and(|renamed| loader.read(&renamed).is_same(intact)) {
                self.losses.push(Loss {
                    names,
                    is_variant: true,
                });
            }
        }
    }
}
