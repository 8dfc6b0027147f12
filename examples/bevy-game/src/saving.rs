//! All of the game's saving, apart from its menu.

use std::time::Duration;

use bevy::{prelude::*, world_serialization::WorldInstanceReady};
use savestone_bevy::{BoxError, LevelLoading, prelude::*};

use crate::{Hero, Purse, Screen, hero_parts, rooms::Rooms};

pub fn plugin(app: &mut App) {
    app.add_plugins(SavestonePlugin::new("savestone-three-rooms"))
        .play_in_state(Screen::Playing)
        .save_component::<Transform>("transform")
        .save_resource::<Purse>("purse")
        .add_spawner("hero", |mut hero| _ = hero.insert(hero_parts()))
        .add_region_builder(build)
        .autosave_on_exit()
        .count_virtual_play_time()
        .thumbnail_with_screenshots()
        .configure_saves(|saves| {
            saves.autosave_mut().interval = Some(Duration::from_secs(120));
            Ok(())
        })
        .add_observer(|ready: On<WorldInstanceReady>, mut commands: Commands| {
            commands.entity(ready.entity).remove::<LevelLoading>();
        })
        .add_systems(Update, stream.in_set(SavestoneSystems::Gameplay));
}

fn build(world: &mut World, region: &RegionName, visit: Visit) -> Result<(), BoxError> {
    let scope = DespawnOnExit(Screen::Playing);
    if let Some(scene) = world.resource::<Rooms>().scene(region) {
        world.spawn((scene, LevelLoading, scope));
    } else if visit == Visit::First {
        world.spawn((Class::new("hero"), hero_parts(), scope));
    }
    Ok(())
}

fn stream(
    hero: Single<&Transform, With<Hero>>,
    rooms: Res<Rooms>,
    saves: Res<Savestone>,
    mut commands: Commands,
) {
    let (near, live) = (rooms.near(hero.translation.x), saves.live_regions());
    for room in near.iter().filter(|room| !live.contains(room)) {
        commands.enter_region(room.clone());
    }
    for room in live.iter().filter(|room| !near.contains(room)) {
        commands.leave_region(room.clone());
    }
}
