//! Which piece of the game's code was called, and what it said.

use std::{
    error::Error,
    fmt::{self, Write},
};

use crate::{
    BoxError, Exposure, MissingState, PayloadError,
    display::{Printable, UpgradeSource},
};

/// A piece of the game's code that this crate calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

impl fmt::Display for Callback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Create => "creation",
            Self::Readiness => "the readiness check",
            Self::Capture => "capture",
            Self::Upgrade(from) => return write!(f, "the upgrade from {}", UpgradeSource(*from)),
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

    pub(crate) fn is_withheld(&self) -> bool {
        self.withheld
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
