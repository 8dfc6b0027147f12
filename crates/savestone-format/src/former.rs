//! Former names, until their last callers are changed.

pub use crate::PlacedActor as Placed;

impl crate::IdList {
    #[doc(hidden)]
    pub fn from_sorted(ids: impl IntoIterator<Item = crate::PersistentId>) -> Self {
        Self::from_iter(ids)
    }
}
