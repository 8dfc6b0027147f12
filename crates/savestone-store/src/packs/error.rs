//! How work on packs fails, before it is known which slot that concerns.

use savestone_format::packs::PackName;
use savestone_format::{FormatError, PackFault, PackProblem};

use crate::StoreError;

#[derive(Debug)]
pub(crate) enum PackError {
    /// There is at least one.
    Faults(Vec<PackFault>),
    Format(FormatError),
    Store(StoreError),
}

impl PackError {
    pub(super) fn fault(name: PackName, problem: PackProblem) -> Self {
        Self::Faults(vec![PackFault::new(name.file_name(), problem)])
    }

    /// The faults, if the trouble is with this pack alone and would be there on another try.
    pub(super) fn into_faults(self, name: PackName) -> Result<Vec<PackFault>, Self> {
        match self {
            Self::Faults(faults) => Ok(faults),
            Self::Format(error) if error.is_damaged() => {
                Ok(vec![PackFault::new(name.file_name(), PackProblem::Damaged)])
            }
            error => Err(error),
        }
    }

    /// For a reader that knows no store.
    pub(super) fn into_format(self, name: PackName) -> FormatError {
        let unreadable = |text| PackFault::new(name.file_name(), PackProblem::Unreadable(text));
        FormatError::Pack(Box::new(match self {
            Self::Format(error) => return error,
            Self::Store(error) => unreadable(error.to_string()),
            Self::Faults(mut faults) => faults.swap_remove(0),
        }))
    }
}

impl From<StoreError> for PackError {
    fn from(error: StoreError) -> Self {
        Self::Store(error)
    }
}

impl From<FormatError> for PackError {
    fn from(error: FormatError) -> Self {
        match error {
            FormatError::Pack(fault) => Self::Faults(vec![*fault]),
            error => Self::Format(error),
        }
    }
}

impl From<crate::Interrupted> for PackError {
    fn from(error: crate::Interrupted) -> Self {
        Self::Store(error.into())
    }
}

/// Adds a fault to those of other packs, or its regions to an earlier one of the same pack.
pub(super) fn add_fault(faults: &mut Vec<PackFault>, fault: PackFault) {
    match faults.iter_mut().find(|known| known.file == fault.file) {
        Some(known) => known.regions.extend(fault.regions),
        None => faults.push(fault),
    }
}
