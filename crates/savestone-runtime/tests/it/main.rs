//! The runtime through its public API, with no entities.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod byte_saveables;
mod collecting;
mod factories;
mod lent_state;
mod lifecycle;
mod overrides;
mod panics;
mod rig;
mod static_models;
