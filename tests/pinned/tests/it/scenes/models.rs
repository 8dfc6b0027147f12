//! A record of each ready-made model under each form of key, a static model and a schema lock.

use std::path::Path;

use hecs::{Entity, World};
use savestone::{
    BoxError, ImportReport, Key, Saves, Shared, Slots, StaticModel,
    hecs::{Hecs, Placed, Saved},
    runtime::{
        ActorCollector, ActorOptions, ActorTransform, ActorWorld, LoadType, ModelFactory, Object,
        RegisterOptions, Saveable, SpawnRequest, Teleport,
    },
    serial::{Actor, ByteSaveable, ObjectDescription, SaveIdentity, Scope},
    testing::{SchemaLock, TestGame},
};
use serde::{Deserialize, Serialize};

use super::whole;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
struct Stats {
    deaths: u32,
    best: Option<Rank>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Rank {
    Squire,
    Knight { deeds: Vec<String> },
}

impl StaticModel for Stats {}
const STATS: Key<Stats> = Key::new("stats");

fn stats() -> Stats {
    let deeds = vec!["ferry".into()];
    Stats {
        deaths: 3,
        best: Some(Rank::Knight { deeds }),
    }
}

/// A player's, saved whole.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Stash(Vec<String>);

impl Saveable for Stash {
    fn describe(&self) -> ObjectDescription {
        ObjectDescription::new("Stash")
            .with_actor(Actor::player("ann.1"))
            .with_identity(SaveIdentity::new("Save.Stash").with_key("Second"))
    }
}

/// A component that takes its key from its actor: a placed one's key, or a spawned one's id.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Lock(u32);

impl Saveable for Lock {
    fn describe(&self) -> ObjectDescription {
        ObjectDescription::new("Lock").with_identity(SaveIdentity::new("Lock"))
    }
}

/// Saves itself as bytes.
struct Purse(u32);

impl ByteSaveable for Purse {
    fn save_to_bytes(&self) -> Result<Vec<u8>, BoxError> {
        Ok(self.0.to_le_bytes().into())
    }

    fn load_from_bytes(&mut self, bytes: &[u8], _: &mut ImportReport) -> Result<(), BoxError> {
        self.0 = u32::from_le_bytes(bytes.try_into()?);
        Ok(())
    }

    fn save_identity(&self) -> Option<SaveIdentity> {
        Some(SaveIdentity::new("Save.Purse"))
    }

    fn save_version(&self) -> u32 {
        2
    }

    fn load_priority(&self) -> i32 {
        -5
    }
}

/// Comes back through the actor model.
struct Cart;

impl Saveable for Cart {
    fn describe(&self) -> ObjectDescription {
        let identity = SaveIdentity::new("Cart").with_scope(Scope::World);
        ObjectDescription::new("Cart").with_identity(identity)
    }
}

const PARKED: ActorTransform = ActorTransform {
    location: [1.5, -2.0, 30.0],
    rotation: [0.0, 0.6, 0.0, 0.8],
    scale: [1.0, 2.0, 3.0],
};

struct Carts;

impl ActorWorld<Hecs> for Carts {
    fn class(&self, _: &World, _: Entity) -> String {
        "ox cart".into()
    }

    fn transform(&self, world: &World, cart: Entity) -> ActorTransform {
        *world.get::<&ActorTransform>(cart).unwrap()
    }

    fn set_transform(&self, world: &mut World, cart: Entity, to: ActorTransform, _: Teleport) {
        world.insert_one(cart, to).unwrap();
    }

    fn spawn(&self, world: &mut World, request: SpawnRequest<'_>) -> Result<Entity, BoxError> {
        assert_eq!(request.class, "ox cart");
        Ok(world.spawn((Cart, request.transform)))
    }
}

struct Game {
    saves: Saves<Hecs>,
    world: World,
    stats: Shared<Stats>,
    stash: Shared<Stash>,
    purse: Shared<Purse>,
}

fn game(folder: &Path) -> Game {
    let (mut saves, mut world) = (Saves::<Hecs>::new(Slots::in_dir(folder)), World::new());
    let options = ActorOptions::default().with_load_type(LoadType::ExistingOrSpawn);
    for factory in [
        ModelFactory::actor("cart", Carts, options).for_type::<Cart>(),
        ModelFactory::whole_object::<Stash>("stash"),
        ModelFactory::whole_object::<Lock>("lock"),
    ] {
        saves.register().model(factory).unwrap();
    }
    let add_lock = |world: &mut World, chest| world.insert_one(chest, Lock(0)).unwrap();
    saves.register().spawner("chest", add_lock).unwrap();
    saves
        .manager_mut()
        .add_collector(ActorCollector::<Hecs, Cart>::new());
    saves
        .manager_mut()
        .add_collector(ActorCollector::<Hecs, Lock>::new());
    world.spawn((Saved, Placed::new("mill/door.1"), Lock(0)));

    let (stash, purse) = (Shared::new(Stash::default()), Shared::new(Purse(0)));
    for object in [Object::shared(&stash), Object::shared(&purse)] {
        saves
            .with(&mut world)
            .register_object(object, RegisterOptions::default());
    }
    let stats = saves.static_model(STATS).unwrap();
    Game {
        saves,
        world,
        stats,
        stash,
        purse,
    }
}

fn for_the_lock(folder: &Path) -> Result<TestGame<Hecs>, BoxError> {
    let game = game(folder);
    Ok(TestGame::new(game.saves, game.world))
}

pub(super) fn write(folder: &Path) {
    let Game {
        mut saves,
        mut world,
        stats: shared,
        stash,
        purse,
    } = game(folder);
    *shared.lock() = stats();
    stash.lock().0.push("rope".into());
    purse.lock().0 = 70_000;
    world
        .query_mut::<&mut Lock>()
        .into_iter()
        .for_each(|lock| lock.0 = 11);
    world.spawn((Saved, savestone::hecs::Class::new("chest"), Lock(22)));
    world.spawn((Cart, PARKED));
    saves.with(&mut world).save("models").unwrap();

    let lock = SchemaLock::new(folder.join("saves.lock"));
    lock.refresh(|| for_the_lock(folder), &[]).unwrap();
}

pub(super) fn check(folder: &Path) {
    let Game {
        mut saves,
        mut world,
        stats: shared,
        stash,
        purse,
    } = game(folder);
    whole(saves.with(&mut world).load("models"));
    assert_eq!(*shared.lock(), stats());
    assert_eq!(stash.lock().0, ["rope"]);
    assert_eq!(purse.lock().0, 70_000);
    let locks = world.query_mut::<(&Lock, Option<&Placed>)>().into_iter();
    let mut locks: Vec<_> = locks.map(|(lock, key)| (lock.0, key.is_some())).collect();
    locks.sort_unstable();
    assert_eq!(locks, [(11, true), (22, false)]);
    let carts = world.query_mut::<&ActorTransform>().into_iter();
    assert_eq!(carts.collect::<Vec<_>>(), [&PARKED]);

    let lock = SchemaLock::new(folder.join("saves.lock"));
    lock.check(|| for_the_lock(folder)).unwrap();
}
