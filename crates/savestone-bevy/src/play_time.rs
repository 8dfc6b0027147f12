//! Counting play time on Bevy's virtual clock.

use std::{
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use bevy_app::{App, First};
use bevy_ecs::prelude::*;
use bevy_time::{Time, TimeSystems, Virtual};

use crate::resource::configure_saves;

#[track_caller]
pub(crate) fn follow_virtual_clock(app: &mut App) {
    // The saves are asked for the play time where there is no world.
    let elapsed = Arc::new(Mutex::new(Duration::ZERO));
    let shared = Arc::clone(&elapsed);
    configure_saves(app, |saves| {
        saves.set_play_clock(move || *shared.lock().unwrap_or_else(PoisonError::into_inner));
        Ok(())
    });
    let copy = move |time: Res<'_, Time<Virtual>>| {
        *elapsed.lock().unwrap_or_else(PoisonError::into_inner) = time.elapsed();
    };
    app.add_systems(First, copy.after(TimeSystems));
}
