use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use savestone::{Error, SaveKind, Slots, runtime::Clock};
use savestone_bevy::prelude::*;

use crate::game::{Health, Log, Tag, app, find, of, settle, tags, take, take_log};

#[test]
fn a_request_ends_in_one_event_for_observers_and_readers() {
    let folder = tempfile::tempdir().unwrap();
    let mut app = app(&Slots::in_dir(&folder));
    app.init_resource::<Log>()
        .add_observer(|saved: On<SaveFinished>, mut log: ResMut<Log>| {
            log.0.extend(saved.result.as_ref().unwrap().slot.clone());
        });
    app.world_mut().spawn((Saved, Tag(1)));
    let requests = ["a", "b"].map(|slot| app.world_mut().commands().save_game(slot));

    let finished = settle::<SaveFinished>(&mut app);
    let finished: Vec<_> = finished.iter().map(|saved| saved.request).collect();
    assert_eq!(finished, requests);
    assert_eq!(take_log(&mut app), ["a", "b"]);
    assert!(folder.path().join("b.sav").is_file());
}

#[test]
fn commands_of_one_frame_are_carried_out_in_order() {
    let mut app = app(&Slots::in_memory());
    app.on_build_region(|world, region, _| {
        if region.as_str() == "cave" {
            world.commands().spawn((Placed::new("bat"), Tag(2)));
        }
        Ok(())
    });
    app.world_mut().spawn((Saved, Tag(1)));
    let mut commands = app.world_mut().commands();
    commands.save_game("before");
    commands.enter_region("cave");
    commands.save_game("inside");
    commands.load_game("before");
    commands.enter_region("field");

    assert_eq!(settle::<RegionEntered>(&mut app).len(), 2);
    let live = |app: &App| app.world().resource::<Savestone>().live_regions();
    assert_eq!(live(&app), ["field".into()]);
    assert_eq!(tags(app.world_mut()).len(), 1);
    app.world_mut().load_game("inside").unwrap();
    assert_eq!(live(&app), ["cave".into()]);
    assert_eq!(tags(app.world_mut()).len(), 2);
}

#[test]
fn a_blocking_call_comes_after_earlier_commands_and_loses_no_event() {
    let mut app = app(&Slots::in_memory());
    let world = app.world_mut();
    world.spawn((Saved, Tag(1)));
    let request = world.commands().save_game("slot");
    world.load_game("slot").unwrap();
    assert_eq!(settle::<SaveFinished>(&mut app)[0].request, request);
}

#[test]
fn a_save_asked_for_in_the_last_frame_is_on_disk_when_the_app_ends() {
    let folder = tempfile::tempdir().unwrap();
    let mut first = app(&Slots::in_dir(&folder));
    first.world_mut().spawn((Saved, Tag(1), Health(3)));
    first.add_systems(Last, |mut commands: Commands| {
        commands.save_game("exit");
        commands.write_message(AppExit::Success);
    });
    first.update();
    assert!(take::<SaveFinished>(&mut first)[0].result.is_ok());

    let mut second = app(&Slots::in_dir(&folder));
    second.world_mut().load_game("exit").unwrap();
    assert_eq!(of(second.world_mut(), 1), Some(&Health(3)));
}

#[test]
fn an_observer_that_saves_forever_does_not_keep_the_app_from_ending() {
    let mut app = app(&Slots::in_memory());
    app.add_observer(|_: On<SaveFinished>, mut commands: Commands| {
        commands.save_game(SaveRequest::bytes());
    });
    app.world_mut().commands().save_game("slot");
    app.world_mut().write_message(AppExit::Success);
    app.update();
    assert!(take::<SaveFinished>(&mut app).len() > 1);
}

#[test]
fn a_cancelled_load_leaves_the_world_alone() {
    for is_behind_a_region in [false, true] {
        let mut app = app(&Slots::in_memory());
        app.configure_saves(|saves| {
            saves.on_level(|_, _| false);
            Ok(())
        });
        let world = app.world_mut();
        let hero = world.spawn((Saved, Tag(1))).id();
        world.save_game("slot").unwrap();
        let mut requests = vec![world.commands().load_game("slot")];
        if is_behind_a_region {
            world.commands().enter_region("cave");
            requests.insert(0, world.commands().load_game("slot"));
        }
        app.update();
        let progress = take::<RequestProgress>(&mut app);
        assert_eq!(progress[0].request, *requests.last().unwrap());

        for &request in &requests {
            app.world_mut().commands().cancel_request(request);
        }
        let ended = settle::<LoadFinished>(&mut app);
        assert_eq!(
            ended.iter().map(|end| end.request).collect::<Vec<_>>(),
            requests
        );
        assert!(
            ended
                .iter()
                .all(|end| matches!(end.result, Err(Error::Cancelled)))
        );
        assert_eq!(find(app.world_mut(), 1), hero);
    }
}

#[test]
fn the_timer_autosaves() {
    let seconds = Arc::new(AtomicU64::new(0));
    let now = Arc::clone(&seconds);
    let mut app = app(&Slots::in_memory());
    app.configure_saves(|saves| {
        saves.manager_mut().settings_mut().clock =
            Clock::new(move || Duration::from_secs(now.load(Ordering::Relaxed)));
        saves.autosave_mut().interval = Some(Duration::from_secs(60));
        Ok(())
    });
    app.world_mut().spawn((Saved, Tag(1)));
    assert!(settle::<SaveFinished>(&mut app).is_empty());
    seconds.store(61, Ordering::Relaxed);
    let saved = settle::<SaveFinished>(&mut app).remove(0);
    assert_eq!(saved.result.unwrap().kind, SaveKind::Auto);
}

#[test]
fn a_menu_gets_the_slots_newest_first() {
    let folder = tempfile::tempdir().unwrap();
    let mut app = app(&Slots::in_dir(&folder));
    for slot in ["b", "a", "c"] {
        app.world_mut().save_game(slot).unwrap();
    }
    app.world_mut().commands().list_saves();
    let listed = settle::<SavesListed>(&mut app).remove(0).result.unwrap();
    assert!(listed.iter().map(|slot| &slot.name).eq(["c", "a", "b"]));

    app.world_mut().commands().list_saves();
    app.world_mut().finish_saves();
    assert_eq!(take::<SavesListed>(&mut app).len(), 1);
}

#[test]
fn a_request_made_on_the_saves_keeps_its_id_and_can_be_cancelled() {
    let mut app = app(&Slots::in_memory());
    let mut savestone = app.world_mut().resource_mut::<Savestone>();
    let request = savestone.saves().unwrap().request_save("slot");
    app.world_mut().commands().cancel_request(request);
    let saved = settle::<SaveFinished>(&mut app).remove(0);
    assert_eq!(saved.request, request);
    assert!(matches!(saved.result, Err(Error::Cancelled)));
}
