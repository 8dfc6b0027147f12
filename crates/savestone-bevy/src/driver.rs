//! Running the saves: handing them the commands, ticking them, and posting their events.
//!
//! The saves decide the order of all work. Commands are handed over as they came.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use bevy_ecs::prelude::*;
use savestone::{Error, Event, Pending, RuntimeError, Session};

use crate::{
    Bevy, LoadFinished, PlaythroughErased, RecordsArrived, RegionEntered, RequestProgress,
    Restores, SaveFinished, SavesListed, levels,
    outbox::{Outbox, Wait, deliver_all, post, post_after},
    placed,
    resource::{Exiting, PluginState},
    scan::count_actors,
};

/// An observer that answers each save with another must not keep a frame or an exit from ending.
const MAX_ROUNDS: usize = 32;

/// Runs `work` with the saves and the world, then delivers the events. The resource stays in the
/// world meanwhile, so hooks can still issue commands.
pub(crate) fn with_session<R>(
    world: &mut World,
    work: impl FnOnce(&mut Session<'_, Bevy>) -> R,
) -> Result<R, Error> {
    // Entities that commands have only reserved so far belong to this instant.
    world.flush();
    #[cfg(feature = "reflect")]
    crate::reflect::register_opted_in(world);
    levels::sync(world);
    let outcome = lend_saves(world, work)?;
    settle(world);
    Ok(outcome)
}

fn lend_saves<R>(
    world: &mut World,
    work: impl FnOnce(&mut Session<'_, Bevy>) -> R,
) -> Result<R, Error> {
    let state = PluginState::installed(world);
    let mut saves = state.saves.take().ok_or(RuntimeError::Restoring)?;
    state.moments.record(saves.moment());
    Restores::tracker(world).lock().forget_ended();
    // The saves go back even if a callback panics.
    let outcome = catch_unwind(AssertUnwindSafe(|| work(&mut saves.with(world))));
    PluginState::of(world).saves = Some(saves);
    let outcome = outcome.unwrap_or_else(|panic| resume_unwind(panic));
    world.flush();
    Ok(outcome)
}

/// Gives the placed actors that have appeared their records, and delivers the events. Observers of
/// those may spawn more.
fn settle(world: &mut World) {
    for _ in 0..MAX_ROUNDS {
        if placed::has_records_due(world) {
            levels::sync(world);
            let _ = lend_saves(world, |session| session.apply_waiting_records());
        }
        placed::review(world);
        deliver_all(world);
        if !placed::has_records_due(world) {
            break;
        }
    }
    let awaits_level = world.get_resource().is_some_and(Outbox::has_events);
    PluginState::of(world).awaits_level = awaits_level;
}

/// Runs between the schedules of a frame, for what the one before has spawned.
pub(crate) fn apply_records(world: &mut World) {
    if PluginState::of(world).saves.is_some() {
        levels::sync(world);
        settle(world);
    }
}

pub(crate) fn state<'a>(session: &'a mut Session<'_, Bevy>) -> &'a mut PluginState {
    PluginState::of(session.host().world_mut())
}

/// One frame's work.
pub(crate) fn tick(world: &mut World) {
    // If the saves are at work already, the commands wait for the next frame.
    let _ = with_session(world, |session| {
        hand_over_commands(session);
        post_events(session, Session::tick);
        // Hooks may have issued more.
        hand_over_commands(session);
        // In order, so that a menu is never left with the older of two listings.
        while let Some(result) = state(session).listings.front_mut().and_then(Pending::poll) {
            state(session).listings.pop_front();
            post(session.host().world_mut(), SavesListed { result });
        }
    });
}

/// Ends a frame. The saves that it asked for begin now, since the app may be dropped before the next.
pub(crate) fn start_saves(world: &mut World) {
    if PluginState::of(world).may_have_new_save {
        let _ = with_session(world, |session| {
            hand_over_commands(session);
            session.start_saves();
        });
    }
}

/// If a state is being exited, has the commands so far act on the world now, before the state's scopes
/// despawn it.
pub(crate) fn hurry_if_exiting_state(world: &mut World) {
    let Some(before) = PluginState::of(world).exiting else {
        return;
    };
    // Another system of this exit has cleaned up first, so a save must not pass for the whole game.
    let is_late = count_actors(world) < before.actors;
    let _ = with_session(world, |session| {
        let mark = |session: &mut Session<'_, Bevy>, is_torn_down| {
            if is_late {
                session.saves().set_torn_down(is_torn_down);
            }
        };
        mark(session, true);
        hand_over_commands(session);
        state(session).uncaptured = session.capture_now();
        mark(session, false);
    });
    // Those of a region that was left are stored.
    let actors = count_actors(world);
    PluginState::of(world).exiting = Some(if is_late { before } else { Exiting { actors } });
}

/// The last frame, or the last before a phone may end the app.
pub(crate) fn exit(world: &mut World) {
    PluginState::of(world).is_last_frame = true;
    finish(world);
    if PluginState::of(world).autosaves_on_exit {
        let _ = with_session(world, |session| session.autosave_now());
        finish(world);
    }
    PluginState::of(world).is_last_frame = false;
}

/// Carries out everything, including what observers then ask for, and waits for storage.
#[cfg(not(target_arch = "wasm32"))]
pub(crate) fn finish(world: &mut World) {
    for _ in 0..MAX_ROUNDS {
        let finished = with_session(world, |session| {
            hand_over_commands(session);
            post_events(session, Session::finish);
            while let Some(result) = state(session).listings.pop_front().map(Pending::wait) {
                post(session.host().world_mut(), SavesListed { result });
            }
        });
        if finished.is_err() || PluginState::of(world).inbox.is_empty() {
            return;
        }
    }
    tracing::error!("observers keep asking for saves or loads; the last of them were not made");
}

/// A browser cannot wait, so this only starts what it can.
#[cfg(target_arch = "wasm32")]
pub(crate) fn finish(world: &mut World) {
    for _ in 0..MAX_ROUNDS {
        if world.get_resource().is_some_and(crate::Savestone::is_busy) {
            tick(world);
        }
    }
}

/// Commands that hooks issue meanwhile stay in the inbox, so that this always ends.
pub(crate) fn hand_over_commands(session: &mut Session<'_, Bevy>) {
    state(session).may_have_new_save = false;
    for _ in 0..state(session).inbox.len() {
        if let Some(command) = state(session).inbox.pop_front() {
            command(session);
        }
    }
}

/// Runs `work`, and posts the events that it returns as Bevy's.
pub(crate) fn post_events<'a>(
    session: &mut Session<'a, Bevy>,
    work: fn(&mut Session<'a, Bevy>) -> Vec<Event>,
) {
    for event in work(session) {
        let world = session.host().world_mut();
        match event {
            Event::Progress(request, fraction) => {
                post(world, RequestProgress { request, fraction })
            }
            Event::Saved(request, result) => post(world, SaveFinished { request, result }),
            Event::Loaded(request, result) => {
                let wait = result.as_ref().map_or(Wait::Nothing, |_| Wait::AllLevels);
                Restores::tracker(world).lock().note_load();
                post_after(world, wait, LoadFinished { request, result });
            }
            Event::Erased(request, result) => post(world, PlaythroughErased { request, result }),
            Event::Entered(region, result) => {
                post_after(
                    world,
                    Wait::LevelOf(region.clone()),
                    RegionEntered { region, result },
                );
            }
            Event::Arrived(report) => post(world, RecordsArrived { report }),
            _ => {}
        }
    }
}
