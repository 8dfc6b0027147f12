//! A type with a version of its own, deep inside others.

use std::collections::BTreeMap;

use savestone::{
    Code, Error, ImportReport, Key, Migrations, Saves, Slots,
    format::{FormatError, ReadOptions, SaveGame},
    hecs::{InRegion, Saved},
    serial::{Value, to_bytes},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::game::{Game, said};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Released {
    pub(crate) durability: u8,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename = "item@v2")]
pub(crate) struct Item {
    pub(crate) durability: f32,
}

pub(crate) fn to_fraction(migrations: &mut Migrations) {
    migrations.edit("item", 1, |item| {
        _ = item.convert("durability", |old: u8| f32::from(old) / 200.0)
    });
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Slot<I> {
    Empty,
    Holds { item: Box<I> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Bag<I>(BTreeMap<String, Vec<Pocket<I>>>);

type Pocket<I> = (Option<I>, Slot<I>);

fn bag<I: Clone>(item: I) -> Bag<I> {
    let holds = Slot::Holds {
        item: Box::new(item.clone()),
    };
    Bag([(
        "belt".to_owned(),
        vec![(Some(item), holds), (None, Slot::Empty)],
    )]
    .into())
}

const OLD: Released = Released { durability: 100 };
const NEW: Item = Item { durability: 0.5 };

fn build<I: Serialize + DeserializeOwned + Send + Sync + 'static>(slots: &Slots) -> Game {
    Game::new(slots, |registry| {
        registry
            .value(Key::<Bag<I>>::new("stash"))?
            .component::<Bag<I>>("bag")?;
        registry.component::<I>("dropped").map(drop)
    })
}

fn read<T: DeserializeOwned>(
    old: &impl Serialize,
    migrate: impl FnOnce(&mut Migrations),
) -> Result<(T, ImportReport), String> {
    let (mut migrations, mut report) = (Migrations::new(), ImportReport::new());
    migrate(&mut migrations);
    let value = migrations.read(&Key::new("holder"), 1, &to_bytes(old).unwrap(), &mut report);
    Ok((value.map_err(|error| error.to_string())?, report))
}

#[test]
fn one_step_reaches_values_components_unloaded_regions_and_data_files_once() {
    let slots = Slots::in_memory();
    let mut released = build::<Released>(&slots);
    released.saves.put(Key::new("stash"), &bag(OLD)).unwrap();
    let bank = released.saves.data_file("bank", Key::new("bank"));
    bank.write(&bag(OLD)).wait().unwrap();
    released.enter("cave");
    released.world.spawn((Saved, OLD, bag(OLD)));
    released
        .world
        .spawn((Saved, InRegion::new("cave"), bag(OLD)));
    released.leave("cave");
    released.save();

    // The cave stays old through the first round, beside values that are new.
    for round in 0..3 {
        let mut patched = build::<Item>(&slots).migrating(to_fraction);
        let notes = patched.load();
        assert!(notes.is_clean(), "{notes}");
        assert_eq!(said(&notes, Code::MIGRATED).contains("item"), round == 0);
        let stash = patched.saves.get(Key::<Bag<Item>>::new("stash")).unwrap();
        assert_eq!(stash, bag(NEW));
        patched.saves.put(Key::new("stash"), &stash).unwrap();
        if round > 0 {
            patched.enter("cave");
        }
        assert_eq!(patched.all::<Item>(), [NEW]);
        assert_eq!(patched.all::<Bag<Item>>(), vec![bag(NEW); 1 + round.min(1)]);
        patched.leave("cave");
        patched.save();

        let bank = patched
            .saves
            .data_file("bank", Key::<Bag<Item>>::new("bank"));
        let stored = bank.read().wait().unwrap().unwrap().value;
        assert_eq!(stored, bag(NEW));
        bank.write(&stored).wait().unwrap();
    }
}

#[test]
fn an_older_build_sees_a_raised_nested_type_as_too_new_wherever_it_is() {
    let plays: [fn(&mut Game); 3] = [
        |game| game.saves.put(Key::new("stash"), &bag(NEW)).unwrap(),
        |game| _ = game.world.spawn((Saved, NEW)),
        |game| {
            game.enter("cave");
            game.world.spawn((Saved, InRegion::new("cave"), bag(NEW)));
            game.leave("cave");
        },
    ];
    for play in plays {
        let slots = Slots::in_memory();
        let mut patched = build::<Item>(&slots).migrating(to_fraction);
        play(&mut patched);
        patched.save();
        // It must stay so when the data is only carried.
        patched = build::<Item>(&slots).migrating(to_fraction);
        patched.load();
        patched.save();

        let mut older = build::<Released>(&slots);
        let error = older.try_load().unwrap_err();
        assert!(
            error.is_too_new() && error.to_string().contains("item"),
            "{error}"
        );
        assert!(older.session().save("slot").unwrap_err().is_too_new());
    }
}

#[test]
fn an_older_build_neither_reads_nor_replaces_such_a_data_file() {
    let slots = Slots::in_memory();
    let patched = build::<Item>(&slots).migrating(to_fraction);
    patched
        .saves
        .data_file("bank", Key::new("bank"))
        .write(&NEW)
        .wait()
        .unwrap();
    let bank =
        Saves::<savestone::NoWorld>::new(slots).data_file("bank", Key::<Released>::new("bank"));
    assert!(
        bank.read()
            .wait()
            .is_err_and(|error: Error| error.is_too_new())
    );
    assert!(bank.write(&OLD).wait().unwrap_err().is_too_new());
}

#[test]
fn a_raised_type_inside_an_absent_mods_data_is_carried() {
    let slots = Slots::in_memory();
    let mut modded = build::<Item>(&slots).migrating(to_fraction);
    modded.world.spawn((Saved, bag(NEW)));
    modded.save();
    let mut plain = Game::new(&slots, |_| Ok(()));
    plain.load();
    plain.save();
    modded.load();
    assert_eq!(modded.all::<Bag<Item>>(), [bag(NEW)]);
}

#[test]
fn only_a_save_that_holds_a_raised_type_lists_it() {
    let listed = |holds: bool| -> Result<u8, FormatError> {
        let mut game = build::<Item>(&Slots::in_memory()).migrating(to_fraction);
        game.world.spawn_batch(holds.then_some((Saved, NEW)));
        let bytes = game
            .session()
            .save(savestone::SaveRequest::bytes())
            .unwrap()
            .bytes;
        let types = SaveGame::from_bytes(bytes.into(), &ReadOptions::default())?
            .header
            .versions
            .types;
        Ok(types
            .keys()
            .filter(|name| name.starts_with("savestone.nested"))
            .count() as u8)
    };
    assert_eq!((listed(false), listed(true)), (Ok(0), Ok(1)));
}

#[test]
fn typed_steps_chain_and_enums_and_newtypes_have_versions_too() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(rename = "wear@v3")]
    enum Wear {
        Broken,
        Left(Percent),
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(rename = "percent@v2")]
    struct Percent(u8);
    let migrate = |migrations: &mut Migrations| {
        migrations
            .step("percent", 1, |tenths: u8| Percent(tenths * 10))
            .step("wear", 2, |left: u8| {
                if left == 0 {
                    Wear::Broken
                } else {
                    Wear::Left(Percent(left))
                }
            })
            .step("wear", 1, |old: Released| old.durability / 2);
    };
    let (wear, _) = read::<Vec<Wear>>(&[OLD, Released { durability: 0 }], migrate).unwrap();
    assert_eq!(wear, [Wear::Left(Percent(50)), Wear::Broken]);
    assert_eq!(read::<Vec<Wear>>(&wear, migrate).unwrap().0, wear);
    assert_eq!(
        read::<Vec<Percent>>(&[3_u8; 40].to_vec(), migrate)
            .unwrap()
            .0[39],
        Percent(30)
    );
}

