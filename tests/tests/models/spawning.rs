//! A game's own model that spawns its entity.

use hecs::World;
use savestone_format::SaveGame;
use savestone_hecs::{Hecs, Placed};
use savestone_runtime::*;
use savestone_serial::{BoxError, ObjectDescription};

use crate::Game;

struct Wolf(u32);

impl Saveable for Wolf {
    fn describe(&self) -> ObjectDescription {
        ObjectDescription::new("Wolf").with_name("wolf")
    }
}

/// No wolf spawns in a world that has this.
struct Hunter;

struct WolfModel(LoadType);

impl Model<Hecs> for WolfModel {
    type State = u32;

    fn capture(&mut self, context: &mut ModelContext<'_, Hecs>) -> Result<u32, BoxError> {
        Ok(context.read(|wolf: &Wolf| wolf.0)?)
    }
    fn prepare_load_target(
        &mut self,
        _: &u32,
        context: &mut ModelContext<'_, Hecs>,
    ) -> Result<LoadTarget, BoxError> {
        context.find_or_spawn(self.0, |world, _| {
            if world.query_mut::<&Hunter>().into_iter().next().is_some() {
                return Err("a hunter is near".into());
            }
            Ok(world.spawn((Wolf(0),)))
        })
    }
    fn restore(&mut self, age: u32, context: &mut ModelContext<'_, Hecs>) -> Result<(), BoxError> {
        Ok(context.write(|wolf: &mut Wolf| wolf.0 = age)?)
    }
}

/// It also has the actor model, which a wolf must not fall to.
fn forest(load_type: LoadType) -> Game {
    let mut game = Game::loading(load_type);
    let factory = ModelFactory::new("wolf", move || WolfModel(load_type)).for_type::<Wolf>();
    game.manager.register().model(factory).unwrap();
    game.manager
        .add_collector(ActorCollector::<Hecs, Wolf>::new());
    game
}

fn old_wolf() -> SaveGame {
    let mut game = forest(LoadType::ExistingOnly);
    game.world.spawn((Wolf(9),));
    game.save()
}

fn ages(world: &World) -> Vec<u32> {
    world.query::<&Wolf>().iter().map(|wolf| wolf.0).collect()
}

#[test]
fn a_spawned_entity_is_the_models_object_and_keeps_the_records_key() {
    for load_type in [LoadType::ExistingOrSpawn, LoadType::AlwaysSpawn] {
        let mut game = forest(load_type);
        game.load(&old_wolf());
        let again = game.save();
        game.load(&again);
        assert_eq!(ages(&game.world), [9]);
        let mut fresh = forest(load_type);
        fresh.load(&again);
        assert_eq!(ages(&fresh.world), [9]);
    }
}

#[test]
fn a_load_of_models_alone_reaches_the_spawned_component_too() {
    for load_type in [LoadType::ExistingOrSpawn, LoadType::AlwaysSpawn] {
        let (mut game, save) = (forest(load_type), old_wolf());
        for _ in 0..2 {
            let load = game
                .manager
                .start_load(Selection::all_models(), Some(&save));
            let report = game.run(load.unwrap());
            assert!(report.is_complete(), "{report:?}");
            assert_eq!(ages(&game.world), [9]);
        }
    }
}

#[test]
fn a_failed_spawn_is_reported_and_its_record_is_carried() {
    let mut game = forest(LoadType::ExistingOrSpawn);
    let hunter = game.world.spawn((Hunter,));
    let report = game.restore(&old_wolf());
    assert_eq!(report.failed[0].kind, FailureKind::LoadTarget);
    assert!(report.failed[0].to_string().contains("a hunter is near"));
    let carried = game.save();
    game.world.despawn(hunter).unwrap();
    game.load(&carried);
    assert_eq!(ages(&game.world), [9]);
}

#[test]
fn a_failed_spawn_leaves_the_entity_that_it_was_to_replace() {
    let mut game = forest(LoadType::AlwaysSpawn);
    game.world.spawn((Wolf(1), Hunter));
    let save = game.save();
    assert_eq!(game.restore(&save).failed[0].kind, FailureKind::LoadTarget);
    assert_eq!(ages(&game.world), [1]);
}

#[test]
fn an_actor_that_is_spawned_anew_keeps_what_it_leaves_to_level_data() {
    let build = |speed: u32, follows| {
        let mut game = Game::loading(LoadType::AlwaysSpawn);
        let registry = game.manager.register().component::<u32>("speed").unwrap();
        if follows {
            registry.follow_level_data();
        }
        registry.add_region_builder(move |world, region, _| {
            let cart = (Placed::new("cart"), crate::Cart, crate::MOVED, speed);
            world.spawn_batch((region.as_str() == "road").then_some(cart));
            Ok(())
        });
        game
    };
    let mut game = build(1, true);
    let mut host = Host::new(&mut game.world);
    game.manager
        .enter_region(&mut host, &"road".into())
        .unwrap();
    let mut save = game.save();
    for (speed, follows) in [(1, true), (2, true), (3, false)] {
        let mut game = build(speed, follows);
        game.load(&save);
        let speeds = game.world.query_mut::<&u32>().into_iter().copied();
        assert_eq!(speeds.collect::<Vec<_>>(), [speed]);
        save = game.save();
    }
}
