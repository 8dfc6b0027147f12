//! Models that spawn entities which are also saved as actors.

use hecs::{Entity, World};
use savestone::{
    BoxError, Code, LoadReport, LoadRequest, SavedType, Saves, Shared, Slots,
    contributor::{Context, Contributor, Descriptor, Phase},
    hecs::{Class, Hecs, Hierarchy, InRegion, Parent, Placed, Saved},
    runtime::{
        ActorCollector, ActorOptions, ActorTransform, ActorWorld, LoadTarget, LoadType, Model,
        ModelContext, ModelFactory, Saveable, SpawnRequest, Teleport,
    },
    serial::{ObjectDescription, SaveIdentity},
};
use serde::{Deserialize, Serialize};

const SPAWNING: [LoadType; 2] = [LoadType::ExistingOrSpawn, LoadType::AlwaysSpawn];

/// Its key comes from its actor.
struct Cart;

impl Saveable for Cart {
    fn describe(&self) -> ObjectDescription {
        ObjectDescription::new("Cart").with_identity(SaveIdentity::new("Cart"))
    }
}

/// It is not saved, and says who made it.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Mesh(&'static str);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Cargo(u32);

/// A saved component that every new cart has.
#[derive(Serialize, Deserialize)]
struct Tarp;

#[derive(Clone, Serialize, Deserialize)]
struct Pulls(Entity);

/// No cart spawns in a world that has this.
struct Flood;

const MOVED: ActorTransform = ActorTransform {
    location: [1.0; 3],
    rotation: [1.0, 0.0, 0.0, 0.0],
    scale: [2.0; 3],
};

fn spawn_cart(world: &mut World) -> Result<Entity, BoxError> {
    if count::<Flood>(world) > 0 {
        return Err("the road is flooded".into());
    }
    Ok(world.spawn((Cart, Mesh("model"), Cargo(0), Tarp)))
}

struct Carts;

impl ActorWorld<Hecs> for Carts {
    fn class(&self, _: &World, _: Entity) -> String {
        "cart".into()
    }

    fn transform(&self, world: &World, cart: Entity) -> ActorTransform {
        (world.get::<&ActorTransform>(cart)).map_or_else(|_| ActorTransform::default(), |it| *it)
    }

    fn set_transform(&self, world: &mut World, cart: Entity, to: ActorTransform, _: Teleport) {
        world.insert_one(cart, to).unwrap();
    }

    fn spawn(&self, world: &mut World, _: SpawnRequest<'_>) -> Result<Entity, BoxError> {
        spawn_cart(world)
    }
}

fn count<C: hecs::Component>(world: &World) -> usize {
    world.query::<&C>().iter().count()
}

struct Game {
    saves: Saves<Hecs>,
    world: World,
}

impl Game {
    fn new(load_type: LoadType) -> Self {
        let options = ActorOptions::default().with_load_type(load_type);
        Self::with_factory(ModelFactory::actor("cart", Carts, options))
    }

    fn with_factory(factory: ModelFactory<Hecs>) -> Self {
        let mut saves = Saves::<Hecs>::new(Slots::in_memory());
        let registry = saves.register();
        registry.component::<Cargo>("cargo").unwrap();
        registry.component::<Tarp>("tarp").unwrap();
        let pulls = SavedType::with_entities("pulls", |it: &mut Pulls, map| it.0 = map(it.0));
        registry.component(pulls).unwrap();
        registry.relation("parent", Hierarchy).unwrap();
        registry.model(factory).unwrap();
        (saves.manager_mut()).add_collector(ActorCollector::<Hecs, Cart>::new());
        let world = World::new();
        Self { saves, world }
    }

    /// A cart that has lost its tarp.
    fn spawn(&mut self, markers: impl hecs::DynamicBundle) -> Entity {
        let cart = self.world.spawn((Cart, Mesh("game"), Cargo(7), MOVED));
        self.world.insert(cart, markers).unwrap();
        cart
    }

    fn save(&mut self) {
        self.saves.with(&mut self.world).save("quick").unwrap();
    }

    fn save_and_load(&mut self) -> LoadReport {
        self.save();
        self.saves.with(&mut self.world).load("quick").unwrap()
    }

    /// The one cart, which must be as it was saved.
    #[track_caller]
    fn cart(&self, made_by: &'static str) -> Entity {
        let mut carts = (self.world).query::<(Entity, &Cart, &Mesh, &Cargo, &ActorTransform)>();
        let (cart, _, mesh, cargo, transform) = carts.iter().next().unwrap();
        assert_eq!(
            (*mesh, *cargo, *transform),
            (Mesh(made_by), Cargo(7), MOVED)
        );
        let world = &self.world;
        assert_eq!(
            [
                count::<Mesh>(world),
                count::<Cargo>(world),
                count::<Tarp>(world)
            ],
            [1, 1, 0]
        );
        cart
    }
}

