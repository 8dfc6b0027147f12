//! A load, in the order that data flows: `prepare` runs the `jobs` that decode a save, `restore`
//! replaces the running game with it, and `models` applies the records of models. `partial` loads
//! only some models, and `arrival` applies records to what appears later.

mod arrival;
mod jobs;
mod models;
mod partial;
mod prepare;
mod prepared;
mod resources;
mod respawn;
mod restore;
mod steps;

pub(crate) use self::{
    arrival::Arrival,
    partial::{PartLoad, Source},
    restore::{Restore, validate},
};
pub use self::{jobs::Depth, prepare::Preparation, prepared::PreparedLoad};
