#![doc = include_str!("../README.md")]
//!
//! | Feature | Adds |
//! |---|---|
//! | `hecs` | Saving a hecs world |
//! | `dialogue` | Dialogue graphs, and saving in the middle of a conversation |
//! | `encryption` | Encrypted files |
//! | `conformance` | The tests that an adapter for another engine must pass |
//! | `testing` | Checks for a game's own tests: old saves, a schema lock and a round trip |

mod autosave;
#[cfg(not(target_arch = "wasm32"))]
mod blocking;
#[cfg(all(feature = "conformance", not(target_arch = "wasm32")))]
pub mod conformance;
mod contributors;
#[cfg(feature = "dialogue")]
pub mod dialogue;
mod error;
mod files;
mod origin;
mod pipeline;
mod playthrough;
mod report;
mod request;
mod saves;
mod session;
#[cfg(all(feature = "testing", not(target_arch = "wasm32")))]
pub mod testing;
mod thumbnail;

pub use savestone_contributor as contributor;
pub use savestone_format as format;
pub use savestone_format::{Content, Header, SaveKind, Thumbnail};
#[cfg(feature = "hecs")]
pub use savestone_hecs as hecs;
pub use savestone_runtime as runtime;
pub use savestone_runtime::{RegionName, SavedType, Shared, StaticModel, Visit, global_region};
pub use savestone_serial as serial;
pub use savestone_serial::{BoxError, Code, ImportReport, Key, Migrations};
pub use savestone_store as store;
pub use savestone_store::{Pending, Slots, StoreError};

pub use self::{
    autosave::{Autosave, AutosaveHold},
    error::Error,
    files::{DataFile, Stored, read_from_slot},
    playthrough::GameInfo,
    report::{Event, LoadReport, RequestId, SaveReport},
    request::{LoadRequest, QUICK_SLOT, SaveRequest},
    saves::Saves,
    session::Session,
    thumbnail::{ThumbnailSender, ThumbnailSource},
};
