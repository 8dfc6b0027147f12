//! Bevy's plugin, whose commands wait for the load before them.

use bevy_app::App;
use bevy_ecs::prelude::*;
use savestone::Slots;
use savestone_bevy::{Bevy, prelude::*};

use crate::{
    engines::{TestEngine, add_hooks},
    fault::{called, for_every_fault},
    parts::{Health, Sound},
};

#[derive(Resource, Default)]
struct Results(Vec<&'static str>);

fn app() -> App {
    let mut app = App::new();
    add_hooks(app.world_mut());
    app.add_plugins(SavestonePlugin::with_slots(Slots::in_memory()))
        .save_component::<Health>("health")
        .add_spawner("beast", |_| called("spawner"))
        .init_resource::<Results>()
        .add_observer(|on: On<LoadFinished>, mut results: ResMut<'_, Results>| {
            results
                .0
                .push(on.result.as_ref().map_or("failed", |_| "loaded"));
        })
        .add_observer(|_: On<SavesListed>, mut results: ResMut<'_, Results>| {
            results.0.push("listed");
        });
    let world = app.world_mut();
    world.spawn_batch([1, 2].map(|health| (Class::new("beast"), Health(health))));
    world.save_game("good").unwrap();
    app
}

#[test]
fn a_load_that_panics_finishes_once_and_later_commands_go_on() {
    let callbacks = [&["spawner"], Bevy::ON_INSERT, Bevy::ON_DESPAWN].concat();
    for_every_fault(&callbacks, |fault| {
        let mut app = app();
        let world = app.world_mut();
        world.commands().load_game("good");
        world.commands().list_saves();
        let ((), failed) = fault.during(|| world.finish_saves())?;
        assert_eq!(world.resource::<Results>().0, ["failed", "listed"]);
        assert!(Bevy::is_at_rest(world) && !world.resource::<Savestone>().is_busy());

        world.load_game("good").unwrap();
        assert_eq!(world.query::<&Health>().iter(world).count(), 2, "{failed}");
        Some(failed)
    });
}

#[test]
#[ignore = "a part for the next test to run"]
fn child() {
    if std::env::var_os("SAVESTONE_ABORT").is_none() {
        return;
    }
    for_every_fault(&[], |fault| {
        let mut app = App::new();
        app.add_plugins(SavestonePlugin::with_slots(Slots::in_memory()));
        let world = app.world_mut();
        world.spawn((Saved, Sound));
        world.save_game("good").unwrap();
        Some(fault.during(|| world.load_game("good"))?.1)
    });
}

#[cfg(unix)]
#[test]
fn a_drop_that_corrupts_the_world_ends_the_process_before_anything_is_saved() {
    use std::os::unix::process::ExitStatusExt;
    const SIGABRT: i32 = 6;

    let folder = tempfile::tempdir().unwrap();
    let child = std::process::Command::new(std::env::current_exe().unwrap())
        .args(["--ignored", "--exact", "plugin::child"])
        .env("SAVESTONE_ABORT", "1")
        .current_dir(&folder)
        .output();
    assert_eq!(child.unwrap().status.signal(), Some(SIGABRT));
}
