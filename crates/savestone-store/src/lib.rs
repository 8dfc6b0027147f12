#![doc = include_str!("../README.md")]

#[cfg(all(feature = "indexeddb", target_arch = "wasm32"))]
mod browser;
#[cfg(feature = "conformance")]
pub mod conformance;
mod error;
#[cfg(not(target_arch = "wasm32"))]
mod file;
mod memory;
mod names;
mod packs;
mod pending;
mod queue;
#[cfg(all(feature = "s3", not(target_arch = "wasm32")))]
mod s3;
mod slots;
mod store;

#[cfg(all(feature = "indexeddb", target_arch = "wasm32"))]
pub use browser::IndexedDbStore;
pub use bytes::Bytes;
pub use error::{BoxError, StoreError, UsableSave};
#[cfg(not(target_arch = "wasm32"))]
pub use file::{FileStore, replace_file};
pub use memory::MemoryStore;
pub use names::MAX_NAME_BYTES;
// For the facade and the tool, and outside the promise of a stable API.
pub use pending::{Completer, Interrupted, Pending};
#[cfg(all(feature = "s3", not(target_arch = "wasm32")))]
pub use s3::{S3Credentials, S3Options, S3Store};
pub use savestone_format as format;
pub use slots::{
    Backup, BackupKind, Divergence, Fallback, Fork, Health, LoadOptions, Loaded, Overwrite,
    SaveOptions, Side, SlotInfo, Slots, SyncOutcome, SyncReport, SyncedSave, Written,
};
pub use store::{
    Chunk, Claim, Durability, Page, PageToken, Precondition, Reply, Store, StorePath, VersionToken,
};
#[doc(hidden)]
pub use {packs::Fetched, slots::CheckedPacks};
