//! Compares two values, down to the field.

use std::{collections::BTreeMap, fmt::Write};

use savestone_serial::Value;

use super::report::{Change, Report, Subject};
use crate::{
    error::Result,
    json::{compact, push_key},
    values::{encode, plain, typed_content},
};

/// Reports how `b` differs from `a`. `None` is a subject that one side lacks.
pub(super) fn compare(
    report: &mut Report<'_>,
    subject: Subject<'_>,
    a: Option<Value>,
    b: Option<Value>,
) -> Result<()> {
    if a == b {
        return Ok(());
    }
    let [a, b] = [a, b].map(|mut side| {
        side.iter_mut().for_each(|value| normalise(value, 0));
        side
    });
    Walk {
        report,
        subject,
        path: String::new(),
    }
    .either(a.as_ref(), b.as_ref())
}

/// A value's bytes, for use as a key. Encoding cannot fail, since the value came from a save.
fn identity(value: &Value) -> Vec<u8> {
    encode(value).unwrap_or_default()
}

/// Puts maps and fields in order, at every depth, and opens typed values.
fn normalise(value: &mut Value, depth: usize) {
    // The format limits the depth inside each typed value anew, so their nesting needs a limit here.
    const MAX_OPENED_DEPTH: usize = 32;
    let inner = |value: &mut Value| normalise(value, depth + 1);
    match value {
        Value::Option(Some(content)) | Value::Variant(_, Some(content)) => inner(content),
        Value::Seq(elements) => elements.iter_mut().for_each(inner),
        Value::Map(entries) => {
            entries
                .iter_mut()
                .flat_map(|(key, value)| [key, value])
                .for_each(inner);
            entries.sort_by_cached_key(|(key, _)| match key {
                Value::String(name) => (false, name.clone().into_bytes()),
                key => (true, identity(key)),
            });
        }
        Value::Struct(fields) => {
            if let Some(content) = typed_content(fields).filter(|_| depth < MAX_OPENED_DEPTH) {
                fields[2].1 = content;
            }
            fields.iter_mut().map(|(_, value)| value).for_each(inner);
            fields.sort_by(|a, b| a.0.cmp(&b.0));
        }
        _ => {}
    }
}

struct Walk<'a, 'o> {
    report: &'a mut Report<'o>,
    subject: Subject<'a>,
    path: String,
}

impl Walk<'_, '_> {
    fn note(&mut self, change: Change<'_>) -> Result<()> {
        self.report.note(self.subject, &self.path, change)
    }

    fn either(&mut self, a: Option<&Value>, b: Option<&Value>) -> Result<()> {
        match (a, b) {
            (Some(a), Some(b)) if a != b => self.both(a, b),
            (Some(a), None) => self.note(Change::Removed(a)),
            (None, Some(b)) => self.note(Change::Added(b)),
            _ => Ok(()),
        }
    }

    fn inside(&mut self, step: &str, a: Option<&Value>, b: Option<&Value>) -> Result<()> {
        let len = self.path.len();
        self.path.push_str(step);
        let result = self.either(a, b);
        self.path.truncate(len);
        result
    }

    fn both(&mut self, a: &Value, b: &Value) -> Result<()> {
        match (a, b) {
            (Value::Option(Some(a)), Value::Option(Some(b))) => self.both(a, b),
            (Value::Variant(name, Some(a)), Value::Variant(other, Some(b))) if name == other => {
                self.inside(&named(name), Some(a), Some(b))
            }
            (Value::Seq(a), Value::Seq(b)) => self.lists(a, b),
            (Value::Struct(a), Value::Struct(b)) => {
                let sides =
                    [a, b].map(|fields| fields.iter().map(|(name, value)| (&**name, name, value)));
                self.keyed(sides, |name| Ok(named(name)))
            }
            (Value::Map(a), Value::Map(b)) => {
                let sides = [a, b].map(|entries| {
                    entries
                        .iter()
                        .map(|(key, value)| (identity(key), key, value))
                });
                self.keyed(sides, |key| match key {
                    Value::String(name) => Ok(named(name)),
                    key => Ok(format!("[{}]", compact(&plain(key)?))),
                })
            }
            _ => self.note(Change::Changed(a, b)),
        }
    }

    /// Compares the values of two sides that have the same `I`. Where that repeats, they are paired in
    /// order.
    fn keyed<'v, I: Ord, K: Copy>(
        &mut self,
        sides: [impl Iterator<Item = (I, K, &'v Value)>; 2],
        step: impl Fn(K) -> Result<String>,
    ) -> Result<()> {
        let mut pairs: BTreeMap<I, (K, [Vec<&Value>; 2])> = BTreeMap::new();
        for (side, entries) in sides.into_iter().enumerate() {
            for (identity, key, value) in entries {
                pairs.entry(identity).or_insert((key, Default::default())).1[side].push(value);
            }
        }
        for (key, [a, b]) in pairs.into_values().filter(|(_, [a, b])| a != b) {
            for index in 0..a.len().max(b.len()) {
                self.inside(&step(key)?, a.get(index).copied(), b.get(index).copied())?;
            }
        }
        Ok(())
    }

    /// Leaves out the common start and end, so that one insertion is one change.
    fn lists(&mut self, a: &[Value], b: &[Value]) -> Result<()> {
        let start = a.iter().zip(b).take_while(|(a, b)| a == b).count();
        let (a, b) = (&a[start..], &b[start..]);
        let end = a
            .iter()
            .rev()
            .zip(b.iter().rev())
            .take_while(|(a, b)| a == b)
            .count();
        let (a, b) = (&a[..a.len() - end], &b[..b.len() - end]);
        let sorted = |values: &[Value]| {
            let mut identities: Vec<_> = values.iter().map(identity).collect();
            identities.sort_unstable();
            identities
        };
        // A short list of numbers is a position or a colour, where the order is the point.
        let is_vector = start + a.len() + end <= 4
            && matches!(a, [Value::F32(_) | Value::F64(_) | Value::I32(_), ..]);
        if a.len() == b.len() && !is_vector && sorted(a) == sorted(b) {
            return self.note(Change::Reordered);
        }
        let mut step = String::new();
        for index in 0..a.len().max(b.len()) {
            step.clear();
            _ = write!(step, "[{}]", start + index);
            self.inside(&step, a.get(index), b.get(index))?;
        }
        Ok(())
    }
}

fn named(name: &str) -> String {
    let mut step = String::new();
    push_key(&mut step, name);
    step
}
