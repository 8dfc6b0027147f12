//! Level callbacks, and levels that arrive over frames as scenes do.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use savestone::Slots;
use savestone_bevy::{LevelLoading, LevelRoot, prelude::*};

use crate::{
    game::{
        Health, Log, Tag, app, find, frames, healths, manual_clock, of, on, settle, take, take_log,
    },
    warnings::warnings,
};

/// Stands for a scene's handle. Its entities come after this many frames.
#[derive(Component)]
struct Scene(u32);

/// The chest gets its components a frame after it spawns, as from the extras of a glTF file.
fn spawn_scenes(
    mut scenes: Query<(Entity, &mut Scene, Option<&Children>, Has<LevelLoading>)>,
    mut commands: Commands,
) {
    for (root, mut scene, children, is_loading) in &mut scenes {
        scene.0 -= 1;
        let parts = (Tag(2), Health(100));
        match (scene.0, is_loading) {
            (1, true) => _ = commands.spawn((Placed::new("chest"), ChildOf(root))),
            (0, true) => {
                _ = commands
                    .entity(*children.unwrap().last().unwrap())
                    .insert(parts)
            }
            (0, false) => _ = commands.spawn((Placed::new("chest"), parts, ChildOf(root))),
            _ => {}
        }
        if scene.0 == 0 {
            commands.entity(root).remove::<(Scene, LevelLoading)>();
        }
    }
}

fn with_scene(slots: &Slots, spawn: impl Fn(&mut World) + Send + Sync + 'static) -> App {
    let mut game = app(slots);
    game.init_resource::<Log>()
        .add_systems(SpawnScene, spawn_scenes);
    game.on_build_region(move |world, region, _| {
        if region.as_str() == "cave" {
            spawn(world);
        }
        Ok(())
    });
    game
}

fn open_chest(game: &mut App) {
    game.world_mut().commands().enter_region("cave");
    frames(game, 5);
    let chest = find(game.world_mut(), 2);
    game.world_mut().entity_mut(chest).insert(Health(40));
}

#[test]
fn a_quick_load_reaches_the_chest_of_a_scene_that_is_swapped_in() {
    #[derive(Component)]
    struct Level;

    let mut game = with_scene(&Slots::in_memory(), |world| {
        let mut levels = world.query_filtered::<Entity, With<Level>>();
        if let Ok(old) = levels.single(world) {
            world.despawn(old);
        }
        world.spawn((Level, Scene(3)));
    });
    open_chest(&mut game);
    game.world_mut().save_game("slot").unwrap();
    game.world_mut().load_game("slot").unwrap();
    frames(&mut game, 3);
    assert_eq!(healths(&mut game), [(2, 40)]);
}

#[test]
fn the_events_and_gameplay_wait_for_a_loading_level() {
    let mut game = with_scene(&Slots::in_memory(), |world| {
        _ = world.spawn((LevelLoading, Scene(3)))
    });
    open_chest(&mut game);
    game.world_mut().save_game("slot").unwrap();
    let note = |what: &'static str| {
        move |chests: Query<&Health>, mut log: ResMut<Log>| {
            log.0.push(format!(
                "{what} {:?}",
                Vec::from_iter(chests.iter().map(|it| it.0))
            ));
        }
    };
    let (loaded, entered, restored) = (note("loaded"), note("entered"), note("restored"));
    game.add_observer(
        move |_: On<LoadFinished>, chests: Query<&Health>, log: ResMut<Log>| loaded(chests, log),
    )
    .add_observer(
        move |_: On<RegionEntered>, chests: Query<&Health>, log: ResMut<Log>| entered(chests, log),
    )
    .add_observer(
        move |_: On<Restored>, chests: Query<&Health>, log: ResMut<Log>| restored(chests, log),
    );

    game.world_mut().commands().leave_region("cave");
    game.world_mut().commands().enter_region("cave");
    settle::<RegionEntered>(&mut game);
    assert_eq!(take_log(&mut game), ["restored [40]", "entered [40]"]);

    game.add_systems(Update, note("gameplay").in_set(SavestoneSystems::Gameplay));
    game.world_mut().commands().load_game("slot");
    settle::<LoadFinished>(&mut game);
    let mut log = take_log(&mut game);
    log.retain(|line| line != "gameplay [40]");
    assert_eq!(log, ["restored [40]", "loaded [40]"]);
    assert_eq!(
        game.world_mut()
            .query::<&LevelRoot>()
            .iter(game.world())
            .count(),
        1
    );
}

