//! Loots a cave, streams it out, and brings the saved world back in a new game.
//!
//! The save stays in memory. The `savestone` crate adds files, slots and background saves.

#![allow(clippy::print_stdout, reason = "it shows what it does")]

use std::error::Error;

use hecs::{Entity, World};
use savestone_hecs::runtime::serial::ImportReport;
use savestone_hecs::runtime::{
    Depth, Host, Manager, RegionName, RuntimeError, SavedType, Tolerance,
};
use savestone_hecs::{Hecs, Placed, Saved};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
struct Gold(u32);

#[derive(Clone, Serialize, Deserialize)]
struct Remembers(Entity);

fn manager() -> Result<Manager<Hecs>, RuntimeError> {
    let remembers = SavedType::with_entities("remembers", |memory: &mut Remembers, map| {
        memory.0 = map(memory.0);
    });
    let mut manager = Manager::<Hecs>::new();
    manager
        .register()
        .component::<Gold>("gold")?
        .component(remembers)?
        .on_build_region(|world, region, _visit| {
            if region.as_str() == "cave" {
                world.spawn((Saved, Placed::new("cave/chest"), Gold(100)));
                world.spawn((Saved, Placed::new("cave/coin"), Gold(1)));
            }
            Ok(())
        });
    Ok(manager)
}

fn placed(world: &World, key: &str) -> Option<Entity> {
    let mut all = world.query::<(Entity, &Placed)>();
    all.iter()
        .find_map(|(entity, placed)| (placed.0.as_str() == key).then_some(entity))
}

fn main() -> Result<(), Box<dyn Error>> {
    let cave = RegionName::from("cave");

    let (mut saves, mut world) = (manager()?, World::new());
    saves.enter_region(&mut Host::new(&mut world), &cave)?;
    let chest = placed(&world, "cave/chest").ok_or("no chest")?;
    world.get::<&mut Gold>(chest)?.0 -= 60;
    world.despawn(placed(&world, "cave/coin").ok_or("no coin")?)?;
    world.spawn((Saved, Gold(61), Remembers(chest)));

    let mut host = Host::new(&mut world);
    saves.leave_region(&mut host, &cave)?;
    let save = saves.start_save(None);
    let snapshot = saves.run(&mut host, save)?.snapshot.ok_or("no snapshot")?;
    let game = snapshot.finish(&mut ImportReport::new())?;

    let (mut saves, mut world) = (manager()?, World::new());
    let mut host = Host::new(&mut world);
    let prepared = saves.prepare(game, Tolerance::Strict, Depth::Live);
    let load = saves.start_restore(prepared.finish()?);
    saves.run(&mut host, load)?;
    saves.enter_region(&mut host, &cave)?;

    let mut heroes = world.query::<(&Gold, &Remembers)>();
    let (purse, memory) = heroes.iter().next().ok_or("no hero")?;
    let left = world.get::<&Gold>(memory.0)?.0;
    println!(
        "The hero has {} gold, and left {left} in the chest.",
        purse.0
    );
    assert_eq!((purse.0, left), (61, 40));
    assert_eq!(placed(&world, "cave/coin"), None);
    Ok(())
}
