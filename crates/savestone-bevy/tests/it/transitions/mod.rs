//! Games that build their level in `OnEnter`, and go in and out of it.

mod entering;
mod links;
mod saving;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_state::{app::StatesPlugin, prelude::*};
use savestone::Slots;
use savestone_bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::game::{Health, Tag, app, frames, settle};

#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Screen {
    #[default]
    Menu,
    Playing,
    Cave,
}

#[derive(SubStates, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[source(Screen = Screen::Playing)]
enum Mode {
    #[default]
    Walking,
    Sailing,
}

const SCOPE: DespawnOnExit<Screen> = DespawnOnExit(Screen::Playing);

fn game(slots: &Slots) -> App {
    let mut app = app(slots);
    app.add_plugins(StatesPlugin).init_state::<Screen>();
    app
}

fn go<S: bevy_state::state::FreelyMutableState>(app: &mut App, state: S) {
    app.world_mut().resource_mut::<NextState<S>>().set(state);
    frames(app, 2);
}

/// It enters `Playing` after each load, as the first game of the manual does.
fn with_level_in_on_enter(slots: &Slots) -> App {
    let mut app = game(slots);
    app.play_in_state(Screen::Playing)
        .add_systems(OnEnter(Screen::Playing), |mut commands: Commands| {
            commands.spawn((
                Placed::new("hero"),
                Tag(1),
                Health(100),
                SCOPE,
                children![Name::new("hand")],
            ));
            commands.spawn((Placed::new("sword"), Tag(2), Health(5), SCOPE));
        })
        .add_observer(|loaded: On<LoadFinished>, mut commands: Commands| {
            if loaded.result.is_ok() {
                commands.set_state(Screen::Playing);
            }
        });
    app
}

fn start(app: &mut App, request: LoadRequest<savestone_bevy::Bevy>) {
    app.update();
    app.world_mut().commands().load_game(request);
    settle::<LoadFinished>(app);
    frames(app, 3);
}
