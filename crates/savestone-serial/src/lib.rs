//! Game values to bytes and back, in a form that survives patches.

mod id;

pub use id::PersistentId;
