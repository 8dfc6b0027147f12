//! Models of the entities in a hecs world.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod keys;
mod spawning;

use hecs::{Entity, World};
use savestone_format::SaveGame;
use savestone_hecs::{Hecs, InRegion, Saved};
use savestone_runtime::*;
use savestone_serial::{BoxError, Code, ImportReport, ObjectDescription, SaveIdentity, Scope};

#[derive(serde::Serialize, serde::Deserialize)]
struct Cart;

impl Saveable for Cart {
    fn describe(&self) -> ObjectDescription {
        ObjectDescription::new("Cart")
            .with_identity(SaveIdentity::new("Cart").with_scope(Scope::World))
    }
}

struct Carts;

impl ActorWorld<Hecs> for Carts {
    fn class(&self, _: &World, _: Entity) -> String {
        "cart".to_owned()
    }
    fn transform(&self, world: &World, entity: Entity) -> ActorTransform {
        world
            .get::<&ActorTransform>(entity)
            .map(|transform| *transform)
            .unwrap_or_default()
    }
    fn set_transform(
        &self,
        world: &mut World,
        entity: Entity,
        transform: ActorTransform,
        teleport: Teleport,
    ) {
        world.insert(entity, (transform, teleport)).unwrap();
    }
    fn spawn(&self, world: &mut World, request: SpawnRequest<'_>) -> Result<Entity, BoxError> {
        assert_eq!(request.class, "cart");
        Ok(world.spawn((Cart, request.transform)))
    }
}

const MOVED: ActorTransform = ActorTransform {
    location: [1.0; 3],
    rotation: [1.0, 0.0, 0.0, 0.0],
    scale: [2.0; 3],
};

struct Game {
    manager: Manager<Hecs>,
    world: World,
}

impl Game {
    fn new(options: ActorOptions, collector: ActorCollector<Hecs, Cart>) -> Self {
        let mut manager = Manager::new();
        manager.register().component::<Cart>("cart").unwrap();
        manager
            .register()
            .model(ModelFactory::actor("actor", Carts, options))
            .unwrap();
        manager.add_collector(collector);
        Self {
            manager,
            world: World::new(),
        }
    }

    fn loading(load_type: LoadType) -> Self {
        Self::new(
            ActorOptions::default().with_load_type(load_type),
            ActorCollector::new(),
        )
    }

    fn save(&mut self) -> SaveGame {
        let id = self.manager.start_save(None);
        let finished = self
            .manager
            .run(&mut Host::new(&mut self.world), id)
            .unwrap();
        finished
            .snapshot
            .unwrap()
            .finish(&mut ImportReport::new())
            .unwrap()
    }

    fn restore(&mut self, game: &SaveGame) -> ProcessReport {
        let prepared = self
            .manager
            .prepare(game.clone(), Tolerance::Strict, Depth::Live);
        let id = self.manager.start_restore(prepared.finish().unwrap());
        self.run(id)
    }

    fn run(&mut self, id: ProcessId) -> ProcessReport {
        let mut host = Host::new(&mut self.world);
        self.manager.run(&mut host, id).unwrap().report
    }

    fn load(&mut self, game: &SaveGame) {
        let report = self.restore(game);
        assert!(report.is_complete(), "{report:?}");
    }

    fn carts(&self) -> Vec<ActorTransform> {
        self.world
            .query::<&ActorTransform>()
            .iter()
            .copied()
            .collect()
    }

    fn has_record(&self) -> bool {
        self.manager.has_record(RecordType::Collected, "World.Cart")
    }
}

fn moved_cart() -> SaveGame {
    let mut game = Game::loading(LoadType::ExistingOnly);
    game.world.spawn((Cart, MOVED));
    game.save()
}

#[test]
fn each_load_type_finds_or_spawns_and_loading_twice_gives_one_world() {
    for (load_type, spawned, keeps) in [
        (LoadType::ExistingOnly, 0, true),
        (LoadType::ExistingOrSpawn, 1, true),
        (LoadType::AlwaysSpawn, 1, false),
    ] {
        let (mut empty, mut filled) = (Game::loading(load_type), Game::loading(load_type));
        let cart = filled.world.spawn((Cart,));
        for _ in 0..2 {
            empty.load(&moved_cart());
            filled.load(&moved_cart());
            assert_eq!(empty.carts(), vec![MOVED; spawned]);
            assert_eq!(
                (filled.carts(), filled.world.contains(cart)),
                (vec![MOVED], keeps)
            );
        }
    }
}

