//! A world that is cleared or replaced hands out its old handles again. That must come to the same
//! as despawning each entity.

use hecs::{Entity, World};
use savestone::{
    SavedType, Saves,
    hecs::{Hecs, InRegion, Placed, Saved},
};
use savestone_bevy::Bevy;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::support::*;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Target(Entity);

const WAYS_TO_EMPTY: [fn(&mut World); 3] = [
    |world| {
        let all: Vec<_> = world.iter().map(|one| one.entity()).collect();
        all.into_iter().for_each(|one| world.despawn(one).unwrap());
    },
    World::clear,
    |world| *world = World::new(),
];

fn launch(dir: &TempDir) -> Saves<Hecs> {
    let mut saves = Saves::<Hecs>::in_dir(dir);
    let target = SavedType::with_entities("target", |target: &mut Target, map| {
        target.0 = map(target.0);
    });
    let registry = saves.register().component(target).unwrap();
    registry.component::<u32>("gold").unwrap();
    saves
}

fn spawn_many(world: &mut World) -> Vec<Entity> {
    (0..4).map(|_| world.spawn((Saved,))).collect()
}

fn only_target(world: &mut World) -> Entity {
    let targets: Vec<_> = world.query_mut::<&Target>().into_iter().collect();
    assert_eq!(targets.len(), 1);
    targets[0].0
}

#[test]
fn a_newcomer_does_not_inherit_the_references_to_a_cleared_actor() {
    for empty in WAYS_TO_EMPTY {
        let dir = folder();
        let (mut saves, mut world) = (launch(&dir), World::new());
        let sheep = world.spawn((Saved,));
        world.spawn((Saved, InRegion::new("den"), Target(sheep)));
        saves.with(&mut world).enter_region("den").unwrap();
        saves.with(&mut world).leave_region("den").unwrap();

        empty(&mut world);
        spawn_many(&mut world);
        saves.with(&mut world).save("quick").unwrap();
        saves.with(&mut world).load("quick").unwrap();
        saves.with(&mut world).enter_region("den").unwrap();
        assert_eq!(only_target(&mut world), Entity::DANGLING);
    }
}

#[test]
fn a_reference_to_a_newcomer_does_not_pass_to_an_actor_that_returns() {
    for empty in WAYS_TO_EMPTY {
        let dir = folder();
        let (mut saves, mut world) = (launch(&dir), World::new());
        world.spawn((Saved, InRegion::new("den")));
        saves.with(&mut world).enter_region("den").unwrap();
        saves.with(&mut world).leave_region("den").unwrap();

        empty(&mut world);
        let sheep = world.spawn((Saved,));
        world.spawn((Saved, Target(sheep)));
        saves.with(&mut world).enter_region("den").unwrap();
        assert_eq!(only_target(&mut world), sheep);
    }
}

#[test]
fn a_placed_actor_that_is_put_back_is_the_same_and_any_other_is_destroyed() {
    for empty in WAYS_TO_EMPTY {
        let dir = folder();
        let (mut saves, mut world) = (launch(&dir), World::new());
        world.spawn((Placed::new("urn"),));
        let chest = world.spawn((Placed::new("chest"),));
        saves.with(&mut world).save("quick").unwrap();
        let id = saves.manager().persistent_id(chest).unwrap();

        empty(&mut world);
        saves.with(&mut world).tick();
        let chest = world.spawn((Placed::new("chest"),));
        saves.with(&mut world).save("quick").unwrap();
        assert_eq!(saves.manager().actor(id), Some(chest));
        assert!(saves.with(&mut world).revive("urn").unwrap());
    }
}

#[test]
fn a_placed_actor_that_is_put_back_survives_entering_a_region() {
    let dir = folder();
    let (mut saves, mut world) = (launch(&dir), World::new());
    world.spawn((Placed::new("hero"),));
    saves.with(&mut world).save("quick").unwrap();
    world.clear();
    let hero = world.spawn((Placed::new("hero"),));
    saves.with(&mut world).enter_region("den").unwrap();
    assert!(world.contains(hero));
}

#[test]
fn a_level_callback_may_clear_the_world() {
    let dir = folder();
    let (mut saves, mut world) = (launch(&dir), World::new());
    saves.register().on_build_region(|world, _, _| {
        world.clear();
        let chest = world.spawn((Placed::new("chest"), 100_u32));
        world.spawn((Saved, Target(chest)));
        Ok(())
    });
    let old = spawn_many(&mut world);
    saves.with(&mut world).save("quick").unwrap();
    let old_id = saves.manager().persistent_id(old[1]).unwrap();
    saves.with(&mut world).enter_region("den").unwrap();
    saves.with(&mut world).save("quick").unwrap();
    assert_eq!(saves.manager().actor(old_id), None);
    let chest = only_target(&mut world);
    assert!(saves.manager().persistent_id(chest).is_some());
}

#[test]
fn ids_survive_a_load_that_clears_the_world_and_any_amount_of_spawning() {
    let dir = folder();
    let (mut saves, mut world) = (launch(&dir), World::new());
    saves.register().on_clear_region(|world, _| world.clear());
    saves.with(&mut world).enter_region("den").unwrap();
    let hero = world.spawn((Saved,));
    saves.with(&mut world).save("quick").unwrap();
    let id = saves.manager().persistent_id(hero).unwrap();
    saves.with(&mut world).load("quick").unwrap();

    let (mut other, mut sparks) = (launch(&dir), Vec::new());
    for frame in 0..50 {
        sparks.extend((0..frame % 5).map(|_| world.spawn(())));
        for spark in sparks.drain(..sparks.len().min(frame % 7)) {
            world.despawn(spark).unwrap();
        }
        other.with(&mut world).tick();
        saves.with(&mut world).tick();
    }
    saves.with(&mut world).save("quick").unwrap();
    assert!(saves.manager().actor(id).is_some());
    assert_eq!(world.len() as usize, 1 + sparks.len());
}

#[test]
fn a_bevy_world_that_is_cleared_or_replaced_has_new_actors() {
    use bevy_ecs::world::World;
    type Empty = fn(&mut World);
    let ways: [(Empty, bool); 4] = [
        (World::clear_entities, false),
        (World::clear_all, false),
        (|world| *world = World::new(), false),
        (World::clear_resources, true),
    ];
    for (empty, survives) in ways {
        let dir = folder();
        let (mut saves, mut world) = (Saves::<Bevy>::in_dir(&dir), World::new());
        let spawn = |world: &mut World| -> Vec<_> {
            let actors = world.spawn_batch([savestone_bevy::Saved; 20]);
            actors.collect()
        };
        let old = spawn(&mut world)[10];
        saves.with(&mut world).save("quick").unwrap();
        let id = saves.manager().persistent_id(old).unwrap();
        empty(&mut world);
        spawn(&mut world);
        saves.with(&mut world).save("quick").unwrap();
        assert_eq!(saves.manager().actor(id).is_some(), survives);
    }
}
