use std::{
    error::Error,
    fmt,
    panic::{AssertUnwindSafe, catch_unwind},
};

use crate::{
    BoxError, Callback, Cause, Descriptor, Exposure,
    display::{Printable, UpgradeSource, write_subject},
};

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
    #[non_exhaustive]
    DuplicateContributor {
        /// The ids of the factories that made them, in order. One added directly has none.
        factories: Vec<String>,
    },
    /// The schema version is zero.
    #[error("its schema version is 0; versions start at 1")]
    ZeroSchema,
    /// Two upgrade steps start at one place.
    #[error("it has two upgrade steps from {}; remove one", UpgradeSource(*from))]
    #[non_exhaustive]
    DuplicateUpgrade {
        /// The schema that both start from, or `None` for no record.
        from: Option<u32>,
    },
    /// The contributor cannot be captured right now.
    #[error("it cannot be saved right now: {}", Printable(reason))]
    #[non_exhaustive]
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
    #[error("its record has schema {stored}, newer than this build's {current}; update the game")]
    #[non_exhaustive]
    SchemaTooNew {
        /// The record's schema.
        stored: u32,
        /// The contributor's schema.
        current: u32,
    },
    /// The record's schema is lower than the contributor's, and no chain of steps joins them.
    #[error(
        "its record has schema {stored}, but this build reads {current}; \
         add `Upgrade::from_schema({missing_step}, ..)`"
    )]
    #[non_exhaustive]
    SchemaTooOld {
        /// The record's schema.
        stored: u32,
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
    #[non_exhaustive]
    Failed {
        /// Which one.
        callback: Callback,
        /// Its error.
        cause: Cause,
    },
    /// A callback panicked.
    #[error("{callback} panicked: {cause}")]
    #[non_exhaustive]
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
            ErrorKind::Failed { cause, .. } if !cause.is_withheld() => Some(cause.reveal()),
            _ => None,
        }
    }
}

impl Callback {
    /// Runs the game's code, and turns its error or panic into an [`ErrorKind`].
    pub(crate) fn run<T>(
        self,
        exposure: Exposure,
        code: impl FnOnce() -> Result<T, BoxError>,
    ) -> Result<T, ErrorKind> {
        let callback = self;
        // The caller learns of the panic, and so knows that the contributor may be half changed.
        let result = catch_unwind(AssertUnwindSafe(code)).map_err(|panic| {
            let formatted = panic.downcast_ref::<String>().map(String::as_str);
            let text = formatted.or_else(|| panic.downcast_ref::<&str>().copied());
            let cause = Cause::new(text.unwrap_or("no message").into(), exposure);
            ErrorKind::Panicked { callback, cause }
        })?;
        result.map_err(|error| {
            let cause = Cause::new(error, exposure);
            ErrorKind::Failed { callback, cause }
        })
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
