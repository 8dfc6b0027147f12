//! Saves that each version of Bevy wrote load on every version, with their references.
//!
//! A pinned save is never written again. To add one for a new Bevy, run the ignored test on it.

use std::path::PathBuf;

use bevy_app::prelude::*;
use bevy_asset::{prelude::*, uuid::Uuid};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_reflect::{Reflect, TypePath};
use bevy_state::{app::StatesPlugin, prelude::*};
use bevy_transform::prelude::*;
use savestone::Slots;
use savestone_bevy::{LevelRoot, prelude::*, reflected};
use serde::{Deserialize, Serialize};

use crate::game::{Health, Tag, Target, app, find, healths, of};

#[derive(States, Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Screen {
    #[default]
    Menu,
    Playing,
}

/// It has no serde.
#[derive(States, Clone, Debug, Default, PartialEq, Eq, Hash)]
enum Net {
    #[default]
    Offline,
}

#[derive(Asset, TypePath)]
struct Picture;

#[derive(Component, Reflect)]
struct Banner {
    bearer: Entity,
    cloths: Vec<Handle<Picture>>,
    offset: Transform,
}

fn folder() -> PathBuf {
    // Both packages are beside each other.
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../savestone-bevy/tests/saves")
}

fn game(slots: &Slots) -> App {
    let mut game = app(slots);
    game.add_plugins((
        TaskPoolPlugin::default(),
        AssetPlugin::default(),
        StatesPlugin,
    ))
    .init_asset::<Picture>()
    .init_state::<Screen>()
    .init_state::<Net>()
    .save_state::<Screen>("screen")
    .play_in_state(Net::Offline)
    .save_component::<Transform>("transform")
    .save_component::<Banner>(reflected("banner"))
    .add_spawner("hero", |mut hero| _ = hero.with_child(Name::new("hand")))
    .add_region_builder(|world, region, _| {
        if region.as_str() == "cave" {
            let placed = |key, tag| (Placed::new(key), Tag(tag), Health(100));
            world.spawn((LevelRoot, children![placed("chest", 4), placed("coin", 5)]));
        }
        Ok(())
    });
    game.world_mut().spawn(Name::new("sky"));
    game
}

#[test]
#[ignore = "it adds a pinned save"]
fn pin_a_save() {
    let mut game = game(&Slots::in_memory());
    game.world_mut()
        .resource_mut::<NextState<Screen>>()
        .set(Screen::Playing);
    game.update();
    let world = game.world_mut();
    world.with_saves(|it| it.enter_region("cave")).unwrap();
    let (chest, coin) = (find(world, 4), find(world, 5));
    let sky = world
        .query_filtered::<Entity, With<Name>>()
        .single(world)
        .unwrap();
    let root = world.get::<ChildOf>(chest).unwrap().clone();
    world.entity_mut(chest).insert(Health(40));
    world.despawn(coin);
    world.spawn((Saved, Tag(6), root));
    let place = Transform::from_xyz(1.0, 2.0, 3.0);
    let hand = (
        Name::new("hand"),
        children![(Saved, Tag(2), Disabled, DespawnOnExit(Net::Offline))],
    );
    let hero = (
        Class::new("hero"),
        Tag(1),
        place,
        Target(chest),
        DespawnOnExit(Screen::Playing),
    );
    let bearer = world.spawn((hero, children![hand])).id();
    let cloths = vec![
        world.resource::<AssetServer>().load("red.png"),
        Uuid::from_u128(77).into(),
    ];
    world.spawn((
        Saved,
        Tag(3),
        ChildOf(sky),
        Banner {
            bearer,
            cloths,
            offset: place,
        },
    ));
    world.with_saves(|it| it.leave_region("cave")).unwrap();

    let bytes = world.save_game(SaveRequest::bytes()).unwrap().bytes;
    let version = if cfg!(bevy_0_19) { "0.19" } else { "0.20" };
    let mut file = std::fs::File::create_new(folder().join(format!("bevy-{version}.sav"))).unwrap();
    std::io::Write::write_all(&mut file, &bytes).unwrap();
}

#[test]
fn a_save_of_either_version_loads_whole() {
    for version in ["0.19", "0.20"] {
        let mut game = game(&Slots::in_memory());
        let world = game.world_mut();
        let bytes = std::fs::read(folder().join(format!("bevy-{version}.sav"))).unwrap();
        assert!(
            world
                .load_game(LoadRequest::bytes(bytes))
                .unwrap()
                .notes()
                .is_clean()
        );
        world.with_saves(|it| it.enter_region("cave")).unwrap();

        let [hero, sword, banner, chest, rat] = [1, 2, 3, 4, 6].map(|tag| find(world, tag));
        let place = Transform::from_xyz(1.0, 2.0, 3.0);
        assert_eq!(*world.resource::<State<Screen>>(), Screen::Playing);
        assert_eq!(of(world, 1), Some(&place));
        assert_eq!(of(world, 1), Some(&Target(chest)));
        assert_eq!(
            of::<DespawnOnExit<Screen>>(world, 1).unwrap().0,
            Screen::Playing
        );
        assert!(of::<Disabled>(world, 2).is_some() && of::<DespawnOnExit<Net>>(world, 2).is_some());

        let parent = |child: Entity| world.get::<ChildOf>(child).unwrap().parent();
        let name = |entity: Entity| world.get::<Name>(entity).unwrap().as_str();
        assert_eq!((name(parent(sword)), parent(parent(sword))), ("hand", hero));
        assert_eq!((name(parent(banner)), parent(rat)), ("sky", parent(chest)));
        let Banner {
            bearer,
            cloths,
            offset,
        } = world.get::<Banner>(banner).unwrap();
        assert_eq!((*bearer, *offset), (hero, place));
        assert_eq!(cloths[0].path().unwrap().to_string(), "red.png");
        assert_eq!(cloths[1], Handle::<Picture>::from(Uuid::from_u128(77)));
        assert_eq!(healths(&mut game), [(4, 40)]);
    }
}
