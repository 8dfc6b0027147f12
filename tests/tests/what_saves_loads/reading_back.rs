//! A value that serde writes and cannot read is refused when it is saved.

use std::collections::BTreeMap;

use savestone::{
    Key, Saves, Shared, StaticModel,
    hecs::{Hecs, Saved},
    runtime::{ModelFactory, Object, RegisterOptions, SaveKey, Saveable},
    serial::ObjectDescription,
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::support::*;

trait Data: Clone + Default + Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<T: Clone + Default + Serialize + DeserializeOwned + Send + Sync + 'static> Data for T {}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Holder<T>(T);

impl<T: Data> StaticModel for Holder<T> {}

impl<T: Data> Saveable for Holder<T> {
    fn save_key(&self, _: &ObjectDescription) -> Option<SaveKey> {
        Some("object".into())
    }
}

type Way<T> = fn(&mut Saves<Hecs>, &mut hecs::World, T) -> Result<(), savestone::Error>;

/// Every way to get a value into a save, under the name "dice".
fn ways<T: Data>() -> [Way<T>; 6] {
    [
        |saves, _, value| saves.put(Key::new("dice"), &value),
        |saves, _, value| {
            saves.static_model(Key::<Holder<T>>::new("dice"))?.lock().0 = value;
            Ok(())
        },
        |saves, _, value| {
            let registry = saves.register();
            registry.resource::<T>("dice", move |_, save| save(&value), |_, _| ())?;
            Ok(())
        },
        |saves, world, value| {
            let registry = saves.register();
            registry.region_data::<T>("dice", move |_, _, save| save(&value), |_, _, _| ())?;
            saves.with(world).enter_region("cave").map(drop)
        },
        |saves, world, value| {
            saves.register().component::<T>("dice")?;
            world.spawn((Saved, value));
            Ok(())
        },
        |saves, world, value| {
            let factory = ModelFactory::whole_object::<Holder<T>>("dice");
            saves.register().model(factory)?;
            let object = Shared::new(Holder(value));
            let options = RegisterOptions::default();
            (saves.with(world)).register_object(Object::shared(&object), options);
            world.spawn((object,));
            Ok(())
        },
    ]
}

#[track_caller]
fn assert_refused(value: impl Data) {
    for way in ways() {
        let dir = folder();
        let (mut saves, mut world) = (Saves::in_dir(&dir), hecs::World::new());
        let saved = way(&mut saves, &mut world, value.clone())
            .and_then(|()| saves.with(&mut world).save("quick"));
        assert_says(saved.unwrap_err(), &["\"dice\"", "read it back"]);
        assert!(saves.list().wait().unwrap().is_empty());
    }
}

#[track_caller]
fn assert_loads(value: impl Data) {
    for way in ways() {
        let dir = folder();
        let (mut saves, mut world) = (Saves::in_dir(&dir), hecs::World::new());
        way(&mut saves, &mut world, value.clone()).unwrap();
        saves.with(&mut world).save("quick").unwrap();
        saves.with(&mut world).load("quick").unwrap();
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Generator<N> {
    word: N,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Flat<T> {
    #[serde(flatten)]
    inner: T,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(untagged)]
enum Untagged {
    #[default]
    Nothing,
    Small(u32),
    Wide(u128),
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Internal {
    #[default]
    Nothing,
    Wide {
        word: i128,
    },
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(tag = "kind", content = "with")]
enum Adjacent {
    #[default]
    Nothing,
    Wide(u128),
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct OneWay {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    items: Vec<u8>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(try_from = "u8")]
struct Percent(u8);

impl TryFrom<u8> for Percent {
    type Error = &'static str;

    fn try_from(number: u8) -> Result<Self, Self::Error> {
        (number <= 100).then_some(Self(number)).ok_or("too high")
    }
}

fn flat<N>(word: N) -> Flat<Generator<N>> {
    Flat {
        inner: Generator { word },
    }
}

#[test]
fn a_wide_integer_that_serde_would_buffer_is_refused() {
    assert_refused(flat(7_u128));
    assert_refused(flat(i128::MIN));
    assert_refused(Untagged::Wide(u128::MAX));
    assert_refused(Internal::Wide { word: -1 });
}

#[test]
fn a_flattened_map_whose_keys_are_no_names_is_refused() {
    let inner = BTreeMap::from([((1_u8, 2_u8), 3_u8)]);
    assert_refused(Flat { inner });
}

#[test]
fn a_type_that_reads_other_than_it_writes_is_refused() {
    assert_refused(OneWay { items: Vec::new() });
    assert_refused(Percent(101));
}

#[test]
fn their_readable_neighbours_still_save_and_load() {
    assert_loads(Generator { word: u128::MAX });
    assert_loads(flat(u64::MAX));
    assert_loads(Adjacent::Wide(u128::MAX));
    assert_loads(OneWay { items: vec![1] });
}

/// Release builds read only some of the blocks of a large world, so run this with `--release` too.
#[test]
fn one_unreadable_value_among_many_is_found_and_its_actor_named() {
    fn check<T: Data>(good: T, bad: T) {
        let dir = folder();
        let (mut saves, mut world) = (Saves::<Hecs>::in_dir(&dir), hecs::World::new());
        saves.register().component::<T>("dice").unwrap();
        let actors: Vec<_> = (0..9000)
            .map(|_| world.spawn((Saved, good.clone())))
            .collect();
        saves.with(&mut world).save("quick").unwrap();
        world.insert_one(actors[8500], bad).unwrap();
        let error = saves.with(&mut world).save("quick").unwrap_err();
        let id = saves.manager().persistent_id(actors[8500]).unwrap();
        assert_says(error, &[&format!("\"dice\" of actor {id}")]);
    }
    check(Untagged::Small(1), Untagged::Wide(u128::MAX));
    check(OneWay { items: vec![1] }, OneWay::default());
    check(None, Some(flat(1_u128)));
}

#[test]
fn a_component_under_a_redirected_name_is_refused() {
    let dir = folder();
    let (mut saves, mut world) = (Saves::<Hecs>::in_dir(&dir), hecs::World::new());
    let registry = saves.register().component::<u32>("hp").unwrap();
    registry.migrations().rename_type("hp", "health");
    world.spawn((Saved, 7_u32));
    let error = saves.with(&mut world).save("quick").unwrap_err();
    assert_says(error, &["\"hp\"", "\"health\""]);
}
