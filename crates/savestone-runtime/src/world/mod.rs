//! The live side of a game: its actors and loaded regions, and how they are captured and restored.
//!
//! Every persistent id that was handed out is in exactly one state: in [`Actors`], deferred or in an
//! unloaded region of the [`StoredWorld`], or destroyed.

mod authored;
mod capture;
mod encode;
mod link_index;
mod links;
mod live;
mod owners;
mod placed;
mod refresh;
mod restore;
mod stream;
mod teardown;
mod tick;
mod types;

pub use self::types::Visit;
pub(crate) use self::{
    capture::{CaptureRules, CapturedWorld, EncodedAhead, capture_all, carry_actor},
    encode::CaptureSource,
    live::{Actors, Leftovers, LiveRegions},
    placed::adopt_placed,
    refresh::{ActorMarks, assign_ids, refresh_actors, refresh_changed},
    restore::{
        Created, DecodedRegion, Decoder, OpenedRegion, Part, create_appeared, fill_actors,
        replace_world, restore_singleton, swap_entities, warn_unknown,
    },
    stream::{find_spawned_by_game, stream_in, stream_out},
    tick::WorldTick,
    types::{Accessors, WorldTypes},
};
