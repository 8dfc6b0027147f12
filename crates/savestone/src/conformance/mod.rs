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

mod actors;
mod game;
mod harness;
mod hierarchy;
mod loading;
mod model;
mod mods;
mod play;
mod random;
mod references;
mod regions;
mod relations;
mod storage;

pub use self::{
    harness::{Data, Harness, StoredBy},
    random::play_randomly,
};

/// Lists the cases. A case that is left out is reported as dead code.
macro_rules! cases {
    ($($module:ident { $($case:ident)* })*) => {
        // Public only because `conformance_tests!` expands in the adapter's crate and calls these.
        // Hidden, since cases are run through that macro and not by name.
        #[doc(hidden)]
        pub mod cases {
            $($(pub fn $case<H: crate::conformance::Harness>() {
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
    actors {
        a_destroyed_placed_actor_stays_gone
        a_revived_actor_is_placed_again_as_a_new_one
        level_actors_without_a_key_are_spawned_on_the_first_visit_only
        a_player_who_joins_late_gets_their_state_once
        a_player_who_joins_in_the_frame_of_a_save_is_not_saved_as_new
        an_actor_that_the_game_placed_survives_streaming_and_then_a_load
        the_record_of_an_actor_missing_from_level_data_waits_for_it
        a_placed_actor_that_a_patch_moves_to_other_level_data_is_kept
        a_component_is_removed_only_if_it_could_have_been_saved
        a_spawner_adds_unsaved_parts_and_gives_way_to_saved_ones
        a_world_in_which_nothing_was_ever_marked_is_warned_of
        a_missing_spawner_is_reported_by_name
        a_hook_hears_once_of_restored_actors_and_never_of_new_ones
        two_actors_with_one_key_fail_the_save_which_names_both
        a_name_registered_twice_is_refused_by_name
        a_player_in_the_global_region_waits_whatever_their_position
    }
    hierarchy {
        saved_children_come_back_in_order_with_no_link_to_a_filler
        children_are_unloaded_with_their_parent_whatever_their_marker
        an_actor_below_an_unsaved_child_is_not_lost_with_its_region
        saved_links_replace_those_of_level_data
        placed_children_that_were_taken_off_outlive_their_parent
    }
    loading {
        loading_the_same_save_twice_gives_the_same_world
        a_checkpoint_rolls_back_every_region_as_often_as_asked
        a_new_game_forgets_every_region_and_tombstone
        a_save_that_does_not_fit_leaves_the_running_game_untouched
        a_load_from_the_menu_waits_for_the_level_of_the_save
        a_background_save_is_one_instant_while_the_sword_changes_hands
        a_value_that_cannot_be_written_keeps_its_region_loaded
    }
    mods {
        a_mod_that_returns_finds_its_data_and_references_whole
        a_mods_data_goes_with_an_actor_destroyed_in_its_absence
        purging_drops_a_mods_data_from_live_and_unloaded_regions
        unknown_links_and_region_data_are_carried
        redirects_follow_a_renamed_region_key_and_component
        a_record_can_move_and_then_wait_while_a_mod_is_away
    }
    random {
        random_play_matches_a_simple_model
    }
    references {
        each_link_is_mapped_once_where_new_handles_overlap_the_saved
        a_reference_to_an_unsaved_entity_is_reported_and_points_at_nothing
        references_survive_in_collections_and_as_map_keys
        a_persistent_id_finds_its_actor_again
        a_cycle_across_regions_closes_when_both_are_back
        a_reference_to_an_actor_destroyed_meanwhile_points_at_nothing
        a_resource_keeps_its_reference_into_an_unloaded_region
        references_to_an_absent_actor_work_once_it_appears
        debug_builds_catch_a_forgotten_mapping
        references_hold_among_more_actors_than_one_block_takes
        region_data_keeps_its_reference_into_another_region
    }
    regions {
        an_actor_spawned_in_the_frame_of_its_unloading_keeps_its_state
        a_placed_actor_that_walks_off_exists_once_in_either_order
        an_actor_that_walks_off_outlives_the_scenery_it_was_placed_under
        a_function_of_its_position_moves_an_actor_unless_it_has_a_marker
        actors_that_move_into_an_unloaded_region_are_found_there
        loot_taken_after_the_save_is_back
        region_data_is_generated_once_and_then_kept
        entering_a_region_reports_what_it_applied
        a_region_that_cannot_be_read_when_entered_keeps_its_bytes
        a_region_whose_level_callback_fails_stays_unloaded
        spawning_and_destroying_leaves_nothing_in_the_save
    }
    relations {
        links_into_an_unloaded_region_are_made_again_in_order
        a_link_made_meanwhile_replaces_one_into_an_unloaded_region
    }
    storage {
        there_is_one_sword_wherever_the_save_stops
        damage_in_one_region_is_found_before_the_game_is_touched
        requests_of_one_frame_end_in_order_on_a_slow_store
        a_background_save_holds_only_the_game_before_a_new_one
    }
}
