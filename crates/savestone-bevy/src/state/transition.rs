//! What the plugin does around the transitions of every state, whether or not it knows their types.
//!
//! Saves that were asked for capture the world before it is torn down. A placed actor that a state
//! scope despawns is stored, and not destroyed.

use bevy_app::App;
use bevy_ecs::{change_detection::Tick, prelude::*};
use bevy_state::state::{
    StateTransition, StateTransitionSystems as Phase, setup_state_transitions_in_world,
};

use super::{game_states::GameStates, reentry, teardown};
use crate::{
    Restores, Saved, Savestone, driver, placed,
    resource::{Exiting, PluginState},
    scan::count_actors,
    version::OnDespawn,
};

/// The plugin's places in `StateTransition`.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Around {
    /// Every state still has its old value.
    Before,
    /// `OnExit` has run, and its scopes have despawned.
    AfterExit,
}

#[derive(Resource, Default)]
struct Transitions {
    /// The change tick just before the states took their new values.
    tick: Tick,
    running: Option<Running>,
}

struct Running {
    observer: Entity,
    /// How many schedules are running, with `StateTransition` and without `OnExit` or `OnEnter`.
    depth: usize,
    /// The game is leaving the states that it is played in.
    ends_game: bool,
    actors_before: usize,
    actors_after_exit: usize,
}

pub(crate) fn install(app: &mut App) {
    // `StatesPlugin` may come later, and would not order the phases of a schedule that exists.
    setup_state_transitions_in_world(app.world_mut());
    app.init_resource::<Transitions>()
        .configure_sets(
            StateTransition,
            (
                Around::Before.before(Phase::DependentTransitions),
                (Around::AfterExit.after(Phase::ExitSchedules)).before(Phase::TransitionSchedules),
            ),
        )
        .add_systems(
            StateTransition,
            (
                (note_tick.after(Around::Before)).before(Phase::DependentTransitions),
                (begin
                    .after(Phase::DependentTransitions)
                    .after(reentry::Noticing))
                .before(Phase::ExitSchedules),
                end_exit.in_set(Around::AfterExit),
                end.after(Phase::EnterSchedules),
            ),
        );
}

fn note_tick(world: &mut World) {
    let tick = world.increment_change_tick();
    let mut transitions = world.resource_mut::<Transitions>();
    transitions.bypass_change_detection().tick = tick;
}

/// Only Bevy's systems for states have run since [`note_tick`], and they change no resource unless
/// there is a transition. Nothing else tells of one without the type of its state.
fn has_transition(world: &World) -> bool {
    let (since, now) = (
        world.resource::<Transitions>().tick,
        world.read_change_tick(),
    );
    let mut ids = world.resource_entities().iter().map(|(id, _)| id);
    ids.any(|id| {
        let ticks = world.get_resource_change_ticks_by_id(id);
        ticks.is_some_and(|ticks| ticks.is_changed(since, now))
    })
}

fn running_schedules(world: &World) -> usize {
    let schedules = world.get_resource::<Schedules>();
    schedules.map_or(0, |all| all.get_temporarily_removed().len())
}

fn begin(world: &mut World) {
    if !has_transition(world) {
        return;
    }
    let actors = count_actors(world);
    PluginState::of(world).exiting = Some(Exiting { actors });
    driver::hurry_if_exiting_state(world);
    placed::reveal_waiting(world);
    reentry::hide_loaded(world);
    let actors = count_actors(world);
    let states = world.get_resource::<GameStates>();
    let running = Running {
        ends_game: states.is_some_and(|it| it.previous.is_some() && it.current(world).is_none()),
        observer: world.add_observer(store_if_scoped).id(),
        depth: running_schedules(world),
        actors_before: actors,
        actors_after_exit: actors,
    };
    world.flush();
    world.resource_mut::<Transitions>().running = Some(running);
}

/// State scopes despawn from `StateTransition` itself. What `OnExit` or `OnEnter` despawns is the
/// game's own doing, such as a beaten enemy, and is destroyed, unless that exit ends the game.
fn store_if_scoped(
    despawn: OnDespawn<'_, '_, Saved>,
    world: &World,
    mut commands: Commands<'_, '_>,
) {
    let is_exiting = |savestone: &Savestone| savestone.lock().exiting.is_some();
    let is_teardown = |running: &Running| {
        (running.ends_game && world.get_resource().is_some_and(is_exiting))
            || running.depth == running_schedules(world)
    };
    if !world
        .resource::<Transitions>()
        .running
        .as_ref()
        .is_some_and(is_teardown)
    {
        return;
    }
    if let Some(restores) = world.get_resource::<Restores>() {
        let tracker = restores.shared();
        tracker.lock().is_unloading = true;
        commands.queue(move |_: &mut World| tracker.lock().is_unloading = false);
    }
    placed::store(world, despawn.entity);
}

fn end_exit(world: &mut World) {
    PluginState::of(world).exiting = None;
    reentry::show_loaded(world);
    if world.resource::<Transitions>().running.is_some() {
        let actors = count_actors(world);
        if let Some(running) = &mut world.resource_mut::<Transitions>().running {
            running.actors_after_exit = actors;
        }
    }
}

fn end(world: &mut World) {
    reentry::end_transition(world);
    teardown::end_if_played(world);
    let Some(running) = world.resource_mut::<Transitions>().running.take() else {
        return;
    };
    world.despawn(running.observer);
    let uncaptured = std::mem::take(&mut PluginState::of(world).uncaptured);
    let (before, left) = (running.actors_before, count_actors(world));
    let has_lost_any = running.actors_after_exit.min(left) < before;
    // Half of them or more went and none came, as on the way to a menu.
    let has_lost_most = left * 2 <= before && left <= running.actors_after_exit;
    if has_lost_any && (running.ends_game || has_lost_most) {
        teardown::begin(world, &uncaptured, running.ends_game);
    }
}
