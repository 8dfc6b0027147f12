//! A load, in the order that data flows: `prepare` decodes the save, `restore` replaces the running
//! game with it, and `models` applies the records of models. `partial` loads only some models, and
//! `arrival` applies records to what appears later.

mod arrival;
mod models;
mod partial;
mod prepare;
mod restore;

pub use self::prepare::{Depth, Preparation, PreparedLoad};
pub(crate) use self::{
    arrival::Arrival,
    partial::{PartLoad, Source},
    prepare::open_objects,
    restore::{Restore, validate},
};
