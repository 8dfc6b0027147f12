//! Placed actors that the game spawns and destroys between two ticks.

use bevy_app::prelude::*;
use bevy_ecs::{
    prelude::*,
    schedule::{InternedScheduleLabel, ScheduleLabel},
};
use savestone::Slots;
use savestone_bevy::prelude::*;

use crate::game::{Health, Log, Tag, app, frames, healths, in_update, take_log};

fn spawn_coin_and_chest(mut commands: Commands) {
    commands.spawn((Placed::new("coin"), Tag(1), Health(1)));
    commands
        .spawn((Placed::new("chest"), Tag(2)))
        .insert(Health(100));
}

fn look(actors: Query<(&Tag, &Health)>, mut log: ResMut<Log>) {
    log.0.extend(
        actors
            .iter()
            .map(|(tag, health)| format!("{} {}", tag.0, health.0)),
    );
}

/// An app that has loaded a save in which the coin is collected and the chest holds 40.
fn continued() -> App {
    let slots = Slots::in_memory();
    let mut first = app(&slots);
    let world = first.world_mut();
    let coin = world.spawn(Placed::new("coin")).id();
    world.spawn((Placed::new("chest"), Tag(2), Health(40)));
    world.save_game("slot").unwrap();
    world.despawn(coin);
    world.save_game("slot").unwrap();

    let mut game = app(&slots);
    game.init_resource::<Log>()
        .world_mut()
        .load_game("slot")
        .unwrap();
    game
}

fn schedules() -> [InternedScheduleLabel; 5] {
    [
        First.intern(),
        PreUpdate.intern(),
        Update.intern(),
        PostUpdate.intern(),
        Last.intern(),
    ]
}

fn assert_only_the_record_was_seen(game: &mut App) {
    frames(game, 3);
    let mut seen = take_log(game);
    seen.dedup();
    assert_eq!(seen, ["2 40"]);
}

#[test]
fn no_system_sees_what_a_region_entered_observer_spawns_before_its_record() {
    let mut game = continued();
    game.add_observer(|_: On<RegionEntered>, commands: Commands| spawn_coin_and_chest(commands))
        .add_systems(PreUpdate, look.in_set(SavestoneSystems::Gameplay))
        .add_systems(Update, look);
    game.world_mut().commands().enter_region("cave");
    assert_only_the_record_was_seen(&mut game);
}

#[test]
fn no_system_sees_a_placed_actor_before_its_record_wherever_it_is_spawned() {
    for spawning in schedules()
        .into_iter()
        .chain([Startup.intern(), SpawnScene.intern()])
    {
        let mut game = continued();
        game.add_systems(spawning, spawn_coin_and_chest.run_if(run_once));
        for looking in schedules() {
            game.add_systems(looking, look.after(spawn_coin_and_chest));
        }
        assert_only_the_record_was_seen(&mut game);
    }
}

#[test]
fn an_actor_that_was_hidden_counts_as_added_once_it_shows() {
    let mut game = continued();
    let added = |new: Query<&Health, Added<Placed>>, mut log: ResMut<Log>| {
        log.0.extend(new.iter().map(|health| health.0.to_string()));
    };
    game.add_systems(
        Update,
        (spawn_coin_and_chest.run_if(run_once), added).chain(),
    );
    frames(&mut game, 3);
    assert_eq!(take_log(&mut game), ["40"]);
}

#[test]
fn an_actor_with_nothing_stored_is_never_hidden() {
    let mut game = app(&Slots::in_memory());
    game.init_resource::<Log>()
        .add_systems(Update, (spawn_coin_and_chest, look).chain());
    game.update();
    assert_eq!(take_log(&mut game).len(), 2);
}

#[test]
fn a_coin_that_is_collected_in_the_frame_that_it_spawns_stays_gone() {
    let mut game = app(&Slots::in_memory());
    let collect = |actors: Query<(Entity, &Tag)>, mut commands: Commands| {
        let coins = actors.iter().filter(|(_, tag)| tag.0 == 1);
        coins.for_each(|(coin, _)| commands.entity(coin).despawn());
    };
    game.add_systems(
        Update,
        (spawn_coin_and_chest, collect).chain().run_if(run_once),
    );
    game.update();
    game.world_mut().save_game("slot").unwrap();
    game.world_mut().load_game("slot").unwrap();
    in_update(&mut game, |mut commands: Commands| {
        _ = commands.spawn((Placed::new("coin"), Tag(1), Health(1)))
    });
    frames(&mut game, 2);
    assert_eq!(healths(&mut game), [(2, 100)]);
}

#[test]
fn an_actor_of_an_unloaded_region_is_hidden_until_that_is_entered() {
    let mut game = app(&Slots::in_memory());
    let chest = |health| {
        (
            Placed::new("chest"),
            InRegion::new("cave"),
            Tag(2),
            Health(health),
        )
    };
    let world = game.world_mut();
    world.with_saves(|it| it.enter_region("cave")).unwrap();
    world.spawn(chest(40));
    world.with_saves(|it| it.leave_region("cave")).unwrap();
    world.spawn(chest(100));
    frames(&mut game, 2);
    assert_eq!(healths(&mut game), []);
    game.world_mut()
        .with_saves(|it| it.enter_region("cave"))
        .unwrap();
    assert_eq!(healths(&mut game), [(2, 40)]);
}

#[test]
fn a_locator_may_read_the_resource_while_an_actor_is_despawned() {
    let mut game = app(&Slots::in_memory());
    game.configure_saves(|saves| {
        let locate = |world: &World, _| world.resource::<Savestone>().live_regions().pop();
        saves.register().locate_with(locate);
        Ok(())
    });
    let coin = || (Placed::new("coin"), Tag(1), Health(1));
    game.world_mut().spawn(coin()).despawn();
    game.world_mut().save_game("slot").unwrap();
    game.world_mut().spawn(coin());
    game.update();
    assert_eq!(healths(&mut game), []);
}
