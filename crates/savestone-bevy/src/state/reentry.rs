//! A game that enters its state again after a load, so that `OnEnter` builds its level anew.
//!
//! What the load has just spawned belongs to the new stay in that state. So it is hidden from the exit of
//! the old one, whose scopes would despawn it.

use bevy_app::App;
use bevy_ecs::{prelude::*, resource::IsResource};
use bevy_state::state::{
    StateTransition, StateTransitionEvent, StateTransitionSystems as Phase, States,
};

use crate::{AwaitingRecord, Restores, resource::PluginState};

/// A reader of `LoadFinished` in `Update` gets its transition in the second run after the load.
const RUNS_AFTER_LOAD: u8 = 2;

/// Between the states' taking their new values and the start of the exit.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Noticing;

#[derive(Resource, Default)]
struct Reentry {
    is_due: bool,
    hidden: Vec<Entity>,
}

/// Watches a state whose scopes a load restores.
pub(super) fn watch<S: States>(app: &mut App) {
    let notice =
        |transitions: Option<Res<'_, Messages<StateTransitionEvent<S>>>>,
         mut cursor: Local<'_, bevy_ecs::message::MessageCursor<StateTransitionEvent<S>>>,
         mut reentry: ResMut<'_, Reentry>| {
            let last = transitions
                .as_deref()
                .and_then(|all| cursor.read(all).last());
            if last.is_some_and(|it| {
                it.allow_same_state_transitions && it.exited.is_some() && it.entered == it.exited
            }) {
                reentry.is_due = true;
            }
        };
    let notice = notice.after(Phase::DependentTransitions).in_set(Noticing);
    app.init_resource::<Reentry>()
        .add_systems(StateTransition, notice);
}

pub(super) fn hide_loaded(world: &mut World) {
    let is_due = world.get_resource().is_some_and(|it: &Reentry| it.is_due);
    let Some((since, _)) = Restores::tracker(world).lock().last_load.filter(|_| is_due) else {
        return;
    };
    let now = world.read_change_tick();
    let is_loaded = |entity: &EntityRef<'_>| {
        entity.spawn_tick().is_newer_than(since, now)
            && !entity.contains::<AwaitingRecord>()
            && !entity.contains::<IsResource>()
    };
    let hidden: Vec<_> = world
        .iter_entities()
        .filter(is_loaded)
        .map(|it| it.id())
        .collect();
    let marks = hidden.iter().map(|&entity| {
        (
            entity,
            AwaitingRecord {
                is_incomplete: false,
            },
        )
    });
    world.try_insert_batch(marks).unwrap_or(());
    world.resource_mut::<Reentry>().hidden = hidden;
}

pub(super) fn show_loaded(world: &mut World) {
    let Some(reentry) = world.get_resource_mut::<Reentry>() else {
        return;
    };
    for entity in std::mem::take(reentry.into_inner()).hidden {
        if let Ok(mut entity) = world.get_entity_mut(entity) {
            entity.remove::<AwaitingRecord>();
        }
    }
}

pub(super) fn end_transition(world: &mut World) {
    let is_restoring = world.get_resource().is_some_and(Restores::in_progress);
    let is_in_load = PluginState::of(world).saves.is_none();
    let (tick, tracker) = (world.increment_change_tick(), Restores::tracker(world));
    let mut tracker = tracker.lock();
    if is_in_load {
        // What `OnEnter` has spawned in a load's own transition, it will spawn again.
        tracker.began = tracker.began.map(|_| tick);
    } else if !is_restoring {
        let aged = tracker.last_load.map(|(since, runs)| (since, runs + 1));
        tracker.last_load = aged.filter(|&(_, runs)| runs < RUNS_AFTER_LOAD);
    }
}
