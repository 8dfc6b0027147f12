//! The checks of `savestone::testing`, on an app.

use std::collections::BTreeMap;

use bevy_app::App;
use savestone::testing::{OldSaves, SchemaLock, check_round_trip};
use savestone_bevy::{BoxError, Slots, prelude::*};

use crate::game::{Health, Tag, Target, app, bare_app};

fn released() -> Result<App, BoxError> {
    Ok(app(&Slots::in_memory()))
}

/// A build that has forgotten to register all but the tags.
fn forgetful() -> Result<App, BoxError> {
    Ok(bare_app(&Slots::in_memory(), 0))
}

fn play(app: &mut App) -> Result<(), BoxError> {
    let world = app.world_mut();
    let hero = world.spawn((Saved, Tag(1), Health(7))).id();
    world.commands().spawn((Saved, Tag(2), Target(hero)));
    world.flush();
    Ok(())
}

fn health(app: &mut App) -> BTreeMap<u32, Option<Health>> {
    let mut actors = app.world_mut().query::<(&Tag, Option<&Health>)>();
    let actors = actors.iter(app.world());
    actors
        .map(|(tag, health)| (tag.0, health.copied()))
        .collect()
}

#[test]
fn the_round_trip_names_a_component_that_is_not_registered() {
    check_round_trip(released, play, health).unwrap();
    let failure = check_round_trip(forgetful, play, health).unwrap_err();
    assert_eq!(
        failure.problems(),
        ["view[1]: was Some(Health(7)), came back as None"]
    );
}

#[test]
fn old_saves_are_checked_in_their_unloaded_regions_too() {
    let folder = tempfile::tempdir().unwrap();
    let mut first = app(&Slots::in_dir(&folder));
    let world = first.world_mut();
    world
        .with_saves(|saves| saves.enter_region("cave"))
        .unwrap();
    world.spawn((Saved, InRegion::new("cave"), Tag(1), Health(7)));
    world.commands().leave_region("cave");
    world.save_game("1.0").unwrap();

    let old_saves = OldSaves::new(&folder);
    assert_eq!(old_saves.check(released).unwrap(), 1);
    let failure = old_saves.check(forgetful).unwrap_err();
    assert!(
        failure.to_string().contains("UnknownType:health"),
        "{failure}"
    );
}

#[test]
fn the_lock_covers_components_with_entities() {
    let folder = tempfile::tempdir().unwrap();
    let lock = SchemaLock::new(folder.path().join("saves.lock"));
    lock.refresh(released, &[]).unwrap();
    lock.check(released).unwrap();
    let failure = lock.check(forgetful).unwrap_err();
    let names = failure
        .problems()
        .iter()
        .map(|line| line.split(':').next().unwrap());
    assert!(names.eq(["health", "target"]), "{failure}");
}
