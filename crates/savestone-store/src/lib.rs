#![doc = include_str!("../README.md")]

#[cfg(feature = "conformance")]
pub mod conformance;
mod error;
#[cfg(not(target_arch = "wasm32"))]
mod file;
mod memory;
mod names;
mod pending;
mod queue;
mod slots;
mod store;

pub use bytes::Bytes;
pub use error::{Cause, StoreError};
#[cfg(not(target_arch = "wasm32"))]
pub use file::{FileStore, replace_file};
pub use memory::MemoryStore;
pub use names::MAX_NAME_BYTES;
pub use pending::{Completer, Interrupted, Pending};
pub use slots::{
    Backup, BackupKind, Divergence, Fallback, GetOptions, Health, Loaded, Overwrite, PutOptions,
    Saved, Side, SlotInfo, Slots, SyncOutcome, SyncReport,
};
pub use store::{
    Chunk, Condition, Durability, Page, PageToken, Reply, Store, StorePath, VersionToken,
};
