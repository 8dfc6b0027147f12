//! A `put` that a load would stumble over is refused, and changes nothing.

use savestone::{Key, Saves, StaticModel};
use serde::{Deserialize, Serialize};

use crate::support::*;

const GOLD: Key<u64> = Key::new("gold");
const GOLD_AS_TEXT: Key<String> = Key::new("gold");

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Options {
    volume: u8,
}

impl StaticModel for Options {}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Hero {
    level: u8,
}

impl StaticModel for Hero {}

#[test]
fn a_stray_put_under_a_declared_name_is_refused() {
    let dir = folder();
    let launch = || {
        let mut saves = open(&dir);
        saves.register().value(GOLD).unwrap();
        saves
    };
    let mut saves = launch();
    let other_type = saves.put(GOLD_AS_TEXT, &"plenty".into()).unwrap_err();
    assert_says(other_type, &["\"gold\"", "u64", "String"]);
    saves.put(GOLD, &5).unwrap();
    let other_version = saves.put(GOLD.with_version(2), &6).unwrap_err();
    assert_says(other_version, &["\"gold\"", "version 1", "version 2"]);
    saves.save("quick").unwrap();

    let mut saves = launch();
    saves.load("quick").unwrap();
    assert_eq!(saves.get(GOLD).unwrap(), 5);
}

#[test]
fn the_second_of_two_keys_with_one_name_is_refused() {
    let dir = folder();
    let mut saves = open(&dir);
    saves.put(GOLD, &5).unwrap();
    saves.save("quick").unwrap();
    saves.put(GOLD_AS_TEXT, &"plenty".into()).unwrap_err();
    saves.static_model(Key::<Hero>::new("gold")).unwrap_err();
    assert!(!saves.is_partly_loaded());
    saves.load("quick").unwrap();
    assert_eq!(saves.get(GOLD).unwrap(), 5);
}

#[test]
fn another_type_is_taken_while_the_declared_one_reads_all_of_it() {
    let dir = folder();
    let mut saves = open(&dir);
    saves.register().value(Key::<u8>::new("gold")).unwrap();
    saves.put(GOLD, &255).unwrap();
    saves.put(GOLD, &256).unwrap_err();
    saves.save("quick").unwrap();
    saves.load("quick").unwrap();
    assert_eq!(saves.get(GOLD).unwrap(), 255);
}

#[test]
fn a_stray_put_leaves_a_static_model_as_it_is() {
    let dir = folder();
    let mut saves = open(&dir);
    let options = saves.static_model(Key::<Options>::new("options")).unwrap();
    options.lock().volume = 9;
    // `Options` would read this as its default.
    let stray = saves.put(Key::new("options"), &Hero { level: 3 });
    assert_says(stray.unwrap_err(), &["\"options\"", "Hero"]);
    assert_eq!(options.lock().volume, 9);
}

#[test]
fn a_static_model_is_refused_under_a_name_that_is_declared_otherwise() {
    let dir = folder();
    let mut saves = open(&dir);
    saves.register().value(GOLD).unwrap();
    saves.static_model(Key::<Hero>::new("gold")).unwrap_err();
    saves.put(GOLD, &5).unwrap();
}

#[test]
fn a_put_under_the_name_of_a_resource_is_refused() {
    let dir = folder();
    let mut saves = open(&dir);
    let registry = saves.register();
    (registry.resource::<u8>("gold", |_, save| save(&1), |_, _| ())).unwrap();
    saves.put(GOLD, &5).unwrap_err();
    assert!(!saves.contains(GOLD));
}

#[test]
fn a_declaration_that_cannot_read_what_was_put_fails_the_save() {
    let dir = folder();
    let mut saves = open(&dir);
    saves.put(GOLD, &5).unwrap();
    saves.register().value(GOLD_AS_TEXT).unwrap();
    assert_says(saves.save("quick").unwrap_err(), &["\"gold\""]);
    saves.put(GOLD_AS_TEXT, &"plenty".into()).unwrap();
    saves.save("quick").unwrap();
    saves.load("quick").unwrap();
}

fn patched(saves: &mut Saves) {
    let migrations = saves.register().migrations();
    migrations.rename_type("coins", "gold");
    migrations.step("gold", 1, |gold: u64| gold * 100);
}

#[test]
fn a_put_with_an_outdated_key_is_refused() {
    let dir = folder();
    let mut saves = open(&dir);
    patched(&mut saves);
    let old_name = saves.put(Key::new("coins").with_version(2), &5_u64);
    assert_says(old_name.unwrap_err(), &["\"coins\"", "\"gold\""]);
    assert_says(
        saves.put(GOLD, &5).unwrap_err(),
        &["\"gold\"", "with_version(2)"],
    );
    saves.put(GOLD.with_version(2), &5).unwrap();
    saves.save("quick").unwrap();
    saves.load("quick").unwrap();
}
