//! Saving and restoring the values of states.

use std::any::TypeId;

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_state::state::{FreelyMutableState, NextState, State, StateTransition};
use savestone::{Key, SavedType};
use serde::{Serialize, de::DeserializeOwned};

use super::{game_states::SavedStates, scopes, transition::Around};
use crate::{Savestone, resource::register};

/// Whether the load has found a state that is not at its stored value.
#[derive(Resource, Default)]
struct NeedsTransition(bool);

/// The value before this frame's transition, which is what a save from `OnExit` stores.
#[derive(Resource)]
struct Before<S: FreelyMutableState>(Option<S>);

/// The stored value of a sub-state that does not exist yet, as when the game loads from its menu.
#[derive(Resource)]
struct Awaited<S: FreelyMutableState>(Option<S>);

#[track_caller]
pub(crate) fn save<S>(app: &mut App, key: Key<S>)
where
    S: FreelyMutableState + Serialize + DeserializeOwned,
{
    let mut states = app.world_mut().get_resource_or_init::<SavedStates>();
    states.0.push(TypeId::of::<S>());
    // A load restores the states in this order, one after the other.
    let number = states.0.len();
    let saved = SavedType::new(key.clone()).restored_first();
    register(app, |registry| {
        registry.resource(saved, read, move |world, stored| {
            write(world, stored, number)
        })
    });
    scopes::save_values(app, &key);
    // The schedule must exist with its phases in order before anything is added to it.
    bevy_state::state::setup_state_transitions_in_world(app.world_mut());
    super::reentry::watch::<S>(app);
    app.insert_resource(Before::<S>(None))
        .insert_resource(Awaited::<S>(None))
        .add_systems(
            StateTransition,
            (remember::<S>, offer::<S>).in_set(Around::Before),
        );
}

fn remember<S: FreelyMutableState>(
    state: Option<Res<'_, State<S>>>,
    mut before: ResMut<'_, Before<S>>,
) {
    before.0 = state.map(|state| state.get().clone());
}

/// A sub-state begins at the value that is pending as it comes to exist.
fn offer<S: FreelyMutableState>(
    state: Option<Res<'_, State<S>>>,
    next: Option<ResMut<'_, NextState<S>>>,
    mut awaited: ResMut<'_, Awaited<S>>,
) {
    if state.is_some() {
        awaited.0 = None;
    } else if let (Some(mut next), Some(stored)) = (next, &awaited.0)
        && matches!(*next, NextState::Unchanged)
    {
        next.set(stored.clone());
    }
}

/// A pending transition is left out, or "save and quit" would store the menu.
fn read<S: FreelyMutableState>(world: &World, save: &mut dyn FnMut(&S)) {
    let is_exiting = |savestone: &Savestone| savestone.lock().exiting.is_some();
    let state = match world.get_resource::<Before<S>>() {
        Some(before) if world.get_resource().is_some_and(is_exiting) => before.0.as_ref(),
        _ => world.get_resource::<State<S>>().map(State::get),
    };
    let awaited = || world.get_resource::<Awaited<S>>()?.0.as_ref();
    state.or_else(awaited).into_iter().for_each(save);
}

/// All states change in one transition, after the last of them is read. A sub-state then begins at
/// its stored value, whether its parent was registered before it or after.
fn write<S: FreelyMutableState>(world: &mut World, stored: Option<S>, number: usize) {
    let current = world.get_resource::<State<S>>().map(State::get);
    let is_different = stored
        .as_ref()
        .is_some_and(|stored| current != Some(stored));
    let awaited = stored.clone().filter(|_| current.is_none());
    world.insert_resource(Awaited(awaited));
    if let Some(stored) = stored {
        #[cfg(bevy_0_19)]
        let next = NextState::PendingIfNeq(stored);
        #[cfg(not(bevy_0_19))]
        let next = NextState::PendingIfDifferent(stored);
        world.insert_resource(if is_different {
            next
        } else {
            NextState::Unchanged
        });
    }
    let is_last = number == world.get_resource_or_init::<SavedStates>().0.len();
    let mut needs_transition = world.get_resource_or_init::<NeedsTransition>();
    needs_transition.0 |= is_different;
    if is_last && std::mem::take(&mut needs_transition.0) {
        // It fails if the load was called from that schedule, whose next run makes the transition.
        let _ = world.try_run_schedule(StateTransition);
    }
}
