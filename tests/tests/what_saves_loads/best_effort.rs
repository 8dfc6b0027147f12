//! Best effort saves all but the bad object, says which that is, and its save loads.

use bevy_ecs::prelude::Component;
use hecs::World;
use savestone::{
    BoxError, Code, Error, Event, Key, SaveReport, SaveRequest, SavedType, Saves, Shared,
    StaticModel,
    contributor::{Context, Contributor, Descriptor, Readiness},
    hecs::{Hecs, InRegion, Placed, Saved},
};
use savestone_bevy::Bevy;
use serde::{Deserialize, Serialize, Serializer, ser::Error as _};
use tempfile::TempDir;

use crate::support::*;

#[derive(Clone, Copy, Component, Debug, Default, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Charm(u32);

const FAILS: Charm = Charm(13);
const PANICS: Charm = Charm(666);

impl Serialize for Charm {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            FAILS => Err(S::Error::custom("hexed")),
            PANICS => panic!("hexed"),
            Self(number) => serializer.serialize_u32(number),
        }
    }
}

impl StaticModel for Charm {}

struct Game {
    saves: Saves<Hecs>,
    world: World,
}

impl Game {
    /// A game in the cave, whose level data places an actor for each of `keys`.
    fn in_cave(dir: &TempDir, keys: &[&str]) -> Self {
        let keys: Vec<_> = keys.iter().copied().map(Placed::new).collect();
        let (mut saves, mut world) = (Saves::<Hecs>::in_dir(dir), World::new());
        let registry = saves.register().component::<u32>("gold").unwrap();
        registry.component::<Charm>("charm").unwrap();
        registry.on_build_region(move |world, region, _| {
            for key in keys.iter().filter(|_| region.as_str() == "cave") {
                world.spawn((key.clone(), InRegion::new("cave"), 100_u32, Charm(1)));
            }
            Ok(())
        });
        saves.with(&mut world).enter_region("cave").unwrap();
        Self { saves, world }
    }

    fn save(&mut self) -> Result<SaveReport, Error> {
        self.saves.with(&mut self.world).save("quick")
    }

    fn save_anyway(&mut self) -> SaveReport {
        let request = SaveRequest::slot("quick").best_effort();
        let report = self.saves.with(&mut self.world).save(request).unwrap();
        assert!(!report.process.is_complete());
        report
    }

    fn load(&mut self) {
        self.saves.with(&mut self.world).load("quick").unwrap();
    }

    fn set<C: hecs::Component + Copy>(&mut self, value: C) {
        for old in self.world.query_mut::<&mut C>() {
            *old = value;
        }
    }

    fn all<C: hecs::Component + Copy + Ord>(&mut self) -> Vec<C> {
        let mut all: Vec<_> = self.world.query_mut::<&C>().into_iter().copied().collect();
        all.sort();
        all
    }
}

#[test]
fn keys_that_level_data_has_twice_are_all_named_and_the_save_loads() {
    let dir = folder();
    let keys = ["chest", "chest", "urn", "urn"];
    let mut game = Game::in_cave(&dir, &keys);
    game.set(40_u32);
    let entities = game.world.iter().map(|one| format!("{:?}", one.entity()));
    let entities: Vec<_> = entities.collect();
    let entities: Vec<_> = entities.iter().map(String::as_str).collect();

    let refusal = game.save().unwrap_err();
    assert_says(refusal, &["chest", entities[0], entities[1], "best_effort"]);
    let report = game.save_anyway();
    assert_eq!(report.notes().count_code(Code::DUPLICATE), 2);
    assert_says(report, &entities);

    for mut game in [game, Game::in_cave(&dir, &keys)] {
        game.load();
        assert_eq!(game.all::<u32>(), [40, 40, 100, 100]);
        assert!(!game.saves.is_partly_loaded());
        game.save_anyway();
    }
}

#[test]
fn a_component_that_cannot_be_written_costs_only_itself() {
    for bad in [FAILS, PANICS] {
        let dir = folder();
        let mut game = Game::in_cave(&dir, &["chest"]);
        game.set(40_u32);
        game.set(bad);
        game.world.spawn((Saved, 5_u32, bad));
        game.world.spawn((Saved, 6_u32, Charm(2)));
        game.save().unwrap_err();
        let report = game.save_anyway();
        assert_eq!(report.notes().count_code(Code::NOT_SAVED), 2);
        assert_says(report, &["\"charm\" of actor \"chest\"", "hexed"]);

        game.load();
        assert_eq!(game.all::<u32>(), [5, 6, 40]);
        // The chest has not lost its charm, so it keeps that of level data.
        assert_eq!(game.all::<Charm>(), [Charm(1), Charm(2)]);
    }
}

