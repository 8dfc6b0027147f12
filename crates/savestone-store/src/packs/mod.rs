//! The folder `packs`, where the saves of a large world share their unloaded regions.
//!
//! It knows nothing of slots: `slots/packed.rs` joins the two, and says which packs the saves need.

mod bodies;
mod collect;
mod compaction;
mod error;
mod files;
mod folder;
mod open;
mod pack;
mod pins;
#[cfg(target_arch = "wasm32")]
mod retries;
mod survey;
mod write;

pub use self::bodies::Fetched;
pub(crate) use self::{
    bodies::{fetch_pieces, in_memory},
    collect::{Needs, Root, Roots},
    error::PackError,
    folder::{FOLDER, Hold, PackFolder},
    open::{Opened, mendable, open, rescue},
    write::{Compaction, Missing, PackWriter, WrittenPacks},
};
