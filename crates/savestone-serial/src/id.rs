use std::{fmt, num::NonZeroU64};

use serde::{Deserialize, Serialize};

/// Names one saved entity for the life of a playthrough.
///
/// Ids are never renumbered or reused, so stored data that mentions one can be carried from save
/// to save without being opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct PersistentId(NonZeroU64);

impl PersistentId {
    /// The id of the first entity of a playthrough.
    pub const FIRST: Self = Self(NonZeroU64::MIN);

    /// The id with this number. Zero is not an id.
    pub const fn new(number: u64) -> Option<Self> {
        match NonZeroU64::new(number) {
            Some(number) => Some(Self(number)),
            None => None,
        }
    }

    /// The id's number.
    pub const fn get(self) -> u64 {
        self.0.get()
    }
}

impl fmt::Display for PersistentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.0)
    }
}