#[test]
fn each_flag_applies_its_part_and_leaves_the_others_as_they_are() {
    let here = ActorTransform {
        location: [5.0; 3],
        rotation: [0.0, 1.0, 0.0, 0.0],
        scale: [6.0; 3],
    };
    for bits in 0..8 {
        let [location, rotation, scale] = [1, 2, 4].map(|bit| bits & bit != 0);
        let options = ActorOptions::default()
            .with_load_type(LoadType::ExistingOrSpawn)
            .with_transform(TransformFlags {
                location,
                rotation,
                scale,
            });
        for existing in [Some(here), None] {
            let mut game = Game::new(options, ActorCollector::new());
            game.world.extend(existing.map(|here| (Cart, here)));
            game.load(&moved_cart());
            let from = |applies| {
                if applies {
                    MOVED
                } else {
                    existing.unwrap_or_default()
                }
            };
            let expected = ActorTransform {
                location: from(location).location,
                rotation: from(rotation).rotation,
                scale: from(scale).scale,
            };
            assert_eq!(game.carts(), [expected], "{options:?}");
        }
    }
}

#[test]
fn each_teleport_type_is_passed_on() {
    for teleport in [
        Teleport::None,
        Teleport::KeepPhysics,
        Teleport::ResetPhysics,
    ] {
        let options = ActorOptions::default().with_teleport(teleport);
        let mut game = Game::new(options, ActorCollector::new());
        let cart = game.world.spawn((Cart,));
        game.load(&moved_cart());
        assert_eq!(*game.world.get::<&Teleport>(cart).unwrap(), teleport);
    }
}

#[test]
fn only_always_spawn_removes_an_entity_that_has_no_record() {
    for (load_type, stays) in [
        (LoadType::ExistingOnly, true),
        (LoadType::ExistingOrSpawn, true),
        (LoadType::AlwaysSpawn, false),
    ] {
        let mut game = Game::loading(load_type);
        let empty = game.save();
        let cart = game.world.spawn((Cart,));
        game.load(&empty);
        assert_eq!(game.world.contains(cart), stays);
    }
}

#[test]
fn a_panic_in_on_restored_is_reported_and_the_load_stands() {
    let mut game = Game::loading(LoadType::ExistingOnly);
    game.manager
        .register()
        .on_restored(|_, _| panic!("snapped"));
    game.world.spawn((Saved, Cart, MOVED));
    let save = game.save();
    game.world.clear();
    let report = game.restore(&save);
    assert_eq!(report.notes.count_code(Code::PANICKED), 1);
    assert_eq!(game.carts(), [MOVED]);
}

#[test]
fn filters_narrow_saves_loads_or_both() {
    let all = ActorCollector::new;
    let cases = [
        (all().filter(|_, _| false), false, 0),
        (all().filter_for(Purpose::Save, |_, _| false), false, 1),
        (all().filter_for(Purpose::Load, |_, _| false), true, 0),
    ];
    for (collector, saves, loaded) in cases {
        let mut game = Game::new(ActorOptions::default(), collector);
        game.world.spawn((Cart,));
        game.save();
        assert_eq!(game.has_record(), saves);
        game.load(&moved_cart());
        assert_eq!(game.carts().len(), loaded);
    }
}

#[test]
fn a_late_entity_gets_its_record_once() {
    let mut game = Game::loading(LoadType::ExistingOnly);
    game.load(&moved_cart());
    game.save();
    let cart = game.world.spawn((Cart,));
    game.manager
        .tick(&mut Host::new(&mut game.world), Pace::Frame);
    assert_eq!(game.carts(), [MOVED]);
    game.world
        .insert_one(cart, ActorTransform::default())
        .unwrap();
    game.save();
    assert_eq!(game.carts(), [ActorTransform::default()]);
}

#[test]
fn a_record_follows_its_actor_out_of_a_region_and_is_deleted_with_it() {
    let (mut game, farm) = (Game::loading(LoadType::ExistingOrSpawn), "farm".into());
    game.manager
        .enter_region(&mut Host::new(&mut game.world), &farm)
        .unwrap();
    game.world
        .spawn((Saved, InRegion::new("farm"), Cart, MOVED));
    game.manager
        .leave_region(&mut Host::new(&mut game.world), &farm)
        .unwrap();
    let away = game.save();
    game.load(&away);
    assert_eq!(game.carts(), []);
    game.manager
        .enter_region(&mut Host::new(&mut game.world), &farm)
        .unwrap();
    assert_eq!(game.carts(), [MOVED]);
    let cart = game
        .world
        .query::<(Entity, &Cart)>()
        .iter()
        .next()
        .unwrap()
        .0;
    game.world.despawn(cart).unwrap();
    game.save();
    assert!(!game.has_record());
}

#[test]
fn a_region_stays_loaded_while_a_collector_panics() {
    let broken = ActorCollector::new().filter_for(Purpose::Save, |_, _| panic!("snapped"));
    let (mut game, farm) = (Game::new(ActorOptions::default(), broken), "farm".into());
    game.manager
        .enter_region(&mut Host::new(&mut game.world), &farm)
        .unwrap();
    game.world
        .spawn((Saved, InRegion::new("farm"), Cart, MOVED));
    let left = game
        .manager
        .leave_region(&mut Host::new(&mut game.world), &farm);
    assert!(left.unwrap_err().to_string().contains("snapped"));
    assert_eq!(game.carts(), [MOVED]);
}
