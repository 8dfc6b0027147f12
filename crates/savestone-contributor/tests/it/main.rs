//! The contributor contract, through its public API.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod capturing;
mod game_state;
mod payloads;
mod preflighting;
mod probe;
mod registering;
mod restoring;
mod sensitive;
mod upgrading;
