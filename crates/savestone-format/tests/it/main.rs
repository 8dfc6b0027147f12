//! The format through its public API.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod damage;
#[cfg(feature = "encryption")]
mod encryption;
mod forge;
mod history;
mod id_lists;
mod limits;
mod lineage;
mod newer_builds;
mod pinned;
mod ranges;
mod round_trips;
mod salvage;
mod sample;
mod structure;
