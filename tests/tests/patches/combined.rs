//! Where two kinds of patch meet.

use std::collections::BTreeMap;

use hecs::Entity;
use savestone::{
    ImportReport, Key, LoadRequest, Migrations, SavedType, Slots,
    hecs::{Hierarchy, InRegion, Placed, Saved},
    serial::to_bytes,
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    game::{Game, Gold, Place, level},
    nested::{Item, Released, to_fraction},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Pile {
    place: i32,
    gold: u32,
}

fn pile(place: i32, gold: u32) -> Pile {
    Pile { place, gold }
}

/// The chest, after a release with two components is followed by one that merges them.
fn merged_after(play: fn(&mut Game)) -> Option<Pile> {
    let slots = Slots::in_memory();
    let mut game = Game::new(&slots, |it| {
        level(it, "cave", |world| {
            _ = world.spawn((Placed::new("chest"), Place(1), Gold(100)))
        });
        let it = it.follow_level_data().component::<Place>("pile")?;
        it.component::<Gold>("gold").map(drop)
    });
    game.enter("cave");
    play(&mut game);
    game.save();
    let mut game = Game::new(&slots, |it| {
        level(it, "cave", |world| {
            _ = world.spawn((Placed::new("chest"), pile(1, 100)))
        });
        let key = Key::<Pile>::new("pile").with_version(2);
        it.follow_level_data().component(key).map(drop)
    })
    .migrating(|it| {
        it.merge("pile", 1, "gold", |place: i32, gold: Option<u32>| {
            pile(place, gold.unwrap_or(0))
        });
    });
    game.load();
    game.get("chest")
}

#[test]
fn a_merge_keeps_the_changed_half_of_an_actor_that_follows_level_data() {
    assert_eq!(
        merged_after(|it| it.set("chest", Gold(7))),
        Some(pile(1, 7))
    );
}

#[test]
fn a_merge_keeps_the_untouched_half_of_an_actor_that_follows_level_data() {
    assert_eq!(
        merged_after(|it| it.set("chest", Place(9))),
        Some(pile(9, 100))
    );
}

fn gold_after_split(play: fn(&mut Game)) -> Option<Gold> {
    let slots = Slots::in_memory();
    let mut game = Game::new(&slots, |it| {
        level(it, "cave", |world| {
            _ = world.spawn((Placed::new("chest"), pile(1, 100)))
        });
        it.component::<Pile>("pile").map(drop)
    });
    game.enter("cave");
    play(&mut game);
    game.save();
    let mut game = Game::new(&slots, |it| {
        level(it, "cave", |world| {
            _ = world.spawn((Placed::new("chest"), Place(1), Gold(100)))
        });
        let it = it.component(Key::<Place>::new("pile").with_version(2))?;
        it.component::<Gold>("gold").map(drop)
    })
    .migrating(|it| {
        it.split("pile", 1, "gold", |old: Pile| {
            (Place(old.place), (old.gold > 0).then_some(Gold(old.gold)))
        });
    });
    game.load();
    game.get("chest")
}

#[test]
fn a_split_that_gives_none_leaves_a_looted_chest_empty() {
    assert_eq!(gold_after_split(|it| it.set("chest", pile(1, 0))), None);
}

#[test]
fn a_component_that_was_removed_before_its_split_stays_removed_in_both_halves() {
    let gold = gold_after_split(|it| {
        let chest = it.find("chest").unwrap();
        it.world.remove_one::<Pile>(chest).unwrap();
    });
    assert_eq!(gold, None);
}

#[derive(Clone, Serialize, Deserialize)]
struct Target(Entity);

fn guard_finds_dog(follows: bool, reloads: bool) -> bool {
    let mut game = Game::new(&Slots::in_memory(), |it| {
        level(it, "yard", |world| {
            let dog = world.spawn((Placed::new("dog"), Gold(1)));
            world.spawn((Placed::new("guard"), Target(dog)));
        });
        if follows {
            it.follow_level_data();
        }
        let target = SavedType::with_entities("target", |it: &mut Target, map| it.0 = map(it.0));
        it.component(target)?.component::<Gold>("gold").map(drop)
    });
    game.enter("yard");
    game.enter("town");
    game.set("dog", InRegion::new("town"));
    game.leave("yard");
    if reloads {
        game.save();
        game.load();
    }
    game.enter("yard");
    game.get::<Target>("guard").map(|it| it.0) == game.find("dog")
}

#[test]
fn an_untouched_reference_finds_a_target_that_has_wandered() {
    let all = [(false, false), (false, true), (true, false), (true, true)];
    assert_eq!(all.map(|(a, b)| guard_finds_dog(a, b)), [true; 4]);
}

fn with_parents(slots: &Slots, region: &'static str) -> Game {
    Game::new(slots, |it| {
        level(it, region, |world| {
            _ = world.spawn((Placed::new("chest"), Place(1)))
        });
        let it = it.component::<Gold>("gold")?.component::<Place>("place")?;
        it.relation("parent", Hierarchy).map(drop)
    })
}

fn hero_with_purse_walks_into(game: &mut Game, region: &'static str) {
    let hero = game.world.spawn((Placed::new("hero"), Place(7)));
    let purse = game.world.spawn((Saved, Gold(900)));
    Hierarchy::attach(&mut game.world, purse, hero);
    game.enter(region);
    game.session().tick();
    game.save();
    game.set("hero", InRegion::new(region));
}

#[test]
fn a_visitor_of_a_reset_region_keeps_what_it_carries() {
    let mut game = with_parents(&Slots::in_memory(), "cave");
    hero_with_purse_walks_into(&mut game, "cave");
    game.session().reset_region("cave").unwrap();
    assert_eq!(game.get("hero"), Some(Place(7)));
    assert_eq!(game.all::<Gold>(), [Gold(900)]);
}

#[test]
fn a_hero_who_leaves_the_copy_that_lost_keeps_what_he_carries() {
    let slots = Slots::in_memory();
    let patched =
        || with_parents(&slots, "grotto").migrating(|it| _ = it.rename_region("cave", "grotto"));
    let mut game = patched();
    hero_with_purse_walks_into(&mut game, "grotto");
    game.set("hero", InRegion::new(""));
    game.leave("grotto");
    game.save();

    let mut older = with_parents(&slots, "cave");
    older.world.spawn((Placed::new("hero"),));
    older.load();
    older.enter("cave");
    older.set("hero", InRegion::new("cave"));
    older.save();
    assert_eq!(older.all::<Gold>(), [Gold(900)]);

    let mut game = patched();
    game.world.spawn((Placed::new("hero"),));
    game.load();
    assert_eq!(game.get("hero"), Some(Place(7)));
    assert_eq!(game.all::<Gold>(), [Gold(900)]);
}

fn chest_named(slots: &Slots, name: &'static str) -> Game {
    let game = Game::new(slots, |it| {
        level(it, "cave", |world| {
            _ = world.spawn((Placed::new("chest"), Gold(100)))
        });
        it.component::<Gold>(name).map(drop)
    });
    game.migrating(|it| {
        if name == "coins" {
            it.rename_type("gold", "coins");
        }
    })
}

#[test]
fn the_game_can_prefer_the_component_that_was_not_written_last() {
    let slots = Slots::in_memory();
    let mut game = chest_named(&slots, "coins");
    game.enter("cave");
    game.set("chest", Gold(0));
    game.save();
    let mut older = chest_named(&slots, "gold");
    older.load();
    older.save();
    let mut game = chest_named(&slots, "coins").migrating(|it| _ = it.prefer_name("coins"));
    assert!(game.load().to_string().contains("gold (set aside)"));
    assert_eq!(game.get("chest"), Some(Gold(0)));
}

#[test]
fn a_component_under_two_names_is_settled_for_an_actor_sent_to_an_unloaded_region() {
    let outcomes = [true, false].map(|was_visited| {
        let slots = Slots::in_memory();
        let mut game = chest_named(&slots, "coins");
        if was_visited {
            game.enter("town");
            game.leave("town");
        }
        game.enter("cave");
        game.set("chest", Gold(20));
        game.save();
        let mut older = chest_named(&slots, "gold");
        older.load();
        older.set("chest", Gold(900));
        older.set("chest", InRegion::new("town"));
        older.leave("cave");
        older.save();
        let mut game = chest_named(&slots, "coins");
        game.load();
        let entered = game.session().enter_region("town");
        let entered = entered.map(drop);
        (
            entered.map_err(|it| it.to_string()),
            game.get::<Gold>("chest"),
        )
    });
    assert_eq!(outcomes, [(); 2].map(|()| (Ok(()), Some(Gold(900)))));
}

#[test]
fn of_region_data_under_two_names_the_game_chooses_and_hears_of_it() {
    let outcomes = [("tiles", "ground"), ("ground", "tiles")].map(|(old, new)| {
        let slots = Slots::in_memory();
        let build = |name: &'static str| {
            let game = Game::new(&slots, |it| {
                it.region_data::<u32>(
                    name,
                    |world, region, save| {
                        if region.as_str() == "cave" {
                            world.query::<&u32>().iter().for_each(save);
                        }
                    },
                    |world, _, stored| _ = world.spawn((stored.unwrap_or(0),)),
                )
                .map(drop)
            });
            game.migrating(|it| {
                if name == new {
                    it.rename_type(old, new);
                }
            })
        };
        for (name, dug) in [(new, 20), (old, 900)] {
            let mut game = build(name);
            _ = game.try_load();
            game.enter("cave");
            let tiles = game.world.query_mut::<&mut u32>();
            tiles.into_iter().for_each(|it| *it = dug);
            game.save();
        }
        let preferring = build(new).migrating(|it| _ = it.prefer_name(old));
        [build(new), preferring].map(|mut game| {
            assert!(game.load().to_string().contains("set aside"));
            game.all::<u32>()
        })
    });
    assert_eq!(outcomes, [[[20], [900]]; 2]);
}