#[test]
fn each_level_of_a_recursive_type_is_migrated_once() {
    #[derive(Serialize)]
    struct Old {
        weight: u8,
        inside: Vec<Old>,
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(rename = "sack@v2")]
    struct Sack {
        weight: u32,
        inside: Vec<Sack>,
    }
    let old = Old {
        weight: 1,
        inside: vec![Old {
            weight: 2,
            inside: vec![],
        }],
    };
    let new = Sack {
        weight: 1000,
        inside: vec![Sack {
            weight: 2000,
            inside: vec![],
        }],
    };
    let grams = |migrations: &mut Migrations| {
        _ = migrations.edit("sack", 1, |it| {
            _ = it.convert("weight", |kg: u32| kg * 1000)
        })
    };
    assert_eq!(read::<Sack>(&old, grams).unwrap().0, new);

    // Under a key of its own name, the outermost follows that key's version.
    let mut migrations = Migrations::new();
    grams(&mut migrations);
    for (version, bytes) in [(1, to_bytes(&old)), (2, to_bytes(&new))] {
        let key = Key::<Sack>::new("sack").with_version(2);
        assert_eq!(
            migrations
                .read(&key, version, &bytes.unwrap(), &mut ImportReport::new())
                .unwrap(),
            new
        );
    }
}

