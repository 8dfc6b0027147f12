//! What the runtime knows about the world between captures.

mod actors;
mod by_id;
mod dead_handles;
mod leftovers;
mod regions;

pub(crate) use self::{
    actors::{Actor, Actors, Authored, Origin, Placement},
    dead_handles::Revived,
    leftovers::Leftovers,
    regions::{LiveRegions, RegionSlot},
};
