//! Walk through three rooms with the arrow keys, and collect their coins. Escape pauses.

mod rooms;
mod save_menu;
mod saving;

use bevy::prelude::*;
use savestone_bevy::prelude::*;
use serde::{Deserialize, Serialize};

/// The hero moves this far with each key press.
const STEP: f32 = 80.0;

#[derive(States, Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Screen {
    #[default]
    Menu,
    Playing,
}

#[derive(Component)]
struct Hero;

#[derive(Component, Reflect)]
#[reflect(Component, SavedComponent, @SavedAs::new("coin"))]
struct Coin(u32);

#[derive(Resource, Default, Serialize, Deserialize)]
struct Purse(u32);

#[derive(Component)]
struct Score;

fn main() -> AppExit {
    let window = Window {
        title: "Three rooms".into(),
        resolution: (800, 450).into(),
        ..default()
    };
    App::new()
        .add_plugins(DefaultPlugins.set(WindowPlugin {
            primary_window: Some(window),
            ..default()
        }))
        .init_state::<Screen>()
        .init_resource::<Purse>()
        .add_plugins((rooms::plugin, save_menu::plugin, saving::plugin))
        .add_systems(Startup, |mut commands: Commands| {
            commands.spawn((Camera2d, Msaa::Off));
        })
        .add_systems(OnEnter(Screen::Playing), |mut commands: Commands| {
            commands.spawn((Score, Text::default(), DespawnOnExit(Screen::Playing)));
        })
        .add_systems(
            Update,
            (walk, collect, show_score)
                .chain()
                .run_if(in_state(save_menu::Pause::Running))
                .in_set(SavestoneSystems::Gameplay),
        )
        .run()
}

/// The parts of the hero that are not saved.
fn hero_parts() -> impl Bundle {
    let colour = Color::srgb_u8(240, 240, 255);
    (Hero, Sprite::from_color(colour, Vec2::new(36.0, 56.0)))
}

fn walk(
    keys: Res<ButtonInput<KeyCode>>,
    mut hero: Single<&mut Transform, With<Hero>>,
    mut camera: Single<&mut Transform, (With<Camera>, Without<Hero>)>,
) {
    let step = |key| f32::from(keys.just_pressed(key)) * STEP;
    let x = hero.translation.x + step(KeyCode::ArrowRight) - step(KeyCode::ArrowLeft);
    hero.translation.x = x.clamp(0.0, rooms::END);
    camera.translation.x = hero.translation.x;
}

fn collect(
    hero: Single<&Transform, With<Hero>>,
    coins: Query<(Entity, &Coin, &GlobalTransform)>,
    mut purse: ResMut<Purse>,
    mut commands: Commands,
) {
    for (entity, coin, place) in &coins {
        if (place.translation().x - hero.translation.x).abs() < STEP / 2.0 {
            purse.0 += coin.0;
            commands.entity(entity).despawn();
        }
    }
}

fn show_score(
    hero: Single<&Transform, With<Hero>>,
    purse: Res<Purse>,
    mut text: Single<&mut Text, With<Score>>,
) {
    let score = format!("Step {}, {} gold", hero.translation.x / STEP, purse.0);
    if text.0 != score {
        info!("{score}");
        text.0 = score;
    }
}
