//! What the runtime knows about the world between captures.

mod actors;
mod by_id;
mod by_region;
mod dead_handles;
mod leftovers;
mod regions;
mod unchecked;

pub(crate) use self::{
    actors::{Actor, Actors, Authored, Origin, Placement},
    dead_handles::Revived,
    leftovers::Leftovers,
    regions::{LiveRegions, RegionSlot},
    unchecked::in_order,
};
