use std::fmt;

use crate::{Cause, display::write_subject};

/// Something that was lost, changed or left aside, without failing.
#[derive(Debug)]
#[non_exhaustive]
pub struct Warning {
    /// The contributor's id.
    pub id: String,
    /// The plugin that provides it, where known.
    pub provider: String,
    /// What happened.
    pub kind: WarningKind,
}

/// The cases of a [`Warning`].
#[derive(Debug)]
#[non_exhaustive]
pub enum WarningKind {
    /// The save has an Optional record of a contributor that the game lacks.
    UnknownOptionalRecord,
    /// A callback said this to [`Context::warn`](crate::Context::warn).
    Reported(Cause),
}

impl Warning {
    pub(crate) fn logged(id: &str, provider: &str, kind: WarningKind) -> Self {
        let warning = Self {
            id: id.to_owned(),
            provider: provider.to_owned(),
            kind,
        };
        tracing::warn!("{warning}");
        warning
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_subject(f, &self.id, &self.provider)?;
        self.kind.fmt(f)
    }
}

impl fmt::Display for WarningKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownOptionalRecord => {
                f.write_str("the game does not have it, so its record is kept but not restored")
            }
            Self::Reported(cause) => cause.fmt(f),
        }
    }
}
