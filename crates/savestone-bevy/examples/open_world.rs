//! Walks through streamed regions, loots, saves in the background, and loads into a new app.
//!
//! It needs no window: `cargo run -p savestone-bevy --example open_world`.

#![allow(clippy::print_stdout, reason = "the example tells what it does")]

use std::{path::Path, time::Duration};

use bevy_app::{ScheduleRunnerPlugin, prelude::*};
use bevy_ecs::prelude::*;
use savestone_bevy::{prelude::*, savestone::BoxError};
use serde::{Deserialize, Serialize};

/// The road runs through these, and each has a chest in its middle.
const REGIONS: [&str; 4] = ["meadow", "forest", "ruins", "coast"];
const REGION_LENGTH: usize = 10;
/// The player stops in the ruins, and never sees the coast.
const CAMP: usize = 27;

#[derive(Component, Serialize, Deserialize)]
struct Position(usize);

#[derive(Component, Default, Serialize, Deserialize)]
struct Player {
    gold: u32,
    /// The first hermit that the player met.
    #[entities]
    friend: Option<Entity>,
}

#[derive(Component, Serialize, Deserialize)]
struct Chest {
    gold: u32,
}

#[derive(Component, Serialize, Deserialize)]
struct Hermit(String);

/// A child of the player.
#[derive(Component, Serialize, Deserialize)]
struct Trophy(String);

#[derive(Resource, Default, Serialize, Deserialize)]
struct Clock {
    hours: usize,
}

fn game(folder: &Path) -> App {
    let mut app = App::new();
    app.add_plugins(SavestonePlugin::in_dir(folder))
        .save_component::<Position>("position")
        .save_component::<Player>("player")
        .save_component::<Chest>("chest")
        .save_component::<Hermit>("hermit")
        .save_component::<Trophy>("trophy")
        .save_resource::<Clock>("clock")
        .on_build_region(build_region);
    app
}

/// The level data. It knows nothing of what the player has done.
fn build_region(world: &mut World, region: &RegionName, _: Visit) -> Result<(), BoxError> {
    let name = region.as_str();
    let Some(index) = REGIONS.iter().position(|&own| own == name) else {
        // The global region is always loaded.
        world.spawn((Placed::new("player"), Player::default(), Position(0)));
        return Ok(());
    };
    world.spawn((
        Placed::new(format!("{name}/chest")),
        Chest { gold: 100 },
        Position(index * REGION_LENGTH + REGION_LENGTH / 2),
    ));
    world.spawn((Placed::new(format!("{name}/hermit")), Hermit(name.into())));
    Ok(())
}

/// Keeps the player's region loaded, and no other.
fn stream(player: Single<&Position, With<Player>>, saves: Res<Savestone>, mut commands: Commands) {
    let wanted = RegionName::from(REGIONS[player.0 / REGION_LENGTH]);
    let live = saves.live_regions();
    if !live.contains(&wanted) {
        println!("entering the {}", wanted.as_str());
        live.into_iter().for_each(|old| commands.leave_region(old));
        commands.enter_region(wanted);
    }
}

fn walk(
    mut position: Single<&mut Position, With<Player>>,
    mut clock: ResMut<Clock>,
    mut commands: Commands,
) {
    if position.0 < CAMP {
        position.0 += 1;
        clock.hours += 1;
        if position.0 == CAMP {
            println!("making camp, and saving while the game runs on");
            commands.save_game("camp");
        }
    }
}

fn loot(
    player: Single<(Entity, &mut Player, &Position)>,
    chests: Query<(Entity, &Chest, &Position, &Placed)>,
    hermits: Query<Entity, With<Hermit>>,
    mut commands: Commands,
) {
    let (entity, mut player, here) = player.into_inner();
    player.friend = player.friend.or(hermits.iter().next());
    for (chest, contents, _, key) in chests.iter().filter(|(_, _, at, _)| at.0 == here.0) {
        println!("looting {}", key.0.as_str());
        player.gold += contents.gold;
        commands.entity(chest).despawn();
        commands.spawn((Saved, Trophy(key.0.as_str().into()), ChildOf(entity)));
    }
}

fn quit_once_saved(saved: On<SaveFinished>, mut exit: MessageWriter<AppExit>) {
    match &saved.result {
        Ok(report) => println!("saved {} bytes", report.size),
        Err(error) => println!("{error}"),
    }
    exit.write(AppExit::from_code(saved.result.is_err().into()));
}

fn check(world: &mut World) -> Result {
    println!("loaded: {}", world.load_game("camp")?);
    assert_eq!(world.resource::<Clock>().hours, CAMP);
    assert_eq!(
        world.resource::<Savestone>().live_regions(),
        ["ruins".into()]
    );
    for region in REGIONS {
        world.with_saves(|saves| saves.enter_region(region))?;
    }

    let mut players = world.query::<(&Player, &Position, &Children)>();
    let (player, position, children) = players.single(world)?;
    assert_eq!((player.gold, position.0), (300, CAMP));
    let trophies = children
        .iter()
        .filter_map(|child| world.get::<Trophy>(child));
    let trophies: Vec<_> = trophies.map(|trophy| trophy.0.as_str()).collect();
    assert_eq!(trophies, ["meadow/chest", "forest/chest", "ruins/chest"]);
    let friend = player.friend.and_then(|friend| world.get::<Hermit>(friend));
    assert_eq!(friend.map(|hermit| hermit.0.as_str()), Some("meadow"));

    let mut chests = world.query_filtered::<&Placed, With<Chest>>();
    assert_eq!(chests.single(world)?.0.as_str(), "coast/chest");
    println!("the looted chests stayed gone, and the meadow's hermit is still a friend");
    Ok(())
}

fn main() -> Result {
    let folder = tempfile::tempdir()?;
    let mut first = game(folder.path());
    first.world_mut().load_game(LoadRequest::new_game())?;
    let gameplay = (stream, loot, walk).chain();
    let exit = first
        .add_plugins(ScheduleRunnerPlugin::run_loop(Duration::from_millis(2)))
        .add_systems(Update, gameplay.in_set(SavestoneSystems::Gameplay))
        .add_observer(quit_once_saved)
        .run();
    if exit.is_error() {
        return Err("the game was not saved".into());
    }
    check(game(folder.path()).world_mut())
}

#[test]
fn it_runs() -> Result {
    main()
}
