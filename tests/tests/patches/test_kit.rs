//! What the test kit makes of nested types, edits, merges and lost regions.

use savestone::{
    BoxError, Key, Migrations, Saves, Slots,
    hecs::{Hecs, InRegion, Placed, Saved},
    testing::{OldSaves, SchemaLock, TestGame},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::game::{Game, Gold, Place, level};

type Built = Result<TestGame<Hecs>, BoxError>;

fn built(game: Game) -> Built {
    Ok(TestGame::new(game.saves, game.world))
}

#[derive(Serialize, Deserialize)]
struct Item1 {
    durability: u8,
    name: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "item@v2")]
struct Item2 {
    durability: f32,
    name: String,
}

fn to_fraction(migrations: &mut Migrations) {
    migrations.edit("item", 1, |item| {
        _ = item.convert("durability", |old: u8| f32::from(old) / 255.0)
    });
}

fn with_bag<I: Serialize + DeserializeOwned + 'static>(
    migrate: fn(&mut Migrations),
) -> impl Fn() -> Built + Copy {
    move || {
        built(
            Game::new(&Slots::in_memory(), |it| {
                it.value(Key::<Vec<I>>::new("bag")).map(drop)
            })
            .migrating(migrate),
        )
    }
}

#[test]
fn the_lock_follows_a_nested_type_through_its_versions() {
    #[derive(Serialize, Deserialize)]
    #[serde(rename = "item@v2")]
    struct Nameless {
        durability: f32,
    }
    #[derive(Serialize, Deserialize)]
    #[serde(rename = "item@v3")]
    struct Item3 {
        durability: String,
        name: String,
    }
    let folder = tempfile::tempdir().unwrap();
    let lock = SchemaLock::new(folder.path().join("saves.lock"));
    lock.refresh(with_bag::<Item1>(|_| ()), &[]).unwrap();
    lock.refresh(with_bag::<Item2>(to_fraction), &[]).unwrap();
    lock.check(with_bag::<Item2>(to_fraction)).unwrap();

    let objection = |failure: Result<_, savestone::testing::Failure>| {
        failure.map(drop).unwrap_err().to_string()
    };
    let dropped = objection(lock.refresh(with_bag::<Nameless>(to_fraction), &[]));
    assert!(dropped.contains("name"), "{dropped}");
    let unconverted = objection(lock.refresh(
        with_bag::<Item3>(|it| to_fraction(it.edit("item", 2, |_| ()))),
        &[],
    ));
    assert!(unconverted.contains("durability"), "{unconverted}");
    let to_text = |it: &mut Migrations| {
        to_fraction(it.edit("item", 2, |item| {
            _ = item.convert("durability", |old: f32| old.to_string())
        }))
    };
    lock.refresh(with_bag::<Item3>(to_text), &[]).unwrap();
}

#[test]
fn the_lock_objects_to_a_raised_type_that_serde_hides() {
    #[derive(Serialize, Deserialize)]
    #[serde(tag = "kind")]
    enum Tagged<I> {
        Holds { item: I },
    }
    let folder = tempfile::tempdir().unwrap();
    let lock = || SchemaLock::new(folder.path().join("saves.lock"));
    let item = Item1 {
        durability: 1,
        name: String::new(),
    };
    let released = lock().sample(&Tagged::Holds { item });
    released
        .refresh(with_bag::<Tagged<Item1>>(|_| ()), &[])
        .unwrap();
    let item = Item2 {
        durability: 1.0,
        name: String::new(),
    };
    let patched = lock().sample(&Tagged::Holds { item });
    let failure = patched.check(with_bag::<Tagged<Item2>>(to_fraction));
    let failure = failure.unwrap_err().to_string();
    assert!(failure.contains("bag"), "{failure}");
}

#[test]
fn the_lock_objects_to_a_step_whose_type_was_not_given_its_name() {
    #[derive(Serialize, Deserialize)]
    struct Forgotten {
        durability: f32,
        name: String,
    }
    let folder = tempfile::tempdir().unwrap();
    let lock = SchemaLock::new(folder.path().join("saves.lock"));
    lock.refresh(with_bag::<Item1>(|_| ()), &[]).unwrap();
    let failure = lock
        .check(with_bag::<Forgotten>(to_fraction))
        .unwrap_err()
        .to_string();
    assert!(failure.contains("item@v2"), "{failure}");
}

