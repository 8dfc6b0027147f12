//! A save that encodes ahead, over several frames, is still one instant of the world.

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use proptest::{
    prelude::*,
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};
use savestone::{Code, SaveReport, Slots, runtime::Clock};
use savestone_bevy::{prelude::*, saved};
use serde::{Deserialize, Serialize};

use crate::game::{Health, Tag, Target, bare_app, tags, take};

/// More than a frame with no time to spare encodes.
const CROWD: u32 = 300;
const REGIONS: [&str; 3] = ["east", "west", "north"];

/// The number of frames that have been played.
#[derive(Resource, Default, Serialize, Deserialize)]
struct Frame(usize);

/// Each number picks among the entities or the regions that there are.
#[derive(Clone, Copy, Debug)]
enum Step {
    Hurt(usize),
    HurtEvery(usize),
    Replace(usize),
    Lose(usize),
    Aim(usize, usize),
    Spawn(usize),
    SpawnUnsaved,
    Adopt,
    Despawn(usize),
    /// A new entity takes the index of an old one, which Bevy would hold back for a while.
    Recycle(usize),
    Disable(usize),
    Move(usize, usize),
    Stream(usize),
}

fn steps() -> impl Strategy<Value = Vec<Vec<Step>>> {
    // Few, so that steps meet on one entity. The newest ones are the lowest.
    let pick = || prop_oneof![0..6_usize, 0..CROWD as usize];
    let step = prop_oneof![
        2 => pick().prop_map(Step::Hurt),
        1 => (5..40_usize).prop_map(Step::HurtEvery),
        2 => pick().prop_map(Step::Replace),
        2 => pick().prop_map(Step::Lose),
        3 => (pick(), pick()).prop_map(|(from, to)| Step::Aim(from, to)),
        2 => pick().prop_map(Step::Spawn),
        1 => Just(Step::SpawnUnsaved),
        1 => Just(Step::Adopt),
        2 => pick().prop_map(Step::Despawn),
        2 => pick().prop_map(Step::Recycle),
        1 => pick().prop_map(Step::Disable),
        1 => (pick(), pick()).prop_map(|(who, to)| Step::Move(who, to)),
        1 => pick().prop_map(Step::Stream),
    ];
    prop::collection::vec(prop::collection::vec(step, 0..6), 10)
}

fn play(world: &mut World, step: Step, number: u32) {
    let all: Vec<_> = tags(world).into_iter().rev().map(|(_, at)| at).collect();
    let pick = |index: usize| all[index % all.len()];
    let mut live = world.resource::<Savestone>().live_regions();
    live.sort();
    let region = |index: usize| live.get(index % (live.len() + 1)).cloned().map(InRegion);
    let hurt = |world: &mut World, entity| {
        if let Some(mut health) = world.get_mut::<Health>(entity) {
            health.0 += 1;
        }
    };
    match step {
        Step::Hurt(who) => hurt(world, pick(who)),
        Step::HurtEvery(nth) => all.iter().step_by(nth).for_each(|&who| hurt(world, who)),
        Step::Replace(who) => _ = world.entity_mut(pick(who)).insert(Health(number)),
        Step::Lose(who) => _ = world.entity_mut(pick(who)).remove::<(Health, Target)>(),
        Step::Aim(from, to) => _ = world.entity_mut(pick(from)).insert(Target(pick(to))),
        Step::Spawn(place) => {
            let mut entity = world.spawn((Saved, Tag(number), Health(number), Target(pick(place))));
            region(place).map(|region| entity.insert(region));
        }
        Step::SpawnUnsaved => _ = world.spawn((Tag(number), Health(number))),
        Step::Adopt => all
            .iter()
            .for_each(|&who| _ = world.entity_mut(who).insert(Saved)),
        Step::Despawn(who) => _ = world.despawn(pick(who)),
        Step::Recycle(who) => {
            let heir = world.despawn_no_free(pick(who)).unwrap();
            let mut heir = world.spawn_at(heir, (Saved, Tag(number))).unwrap();
            if who % 2 == 0 {
                heir.insert(Health(number));
            }
        }
        Step::Disable(who) => _ = world.entity_mut(pick(who)).insert(Disabled),
        Step::Move(who, to) => {
            let mut entity = world.entity_mut(pick(who));
            region(to).map(|region| entity.insert(region));
        }
        Step::Stream(index) => {
            let name = REGIONS[index % REGIONS.len()];
            let streamed = world.with_saves(|saves| match live.contains(&name.into()) {
                true => saves.leave_region(name).map(drop),
                false => saves.enter_region(name).map(drop),
            });
            streamed.unwrap();
        }
    }
}

fn empty_app() -> App {
    let mut app = bare_app(&Slots::in_memory(), 0);
    app.save_component::<Health>(saved("health").tracked())
        .save_component::<Target>(saved("target").tracked())
        .init_resource::<Frame>()
        .save_resource::<Frame>("frame")
        .configure_saves(|saves| {
            // Every frame is out of time from its start.
            let settings = saves.manager_mut().settings_mut();
            (settings.clock, settings.budget) = (Clock::new(|| Duration::ZERO), Duration::ZERO);
            Ok(())
        });
    app
}

fn enter_all(world: &mut World) {
    for region in REGIONS {
        world
            .with_saves(|saves| saves.enter_region(region))
            .unwrap();
    }
}

fn crowded_app() -> App {
    let mut app = empty_app();
    let world = app.world_mut();
    enter_all(world);
    let crowd: Vec<_> = (0..CROWD)
        .map(|tag| world.spawn((Saved, Tag(tag), Health(tag))).id())
        .collect();
    for (index, &entity) in crowd.iter().enumerate() {
        if let Some(&region) = REGIONS.get(index % 8) {
            world.entity_mut(entity).insert(InRegion::new(region));
        }
        if index % 5 == 0 {
            let target = crowd[crowd.len() - 1 - index / 5];
            world.entity_mut(entity).insert(Target(target));
        }
    }
    app
}

