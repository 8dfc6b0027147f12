use std::fmt::{self, Write};

use serde::Serialize;

/// How much a [`Message`] matters. The order is `Info < Warning < Error`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Adjusted on purpose: migrated, or a default filled in.
    Info,
    /// Data was lost or changed: an entry skipped, or a value clamped.
    Warning,
    /// The import failed or is incomplete.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

/// The reason for a [`Message`], for programs to match on.
///
/// ```
/// use savestone_serial::Code;
///
/// const QUEST_RETIRED: Code = Code::new("QuestRetired");
/// assert_ne!(QUEST_RETIRED, Code::CLAMPED);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(transparent)]
pub struct Code(&'static str);

impl Code {
    /// The data names a tag that the game does not have.
    pub const UNKNOWN_TAG: Self = Self("UnknownTag");
    /// The data names an asset that the game does not have.
    pub const MISSING_ASSET: Self = Self("MissingAsset");
    /// A value was moved into its allowed range.
    pub const CLAMPED: Self = Self("Clamped");
    /// Data of an older version was converted.
    pub const MIGRATED: Self = Self("Migrated");
    /// Something that must be unique appeared twice.
    pub const DUPLICATE: Self = Self("Duplicate");
    /// The data is readable, but the game's rules refuse it.
    pub const NOT_ALLOWED: Self = Self("NotAllowed");
    /// The data cannot be read.
    pub const CORRUPT: Self = Self("Corrupt");
    /// A field that the data lacks took its default.
    pub const DEFAULT_FILLED: Self = Self("DefaultFilled");
    /// The data has a field that today's type lacks.
    pub const DROPPED_FIELD: Self = Self("DroppedField");
    /// The data is of a type that the game has not registered.
    pub const UNKNOWN_TYPE: Self = Self("UnknownType");
    /// A reference points at something that was not saved.
    pub const DANGLING_REFERENCE: Self = Self("DanglingReference");
    /// The save was made with a mod or add-on that is not installed.
    pub const MISSING_CONTENT: Self = Self("MissingContent");

    /// A code of the game's own. Codes with equal names are equal.
    pub const fn new(name: &'static str) -> Self {
        Self(name)
    }

    /// The code's name.
    pub const fn as_str(self) -> &'static str {
        self.0
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.0)
    }
}

/// One thing that happened during an import, and how often.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Message {
    /// How much it matters.
    pub severity: Severity,
    /// Why it happened.
    pub code: Code,
    /// Where it happened: a tag, an asset path, a record or a field path.
    pub context: String,
    /// What happened, for a person.
    pub text: String,
    /// How many times it happened.
    pub count: u64,
}

impl Message {
    /// A message about something that happened once.
    pub fn new(
        severity: Severity,
        code: Code,
        context: impl Into<String>,
        text: impl Into<String>,
    ) -> Self {
        Self {
            severity,
            code,
            context: context.into(),
            text: text.into(),
            count: 1,
        }
    }

    /// The same message about something that happened `count` times.
    #[must_use]
    pub fn times(self, count: u64) -> Self {
        Self { count, ..self }
    }
}

/// One line, with control characters escaped: `warning [Clamped] health: 120 became 100 (x3)`.
impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} [{}] ", self.severity, self.code)?;
        if !self.context.is_empty() {
            write!(f, "{}: ", Printable(&self.context))?;
        }
        write!(f, "{}", Printable(&self.text))?;
        if self.count > 1 {
            write!(f, " (x{})", self.count)?;
        }
        Ok(())
    }
}

/// Shows text from a save so that it cannot steer a terminal or forge a log line.
pub(crate) struct Printable<'a>(pub(crate) &'a str);

impl fmt::Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| {
            if c.is_control() {
                write!(f, "{}", c.escape_default())
            } else {
                f.write_char(c)
            }
        })
    }
}
