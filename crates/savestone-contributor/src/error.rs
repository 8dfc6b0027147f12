use std::{
    error::Error,
    fmt::{self, Write},
    panic::{AssertUnwindSafe, catch_unwind},
};

use crate::{Descriptor, Exposure, MissingState, PayloadError};

/// Any error of a callback. `?` converts to it, and so does `"text".into()`.
pub type BoxError = Box<dyn Error + Send + Sync>;

/// What went wrong, and with which contributor. `Display` is complete: it includes the causes.
#[derive(Debug)]
#[non_exhaustive]
pub struct ContributorError {
    /// The contributor's id, or the factory's where no contributor has a usable one.
    pub id: String,
    /// The plugin that provides it, where known.
    pub provider: String,
    /// What went wrong.
    pub kind: ErrorKind,
}

/// The cases of a [`ContributorError`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A factory's or a contributor's id is empty or only white space.
    #[error("its id is blank; give it one that never changes")]
    BlankId,
    /// A factory with this id is already registered.
    #[error("a factory with this id is already registered; rename one, or drop its registration")]
    DuplicateFactory,
    /// Two contributors of one game have this id.
    #[error(
        "two contributors have this id ({}); rename or remove one",
        Origins(factories)
    )]
    DuplicateContributor {
        /// The ids of the factories that made them, in order. One added directly has none.
        factories: Vec<String>,
    },
    /// The schema version is zero.
    #[error("its schema version is 0; versions start at 1")]
    ZeroSchema,
    /// Two upgrade steps start at one place.
    #[error("it has two upgrade steps from {}; remove one", Start(*from))]
    DuplicateUpgrade {
        /// The schema that both start from, or `None` for no record.
        from: Option<u32>,
    },
    /// The contributor cannot be captured right now.
    #[error("it cannot be saved right now: {}", Printable(reason))]
    NotReady {
        /// The contributor's own words.
        reason: String,
    },
    /// A Required contributor has no record in the save.
    #[error(
        "it is required, but the save has no record of it; \
         for saves made before it existed, add `Upgrade::from_no_record` or make it Optional"
    )]
    RequiredContributorMissing,
    /// The save has a Required record of a contributor that the game lacks.
    #[error("the save needs it, but the game does not have it; install or enable its provider")]
    UnknownRequiredRecord,
    /// The save has several records with this id.
    #[error("the save has more than one record of it")]
    DuplicateRecord,
    /// The record's schema is higher than the contributor's.
    #[error("its record has schema {saved}, newer than this build's {current}; update the game")]
    SchemaTooNew {
        /// The record's schema.
        saved: u32,
        /// The contributor's schema.
        current: u32,
    },
    /// The record's schema is lower than the contributor's, and no chain of steps joins them.
    #[error(
        "its record has schema {saved}, but this build reads {current}; \
         add `Upgrade::from_schema({missing_step}, ..)`"
    )]
    SchemaTooOld {
        /// The record's schema.
        saved: u32,
        /// The contributor's schema.
        current: u32,
        /// The first schema from which there is no step.
        missing_step: u32,
    },
    /// The contributor that passed preflight is not in the set when its phase comes.
    #[error("it left the game between preflight and its restore phase")]
    Unregistered,
    /// A callback returned an error.
    #[error("{callback} failed: {cause}")]
    Failed {
        /// Which one.
        callback: Callback,
        /// Its error.
        cause: Cause,
    },
    /// A callback panicked.
    #[error("{callback} panicked: {cause}")]
    Panicked {
        /// Which one.
        callback: Callback,
        /// The panic's message.
        cause: Cause,
    },
}

impl ContributorError {
    pub(crate) fn new(id: &str, provider: &str, kind: ErrorKind) -> Self {
        Self {
            id: id.to_owned(),
            provider: provider.to_owned(),
            kind,
        }
    }

    pub(crate) fn of(contributor: &Descriptor, kind: ErrorKind) -> Self {
        Self::new(&contributor.id, &contributor.provider, kind)
    }

    /// Whether a later attempt may succeed, so that an autosave should wait.
    pub fn is_not_ready(&self) -> bool {
        matches!(self.kind, ErrorKind::NotReady { .. })
    }

    /// Whether a newer build wrote the record, so that the save must not be overwritten.
    pub fn is_too_new(&self) -> bool {
        matches!(self.kind, ErrorKind::SchemaTooNew { .. })
    }
}

impl fmt::Display for ContributorError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_subject(f, &self.id, &self.provider)?;
        self.kind.fmt(f)
    }
}

