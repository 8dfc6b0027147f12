//! Tying "a game is in progress" to a state.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_state::state::{StateTransition, States, setup_state_transitions_in_world};

use super::{
    game_states::{GameStates, saved_game_scopes},
    transition::Around,
};
use crate::{Savestone, resource::register};

#[track_caller]
pub(crate) fn play_in<S: States>(app: &mut App, playing: S) {
    if !app.world().contains_resource::<GameStates>() {
        // The schedule must exist with its phases in order before anything is added to it.
        setup_state_transitions_in_world(app.world_mut());
        app.add_systems(StateTransition, follow_state.in_set(Around::AfterExit));
        register(app, |registry| registry.component(saved_game_scopes()));
    }
    super::reentry::watch::<S>(app);
    let world = app.world_mut();
    world.get_resource_or_init::<GameStates>().add(playing);
    #[cfg(feature = "debug")]
    crate::unsaved::allow::<bevy_state::state_scoped::DespawnOnExit<S>>(world);
}

/// It runs after `OnExit`, whose saves still belong to the game, and before `OnEnter`.
fn follow_state(world: &mut World) {
    let states = world.resource::<GameStates>();
    let (previous, current) = (states.previous, states.current(world));
    let savestone = world.get_resource_mut::<Savestone>();
    // There are none in the transition that a load makes. The next frame catches up.
    let Some(saves) = savestone.and_then(|it| it.into_inner().saves()) else {
        return;
    };
    if previous.is_some() && previous != current {
        saves.manager_mut().notice_teardown();
    }
    if previous.is_none() && current.is_some() {
        // Only on entering, so that the game's own `end_game` holds, as on a death screen.
        saves.resume_game();
        saves.set_torn_down(false);
    } else if current.is_none() {
        saves.end_game();
    }
    world.resource_mut::<GameStates>().previous = current;
}
