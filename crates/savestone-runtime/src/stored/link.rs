//! The stored form of the links of relations, such as from a child to its parent.

use savestone_serial::PersistentId;
use serde::{Deserialize, Serialize};

/// What a relation stores for a source.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Link {
    /// `None` if the target was not saved. A restore then leaves the source's link alone.
    pub(crate) target: Option<PersistentId>,
    /// The source's place among those of its target.
    pub(crate) order: u32,
}

/// A link of a live source that cannot be made yet, since its target is not alive.
#[derive(Clone, Copy)]
pub(crate) struct PendingLink {
    pub(crate) relation: usize,
    pub(crate) source: PersistentId,
    pub(crate) target: PersistentId,
    pub(crate) order: u32,
}
