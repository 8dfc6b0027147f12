//! One small game through twelve releases.
//!
//! | Release | Change |
//! |---|---|
//! | 2, 3 | A field is added, and one is removed |
//! | 4 | A field is renamed, and the data version raised |
//! | 5 | A stored type is renamed |
//! | 6 | A nested type is retyped |
//! | 7 | A region and a key are renamed |
//! | 8 | A step edits a value as a tree |
//! | 9, 10 | A component is split, and two are merged |
//! | 11 | Actors follow their level data, and a number is widened |
//! | 12 | The level moves the boat, and a typed step changes a unit |

use std::fmt::Debug;

use savestone::{Key, Migrations, Slots, hecs::Placed};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::game::{Game, level};

/// What the player has, in the units of the first release.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Facts {
    gold: u32,
    durability: u8,
    hp: u32,
    mana: u32,
    worn: u8,
    tint: u8,
    boat: i32,
}

const PLAYED: Facts = Facts {
    gold: 250,
    durability: 50,
    hp: 40,
    mana: 7,
    worn: 25,
    tint: 3,
    boat: 1,
};
const AUTHORED: Facts = Facts {
    gold: 0,
    durability: 100,
    hp: 100,
    mana: 100,
    worn: 100,
    tint: 0,
    boat: 1,
};

/// A stored type of some release, and the facts that it holds.
trait Holds: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {
    fn of(facts: Facts) -> Self;
    fn tell(&self, facts: &mut Facts);
}

trait Item: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {
    fn new(percent: u8) -> Self;
    fn percent(&self) -> u8;
}

#[derive(Clone, Serialize, Deserialize)]
struct Item1 {
    durability: u8,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename = "item@v2")]
struct Item6 {
    durability: f32,
}

impl Item for Item1 {
    fn new(durability: u8) -> Self {
        Self { durability }
    }
    fn percent(&self) -> u8 {
        self.durability
    }
}

impl Item for Item6 {
    fn new(percent: u8) -> Self {
        Self {
            durability: f32::from(percent) / 100.0,
        }
    }
    fn percent(&self) -> u8 {
        (self.durability * 100.0).round() as u8
    }
}