#[test]
fn a_merged_value_is_no_loss_to_the_lock_or_to_old_saves() {
    let folder = tempfile::tempdir().unwrap();
    let apart = |slots: &Slots| {
        Game::new(slots, |it| {
            it.value(Key::<u32>::new("gold"))?
                .value(Key::<u32>::new("gems"))
                .map(drop)
        })
    };
    let merged = || {
        let game = Game::new(&Slots::in_memory(), |it| {
            it.value(Key::<(u32, u32)>::new("gold").with_version(2))
                .map(drop)
        });
        built(game.migrating(|it| {
            it.merge("gold", 1, "gems", |gold: u32, gems: Option<u32>| {
                (gold, gems.unwrap_or(0))
            })
            .rename_region("a", "b");
        }))
    };
    let mut released =
        apart(&Slots::in_dir(&folder)).migrating(|it| _ = it.rename_region("a", "b"));
    for name in ["gold", "gems"] {
        released.saves.put(Key::new(name), &1_u32).unwrap();
    }
    released.save();
    let lock = SchemaLock::new(folder.path().join("saves.lock"));
    lock.refresh(|| built(apart(&Slots::in_memory())), &[])
        .unwrap();
    lock.refresh(merged, &[]).unwrap();
    assert_eq!(OldSaves::new(&folder).check(merged).unwrap(), 1);
}

#[test]
fn old_saves_report_a_path_that_matches_in_none_of_them() {
    let folder = tempfile::tempdir().unwrap();
    let mut released = Saves::in_dir(&folder);
    for (slot, bag) in [
        ("empty", vec![]),
        (
            "full",
            vec![Item1 {
                durability: 3,
                name: "rope".into(),
            }],
        ),
    ] {
        released.put(Key::new("bag"), &bag).unwrap();
        released.save(slot).unwrap();
    }
    let with_path = |path: &'static str| {
        let game = Game::new(&Slots::in_memory(), |it| {
            it.value(Key::<Vec<Item1>>::new("bag").with_version(2))
                .map(drop)
        });
        built(game.migrating(|it| {
            _ = it.edit("bag", 1, move |bag| {
                _ = bag.convert(path, |old: u8| old * 2)
            })
        }))
    };
    assert_eq!(
        OldSaves::new(&folder)
            .check(|| with_path("*.durability"))
            .unwrap(),
        2
    );
    let failure = OldSaves::new(&folder)
        .check(|| with_path("*.durabilty"))
        .unwrap_err()
        .to_string();
    assert!(
        failure.contains("`*.durabilty` in the step from version 1"),
        "{failure}"
    );
}

#[test]
fn old_saves_report_a_renamed_region_whose_redirect_was_forgotten() {
    for has_chest in [true, false] {
        let build = |slots: &Slots, region| {
            Game::new(slots, |registry| {
                level(registry, region, move |world| {
                    _ = world.spawn_batch(has_chest.then(|| (Placed::new("chest"), Gold(1))))
                });
                registry
                    .component::<Gold>("gold")?
                    .component::<Place>("place")
                    .map(drop)
            })
        };
        let folder = tempfile::tempdir().unwrap();
        let mut released = build(&Slots::in_dir(&folder), "cave");
        released.enter("cave");
        released
            .world
            .spawn((Saved, InRegion::new("cave"), Place(1)));
        released.leave("cave");
        released.save();

        let mut old_saves = OldSaves::new(&folder);
        if !has_chest {
            old_saves = old_saves.with_regions(|name| name == "grotto");
        }
        let patched = || build(&Slots::in_memory(), "grotto");
        let failure = old_saves
            .check(|| built(patched()))
            .unwrap_err()
            .to_string();
        assert!(failure.contains("`rename_region`"), "{failure}");
        old_saves
            .check(|| built(patched().migrating(|it| _ = it.rename_region("cave", "grotto"))))
            .unwrap();
    }
}
