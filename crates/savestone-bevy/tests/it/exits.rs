//! The ways in which an app ends.

use std::path::Path;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use savestone::Slots;
use savestone_bevy::prelude::*;

use crate::game::{Health, Tag, app, bare_app, healths, in_update, manual_clock};

fn playing(folder: &Path) -> App {
    let mut game = app(&Slots::in_dir(folder));
    game.world_mut().spawn((Saved, Tag(1), Health(70)));
    game.update();
    game
}

fn continued(folder: &Path) -> Option<Vec<(u32, u32)>> {
    let mut game = app(&Slots::in_dir(folder));
    game.world_mut().load_game(LoadRequest::latest()).ok()?;
    Some(healths(&mut game))
}

#[test]
fn saves_are_written_when_the_app_is_dropped_without_an_exit() {
    let folder = tempfile::tempdir().unwrap();
    let mut game = playing(folder.path());
    in_update(&mut game, |mut commands: Commands| {
        commands.save_game("first");
        commands.save_game("second");
    });
    game.update();
    drop(game);
    assert!(folder.path().join("first.sav").exists() && folder.path().join("second.sav").exists());
    assert_eq!(continued(folder.path()), Some(vec![(1, 70)]));
}

#[test]
fn an_exit_autosaves_if_the_game_has_asked_for_that() {
    for is_asked in [true, false] {
        let folder = tempfile::tempdir().unwrap();
        let mut game = playing(folder.path());
        if is_asked {
            game.autosave_on_exit();
        }
        game.add_systems(Last, |mut exit: MessageWriter<AppExit>| {
            _ = exit.write(AppExit::Success)
        });
        game.update();
        assert_eq!(continued(folder.path()), is_asked.then(|| vec![(1, 70)]));
    }
}

#[cfg(feature = "window")]
#[test]
fn a_suspend_writes_what_was_asked_for_within_its_frame() {
    for is_autosave in [true, false] {
        let folder = tempfile::tempdir().unwrap();
        let mut game = playing(folder.path());
        match is_autosave {
            true => _ = game.autosave_on_exit(),
            false => in_update(&mut game, |mut commands: Commands| {
                _ = commands.save_game("slot")
            }),
        }
        game.world_mut()
            .write_message(bevy_window::AppLifecycle::WillSuspend);
        game.update();
        assert_eq!(continued(folder.path()), Some(vec![(1, 70)]));
    }
}

#[test]
fn a_small_tracked_save_is_written_when_the_app_is_dropped() {
    let slots = Slots::in_memory();
    let mut app = bare_app(&slots, 0);
    // It stands still, so the capture takes no time.
    let _clock = manual_clock(&mut app);
    app.save_component(savestone_bevy::saved::<Health>("health").tracked());
    app.world_mut().spawn((Saved, Tag(1), Health(1)));
    in_update(&mut app, |mut commands: Commands| {
        _ = commands.save_game("slot")
    });
    app.update();
    drop(app);
    assert_eq!(slots.list().wait().unwrap().len(), 1);
}
