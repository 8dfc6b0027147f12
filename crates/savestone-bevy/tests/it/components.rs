use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use savestone::Slots;
use savestone_bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::game::{Health, Tag, app, bare_app, find, of, round_trip, tags};

#[test]
fn a_load_replaces_saved_entities_and_leaves_the_others() {
    let folder = tempfile::tempdir().unwrap();
    let mut app = app(&Slots::in_dir(&folder));
    let world = app.world_mut();
    let hero = world.spawn((Saved, Tag(1), Health(10))).id();
    let camera = world.spawn((Tag(2), Health(20))).id();
    world.save_game("slot").unwrap();
    world.entity_mut(hero).insert(Health(0));
    world.entity_mut(camera).insert(Health(21));
    world.spawn((Saved, Tag(3)));

    for _ in 0..2 {
        world.load_game("slot").unwrap();
        assert_eq!(tags(world).len(), 2);
        assert_eq!(of(world, 1), Some(&Health(10)));
        assert_eq!(world.get(camera), Some(&Health(21)));
    }
}

#[test]
fn immutable_and_sparse_components_come_back() {
    #[derive(Component, Debug, PartialEq, Serialize, Deserialize)]
    #[component(immutable)]
    struct Faction(String);
    #[derive(Component, Debug, PartialEq, Serialize, Deserialize)]
    #[component(storage = "SparseSet")]
    struct Stunned(u8);

    let mut app = round_trip(
        |app| {
            app.save_component::<Faction>("faction")
                .save_component::<Stunned>("stunned");
        },
        |world| {
            world.spawn((Saved, Tag(1), Faction("guild".into()), Stunned(3)));
            world.spawn((Saved, Tag(2)));
        },
    );
    assert_eq!(of(app.world_mut(), 1), Some(&Faction("guild".into())));
    assert_eq!(of(app.world_mut(), 1), Some(&Stunned(3)));
    assert_eq!(of::<Stunned>(app.world_mut(), 2), None);
}

#[test]
fn required_components_are_added_and_never_replace_saved_values() {
    #[derive(Component, Serialize, Deserialize)]
    #[require(Saved, Health(1), Sprite)]
    struct Monster;
    #[derive(Component, Default)]
    struct Sprite;

    for health_first in [false, true] {
        let mut app = round_trip(
            |app| {
                if health_first {
                    app.save_component::<Health>("health");
                }
                app.save_component::<Monster>("monster");
                if !health_first {
                    app.save_component::<Health>("health");
                }
            },
            |world| _ = world.spawn((Monster, Tag(1), Health(40))),
        );
        assert_eq!(of(app.world_mut(), 1), Some(&Health(40)));
        assert!(of::<Sprite>(app.world_mut(), 1).is_some());
    }
}

#[test]
fn disabled_entities_are_saved_and_stay_disabled() {
    #[derive(Component, Serialize, Deserialize)]
    struct Pooled;

    let mut app = round_trip(
        |app| {
            app.register_disabling_component::<Pooled>();
            app.save_component::<Pooled>("pooled")
                .save_component::<Health>("health");
        },
        |world| {
            let parent = world.spawn((Saved, Tag(1), Health(1), Disabled)).id();
            world.spawn((Saved, Tag(2), Health(2), ChildOf(parent)));
            world.spawn((Saved, Pooled, Health(3), ChildOf(parent)));
        },
    );
    let world = app.world_mut();
    assert!(of::<Disabled>(world, 1).is_some() && of::<Disabled>(world, 2).is_none());
    assert_eq!(of(world, 1), Some(&Health(1)));
    let children = of::<Children>(world, 1).unwrap().to_vec();
    let healths: Vec<_> = children.iter().map(|&child| world.get(child)).collect();
    assert_eq!(healths, [Some(&Health(2)), Some(&Health(3))]);
    assert!(world.get::<Pooled>(children[1]).is_some());
}

#[test]
fn a_component_without_serde_is_saved_through_a_stand_in() {
    #[derive(Component)]
    struct Spell(usize);
    #[derive(Resource)]
    struct Spellbook(Vec<&'static str>);
    let slots = Slots::in_memory();
    let build = |book| {
        let mut app = bare_app(&slots, 0);
        app.insert_resource(Spellbook(book)).save_component(
            SavedType::<savestone_bevy::Bevy, _>::stand_in(
                "spell",
                |spell: &Spell, saving| {
                    saving.world().resource::<Spellbook>().0[spell.0].to_owned()
                },
                |name: String, loading| {
                    let book = loading.world().resource::<Spellbook>();
                    book.0.iter().position(|&own| own == name).map(Spell)
                },
            ),
        );
        app
    };
    let mut old = build(vec!["fire", "frost"]);
    old.world_mut().spawn((Saved, Tag(1), Spell(1)));
    old.world_mut().save_game("slot").unwrap();

    let mut patched = build(vec!["heal", "fire", "frost"]);
    patched.world_mut().load_game("slot").unwrap();
    assert_eq!(of::<Spell>(patched.world_mut(), 1).unwrap().0, 2);
}

#[test]
fn a_spawner_adds_the_unsaved_parts_of_a_class() {
    #[derive(Component)]
    struct Collider;
    let mut app = round_trip(
        |app| {
            app.save_component::<Health>("health")
                .add_spawner("wolf", |mut wolf| {
                    wolf.insert((Collider, Health(100))).with_child(Collider);
                });
        },
        |world| _ = world.spawn((Class::new("wolf"), Tag(1), Health(7))),
    );
    let world = app.world_mut();
    let wolf = find(world, 1);
    assert_eq!(world.get(wolf), Some(&Health(7)));
    world.load_game("slot").unwrap();
    assert_eq!(world.query::<&Collider>().iter(world).len(), 2);
}

#[cfg(feature = "transform")]
#[test]
fn a_transform_comes_back_with_its_global_transform() {
    use bevy_transform::prelude::*;
    let mut pose = Transform::from_xyz(1.5, -2.0, 3.0);
    pose.rotate_y(0.7);
    let mut app = round_trip(
        |app| _ = app.save_component::<Transform>("transform"),
        |world| _ = world.spawn((Saved, Tag(1), pose)),
    );
    assert_eq!(of(app.world_mut(), 1), Some(&pose));
    assert!(of::<GlobalTransform>(app.world_mut(), 1).is_some());
}