#[test]
fn redirects_of_its_fields_and_variants_are_given_once_and_reach_no_other_type() {
    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(rename = "item@v1")]
    struct Renamed {
        wear: u8,
    }
    #[derive(Debug, PartialEq, Deserialize)]
    struct Other {
        #[serde(default)]
        wear: u8,
    }
    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(rename = "slot@v1")]
    enum NewSlot {
        Free,
    }
    let (value, report) =
        read::<(Vec<Renamed>, Other, NewSlot)>(&([OLD], OLD, Slot::<u8>::Empty), |migrations| {
            migrations
                .rename_field("item", "durability", "wear")
                .rename_variant("slot", "Empty", "Free");
        })
        .unwrap();
    assert_eq!(
        value,
        (
            vec![Renamed { wear: 100 }],
            Other { wear: 0 },
            NewSlot::Free
        )
    );
    assert_eq!(report.count_code(Code::DROPPED_FIELD), 1);
}

#[test]
fn a_step_that_fails_or_panics_names_the_record_and_the_path_and_leaves_the_game_alone() {
    let steps: [fn(&mut Migrations); 3] = [
        |it| _ = it.try_step("item", 1, |_: Released| Err::<Item, _>("rusted")),
        |it| _ = it.step("item", 1, |_: Released| -> Item { panic!("rusted") }),
        |it| {
            _ = it.edit("item", 1, |item| {
                _ = item.convert("durability", |_: u8| -> f32 { panic!("rusted") })
            })
        },
    ];
    let slots = Slots::in_memory();
    let mut released = build::<Released>(&slots);
    released
        .world
        .spawn((savestone::hecs::Placed::new("mule"), bag(OLD)));
    released.save();
    for step in steps {
        let mut patched = build::<Item>(&slots).migrating(step);
        patched.world.spawn((Saved, NEW));
        let error = patched.try_load().unwrap_err();
        let text = error.to_string();
        for part in [
            "slot",
            "\"bag\"",
            "mule",
            "[\"belt\"][0][0]",
            "`item`",
            "rusted",
        ] {
            assert!(text.contains(part), "no {part} in: {text}");
        }
        assert!(!error.touched_game());
        assert_eq!(patched.all::<Item>(), [NEW]);
    }
}

#[test]
fn a_version_and_its_steps_must_agree_before_anything_is_saved() {
    let put = |migrate: fn(&mut Migrations)| {
        let mut game = build::<Item>(&Slots::in_memory()).migrating(migrate);
        game.saves
            .put(Key::new("stash"), &bag(NEW))
            .unwrap_err()
            .to_string()
    };
    assert!(put(|_| ()).contains("no migration leads on from version 1"));
    assert!(put(|it| _ = it.edit("item", 1, |_| ()).edit("item", 2, |_| ())).contains("`@v3`"));
}

#[test]
fn a_raised_type_is_refused_where_serde_would_hide_it() {
    #[derive(Serialize, Deserialize)]
    #[serde(tag = "kind")]
    enum Tagged {
        Holds { item: Item },
    }
    let mut game = build::<Item>(&Slots::in_memory()).migrating(to_fraction);
    let error = game
        .saves
        .put(Key::new("tagged"), &Tagged::Holds { item: NEW })
        .unwrap_err();
    assert!(
        error.to_string().contains("`item@v2` has a version"),
        "{error}"
    );
}

#[test]
fn version_one_is_stored_as_before_and_other_formats_see_no_version() {
    #[derive(Serialize)]
    #[serde(rename = "item@v1")]
    struct Named {
        durability: u8,
    }
    assert_eq!(
        to_bytes(&Named { durability: 100 }).unwrap(),
        to_bytes(&OLD).unwrap()
    );
    assert_eq!(
        serde_json::to_string(&NEW).unwrap(),
        r#"{"durability":0.5}"#
    );
    assert_eq!(
        Value::from_serde(&NEW).unwrap().to_serde::<Item>().unwrap(),
        NEW
    );
}