#[test]
fn a_save_or_a_leave_at_any_moment_of_a_levels_arrival_loses_nothing() {
    for (waited, is_loading) in (0..5).flat_map(|frames| [(frames, true), (frames, false)]) {
        let mut game = with_scene(&Slots::in_memory(), move |world| {
            let mut root = world.spawn((LevelRoot, Scene(3)));
            if is_loading {
                root.insert(LevelLoading);
            }
        });
        open_chest(&mut game);
        for _ in 0..2 {
            game.world_mut()
                .with_saves(|it| it.leave_region("cave"))
                .unwrap();
            assert_eq!(healths(&mut game), []);
            game.world_mut()
                .with_saves(|it| it.enter_region("cave"))
                .unwrap();
            frames(&mut game, waited);
        }
        game.world_mut().save_game("slot").unwrap();
        game.world_mut().load_game("slot").unwrap();
        frames(&mut game, 5);
        assert_eq!(healths(&mut game), [(2, 40)], "{waited} {is_loading}");
    }
}

#[test]
fn a_level_root_that_the_game_despawns_destroys_no_placed_actor() {
    let mut game = app(&Slots::in_memory());
    let level = || {
        (
            LevelRoot,
            children![(Placed::new("chest"), Tag(2), Health(100))],
        )
    };
    let world = game.world_mut();
    let root = world.spawn(level()).id();
    let chest = find(world, 2);
    world.entity_mut(chest).insert(Health(40));
    world.despawn(root);
    world.save_game("slot").unwrap();
    world.load_game("slot").unwrap();
    world.spawn(level());
    game.update();
    assert_eq!(healths(&mut game), [(2, 40)]);
}

#[test]
fn actors_below_a_root_are_in_its_region_unless_they_say_otherwise() {
    let mut game = with_scene(&Slots::in_memory(), |world| _ = world.spawn(LevelRoot));
    let world = game.world_mut();
    world
        .with_saves(|it| it.enter_region("cave").and(it.enter_region("field")))
        .unwrap();
    let root = |world: &mut World| {
        world
            .query_filtered::<Entity, With<LevelRoot>>()
            .single(world)
            .unwrap()
    };
    let first = root(world);
    world.spawn((Saved, Tag(1), Health(1), ChildOf(first)));
    world.spawn((
        Saved,
        Tag(2),
        Health(2),
        ChildOf(first),
        InRegion::new("field"),
    ));
    world.with_saves(|it| it.leave_region("cave")).unwrap();
    assert_eq!(healths(&mut game), [(2, 2)]);

    let world = game.world_mut();
    world.with_saves(|it| it.enter_region("cave")).unwrap();
    let second = root(world);
    assert_eq!(of(world, 1), Some(&ChildOf(second)));
}

#[test]
fn a_late_actor_without_a_key_is_warned_of_and_not_doubled() {
    let mut game = with_scene(&Slots::in_memory(), |world| _ = world.spawn(LevelLoading));
    let visit = |game: &mut App| {
        let world = game.world_mut();
        world
            .with_saves(|it| it.leave_region("cave").and(it.enter_region("cave")))
            .unwrap();
        let mut roots = world.query_filtered::<Entity, With<LevelLoading>>();
        let root = roots.single(world).unwrap();
        let mut root = world.entity_mut(root);
        root.with_child((Saved, Tag(1), Health(100)))
            .remove::<LevelLoading>();
        game.update();
    };
    assert_eq!(warnings("give them `Placed`", || visit(&mut game)).len(), 1);
    let wolf = find(game.world_mut(), 1);
    game.world_mut().entity_mut(wolf).insert(Health(40));
    visit(&mut game);
    assert_eq!(healths(&mut game), [(1, 40)]);
}

