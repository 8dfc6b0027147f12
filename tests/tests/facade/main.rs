//! The facade, on real files.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod autosave;
mod bad_input;
mod conversations;
mod encryption;
mod everyday;
mod failed_starts;
mod importing;
mod missing_drives;
mod outside_slots;
mod partial_loads;
mod patches;
mod phases;
mod readme;
mod requests;
mod rescue;
mod storage;
mod support;
mod thumbnails;
