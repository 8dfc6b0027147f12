//! A game on any engine that has every kind of callback.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use savestone::{
    Bytes, Error, Key, LoadRequest, RegionName, SaveKey, SavedType, Saves, Session, Shared, Slots,
    runtime::{ActorCollector, Marks, ModelFactory, Relation, Stores},
};

use crate::{engines::TestEngine, fault::called, parts::*};

/// The slot with the good save. In it the town is loaded, the cave is not, and the guest has a record.
pub(crate) const GOOD: &str = "good";

/// One line for each thing in a game.
pub(crate) type Picture = Vec<String>;

/// What the game keeps outside its entities.
#[derive(Default)]
struct Outside {
    weather: Option<Weather>,
    tiles: BTreeMap<String, u32>,
    /// A region's name for each time that it was built and not cleared.
    scenery: Vec<String>,
}

#[derive(Clone, Default)]
struct SharedOutside(Arc<Mutex<Outside>>);

impl SharedOutside {
    fn lock(&self) -> MutexGuard<'_, Outside> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) struct Game<E: TestEngine> {
    pub(crate) saves: Saves<E>,
    pub(crate) world: E::World,
    outside: SharedOutside,
    score: Shared<Score>,
}

fn insert<E: Stores<C>, C: 'static>(world: &mut E::World, entity: E::Entity, component: C) {
    E::insert(world, vec![(entity, component)]);
}

fn spawn<E: TestEngine>(world: &mut E::World, name: &str, marks: Marks<'_>) -> E::Entity {
    let entity = E::spawn(world, 1)[0];
    E::mark(world, entity, marks);
    E::add_unsaved_parts(world, entity);
    insert::<E, _>(world, entity, Name(name.to_owned()));
    insert::<E, _>(world, entity, Health(100));
    entity
}

fn place<E: TestEngine>(world: &mut E::World, name: &str) -> E::Entity {
    spawn::<E>(
        world,
        name,
        Marks::new(Some(&SaveKey::new(name)), None, None),
    )
}

fn register_types<E: TestEngine>(saves: &mut Saves<E>, health_version: u32) -> Result<(), Error> {
    let target = SavedType::with_entities("target", |target: &mut Target<E::Entity>, map| {
        called("entity mapping");
        target.0 = map(target.0);
    });
    let cargo = SavedType::stand_in(
        "cargo",
        |cargo: &Cargo, _| cargo.0,
        |weight, _| {
            called("conversion");
            Some(Cargo(weight))
        },
    );
    let health = Key::<Health>::new("health").with_version(health_version);
    let registry = saves.register();
    registry
        .component(SavedType::<E, Name>::new("name"))?
        .component(SavedType::new(health))?
        .component(SavedType::<E, Armour>::new("armour"))?
        .component(target)?
        .component(cargo)?
        .relation("parent", Parents(E::hierarchy()))?
        .model(ModelFactory::new("pocket", || PocketModel).for_type::<Pocket>())?;
    if health_version == 2 {
        registry.migrations().step("health", 1, |health: Health| {
            called("migration");
            health
        });
    }
    let pockets = ActorCollector::<E, Pocket>::new().filter(|_, _| {
        called("collector");
        true
    });
    saves.manager_mut().add_collector(pockets);
    Ok(())
}

fn register_world<E: TestEngine>(
    saves: &mut Saves<E>,
    outside: &SharedOutside,
) -> Result<(), Error> {
    let [weather, set_weather, tiles, set_tiles, built, cleared] =
        [(); 6].map(|()| outside.clone());
    saves
        .register()
        .resource::<Weather>(
            "weather",
            move |_, save| weather.lock().weather.iter().for_each(save),
            move |_, stored| {
                called("resource");
                set_weather.lock().weather = stored;
            },
        )?
        .region_data::<u32>(
            "tiles",
            move |_, region, save| tiles.lock().tiles.get(region.as_str()).map_or((), save),
            move |_, region, stored| {
                called("region data");
                let tiles = &mut set_tiles.lock().tiles;
                tiles.insert(region.as_str().to_owned(), stored.unwrap_or(0));
            },
        )?
        .spawner("beast", |world, entity| {
            called("spawner");
            insert::<E, _>(world, entity, Armour(0));
            insert::<E, _>(world, entity, Pocket(0));
        })?
        .on_build_region(move |world, region, _| {
            let region = region.as_str();
            built.lock().scenery.push(region.to_owned());
            place::<E>(world, &format!("{region}/door"));
            called("level callback");
            place::<E>(world, &format!("{region}/vase"));
            spawn::<E>(world, &format!("{region}/rat"), Marks::default());
            Ok(())
        })
        .on_clear_region(move |_, region| {
            called("clear callback");
            let outside = &mut *cleared.lock();
            outside.scenery.retain(|own| own != region.as_str());
            outside.tiles.remove(region.as_str());
        })
        .locate_with(|_, _| {
            called("locator");
            None
        })
        .on_restored(|_, _| called("listener"));
    Ok(())
}

