//! The tests that an engine's adapter must pass.
//!
//! Implement [`Engine`](savestone_runtime::Engine), [`Stores`](savestone_runtime::Stores) and a
//! hierarchy for the engine, describe them in a [`Harness`], and call
//! [`conformance_tests!`](crate::conformance_tests) in a test file. Each case becomes a `#[test]`.
//!
//! ```
//! # #[cfg(feature = "hecs")] mod tests {
//! use savestone::conformance::{Data, Harness};
//! use savestone::hecs::{Hecs, Hierarchy};
//! use savestone::runtime::Relation;
//!
//! #[derive(Clone, serde::Serialize, serde::Deserialize)]
//! struct Wrapper<T>(T);
//!
//! impl<T> From<T> for Wrapper<T> {
//!     fn from(value: T) -> Self { Self(value) }
//! }
//!
//! impl<T> AsRef<T> for Wrapper<T> {
//!     fn as_ref(&self) -> &T { &self.0 }
//! }
//!
//! struct OnHecs;
//!
//! impl Harness for OnHecs {
//!     type Engine = Hecs;
//!     type Component<T: Data> = Wrapper<T>;
//!
//!     fn world() -> hecs::World { hecs::World::new() }
//!     fn spawn_unsaved(world: &mut hecs::World) -> hecs::Entity { world.spawn(()) }
//!     fn hierarchy() -> impl Relation<Hecs> { Hierarchy }
//! }
//!
//! savestone::conformance_tests!(OnHecs);
//! # }
//! ```

#![allow(
    clippy::expect_used,
    clippy::panic,
    clippy::unwrap_used,
    reason = "these are tests, and fail as tests do"
)]

mod game;
mod harness;
mod hierarchy;
mod play;
mod references;

pub use self::harness::{Data, Harness, StoredBy};

/// Lists the cases. A case that is left out is reported as dead code.
macro_rules! cases {
    ($($module:ident { $($case:ident)* })*) => {
        #[doc(hidden)]
        pub mod cases {
            $($(pub fn $case<H: super::Harness>() {
                super::$module::$case::<H>();
            })*)*
        }

        /// Makes a `#[test]` of each case of the [`conformance`](crate::conformance) suite, for the
        /// [`Harness`](crate::conformance::Harness) that it is given.
        #[macro_export]
        macro_rules! conformance_tests {
            ($harness:ty) => {$($(
                #[test]
                fn $case() {
                    $crate::conformance::cases::$case::<$harness>();
                }
            )*)*};
        }
    };
}

cases! {
    hierarchy {
        saved_children_come_back_in_order_with_no_link_to_a_filler
        children_are_unloaded_with_their_parent_whatever_their_marker
        an_actor_below_an_unsaved_child_is_not_lost_with_its_region
        saved_links_replace_those_of_level_data
        placed_children_that_were_taken_off_outlive_their_parent
    }
    references {
        each_link_is_mapped_once_where_new_handles_overlap_the_saved
        a_reference_to_an_unsaved_entity_is_reported_and_points_at_nothing
        references_survive_in_collections_and_as_map_keys
        a_cycle_across_regions_closes_when_both_are_back
        a_reference_to_an_actor_destroyed_meanwhile_points_at_nothing
        a_resource_keeps_its_reference_into_an_unloaded_region
        references_to_an_absent_actor_work_once_it_appears
        debug_builds_catch_a_forgotten_mapping
    }
}
