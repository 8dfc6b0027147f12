//! Protecting the saves from a world that a transition has torn down, though some actors may be left.

use bevy_ecs::{change_detection::Tick, prelude::*};
use savestone::RequestId;

use super::game_states::GameStates;
use crate::{
    driver,
    resource::PluginState,
    scan::{actor_archetypes, count_actors},
};

/// The world counts as torn down, in a game that has not said when it is played.
#[derive(Resource)]
struct Guessed {
    survivors: usize,
    since: Tick,
}

#[derive(Resource)]
struct HasWarned;

/// `uncaptured` are the saves that were meant for the world before.
pub(super) fn begin(world: &mut World, uncaptured: &[RequestId], ends_game: bool) {
    // It fails in the transition that a load makes, which brings its own actors.
    let _ = driver::with_session(world, |session| {
        for _ in uncaptured.iter().filter(|&&save| session.cancel(save)) {
            tracing::error!(
                "a save was cancelled, since a state transition tore the world down while it waited \
                 for a model or a hold; change the state after `SaveFinished`"
            );
        }
        let has_timer = session.saves().autosave().interval.is_some();
        let world = session.host().world_mut();
        if !world.contains_resource::<GameStates>() {
            guess(world, has_timer);
        } else if !ends_game {
            return;
        }
        session.saves().set_torn_down(true);
    });
}

fn guess(world: &mut World, has_timer: bool) {
    let (survivors, since) = (count_actors(world), world.increment_change_tick());
    world.insert_resource(Guessed { survivors, since });
    let has_autosaves = has_timer || PluginState::of(world).autosaves_on_exit;
    if has_autosaves && !world.contains_resource::<HasWarned>() {
        world.insert_resource(HasWarned);
        tracing::warn!(
            "a state transition despawned half the actors or more, so until one appears or changes, \
             autosaves do not become \"continue\"; say when the game is being played with `play_in_state`"
        );
    }
}

/// An actor that appears or changes shows that the game has gone on, as after a battle.
pub(super) fn end_if_played(world: &mut World) {
    let Some(&Guessed { survivors, since }) = world.get_resource() else {
        return;
    };
    let now = world.read_change_tick();
    let has_changed = |entity: EntityRef<'_>| {
        let mut ticks = (entity.archetype().iter_components())
            .filter_map(|id| entity.get_change_ticks_by_id(id));
        ticks.any(|ticks| ticks.is_changed(since, now))
    };
    let is_played = count_actors(world) > survivors
        || (actor_archetypes(world).flat_map(|archetype| archetype.entities()))
            .any(|actor| world.get_entity(actor.id()).is_ok_and(has_changed));
    if is_played && let Some(saves) = &mut PluginState::of(world).saves {
        saves.set_torn_down(false);
        world.remove_resource::<Guessed>();
    }
}
