use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use savestone::{Code, Error, Slots, StoreError};
use savestone_bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::game::{Health, Tag, Target, app, bare_app, of, settle};

#[derive(Resource, Default, Serialize, Deserialize)]
struct Day(u32);

#[test]
fn a_save_that_cannot_load_leaves_the_world_untouched_and_says_why() {
    #[derive(Component, Serialize, Deserialize)]
    struct Words(String);

    let folder = tempfile::tempdir().unwrap();
    let slots = Slots::in_dir(&folder);
    for (slot, version) in [("retyped", 1), ("newer", 2)] {
        let mut other = bare_app(&slots, 0);
        other.save_component::<Words>(Key::new("health").with_version(version));
        other.world_mut().spawn((Saved, Words("fine".into())));
        other.world_mut().save_game(slot).unwrap();
    }
    let mut file = std::fs::read(folder.path().join("retyped.sav")).unwrap();
    let middle = file.len() / 2;
    file[middle] ^= 1;
    std::fs::write(folder.path().join("damaged.sav"), file).unwrap();
    std::fs::write(folder.path().join("foreign.sav"), "a shopping list").unwrap();

    let mut app = app(&slots);
    app.insert_resource(Day(4)).save_resource::<Day>("day");
    let hero = app.world_mut().spawn((Saved, Tag(1), Health(9))).id();
    let stamp = |app: &App| {
        let ticks = app.world().entity(hero).get_change_ticks::<Health>();
        (ticks.unwrap().changed, app.world().resource::<Day>().0)
    };
    let before = stamp(&app);
    for (slot, cause) in [
        ("absent", "no save called \"absent\""),
        ("damaged", "is damaged"),
        ("foreign", "not a Savestone save"),
        ("newer", "newer"),
        ("retyped", "health"),
    ] {
        app.world_mut().commands().load_game(slot);
        let error = settle::<LoadFinished>(&mut app)
            .remove(0)
            .result
            .unwrap_err();
        assert!(error.to_string().contains(cause), "{slot}: {error}");
        assert!(!error.touched_game());
        assert_eq!(stamp(&app), before);
        assert!(!app.world().resource::<Restores>().in_progress());
    }
}

#[test]
#[should_panic(expected = "the name \"health\" is registered twice")]
fn a_name_registered_twice_is_reported_by_name() {
    app(&Slots::in_memory()).save_resource::<Day>("health");
}

#[test]
#[should_panic(expected = "add `SavestonePlugin`")]
fn saving_without_the_plugin_is_not_silent() {
    let mut app = App::new();
    let _ = app
        .save_component::<Tag>("tag")
        .world_mut()
        .save_game("slot");
}

#[test]
fn a_game_without_a_folder_starts_and_each_save_fails_with_the_cause() {
    let mut app = App::new();
    app.add_plugins(SavestonePlugin::new(""));
    app.world_mut().commands().save_game("slot");
    let saved = settle::<SaveFinished>(&mut app).remove(0);
    assert!(matches!(
        saved.result,
        Err(Error::Store(StoreError::EmptyName))
    ));
}

#[test]
fn a_missing_spawner_is_reported_by_name() {
    let mut app = app(&Slots::in_memory());
    let world = app.world_mut();
    world.spawn((Class::new("wyvern"), Tag(1), Health(3)));
    world.save_game("slot").unwrap();
    let report = world.load_game("slot").unwrap().to_string();
    assert!(
        report.contains("wyvern") && report.contains("no spawner"),
        "{report}"
    );
    assert_eq!(of(world, 1), Some(&Health(3)));
}

#[test]
fn a_reference_to_an_unsaved_entity_is_reported_by_name_and_points_at_nothing() {
    let mut app = app(&Slots::in_memory());
    let world = app.world_mut();
    let camera = world.spawn_empty().id();
    world.spawn((Placed::new("turret"), Tag(1), Target(camera)));
    let notes = world.save_game("slot").unwrap().process.notes;
    assert_eq!(notes.count_code(Code::DANGLING_REFERENCE), 1);
    let warning = notes.messages()[0].to_string();
    assert!(
        warning.contains("target") && warning.contains("turret"),
        "{warning}"
    );
    world.load_game("slot").unwrap();
    assert_eq!(of(world, 1), Some(&Target(Entity::PLACEHOLDER)));
}

#[test]
fn an_entity_field_without_the_attribute_fails_the_save() {
    #[derive(Component, Serialize, Deserialize)]
    struct Forgetful {
        #[entities]
        friend: Entity,
        foe: Entity,
    }
    let mut app = bare_app(&Slots::in_memory(), 0);
    let world = app.save_component::<Forgetful>("forgetful").world_mut();
    let [friend, foe] = [1, 2].map(|tag| world.spawn((Saved, Tag(tag))).id());
    world.spawn((Saved, Forgetful { friend, foe }));
    let error = world.save_game("slot").unwrap_err().to_string();
    assert!(
        error.contains("forgetful") && error.contains("not mapped"),
        "{error}"
    );
}