/// The file of [`GOOD`], and everything in it. Each engine makes it once.
pub(crate) struct GoodSave(Bytes, Picture);

fn good_save<E: TestEngine>() -> &'static GoodSave {
    E::good_save().get_or_init(|| {
        let slots = play_an_older_build::<E>();
        GoodSave(
            slots.export(GOOD).wait().unwrap(),
            Game::<E>::everything_in(&slots, GOOD),
        )
    })
}

/// New slots that hold [`GOOD`].
pub(crate) fn good_slots<E: TestEngine>() -> Slots {
    let (slots, file) = (Slots::in_memory(), good_save::<E>().0.clone());
    slots.import(GOOD, file, Default::default()).wait().unwrap();
    slots
}

fn play_an_older_build<E: TestEngine>() -> Slots {
    let mut game = Game::<E>::of_version(&Slots::in_memory(), 1);
    game.session().load(LoadRequest::new_game()).unwrap();
    place::<E>(&mut game.world, "hero");
    game.join_guest();
    for region in ["town", "cave"] {
        game.session().enter_region(region).unwrap();
        game.outside.lock().tiles.insert(region.to_owned(), 7);
    }
    for (number, region) in (1..).zip(["", "town", "cave"]) {
        let [door, vase, rat] =
            ["door", "vase", "rat"].map(|name| game.find(&format!("{region}/{name}")));
        let (world, home) = (&mut game.world, RegionName::from(region));
        let marks = Marks::new(None, Some(&home), Some("beast"));
        let wolf = spawn::<E>(world, &format!("{region}/wolf"), marks);
        insert::<E, _>(world, wolf, Armour(number));
        insert::<E, _>(world, wolf, Pocket(number));
        insert::<E, _>(world, wolf, Cargo(number));
        insert::<E, _>(world, wolf, Target(door));
        insert::<E, _>(world, door, Health(number));
        E::hierarchy().link(world, rat, wolf);
        E::despawn(world, vase);
    }
    for (name, target) in [("hero", "cave/wolf"), ("guest", "town/wolf")] {
        let (player, target) = (game.find(name), game.find(target));
        insert::<E, _>(&mut game.world, player, Health(42));
        insert::<E, _>(&mut game.world, player, Cargo(42));
        insert::<E, _>(&mut game.world, player, Target(target));
    }
    game.outside.lock().weather = Some(Weather(3));
    game.score.lock().0 = 9;
    game.session().leave_region("cave").unwrap();
    game.session().save(GOOD).unwrap();
    game.saves.slots()
}

impl<E: TestEngine> Game<E> {
    /// A game that has just been launched. It spawns its hero by itself.
    pub(crate) fn new(slots: &Slots) -> Self {
        Self::of_version(slots, 2)
    }

    pub(crate) fn loaded(slots: &Slots, slot: &str) -> Self {
        let mut game = Self::new(slots);
        game.session().load(slot).unwrap();
        game
    }

    fn of_version(slots: &Slots, health_version: u32) -> Self {
        let (mut saves, outside) = (Saves::new(slots.clone()), SharedOutside::default());
        register_types(&mut saves, health_version).unwrap();
        register_world(&mut saves, &outside).unwrap();
        let mut world = E::world();
        place::<E>(&mut world, "hero");
        Self {
            score: saves.static_model(Key::new("score")).unwrap(),
            saves,
            world,
            outside,
        }
    }

