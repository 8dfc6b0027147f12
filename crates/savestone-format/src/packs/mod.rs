//! Packs: the immutable files that hold the unloaded regions of large worlds.
//!
//! This is what `savestone-store` and `savestone-runtime` share about them. It is outside the promise
//! of a stable API. `docs/format.md` specifies the bytes, which are inside it.

mod blocks;
mod body;
mod builder;
mod keys;
mod list;
mod name;
mod piece;
mod place;
mod table;
mod world;

pub use self::{
    blocks::{BLOCK_LEN, Healed, blocks_of, content_in, file_len, heal},
    body::{KeyId, key_id, region_body, unseal},
    builder::{BuiltPack, PackBuilder},
    keys::{PlacedKey, PlacedKeys},
    list::{ListedPack, PackInfo, PackList, Spare},
    name::{PackName, WriterId},
    piece::{Piece, StoredRegion},
    place::{Address, PackReader, Place, RegionTypes, UsedTypes},
    table::{Entry, Item, read_table},
    world::{PackedWorld, check_limit, detach, unpack},
};
pub use crate::file::{read_slot_file, salvage_slot_file, write_slot_file};
