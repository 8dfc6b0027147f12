//! Turning stored regions into live actors, in the order that data flows:
//!
//! 1. `decode` reads a region's blocks, without the game.
//! 2. `level` runs the level callback, and `matching` finds the stored actors among what it placed.
//! 3. `create` spawns the other actors, and gives each its marks. `swap` takes in those that models spawn.
//! 4. `fill` inserts their components and links, and `removed` takes away those that they had lost.
//!
//! `replace` does 2 and 3 for a whole load. `rollback` undoes what a panic cuts short.

mod create;
mod created;
mod decode;
mod fill;
mod interleave;
mod level;
mod matching;
mod references;
mod removed;
mod replace;
mod rollback;
mod swap;

pub(crate) use self::{
    create::{Reason, create_appeared, create_regions},
    created::Created,
    decode::{DecodedRegion, Decoder, OpenedRegion, Part, warn_unknown},
    fill::{fill_actors, restore_singleton},
    level::{Known, build_level},
    replace::replace_world,
    rollback::or_roll_back,
    swap::swap_entities,
};
