//! Puts made-up values through the code that loads real ones.

use std::panic::{AssertUnwindSafe, catch_unwind};

use savestone_runtime::tracer::{Layout, StoredType};
use savestone_serial::{Code, Encoder, ImportReport, ReadError, ReadErrorKind, Value, read_values};

use super::marks::marks;
use crate::testing::literal::same_but_for_order;

pub(super) enum Outcome {
    /// What the next save would hold, and the warnings about dropped fields.
    Read(Value, Vec<String>),
    /// The value fits the type that reads it. A migration step did not run, or had its own reasons
    /// to refuse a value that was made up.
    Fits,
    Refused(Refusal),
    /// It was read but cannot be written, as with a `skip_serializing` variant.
    Unwritable(Refusal),
}

pub(super) struct Refusal {
    /// The names on the way to the part that failed.
    pub(super) names: Vec<String>,
    /// The way to it as the error gives it, such as `items[2].count`.
    pub(super) path: String,
    /// The field that the value lacks there, or the variant that the type lacks.
    pub(super) member: Option<String>,
    pub(super) reason: String,
}

impl Refusal {
    fn new(path: String, member: Option<&str>, reason: impl ToString) -> Self {
        // What is in brackets is an index or a key that was made up.
        let outside = (path.split('[')).map(|part| part.rsplit(']').next().unwrap_or(part));
        let names = outside.flat_map(|part| part.split('.')).chain(member);
        Self {
            names: names
                .filter(|name| !name.is_empty())
                .map(str::to_owned)
                .collect(),
            member: member.map(str::to_owned),
            reason: reason.to_string(),
            path,
        }
    }
}

impl Outcome {
    pub(super) fn is_refused(&self) -> bool {
        matches!(self, Self::Refused(_))
    }

    /// Why the value could not be read, or not be written again.
    pub(super) fn failure(self) -> Option<Refusal> {
        match self {
            Self::Refused(failure) | Self::Unwritable(failure) => Some(failure),
            _ => None,
        }
    }

    pub(super) fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Read(first, _), Self::Read(second, _)) => same_but_for_order(first, second),
            (Self::Fits, Self::Fits) | (Self::Unwritable(_), Self::Unwritable(_)) => true,
            _ => false,
        }
    }

    pub(super) fn warns_of(&self, field: &str) -> bool {
        matches!(self, Self::Read(_, dropped) if dropped.iter().any(|text| text.contains(&format!("`{field}`"))))
    }
}

/// Reads values of one version as today's type.
#[derive(Clone, Copy)]
pub(super) struct Loader<'a> {
    today: &'a StoredType<'a>,
    version: u32,
    has_old_nested_types: bool,
}

impl<'a> Loader<'a> {
    pub(super) fn new(today: &'a StoredType<'a>, version: u32) -> Self {
        Self {
            today,
            version,
            has_old_nested_types: false,
        }
    }

    /// For values of the layout `stored`, whose nested types may have had steps since.
    pub(super) fn of_layout(self, stored: &Layout, today: &Layout) -> Self {
        let has_old_nested_types = !marks(today).is_subset(&marks(stored));
        Self {
            has_old_nested_types,
            ..self
        }
    }

    /// Whether a read runs migration steps.
    pub(super) fn has_steps(self) -> bool {
        self.version < self.today.version() || self.has_old_nested_types
    }

    pub(super) fn read(self, value: &Value) -> Outcome {
        self.read_with_tail(value, &[])
    }

    /// Like `read`, but runs no migration step, which might loop or allocate by an extreme number. A
    /// block is decoded whole before its first step, so an extra byte at its end stops the read there.
    pub(super) fn read_without_steps(self, value: &Value) -> Outcome {
        self.read_with_tail(value, if self.has_steps() { &[0] } else { &[] })
    }

    fn read_with_tail(self, value: &Value, tail: &[u8]) -> Outcome {
        let limits = self.today.migrations().limits();
        let mut encoder = Encoder::with_limits(*limits);
        if let Err(error) = encoder.push_value(value) {
            return refused(error);
        }
        let bytes = [&encoder.finish(), tail].concat();
        let mut report = ImportReport::new();
        let read = AssertUnwindSafe(|| self.today.rewrite(self.version, &bytes, &mut report));
        match catch_unwind(read) {
            Ok(Ok(Ok(bytes))) => {
                let messages = report.messages().iter();
                let dropped = messages.filter(|message| message.code == Code::DROPPED_FIELD);
                match read_values(&bytes, limits).map(|mut values| values.pop()) {
                    Ok(value) => Outcome::Read(
                        value.unwrap_or(Value::Unit),
                        dropped.map(|message| message.text.clone()).collect(),
                    ),
                    Err(error) => refused(error),
                }
            }
            Ok(Ok(Err(_))) if self.has_steps() => Outcome::Fits,
            Ok(Ok(Err(error))) => Outcome::Unwritable(Refusal::new(error.path(), None, &error)),
            Ok(Err(error)) => outcome_of(&error, !tail.is_empty()),
            Err(_) if self.has_steps() => Outcome::Fits,
            Err(_) => refused("the type's `Deserialize` panicked"),
        }
    }
}

fn outcome_of(error: &ReadError, has_tail: bool) -> Outcome {
    match error.kind() {
        _ if error.is_failed_step() => Outcome::Fits,
        ReadErrorKind::LoneMerge { .. } => Outcome::Fits,
        ReadErrorKind::Decode { source, .. } if has_tail && source.is_damaged() => Outcome::Fits,
        ReadErrorKind::Decode { source, .. } => {
            Outcome::Refused(Refusal::new(source.path(), source.member(), source))
        }
        other => refused(other),
    }
}

fn refused(reason: impl ToString) -> Outcome {
    Outcome::Refused(Refusal::new(String::new(), None, reason))
}
