//! A save system for games. Its promises, in order of rank:
//!
//! 1. A player never loses progress.
//! 2. Old saves load after every patch.
//! 3. Saving does not cost a frame, and a save is one instant of the world.
//! 4. The first save takes ten lines.
//!
//! ```
//! use savestone::{Key, Saves};
//!
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct Game { chapter: u32, gold: u64 }
//! const GAME: Key<Game> = Key::new("game");
//!
//! # let folder = tempfile::tempdir()?;
//! let mut saves = Saves::in_dir(&folder); // or `Saves::open("my-game")?`
//! saves.put(GAME, &Game { chapter: 2, gold: 250 })?;
//! saves.save("quick")?;
//!
//! saves.load("quick")?;
//! assert_eq!(saves.get(GAME)?.gold, 250);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Start at [`Saves`]. The crate root has what most games need, and each layer is a module with the
//! rest.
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
pub use savestone_runtime::{RegionName, SavedType, Shared, StaticModel, Visit};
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
