//! Where regions, listings and `with_saves` stand among the saves and loads.

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use savestone::{Slots, runtime::Clock};
use savestone_bevy::{prelude::*, saved};

use crate::game::{Health, Log, Tag, bare_app, on, settle, take, take_log};

fn app(slots: &Slots) -> App {
    let mut app = bare_app(slots, 0);
    app.init_resource::<Log>()
        .add_observer(|on: On<SaveFinished>, mut log: ResMut<Log>| {
            let slot = on.result.as_ref().map(|report| report.slot.clone());
            log.0.push(slot.ok().flatten().unwrap_or("failed".into()));
        })
        .add_observer(|_: On<LoadFinished>, mut log: ResMut<Log>| log.0.push("loaded".into()))
        .add_observer(|_: On<RegionEntered>, mut log: ResMut<Log>| log.0.push("entered".into()));
    app.world_mut().spawn((Saved, Tag(1)));
    app
}

fn regions_in(app: &mut App, slot: &str) -> Vec<RegionName> {
    app.world_mut().load_game(slot).unwrap();
    app.world().resource::<Savestone>().live_regions()
}

#[test]
fn a_region_command_waits_for_every_save_before_it() {
    let mut app = app(&Slots::in_memory());
    let mut commands = app.world_mut().commands();
    commands.save_game("first");
    commands.save_game("second");
    commands.enter_region("cave");
    commands.save_game("inside");
    commands.leave_region("cave");
    settle::<RegionLeft>(&mut app);
    assert_eq!(regions_in(&mut app, "second"), []);
    assert_eq!(regions_in(&mut app, "inside"), ["cave".into()]);
}

#[test]
fn a_region_command_waits_for_a_load_that_was_made_on_the_saves() {
    let mut app = app(&Slots::in_memory());
    app.world_mut().save_game("slot").unwrap();
    let mut commands = app.world_mut().commands();
    commands.with_saves(|session| _ = session.saves().request_load("slot"));
    commands.enter_region("cave");
    settle::<LoadFinished>(&mut app);
    assert_eq!(take_log(&mut app), ["loaded", "entered"]);
}

#[test]
fn events_come_in_the_order_of_their_commands() {
    for is_blocking in [false, true] {
        let mut app = app(&Slots::in_memory());
        let mut commands = app.world_mut().commands();
        commands.save_game("a");
        commands.load_game("a");
        commands.enter_region("cave");
        commands.with_saves(|session| _ = session.saves().request_save("b"));
        commands.save_game("c");
        if is_blocking {
            app.world_mut().finish_saves();
        }
        settle::<SaveFinished>(&mut app);
        assert_eq!(take_log(&mut app), ["a", "loaded", "entered", "b", "c"]);
    }
}

#[test]
fn a_region_is_entered_in_the_frame_of_a_save_that_waits_or_takes_frames() {
    for request in [SaveRequest::autosave(), SaveRequest::quick()] {
        let mut app = app(&Slots::in_memory());
        app.save_component::<Health>(saved("health").tracked());
        let world = app.world_mut();
        world.spawn_batch((0..1000).map(|health| (Saved, Health(health))));
        let hold = world.with_saves(|session| {
            let settings = session.saves().manager_mut().settings_mut();
            (settings.clock, settings.budget) = (Clock::new(|| Duration::ZERO), Duration::ZERO);
            Ok(session.saves().hold_autosave())
        });
        world.commands().save_game(request);
        world.commands().enter_region("cave");
        app.update();
        assert_eq!(take_log(&mut app), ["entered"]);
        drop(hold);
        assert!(settle::<SaveFinished>(&mut app)[0].result.is_ok());
    }
}

#[test]
fn a_region_that_a_hook_asks_for_is_entered_in_the_frame_of_the_load() {
    let mut app = app(&Slots::in_memory());
    app.world_mut().save_game("slot").unwrap();
    app.add_observer(|_: on!(Add, Tag), mut commands: Commands| commands.enter_region("cave"));
    app.world_mut().commands().load_game("slot");
    while take::<LoadFinished>(&mut app).is_empty() {
        app.update();
    }
    assert_eq!(take_log(&mut app), ["loaded", "entered"]);
}

#[test]
fn a_blocking_save_follows_a_waiting_switch_of_the_profile() {
    let [ann, bob] = [(); 2].map(|()| Slots::in_memory());
    let (mut app, next) = (app(&ann), bob.clone());
    let world = app.world_mut();
    world.commands().save_game("before");
    (world.commands()).with_saves(|session| session.saves().set_slots(next));
    world.save_game("after").unwrap();
    assert!(ann.exists("before").wait().unwrap() && bob.exists("after").wait().unwrap());
}