#[test]
fn a_level_that_never_gets_ready_lets_the_game_go_on_with_an_error() {
    let mut game = with_scene(&Slots::in_memory(), |world| _ = world.spawn(LevelLoading));
    let wait = manual_clock(&mut game);
    game.world_mut().commands().enter_region("cave");
    frames(&mut game, 3);
    assert!(take::<RegionEntered>(&mut game).is_empty());
    wait(301);
    assert_eq!(warnings("remove `LevelLoading`", || game.update()).len(), 1);
    assert_eq!(take::<RegionEntered>(&mut game).len(), 1);
}

#[test]
fn added_callbacks_all_run_and_one_that_is_replaced_is_warned_of() {
    let mut game = app(&Slots::in_memory());
    let note = |name: &'static str| {
        move |world: &mut World, _: &RegionName| world.resource_mut::<Log>().0.push(name.into())
    };
    let build = |name| {
        move |world: &mut World, region: &RegionName, _| {
            note(name)(world, region);
            Ok(())
        }
    };
    let hints = warnings("add_region_builder", || {
        game.init_resource::<Log>()
            .configure_saves(|saves| {
                saves.register().on_clear_region(note("clear set"));
                Ok(())
            })
            .add_region_builder(build("terrain"))
            .on_build_region(build("replaced"))
            .on_build_region(build("set"))
            .add_region_builder(build("enemies"))
            .add_region_clearer(note("clear added"));
    });
    assert_eq!(hints.len(), 1);
    game.world_mut()
        .with_saves(|it| it.enter_region("cave").and(it.leave_region("cave")))
        .unwrap();
    assert_eq!(
        take_log(&mut game),
        ["terrain", "set", "enemies", "clear set", "clear added"]
    );
}

#[test]
fn what_goes_with_a_despawned_root_counts_as_unloading() {
    let mut app = app(&Slots::in_memory());
    app.init_resource::<Log>().add_observer(
        |_: on!(Remove, Tag), restores: Res<Restores>, mut log: ResMut<Log>| {
            log.0.push(restores.is_unloading().to_string());
        },
    );
    let root = app
        .world_mut()
        .spawn((LevelRoot, children![(Placed::new("orc"), Tag(2))]))
        .id();
    app.update();
    app.world_mut().despawn(root);
    assert_eq!(take_log(&mut app), ["true"]);
}

#[test]
fn what_goes_with_a_level_that_is_left_while_loading_counts_as_unloading() {
    let mut app = app(&Slots::in_memory());
    app.init_resource::<Log>()
        .add_observer(
            |_: on!(Remove, Tag), restores: Res<Restores>, mut log: ResMut<Log>| {
                log.0.push(restores.is_unloading().to_string());
            },
        )
        .add_region_builder(|world, _, _| Ok(_ = world.spawn(LevelLoading)));
    let world = app.world_mut();
    world.with_saves(|it| it.enter_region("cave")).unwrap();
    let root = world
        .query_filtered::<Entity, With<LevelRoot>>()
        .single(world)
        .unwrap();
    world.spawn((Placed::new("orc"), Tag(2), ChildOf(root)));
    app.update();
    app.world_mut()
        .with_saves(|it| it.leave_region("cave"))
        .unwrap();
    assert_eq!(take_log(&mut app), ["true"]);
}

#[test]
fn gameplay_waits_for_the_level_of_a_blocking_load() {
    let mut app = app(&Slots::in_memory());
    app.init_resource::<Log>()
        .add_region_builder(|world, _, _| Ok(_ = world.spawn(LevelLoading)))
        .add_systems(
            Update,
            (|mut log: ResMut<Log>| log.0.push("ran".into())).in_set(SavestoneSystems::Gameplay),
        );
    app.world_mut().load_game(LoadRequest::new_game()).unwrap();
    frames(&mut app, 2);
    assert_eq!(take_log(&mut app), [""; 0]);
}