fn play_frame(world: &mut World, frames: &[Vec<Step>]) {
    let frame = world.resource::<Frame>().0;
    for (index, &step) in frames.get(frame).into_iter().flatten().enumerate() {
        play(world, step, CROWD + (frame * 10 + index) as u32);
    }
    world.resource_mut::<Frame>().0 += 1;
}

/// Saves in the background, with `play` between the frames.
fn save_while(app: &mut App, mut play: impl FnMut(&mut World)) -> SaveReport {
    app.world_mut().commands().save_game(SaveRequest::bytes());
    loop {
        app.update();
        if let Some(saved) = take::<SaveFinished>(app).pop() {
            return saved.result.unwrap();
        }
        if take::<RequestProgress>(app).is_empty() {
            app.world_mut().finish_saves();
            return take::<SaveFinished>(app).remove(0).result.unwrap();
        }
        play(app.world_mut());
    }
}

/// The frame of a save, and a line for each entity in it.
fn contents(file: Vec<u8>) -> (usize, Vec<String>) {
    let mut app = empty_app();
    let world = app.world_mut();
    world.load_game(LoadRequest::bytes(file)).unwrap();
    enter_all(world);
    let lines = tags(world).into_iter().map(|(tag, entity)| {
        let entity = world.entity(entity);
        let target = entity
            .get()
            .map(|target: &Target| world.get::<Tag>(target.0));
        let (health, region) = (entity.get::<Health>(), entity.get::<InRegion>());
        let disabled = entity.contains::<Disabled>();
        format!("{tag:?} {health:?} {target:?} {region:?} {disabled}")
    });
    (world.resource::<Frame>().0, lines.collect())
}

fn untracked_changes(report: &SaveReport) -> u64 {
    report.process.notes.count_code(Code::UNTRACKED_CHANGE)
}

#[test]
fn a_background_save_equals_a_one_tick_capture_of_its_last_frame() {
    let config = Config {
        cases: 24,
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let outcome = runner.run(&steps(), |frames| {
        let background = save_while(&mut crowded_app(), |world| play_frame(world, &frames));
        // A debug build writes a fresh capture, and reports where the one made ahead differs.
        prop_assert_eq!(untracked_changes(&background), 0);
        let (frame, lines) = contents(background.bytes);
        prop_assert!(frame >= 3, "it took {frame} frames, so it was not spread");

        let mut twin = crowded_app();
        (0..frame).for_each(|_| play_frame(twin.world_mut(), &frames));
        let at_once = twin.world_mut().save_game(SaveRequest::bytes()).unwrap();
        prop_assert_eq!((frame, lines), contents(at_once.bytes));
        Ok(())
    });
    outcome.unwrap();
}

/// This is also the proof that the test above can fail, in either kind of build.
#[test]
fn a_change_without_a_tick_is_reported_in_debug_builds_and_missed_in_others() {
    let mut app = crowded_app();
    let report = save_while(&mut app, |world| {
        for mut health in world.query::<&mut Health>().iter_mut(world) {
            health.bypass_change_detection().0 += 1;
        }
    });
    assert_eq!(
        untracked_changes(&report),
        u64::from(cfg!(debug_assertions))
    );
    let at_once = app.world_mut().save_game(SaveRequest::bytes()).unwrap();
    let is_current = contents(report.bytes) == contents(at_once.bytes);
    assert_eq!(is_current, cfg!(debug_assertions));
}

#[test]
fn a_world_that_changes_faster_than_it_is_encoded_is_still_saved() {
    let mut app = crowded_app();
    let report = save_while(&mut app, |world| {
        let hurt = |mut healths: Query<&mut Health>| {
            healths.iter_mut().for_each(|mut health| health.0 += 1);
        };
        world.run_system_cached(hurt).unwrap();
    });
    assert_eq!(untracked_changes(&report), 0);
    let at_once = app.world_mut().save_game(SaveRequest::bytes()).unwrap();
    assert_eq!(contents(report.bytes), contents(at_once.bytes));
}

/// With a component in a sparse set, a query cannot be walked by whole columns.
#[test]
fn sparse_sets_are_searched_for_changes_too() {
    #[derive(Component, Serialize, Deserialize)]
    #[component(storage = "SparseSet")]
    struct Poison(u32);
    #[derive(Component)]
    #[component(storage = "SparseSet")]
    struct Pooled;

    let mut app = empty_app();
    app.register_disabling_component::<Pooled>();
    app.save_component::<Poison>(saved("poison").tracked());
    let world = app.world_mut();
    let crowd: Vec<_> = (0..CROWD)
        .map(|tag| world.spawn((Saved, Tag(tag), Poison(0))).id())
        .collect();
    world.entity_mut(crowd[1]).insert(Pooled);
    let mut frames = 0;
    let report = save_while(&mut app, |world| {
        frames += 1;
        for &entity in &crowd[..2] {
            world.get_mut::<Poison>(entity).unwrap().0 = frames;
        }
    });
    assert!(frames >= 3);
    assert_eq!(untracked_changes(&report), 0);

    let world = app.world_mut();
    world.load_game(LoadRequest::bytes(report.bytes)).unwrap();
    let mut poisons = world.query::<&Poison>();
    let mut poisons: Vec<_> = poisons.iter(world).map(|poison| poison.0).collect();
    assert_eq!(poisons.len(), CROWD as usize);
    poisons.retain(|&poison| poison > 0);
    assert_eq!(poisons, [frames; 2]);
}