fn read<T: DeserializeOwned>(
    key: Key<T>,
    old: &impl Serialize,
    migrate: impl FnOnce(&mut Migrations),
) -> Result<T, String> {
    let (mut migrations, mut report) = (Migrations::new(), ImportReport::new());
    migrate(&mut migrations);
    let value = migrations.read(&key, 1, &to_bytes(old).unwrap(), &mut report);
    value.map_err(|error| error.to_string())
}

#[test]
fn a_keys_default_reaches_into_a_nested_type_of_any_version() {
    #[derive(Serialize)]
    struct Holder<I> {
        sword: I,
    }
    #[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
    #[serde(rename = "item@v2")]
    struct Later {
        durability: f32,
        gems: u8,
    }
    #[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
    struct Hero {
        sword: Later,
    }
    let key = || Key::<Hero>::new("hero").with_default();
    let (v1, v2) = (Released { durability: 100 }, Item { durability: 0.5 });
    let read = [
        read(key(), &Holder { sword: v2 }, to_fraction),
        read(key(), &Holder { sword: v1 }, to_fraction),
    ];
    assert_eq!(
        read.map(|it| it.map(|it| it.sword.durability)),
        [Ok(0.5), Ok(0.5)]
    );
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum OldKind {
    Torch,
    Rope,
}

#[test]
fn removing_a_variant_takes_the_struct_that_holds_it_out_of_its_collection() {
    #[derive(Debug, Default, PartialEq, Deserialize)]
    enum Kind {
        #[default]
        Rope,
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Stack<K> {
        kind: K,
    }
    let old = [OldKind::Torch, OldKind::Rope].map(|kind| Stack { kind });
    let key = Key::<Vec<Stack<Kind>>>::new("bag").with_version(2);
    let bag = read(key, &old, |it| {
        _ = it.edit("bag", 1, |bag| _ = bag.remove("*.kind.Torch"))
    });
    assert_eq!(bag, Ok(vec![Stack { kind: Kind::Rope }]));
}

#[test]
fn a_path_names_a_map_key_of_a_raised_enum() {
    #[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
    #[serde(rename = "kind@v2")]
    enum Kind {
        Rope,
    }
    let key = Key::<BTreeMap<Kind, u32>>::new("counts").with_version(2);
    let counts = read(key, &BTreeMap::from([(Kind::Rope, 3_u32)]), |it| {
        it.edit("kind", 1, |_| ());
        it.edit("counts", 1, |it| {
            _ = it.convert("Rope", |old: u32| old * 10)
        });
    });
    assert_eq!(counts, Ok([(Kind::Rope, 30)].into()));
}

#[test]
fn a_half_that_a_split_gives_wins_over_level_data() {
    assert_eq!(
        gold_after_split(|it| it.set("chest", pile(1, 7))),
        Some(Gold(7))
    );
}

#[derive(Deserialize)]
enum OnlyRope {
    Rope,
}

fn split_kinds(migrations: &mut Migrations) {
    migrations.split("shelf", 1, "gold", |_: OnlyRope| (Place(1), Some(Gold(1))));
}

#[test]
fn best_effort_opens_a_region_less_the_shelf_that_a_split_cannot_read() {
    let slots = Slots::in_memory();
    let mut released = Game::new(&slots, |it| it.component::<OldKind>("shelf").map(drop));
    released.enter("larder");
    let shelves = [OldKind::Rope, OldKind::Torch, OldKind::Rope];
    (released.world).spawn_batch(shelves.map(|it| (Saved, InRegion::new("larder"), it)));
    released.leave("larder");
    released.save();
    let mut game = Game::new(&slots, |it| {
        let it = it.component(Key::<Place>::new("shelf").with_version(2))?;
        it.component::<Gold>("gold").map(drop)
    })
    .migrating(split_kinds);
    game.load();
    let entered = game.session().enter_region_best_effort("larder");
    assert_eq!(entered.map(drop).map_err(|it| it.to_string()), Ok(()));
    assert_eq!(
        (game.all::<Place>().len(), game.all::<Gold>().len()),
        (2, 2)
    );

    // A later patch that reads it finds it still there.
    game.session().save("rescued").unwrap();
    let mut game = Game::new(&slots, |it| {
        let it = it.component(Key::<Place>::new("shelf").with_version(2))?;
        it.component::<Gold>("gold").map(drop)
    })
    .migrating(|it| _ = it.split("shelf", 1, "gold", |_: OldKind| (Place(1), Some(Gold(1)))));
    game.session().load("rescued").unwrap();
    assert_eq!(
        (game.all::<Place>().len(), game.all::<Gold>().len()),
        (3, 3)
    );
}

#[test]
fn best_effort_loads_a_save_less_the_value_that_a_split_cannot_read() {
    let slots = Slots::in_memory();
    let mut released = Game::new(&slots, |_| Ok(()));
    released
        .saves
        .put(Key::new("shelf"), &OldKind::Torch)
        .unwrap();
    released.save();
    let key = Key::<Place>::new("shelf").with_version(2);
    let mut game = Game::new(&slots, |it| it.value(key).map(drop)).migrating(split_kinds);
    assert!(game.try_load().is_err());
    let loaded = game.session().load(LoadRequest::slot("slot").best_effort());
    let notes = loaded.unwrap().notes().to_string();
    assert!(notes.contains("Torch"), "{notes}");
}