impl Error for ContributorError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        match &self.kind {
            ErrorKind::Failed { cause, .. } if !cause.withheld => Some(cause.reveal()),
            _ => None,
        }
    }
}

/// A piece of the game's code that this crate calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Callback {
    /// A factory's `create`, or the new contributor's `describe` or `upgrades`.
    Create,
    /// [`Contributor::readiness`](crate::Contributor::readiness).
    Readiness,
    /// [`Contributor::capture`](crate::Contributor::capture).
    Capture,
    /// The upgrade step from this schema, or from no record.
    Upgrade(Option<u32>),
    /// [`Contributor::validate`](crate::Contributor::validate).
    Validate,
    /// [`Contributor::restore`](crate::Contributor::restore).
    Restore,
    /// [`Contributor::reset`](crate::Contributor::reset).
    Reset,
}

impl Callback {
    /// Runs the game's code, and turns its error or panic into ours.
    pub(crate) fn run<T>(
        self,
        exposure: Exposure,
        code: impl FnOnce() -> Result<T, BoxError>,
    ) -> Result<T, ErrorKind> {
        // The caller learns of the panic, and so knows that the contributor may be half changed.
        match catch_unwind(AssertUnwindSafe(code)) {
            Ok(Ok(value)) => Ok(value),
            Ok(Err(error)) => Err(ErrorKind::Failed {
                callback: self,
                cause: Cause::new(error, exposure),
            }),
            Err(panic) => {
                let formatted = panic.downcast_ref::<String>().map(String::as_str);
                let text = formatted.or_else(|| panic.downcast_ref::<&str>().copied());
                let cause = Cause::new(text.unwrap_or("no message").into(), exposure);
                Err(ErrorKind::Panicked {
                    callback: self,
                    cause,
                })
            }
        }
    }
}

impl fmt::Display for Callback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Create => "creation",
            Self::Readiness => "the readiness check",
            Self::Capture => "capture",
            Self::Upgrade(from) => return write!(f, "the upgrade from {}", Start(*from)),
            Self::Validate => "validation",
            Self::Restore => "restore",
            Self::Reset => "reset",
        })
    }
}

/// What a callback said: its error, its panic message or its warning.
///
/// A parser's error often quotes its input. So for a Sensitive payload, `Display` and `Debug`
/// withhold all but [`MissingState`] and [`PayloadError`], which never do.
pub struct Cause {
    error: BoxError,
    withheld: bool,
}

impl Cause {
    pub(crate) fn new(error: BoxError, exposure: Exposure) -> Self {
        let harmless = error.is::<MissingState>() || error.is::<PayloadError>();
        Self {
            error,
            withheld: exposure == Exposure::Sensitive && !harmless,
        }
    }

    /// The callback's own error, to downcast or to show, even for a Sensitive payload.
    pub fn reveal(&self) -> &(dyn Error + Send + Sync + 'static) {
        self.error.as_ref()
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.withheld {
            return f.write_str("(details withheld, since the payload is sensitive)");
        }
        let mut text = self.error.to_string();
        for source in std::iter::successors(self.error.source(), |&error| error.source()) {
            let source = source.to_string();
            // Many errors already quote their source.
            if !text.contains(&source) {
                write!(text, ": {source}")?;
            }
        }
        Printable(&text).fmt(f)
    }
}

impl fmt::Debug for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Cause({self})")
    }
}

pub(crate) fn write_subject(f: &mut fmt::Formatter<'_>, id: &str, provider: &str) -> fmt::Result {
    write!(f, "contributor `{}`", Printable(id))?;
    if !provider.is_empty() {
        write!(f, " (from {})", Printable(provider))?;
    }
    f.write_str(": ")
}

/// Shows text from a save so that it cannot steer a terminal or forge a log line.
struct Printable<'a>(&'a str);

impl fmt::Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for c in self.0.chars() {
            match c.is_control() {
                true => c.escape_default().fmt(f)?,
                false => f.write_char(c)?,
            }
        }
        Ok(())
    }
}

struct Start(Option<u32>);

impl fmt::Display for Start {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(schema) => write!(f, "schema {schema}"),
            None => f.write_str("no record"),
        }
    }
}

struct Origins<'a>(&'a [String]);

impl fmt::Display for Origins<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            [] => f.write_str("both added directly"),
            [one] => write!(f, "one added directly, one from the factory {one:?}"),
            [first, second, ..] => write!(f, "from the factories {first:?} and {second:?}"),
        }
    }
}