#[test]
fn a_tracked_component_that_cannot_be_written_costs_only_itself() {
    let dir = folder();
    let (mut saves, mut world) = (Saves::<Bevy>::in_dir(&dir), bevy_ecs::world::World::new());
    let tracked = SavedType::<Bevy, Charm>::new("charm").tracked();
    saves.register().component(tracked).unwrap();
    world.spawn((savestone_bevy::Saved, FAILS));
    world.spawn((savestone_bevy::Saved, Charm(2)));
    saves.request_save(SaveRequest::slot("quick").best_effort());
    while saves.is_busy() {
        for event in saves.with(&mut world).tick() {
            if let Event::Saved(_, report) = event {
                assert_says(report.unwrap(), &["\"charm\"", "hexed"]);
            }
        }
        std::thread::yield_now();
    }
    saves.with(&mut world).load("quick").unwrap();
    assert!(world.query::<&Charm>().iter(&world).eq([&Charm(2)]));
}

#[test]
fn a_resource_or_static_model_that_cannot_be_written_keeps_its_last_record() {
    let dir = folder();
    let mut game = Game::in_cave(&dir, &["chest"]);
    let model = game.saves.static_model(Key::<Charm>::new("luck")).unwrap();
    let resource = Shared::new(Charm(3));
    let (read, write) = (resource.clone(), resource.clone());
    (game.saves.register())
        .resource::<Charm>(
            "fate",
            move |_, save| save(&read.lock()),
            move |_, value| *write.lock() = value.unwrap(),
        )
        .unwrap();
    *model.lock() = Charm(4);
    game.save().unwrap();

    (*model.lock(), *resource.lock()) = (FAILS, FAILS);
    game.set(40_u32);
    assert_says(game.save_anyway(), &["\"luck\"", "\"fate\""]);
    game.load();
    assert_eq!((*resource.lock(), *model.lock()), (Charm(3), Charm(4)));
    assert_eq!(game.all::<u32>(), [40]);
}

#[test]
fn a_region_with_bad_objects_can_be_left_with_best_effort() {
    let dir = folder();
    let mut game = Game::in_cave(&dir, &["chest", "chest"]);
    (game.saves.register())
        .region_data::<Charm>("aura", |_, _, save| save(&FAILS), |_, _, _| ())
        .unwrap();
    game.set(40_u32);
    game.set(FAILS);
    let mut session = game.saves.with(&mut game.world);
    session.leave_region("cave").unwrap_err();
    let report = session.leave_region_best_effort("cave").unwrap();
    assert_says(report, &["both have the key", "\"charm\"", "\"aura\""]);
    assert!(game.world.is_empty());

    game.save().unwrap();
    game.load();
    let mut session = game.saves.with(&mut game.world);
    session.enter_region("cave").unwrap();
    assert_eq!(game.all::<u32>(), [40, 100]);
}

#[test]
fn an_actor_whose_key_is_too_long_costs_only_itself() {
    let dir = folder();
    let long = "k".repeat(5000);
    let mut game = Game::in_cave(&dir, &["chest", &long]);
    game.set(40_u32);
    assert_says(game.save().unwrap_err(), &["kkkk", "max_name_bytes"]);
    assert_says(game.save_anyway(), &["kkkk"]);
    game.load();
    assert_eq!(game.all::<u32>(), [40, 100]);

    // Once it is gone, nothing of it stands in the way.
    game.world.clear();
    game.save().unwrap();
}

#[test]
fn a_key_or_region_that_a_load_would_rename_never_reaches_a_save() {
    let dir = folder();
    let mut game = Game::in_cave(&dir, &["chest", "box"]);
    let migrations = game.saves.register().migrations();
    migrations
        .rename_save_key("box", "chest")
        .rename_region("den", "cave");
    let refusal = game.saves.with(&mut game.world).enter_region("den");
    assert_says(refusal.unwrap_err(), &["\"den\"", "\"cave\""]);

    game.set(40_u32);
    assert_says(game.save().unwrap_err(), &["\"box\"", "\"chest\""]);
    game.save_anyway();
    game.load();
    assert_eq!(game.all::<u32>(), [40, 100]);
}

