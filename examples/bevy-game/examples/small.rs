use bevy::prelude::*;
use savestone_bevy::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(States, Clone, Debug, Default, PartialEq, Eq, Hash)]
enum Screen {
    #[default]
    Menu,
    Playing,
}

#[derive(Component, Serialize, Deserialize)]
struct Gold(u32);

fn main() -> AppExit {
    App::new()
        .add_plugins((DefaultPlugins, SavestonePlugin::new("gold-digger")))
        .init_state::<Screen>()
        .play_in_state(Screen::Playing)
        .save_component::<Gold>("gold")
        .autosave_on_exit()
        .add_systems(Startup, |mut commands: Commands| {
            commands.spawn(Camera2d);
        })
        .add_systems(OnEnter(Screen::Menu), |mut commands: Commands| {
            let text = Text::new("N: new game, C: continue");
            commands.spawn((text, DespawnOnExit(Screen::Menu)));
        })
        .add_systems(OnEnter(Screen::Playing), |mut commands: Commands| {
            // After a load, it has its saved gold before any system in `Update` sees it.
            let hero = (Placed::new("hero"), Gold(0), Text::default());
            commands.spawn((hero, DespawnOnExit(Screen::Playing)));
        })
        .add_systems(Update, menu.run_if(in_state(Screen::Menu)))
        .add_systems(Update, play.in_set(SavestoneSystems::Gameplay))
        .add_observer(|loaded: On<LoadFinished>, mut commands: Commands| {
            if loaded.result.is_ok() {
                commands.set_state(Screen::Playing);
            }
        })
        .run()
}

fn menu(keys: Res<ButtonInput<KeyCode>>, mut commands: Commands) {
    if keys.just_pressed(KeyCode::KeyN) {
        commands.load_game(LoadRequest::new_game());
    } else if keys.just_pressed(KeyCode::KeyC) {
        commands.load_game(LoadRequest::latest());
    }
}

fn play(
    keys: Res<ButtonInput<KeyCode>>,
    hero: Single<(&mut Gold, &mut Text)>,
    mut commands: Commands,
) {
    let (mut gold, mut text) = hero.into_inner();
    gold.0 += u32::from(keys.just_pressed(KeyCode::Space));
    text.0 = format!("{} gold. Space: dig, Escape: save and quit", gold.0);
    if keys.just_pressed(KeyCode::Escape) {
        commands.save_game("quick");
        commands.set_state(Screen::Menu);
    }
}