#[test]
fn a_saved_entity_is_spawned_by_its_model_and_is_still_the_same_actor() {
    for load_type in SPAWNING {
        let mut game = Game::new(load_type);
        let cart = game.spawn((Saved,));
        let (ox, driver) = (
            game.world.spawn((Saved, Pulls(cart))),
            game.world.spawn((Saved,)),
        );
        Hierarchy::attach(&mut game.world, driver, cart);
        game.save();
        let ids = [cart, ox, driver].map(|it| game.saves.manager().persistent_id(it).unwrap());
        for _ in 0..3 {
            let report = game.save_and_load();
            assert!(report.notes().is_clean(), "{report}");
            assert_eq!((report.process.processed, report.process.deferred), (1, 0));
            let [cart, ox, driver] = ids.map(|id| game.saves.manager().actor(id).unwrap());
            assert_eq!((game.cart("model"), count::<Saved>(&game.world)), (cart, 3));
            assert_eq!(game.world.get::<&Pulls>(ox).unwrap().0, cart);
            assert_eq!(game.world.get::<&Parent>(driver).unwrap().entity(), cart);
        }
    }
}

#[test]
fn it_is_spawned_when_its_region_is_entered() {
    for load_type in SPAWNING {
        let mut game = Game::new(load_type);
        game.saves
            .with(&mut game.world)
            .enter_region("farm")
            .unwrap();
        let cart = game.spawn((Saved, InRegion::new("farm")));
        game.world.spawn((Saved, Pulls(cart)));
        for loads in [false, true, false] {
            game.saves
                .with(&mut game.world)
                .leave_region("farm")
                .unwrap();
            if loads {
                game.save_and_load();
            }
            assert_eq!(count::<Mesh>(&game.world), 0);
            let report = game
                .saves
                .with(&mut game.world)
                .enter_region("farm")
                .unwrap();
            assert!(report.is_complete() && report.processed == 1, "{report}");
            let cart = game.cart("model");
            assert!(game.world.satisfies::<&InRegion>(cart));
            assert_eq!(game.world.query::<&Pulls>().iter().next().unwrap().0, cart);
        }
    }
}

#[test]
fn only_always_spawn_replaces_a_placed_actor_and_its_placed_child_stays() {
    for (load_type, made_by) in SPAWNING.into_iter().zip(["level", "model"]) {
        let mut game = Game::new(load_type);
        game.saves.register().on_build_region(|world, _, _| {
            let cart = world.spawn((Placed::new("cart"), Cart, Mesh("level"), Cargo(7), MOVED));
            let lamp = world.spawn((Placed::new("lamp"),));
            Hierarchy::attach(world, lamp, cart);
            Ok(())
        });
        let new_game = LoadRequest::new_game();
        game.saves.with(&mut game.world).load(new_game).unwrap();
        game.cart("level");
        for _ in 0..2 {
            assert!(game.save_and_load().notes().is_clean());
            let cart = game.cart(made_by);
            assert_eq!(
                *game.world.get::<&Placed>(cart).unwrap(),
                Placed::new("cart")
            );
            assert_eq!(
                game.world
                    .query::<&Parent>()
                    .iter()
                    .next()
                    .unwrap()
                    .entity(),
                cart
            );
        }
        let cart = game.cart(made_by);
        Hierarchy::despawn(&mut game.world, cart);
        game.save_and_load();
        assert_eq!(count::<Cart>(&game.world), 0);
    }
}

#[test]
fn the_spawner_of_its_class_still_adds_its_parts() {
    for load_type in SPAWNING {
        let mut game = Game::new(load_type);
        let dress = |world: &mut World, cart| world.insert(cart, (Cart, Mesh("class"))).unwrap();
        game.saves.register().spawner("cart", dress).unwrap();
        game.spawn((Class::new("cart"),));
        for _ in 0..2 {
            game.save_and_load();
            assert!(game.world.satisfies::<&Class>(game.cart("class")));
        }
    }
}

#[test]
fn one_that_the_model_spawned_and_the_game_then_marked_keeps_its_record() {
    for load_type in SPAWNING {
        let mut game = Game::new(load_type);
        game.spawn(());
        game.save();
        game.world.clear();
        game.saves.with(&mut game.world).load("quick").unwrap();
        let cart = game
            .world
            .query::<(Entity, &Cart)>()
            .iter()
            .next()
            .unwrap()
            .0;
        game.world.insert(cart, (Saved, Cargo(7))).unwrap();
        game.world.remove_one::<Tarp>(cart).unwrap();
        for _ in 0..3 {
            let report = game.save_and_load();
            assert_eq!((report.process.processed, report.process.deferred), (1, 0));
            game.cart("model");
        }
    }
}

