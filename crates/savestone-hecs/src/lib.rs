#![doc = include_str!("../README.md")]

mod engine;
mod hierarchy;
mod markers;
mod sentinel;

pub use engine::Hecs;
pub use hierarchy::{Children, Hierarchy, Parent};
pub use markers::{Class, InRegion, Placed, Saved};
pub use savestone_runtime as runtime;
pub use savestone_runtime::{RegionName, SaveKey};
