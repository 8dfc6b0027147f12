//! Saving and restoring Bevy's states.

use bevy_ecs::prelude::*;
use bevy_state::state::{FreelyMutableState, NextState, State, StateTransition};

pub(crate) fn read<S: FreelyMutableState>(world: &World, save: &mut dyn FnMut(&S)) {
    // A pending transition is left out, or "save and quit" would store the menu.
    if let Some(state) = world.get_resource::<State<S>>() {
        save(state.get());
    }
}

pub(crate) fn write<S: FreelyMutableState>(world: &mut World, stored: Option<S>) {
    let Some(stored) = stored else { return };
    if world.get_resource::<State<S>>().map(State::get) == Some(&stored) {
        world.insert_resource(NextState::<S>::Unchanged);
        return;
    }
    world.insert_resource(NextState::PendingIfDifferent(stored));
    // It fails if the load was called from that schedule, whose next run makes the transition.
    let _ = world.try_run_schedule(StateTransition);
}
