//! Why a value could not be written.

use std::fmt;

use crate::ValueLimit;
use crate::path::{Path, Segment, printable};

/// A value could not be written: its `Serialize` failed, or it exceeds a limit.
#[derive(Clone, Debug)]
pub struct EncodeError(Box<Inner>);

#[derive(Clone, Debug)]
struct Inner {
    cause: Cause,
    path: Path,
}

#[derive(Clone, Debug)]
enum Cause {
    ValueLimit(ValueLimit),
    Message(String),
}

impl EncodeError {
    #[cold]
    pub(crate) fn over(limit: ValueLimit) -> Self {
        Self::new(Cause::ValueLimit(limit))
    }

    fn new(cause: Cause) -> Self {
        let path = Path::default();
        Self(Box::new(Inner { cause, path }))
    }

    pub(crate) fn inside(mut self, segment: Segment) -> Self {
        self.0.path.prepend(segment);
        self
    }

    /// The limit that was exceeded, if that is the cause.
    #[must_use]
    pub fn limit(&self) -> Option<ValueLimit> {
        match self.0.cause {
            Cause::ValueLimit(limit) => Some(limit),
            Cause::Message(_) => None,
        }
    }

    /// The part that failed, such as `items[2].count`. Empty for the value as a whole.
    #[must_use]
    pub fn path(&self) -> String {
        self.0.path.to_string()
    }
}

impl fmt::Display for EncodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.path.write_prefix(f)?;
        match &self.0.cause {
            Cause::ValueLimit(limit) => limit.fmt(f),
            Cause::Message(message) => f.write_str(message),
        }
    }
}

impl std::error::Error for EncodeError {}

impl serde::ser::Error for EncodeError {
    #[cold]
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(Cause::Message(printable(&message.to_string(), 1000)))
    }
}
