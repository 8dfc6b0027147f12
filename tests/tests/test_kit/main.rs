//! The checks that a game runs in its own tests.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod changed_types;
mod lock_file;
mod lock_history;
mod models;
mod old_saves;
mod round_trips;
mod sampled_types;
mod support;