#[test]
fn a_failed_spawn_is_reported_and_loses_nothing() {
    for (load_type, is_complete) in SPAWNING.into_iter().zip([true, false]) {
        let mut game = Game::new(load_type);
        game.spawn((Saved,));
        game.save();
        let flood = game.world.spawn((Flood,));
        let request = LoadRequest::quick().best_effort();
        let report = game.saves.with(&mut game.world).load(request).unwrap();
        assert_eq!(report.is_complete(), is_complete);
        assert!(report.to_string().contains("flooded"), "{report}");
        assert_eq!(count::<Cargo>(&game.world), 1);

        game.world.despawn(flood).unwrap();
        game.saves.accept_partial_load();
        game.save_and_load();
        assert_eq!(
            [count::<Mesh>(&game.world), count::<Cargo>(&game.world)],
            [1, 1]
        );
    }
}

struct OwnModel;

impl Model<Hecs> for OwnModel {
    type State = ();

    fn capture(&mut self, _: &mut ModelContext<'_, Hecs>) -> Result<(), BoxError> {
        Ok(())
    }

    fn prepare_load_target(
        &mut self,
        (): &(),
        context: &mut ModelContext<'_, Hecs>,
    ) -> Result<LoadTarget, BoxError> {
        context.find_or_spawn(LoadType::AlwaysSpawn, |world, _| spawn_cart(world))
    }

    fn restore(&mut self, (): (), context: &mut ModelContext<'_, Hecs>) -> Result<(), BoxError> {
        let cart = context.entity().ok_or("no entity")?;
        Ok(context.host_mut().world_mut().insert_one(cart, MOVED)?)
    }
}

#[test]
fn a_games_own_model_spawns_it_too_or_is_told_what_to_declare() {
    let factory = || ModelFactory::new("own", || OwnModel).for_type::<Cart>();
    let mut game = Game::with_factory(factory().with_load_type(LoadType::AlwaysSpawn));
    game.spawn((Saved,));
    assert!(game.save_and_load().notes().messages().is_empty());
    game.cart("model");

    let mut game = Game::with_factory(factory());
    game.spawn((Saved,));
    let report = game.save_and_load();
    assert_eq!(report.notes().count_code(Code::MISSING_SPAWNER), 1);
    assert!(report.to_string().contains("with_load_type"), "{report}");
}

/// Notes each cart that it finds: its entity, its cargo, and whether it has been moved.
struct Witness(Shared<Vec<(Entity, Cargo, bool)>>);

impl Contributor for Witness {
    fn describe(&self) -> Descriptor {
        Descriptor::new("witness", 1).with_phase(Phase::AfterActorCreationBeforeProperties)
    }

    fn capture(&mut self, _: &Context<'_>) -> Result<Vec<u8>, BoxError> {
        Ok(Vec::new())
    }

    fn validate(&self, _: &[u8], _: &Context<'_>) -> Result<(), BoxError> {
        Ok(())
    }

    fn restore(&mut self, _: &[u8], game: &mut Context<'_>) -> Result<(), BoxError> {
        let world = game.get::<World>()?;
        let mut carts = world.query::<(Entity, &Mesh, &Cargo, Option<&ActorTransform>)>();
        let carts = carts
            .iter()
            .map(|(cart, _, cargo, at)| (cart, *cargo, at.is_some()));
        *self.0.lock() = carts.collect();
        Ok(())
    }
}

#[test]
fn the_entities_of_actor_models_exist_before_properties_are_restored() {
    for load_type in SPAWNING {
        for is_saved in [false, true] {
            let (mut game, seen) = (Game::new(load_type), Shared::new(Vec::new()));
            game.saves
                .contributors()
                .add(Witness(seen.clone()))
                .unwrap();
            let cart = game.spawn(());
            if is_saved {
                game.world.insert_one(cart, Saved).unwrap();
            }
            game.save();
            game.world.despawn(cart).unwrap();
            game.saves.with(&mut game.world).load("quick").unwrap();
            let mut carts = game.world.query::<(Entity, &ActorTransform)>();
            let (cart, transform) = carts.iter().next().unwrap();
            assert_eq!(*transform, MOVED);
            assert_eq!(*seen.lock(), [(cart, Cargo(0), false)]);
        }
    }
}