    pub(crate) fn session(&mut self) -> Session<'_, E> {
        self.saves.with(&mut self.world)
    }

    /// Spawns a second player, whom the next tick notices.
    pub(crate) fn join_guest(&mut self) {
        place::<E>(&mut self.world, "guest");
    }

    /// Plays on, so that the game has much that a load of [`GOOD`] must take away.
    pub(crate) fn play_on(&mut self) {
        self.session().enter_region("marsh").unwrap();
        let bear = spawn::<E>(&mut self.world, "bear", Marks::default());
        insert::<E, _>(&mut self.world, bear, Pocket(5));
        self.outside.lock().weather = Some(Weather(8));
        self.score.lock().0 = 8;
        self.session().save("later").unwrap();
    }

    fn named(&self) -> Vec<(String, E::Entity)> {
        <E as Stores<Name>>::with_all(&self.world, |all| {
            all.map(|(entity, name)| (name.0.clone(), entity)).collect()
        })
    }

    fn find(&self, name: &str) -> E::Entity {
        self.named().iter().find(|(own, _)| own == name).unwrap().1
    }

    fn show<C: std::fmt::Debug + 'static>(&self, entity: E::Entity) -> Option<String>
    where
        E: Stores<C>,
    {
        <E as Stores<C>>::with(&self.world, entity, |value| format!("{value:?}"))
    }

    pub(crate) fn picture(&self) -> Picture {
        let (mut actors, mut parents) = (Vec::new(), Vec::new());
        E::for_each_actor(&self.world, |entity, _| actors.push(entity));
        E::hierarchy().for_each(&self.world, &mut |child, parent| {
            parents.push((child, parent));
        });
        let name = |entity| self.show::<Name>(entity).unwrap_or("nobody".to_owned());
        let describe = |&actor: &E::Entity| {
            let target = <E as Stores<Target<E::Entity>>>::with(&self.world, actor, |it| it.0);
            let parent = parents.iter().find(|(child, _)| *child == actor);
            let parts = [
                Some(name(actor)),
                self.show::<Health>(actor),
                self.show::<Armour>(actor),
                self.show::<Cargo>(actor),
                self.show::<Pocket>(actor),
                target.map(|target| format!("hunts {}", name(target))),
                parent.map(|&(_, parent)| format!("rides {}", name(parent))),
            ];
            parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
        };
        let mut lines: Vec<_> = actors.iter().map(describe).collect();
        let outside = self.outside.lock();
        let scenery = outside.scenery.iter();
        lines.extend(scenery.map(|region| format!("scenery of {region:?}")));
        lines.extend(outside.tiles.iter().map(|tiles| format!("tiles {tiles:?}")));
        lines.push(format!("{:?}", outside.weather));
        lines.push(format!("{:?}", *self.score.lock()));
        lines.sort();
        lines
    }

    /// All that a slot holds, as a new launch sees it once every region and player is there.
    pub(crate) fn everything_in(slots: &Slots, slot: &str) -> Picture {
        let mut game = Self::loaded(slots, slot);
        for region in ["town", "cave"] {
            game.session().enter_region(region).unwrap();
        }
        game.join_guest();
        game.session().tick();
        assert!(!game.saves.is_partly_loaded());
        game.picture()
    }

    /// What must hold after `failed` has panicked in a game whose state was that of [`GOOD`].
    pub(crate) fn assert_recovers(&mut self, failed: &str, repeats: bool) {
        let (slots, case) = (self.saves.slots(), format!("{failed}, repeats: {repeats}"));
        assert!(
            !self.saves.is_restoring() && !self.saves.is_busy(),
            "{case}"
        );
        assert!(E::is_at_rest(&self.world), "{case}");
        if self.saves.is_partly_loaded() {
            let refused = self.session().save(GOOD);
            assert!(matches!(refused, Err(Error::Protected { .. })), "{case}");
        }

        self.session().save("other").unwrap();
        let GoodSave(_, good) = good_save::<E>();
        let other = Self::everything_in(&slots, "other");
        // These lose the one value that they were given, which the report says.
        let excused = match failed {
            "model" => "Pocket",
            "resource" | "resource's Drop" if repeats => "Weather",
            "migration" if repeats => "guest",
            "static model" => "Score",
            _ => "no line",
        };
        let lost: BTreeSet<_> = good.iter().filter(|line| !other.contains(line)).collect();
        let is_excused = lost.iter().all(|line| line.contains(excused));
        assert!(is_excused, "{case}: lost {lost:#?} in {other:#?}");
        // An actor that cannot be despawned stays.
        if !(repeats && failed == "despawn hook") {
            assert_eq!(other.len(), good.len(), "{case}: {other:#?}");
        }

        let mut fresh = Self::new(&slots);
        if self.named().iter().any(|(name, _)| name == "guest") {
            fresh.join_guest();
        }
        for game in [&mut *self, &mut fresh] {
            game.session().load(GOOD).unwrap();
            game.session().enter_region("cave").unwrap();
        }
        assert_eq!(self.picture(), fresh.picture(), "{case}");
        assert!(!self.saves.is_partly_loaded(), "{case}");
    }
}