#[test]
fn a_region_whose_name_is_too_long_never_reaches_a_save() {
    let dir = folder();
    let long = "r".repeat(5000);
    let mut game = Game::in_cave(&dir, &["chest"]);
    let refusal = game.saves.with(&mut game.world).enter_region(long.as_str());
    assert_says(refusal.unwrap_err(), &["rrrr", "max_name_bytes"]);

    game.set(40_u32);
    for marker in game.world.query_mut::<&mut InRegion>() {
        *marker = InRegion::new(long.as_str());
    }
    (game.world).spawn((Placed::new("lost"), InRegion::new(long.as_str()), 7_u32));
    let mut session = game.saves.with(&mut game.world);
    session.leave_region("cave").unwrap();
    game.save().unwrap();
    game.load();
    let mut session = game.saves.with(&mut game.world);
    session.enter_region("cave").unwrap();
    assert_eq!(game.all::<u32>(), [7, 40]);
}

#[derive(Clone, Copy, PartialEq)]
enum Mood {
    Fine(u8),
    FailsToCapture,
    PanicsWhenAsked,
    Busy,
}

struct Shop(String, Shared<Mood>);

impl Contributor for Shop {
    fn describe(&self) -> Descriptor {
        Descriptor::new(&self.0, 1)
    }

    fn readiness(&self, _: &Context<'_>) -> Readiness {
        let mood = *self.1.lock();
        match mood {
            Mood::PanicsWhenAsked => panic!("the ledger is torn"),
            Mood::Busy => Readiness::NotReady("a trade is open".into()),
            _ => Readiness::Ready,
        }
    }

    fn capture(&mut self, _: &Context<'_>) -> Result<Vec<u8>, BoxError> {
        match *self.1.lock() {
            Mood::Fine(stock) => Ok(vec![stock]),
            _ => Err("the ledger is torn".into()),
        }
    }

    fn validate(&self, _: &[u8], _: &Context<'_>) -> Result<(), BoxError> {
        Ok(())
    }

    fn restore(&mut self, payload: &[u8], _: &mut Context<'_>) -> Result<(), BoxError> {
        *self.1.lock() = Mood::Fine(payload[0]);
        Ok(())
    }
}

fn open_shop(game: &mut Game, id: &str) -> Shared<Mood> {
    let mood = Shared::new(Mood::Fine(1));
    let shop = Shop(id.to_owned(), mood.clone());
    game.saves.contributors().add(shop).unwrap();
    mood
}

#[test]
fn a_contributor_that_fails_keeps_its_last_record() {
    for bad in [Mood::FailsToCapture, Mood::PanicsWhenAsked] {
        let dir = folder();
        let mut game = Game::in_cave(&dir, &[]);
        let (baker, smith) = (open_shop(&mut game, "baker"), open_shop(&mut game, "smith"));
        game.save().unwrap();
        (*baker.lock(), *smith.lock()) = (bad, Mood::Fine(2));
        game.save().unwrap_err();
        assert_says(game.save_anyway(), &["baker", "the ledger is torn"]);

        // Its last record is not handed to it as if it had only just joined.
        game.saves.with(&mut game.world).tick();
        assert!(*baker.lock() == bad);
        game.load();
        assert!([*baker.lock(), *smith.lock()] == [Mood::Fine(1), Mood::Fine(2)]);
    }
}

#[test]
fn a_contributor_that_asks_to_wait_fails_even_a_best_effort_save() {
    let dir = folder();
    let mut game = Game::in_cave(&dir, &[]);
    *open_shop(&mut game, "baker").lock() = Mood::Busy;
    let request = SaveRequest::slot("quick").best_effort();
    let refusal = game.saves.with(&mut game.world).save(request).unwrap_err();
    assert_says(refusal, &["a trade is open"]);
}

#[test]
fn a_contributor_whose_id_is_too_long_costs_only_itself() {
    let dir = folder();
    let mut game = Game::in_cave(&dir, &[]);
    open_shop(&mut game, &"s".repeat(5000));
    assert_says(game.save().unwrap_err(), &["max_name_bytes"]);
    assert_says(game.save_anyway(), &["ssss"]);
}