/// Declares a stored type: each field with its value from the facts, then how it tells them.
macro_rules! stored {
    ($facts:ident, $it:ident; $($name:ident { $($(#[$attribute:meta])? $field:ident: $type:ty = $value:expr),* } => $tell:expr;)*) => {$(
        #[derive(Clone, Serialize, Deserialize)]
        struct $name { $($(#[$attribute])? $field: $type),* }

        impl Holds for $name {
            fn of($facts: Facts) -> Self {
                Self { $($field: $value),* }
            }
            fn tell(&self, $facts: &mut Facts) {
                let $it = self;
                $tell
            }
        }
    )*};
}

stored! { f, it;
    Hero1 { gold: u32 = f.gold, #[serde(default)] karma: i8 = -1, bag: Vec<Item1> = vec![Item::new(f.durability)] }
        => (f.gold, f.durability) = (it.gold, it.bag[0].percent());
    Hero2 { #[serde(default)] lives: u8 = 3, gold: u32 = f.gold, #[serde(default)] karma: i8 = -1, bag: Vec<Item1> = vec![Item::new(f.durability)] }
        => (f.gold, f.durability) = (it.gold, it.bag[0].percent());
    Hero3 { #[serde(default)] lives: u8 = 3, gold: u32 = f.gold, bag: Vec<Item1> = vec![Item::new(f.durability)] }
        => (f.gold, f.durability) = (it.gold, it.bag[0].percent());
    Hero4 { #[serde(default)] lives: u8 = 3, coins: u32 = f.gold, bag: Vec<Item1> = vec![Item::new(f.durability)] }
        => (f.gold, f.durability) = (it.coins, it.bag[0].percent());
    Hero6 { #[serde(default)] lives: u8 = 3, coins: u32 = f.gold, bag: Vec<Item6> = vec![Item::new(f.durability)] }
        => (f.gold, f.durability) = (it.coins, it.bag[0].percent());
    Purse { copper: u32 = f.gold * 100 } => f.gold = it.copper / 100;
    Hero8 { lives: u8 = 3, purse: Purse = Purse::of(f), bag: Vec<Item6> = vec![Item::new(f.durability)] }
        => { it.purse.tell(f); f.durability = it.bag[0].percent(); };

    Body1 { hp: u8 = f.hp as u8, mana: u32 = f.mana, worn: Item1 = Item::new(f.worn) }
        => (f.hp, f.mana, f.worn) = (it.hp.into(), it.mana, it.worn.percent());
    Body6 { hp: u8 = f.hp as u8, mana: u32 = f.mana, worn: Item6 = Item::new(f.worn) }
        => (f.hp, f.mana, f.worn) = (it.hp.into(), it.mana, it.worn.percent());
    Body9 { hp: u8 = f.hp as u8, worn: Item6 = Item::new(f.worn) } => (f.hp, f.worn) = (it.hp.into(), it.worn.percent());
    Body10 { hp: u8 = f.hp as u8, worn: Item6 = Item::new(f.worn), tint: u8 = f.tint }
        => (f.hp, f.worn, f.tint) = (it.hp.into(), it.worn.percent(), it.tint);
    Body11 { hp: u32 = f.hp, worn: Item6 = Item::new(f.worn), tint: u8 = f.tint }
        => (f.hp, f.worn, f.tint) = (it.hp, it.worn.percent(), it.tint);
    Mana9 { points: u32 = f.mana } => f.mana = it.points;
    Mana12 { tenths: u32 = f.mana * 10 } => f.mana = it.tenths / 10;
    Tint { hue: u8 = f.tint } => f.tint = it.hue;
    Boat { x: i32 = f.boat } => f.boat = it.x;
}

/// The migrations of release `n`, which only ever grow.
fn migrate(n: usize, it: &mut Migrations) {
    type Patch = fn(&mut Migrations) -> &mut Migrations;
    let patches: [(usize, Patch); 8] = [
        (4, |it| it.rename_field("hero", "gold", "coins")),
        (5, |it| it.rename_type("hero", "player")),
        (6, |it| {
            it.edit("item", 1, |item| {
                _ = item.convert("durability", |old: u8| f32::from(old) / 100.0)
            })
        }),
        (7, |it| {
            it.rename_region("cave", "grotto")
                .rename_save_key("cave/orc", "grotto/orc")
        }),
        (8, |it| {
            it.edit("player", 1, |hero| {
                hero.move_to("coins", "purse.copper")
                    .convert("purse.copper", |gold: u32| gold * 100)
                    .fill("lives", 3);
            })
        }),
        (9, |it| {
            it.split("body", 1, "mana", |old: Body6| {
                (
                    Body9 {
                        hp: old.hp,
                        worn: old.worn,
                    },
                    Some(Mana9 { points: old.mana }),
                )
            })
        }),
        (10, |it| {
            it.merge(
                "body",
                2,
                "tint",
                |Body9 { hp, worn }, tint: Option<Tint>| Body10 {
                    hp,
                    worn,
                    tint: tint.map_or(0, |it| it.hue),
                },
            )
        }),
        (12, |it| {
            it.step("mana", 1, |old: Mana9| Mana12 {
                tenths: old.points * 10,
            })
        }),
    ];
    patches
        .iter()
        .filter(|(since, _)| n >= *since)
        .for_each(|(_, patch)| _ = patch(it));
}

type Write = dyn Fn(&mut Game, Facts);
type Tell = dyn Fn(&mut Game, &mut Facts);

/// One stored type of a release: how to write it from the facts, and how it tells them.
struct Part {
    write: Box<Write>,
    tell: Box<Tell>,
}

struct Release {
    game: Game,
    region: &'static str,
    hero: Option<Part>,
    components: Vec<Part>,
}

impl Release {
    fn new(n: usize, slots: &Slots) -> Self {
        let (region, orc) = if n < 7 {
            ("cave", "cave/orc")
        } else {
            ("grotto", "grotto/orc")
        };
        let game = Game::new(slots, |_| Ok(())).migrating(|it| migrate(n, it));
        let mut release = Self {
            game,
            region,
            hero: None,
            components: Vec::new(),
        };
        release.game.saves.info_mut().data_version = u32::from(n >= 4);
        let registry = release.game.saves.register();
        let x = if n < 12 { 1 } else { 2 };
        level(registry, region, move |world| {
            world.spawn((Placed::new(orc),));
            world.spawn((Placed::new("boat"), Boat { x }));
        });
        registry.component::<Boat>("boat").unwrap();
        if n >= 11 {
            registry.follow_level_data();
        }
        match n {
            1 => release.hero::<Hero1>("hero", 1),
            2 => release.hero::<Hero2>("hero", 1),
            3 => release.hero::<Hero3>("hero", 1),
            4 => release.hero::<Hero4>("hero", 1),
            5 => release.hero::<Hero4>("player", 1),
            6 | 7 => release.hero::<Hero6>("player", 1),
            _ => release.hero::<Hero8>("player", 2),
        }
        match n {
            ..6 => release.component::<Body1>(orc, "body", 1),
            6..9 => release.component::<Body6>(orc, "body", 1),
            9 => release.component::<Body9>(orc, "body", 2),
            10 => release.component::<Body10>(orc, "body", 3),
            _ => release.component::<Body11>(orc, "body", 3),
        }
        match n {
            ..9 => {}
            9..12 => release.component::<Mana9>(orc, "mana", 1),
            _ => release.component::<Mana12>(orc, "mana", 2),
        }
        if n < 10 {
            release.component::<Tint>(orc, "tint", 1);
        }
        release
    }

    fn hero<H: Holds>(&mut self, name: &'static str, version: u32) {
        let key = move || Key::<H>::new(name).with_version(version);
        self.game.saves.register().value(key()).unwrap();
        self.hero = Some(Part {
            write: Box::new(move |game, facts| game.saves.put(key(), &H::of(facts)).unwrap()),
            tell: Box::new(move |game, facts| game.saves.get(key()).unwrap().tell(facts)),
        });
    }

    fn component<C: Holds>(&mut self, orc: &'static str, name: &'static str, version: u32) {
        let registry = self.game.saves.register();
        registry
            .component(Key::<C>::new(name).with_version(version))
            .unwrap();
        level(registry, self.region, move |world| {
            let mut placed = world.query_mut::<(hecs::Entity, &Placed)>().into_iter();
            let (entity, _) = placed.find(|(_, key)| key.0.as_str() == orc).unwrap();
            world.insert_one(entity, C::of(AUTHORED)).unwrap();
        });
        self.components.push(Part {
            write: Box::new(move |game, facts| game.set(orc, C::of(facts))),
            tell: Box::new(move |game, facts| game.get::<C>(orc).unwrap().tell(facts)),
        });
    }

    fn play(&mut self, stays: bool) {
        self.game.enter(self.region);
        self.hero
            .iter()
            .chain(&self.components)
            .for_each(|part| (part.write)(&mut self.game, PLAYED));
        self.quit(stays);
    }

    fn quit(&mut self, stays: bool) {
        if !stays {
            self.game.leave(self.region);
        }
        self.game.save();
    }

    fn facts(&mut self) -> Facts {
        let mut facts = Facts::default();
        self.game.enter(self.region);
        self.hero
            .iter()
            .chain(&self.components)
            .for_each(|part| (part.tell)(&mut self.game, &mut facts));
        self.game.get::<Boat>("boat").unwrap().tell(&mut facts);
        facts
    }
}

fn assert_loads(slots: &Slots, from: usize, expected: impl Fn(usize) -> Facts, what: impl Debug) {
    for n in from..=12 {
        let mut later = Release::new(n, slots);
        later
            .game
            .try_load()
            .unwrap_or_else(|error| panic!("{what:?} in {n}: {error}"));
        assert_eq!(later.facts(), expected(n), "{what:?} in {n}");
    }
}

/// The boat has moved if the save was written by a release that follows its level data.
fn with_boat(facts: Facts, written_by: usize, loaded_by: usize) -> Facts {
    Facts {
        boat: if written_by >= 11 && loaded_by == 12 {
            2
        } else {
            1
        },
        ..facts
    }
}

#[test]
fn a_save_of_each_release_loads_in_each_later_one() {
    for (first, stays) in (1..=12).flat_map(|n| [(n, true), (n, false)]) {
        let slots = Slots::in_memory();
        Release::new(first, &slots).play(stays);
        assert_loads(
            &slots,
            first,
            |n| with_boat(PLAYED, first, n),
            (first, stays),
        );
    }
}

#[test]
fn one_save_goes_through_every_release_with_its_region_visited_or_not() {
    for visits in [true, false] {
        let slots = Slots::in_memory();
        Release::new(1, &slots).play(visits);
        for n in 2..=12 {
            let mut release = Release::new(n, &slots);
            release.game.load();
            release.quit(visits);
            assert_loads(
                &slots,
                n,
                |later| with_boat(PLAYED, if visits { n } else { 1 }, later),
                (n, visits),
            );
        }
    }
}

#[test]
fn a_roll_back_between_neighbours_is_refused_as_too_new_or_loses_nothing() {
    let evening = Facts {
        gold: 900,
        ..PLAYED
    };
    for stays in [true, false] {
        let mut refused = Vec::new();
        for newer in 2..=12 {
            let slots = Slots::in_memory();
            Release::new(newer, &slots).play(stays);
            let mut older = Release::new(newer - 1, &slots);
            if let Err(error) = older.game.try_load() {
                assert!(error.is_too_new(), "{newer}: {error}");
                assert!(older.game.session().save("slot").unwrap_err().is_too_new());
                refused.push(newer);
                continue;
            }
            older.game.enter(older.region);
            (older.hero.as_ref().unwrap().write)(&mut older.game, evening);
            older.quit(stays);
            assert_loads(
                &slots,
                newer,
                |n| with_boat(evening, newer - 1, n),
                (newer, stays),
            );
        }
        assert_eq!(refused, [4, 6, 8, 9, 10, 12]);
    }
}
