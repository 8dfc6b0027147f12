//! A world on Bevy, with each way that the plugin has of storing something.

use std::path::Path;

use bevy_app::{App, TaskPoolPlugin};
use bevy_asset::{prelude::*, uuid::Uuid};
use bevy_ecs::{entity::MapEntities, entity_disabling::Disabled, prelude::*};
use bevy_reflect::{Reflect, TypePath};
use bevy_state::{app::StatesPlugin, prelude::*};
use bevy_transform::components::Transform;
use savestone::Code;
use savestone_bevy::{by_asset_path, cloned, prelude::*, reflected};
use serde::{Deserialize, Serialize};

#[derive(Component, Serialize, Deserialize)]
struct Tag(String);

#[derive(Component, Debug, PartialEq, Serialize, Deserialize)]
struct Knows(#[entities] Vec<Entity>);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Hunts(#[entities] Entity);

#[derive(Component, Reflect, Debug, PartialEq)]
struct Mind {
    moods: Vec<Mood>,
    debt: (u8, Option<i64>),
    #[entities]
    rival: Option<Entity>,
}

#[derive(Reflect, Debug, PartialEq)]
enum Mood {
    Calm,
    Angry { level: f32 },
    Named(String),
}

fn mind(rival: Entity) -> Mind {
    Mind {
        moods: vec![
            Mood::Calm,
            Mood::Angry { level: 0.5 },
            Mood::Named("wary".into()),
        ],
        debt: (3, Some(-40)),
        rival: Some(rival),
    }
}

#[derive(Component)]
#[relationship(relationship_target = Followers)]
struct Follows(Entity);

#[derive(Component)]
#[relationship_target(relationship = Follows)]
struct Followers(Vec<Entity>);

#[derive(Asset, TypePath)]
struct Picture;

#[derive(Component)]
struct Icon(Handle<Picture>);

#[derive(Resource, MapEntities, Serialize, Deserialize)]
struct Leader(#[entities] Entity);

#[derive(States, Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Season {
    #[default]
    Spring,
    Winter,
}

const BUILT_IN: Uuid = Uuid::from_u128(77 << 100);

fn place() -> Transform {
    Transform::from_xyz(1.5, -2.0, 30.0).with_scale([1.0, 2.0, 3.0].into())
}

fn tag(name: &str) -> Tag {
    Tag(name.into())
}

fn game(folder: &Path, season: Season) -> App {
    let mut app = App::new();
    app.add_plugins((
        TaskPoolPlugin::default(),
        AssetPlugin::default(),
        StatesPlugin,
    ))
    .add_plugins(SavestonePlugin::in_dir(folder))
    .init_asset::<Picture>()
    .insert_state(season)
    .save_component::<Tag>("tag")
    .save_component::<Knows>("knows")
    .save_component::<Hunts>(cloned("hunts"))
    .save_component::<Mind>(reflected("mind"))
    .save_component::<Transform>("transform")
    .save_component(by_asset_path("icon", |icon: &Icon| &icon.0, Icon))
    .save_relationship::<Follows>("follows")
    .save_optional_resource::<Leader>("leader")
    .save_state::<Season>("season")
    .configure_saves(|saves| {
        saves.register().on_build_region(|world, region, _| {
            if region.as_str() == "cave" {
                for key in ["chest", "barrel"] {
                    world.spawn((Placed::new(key), tag(key)));
                }
            }
            Ok(())
        });
        Ok(())
    });
    app
}

fn tagged(world: &mut World) -> std::collections::BTreeMap<String, Entity> {
    let mut tags = world.query_filtered::<(&Tag, Entity), Allow<Disabled>>();
    let tags: Vec<_> = tags
        .iter(world)
        .map(|(tag, it)| (tag.0.clone(), it))
        .collect();
    let by_name: std::collections::BTreeMap<_, _> = tags.iter().cloned().collect();
    assert_eq!(by_name.len(), tags.len());
    by_name
}

pub(super) fn write(folder: &Path) {
    let mut app = game(folder, Season::Winter);
    let world = app.world_mut();
    world.with_saves(|it| it.enter_region("cave")).unwrap();
    let placed = tagged(world);
    world.despawn(placed["barrel"]);

    let sword = world.resource::<AssetServer>().load("atlas.png#sword");
    let hero = world.spawn((Saved, tag("hero"), place(), Icon(sword))).id();
    let lamp = world
        .spawn((Saved, tag("lamp"), Disabled, Icon(BUILT_IN.into())))
        .id();
    let rope = world.spawn((Saved, tag("rope"), mind(lamp))).id();
    for child in [rope, lamp] {
        world.entity_mut(child).insert(ChildOf(hero));
    }
    let wolf = (
        Saved,
        tag("wolf"),
        InRegion::new("cave"),
        Hunts(hero),
        Follows(hero),
    );
    world.spawn(wolf);
    let unsaved = world.spawn_empty().id();
    world
        .entity_mut(hero)
        .insert(Knows(vec![hero, placed["chest"], unsaved]));
    world.insert_resource(Leader(hero));
    world.with_saves(|it| it.leave_region("cave")).unwrap();
    world.save_game("world").unwrap();
}

pub(super) fn check(folder: &Path) {
    let mut app = game(folder, Season::Spring);
    let world = app.world_mut();
    // Entities get other ids than they had.
    world.spawn_batch([(); 5]);
    let report = world.load_game("world").unwrap();
    assert!(report.is_complete(), "{report}");
    let mut codes = report.notes().messages().iter().map(|note| note.code);
    assert!(
        codes.all(|code| code == Code::DANGLING_REFERENCE),
        "{report}"
    );
    assert!(tagged(world).keys().eq(["hero", "lamp", "rope"]));

    world.with_saves(|it| it.enter_region("cave")).unwrap();
    let all = tagged(world);
    assert!(all.keys().eq(["chest", "hero", "lamp", "rope", "wolf"]));
    let [chest, hero, lamp, rope, wolf] = all.into_values().collect::<Vec<_>>()[..] else {
        unreachable!()
    };
    assert_eq!(
        world.get(hero),
        Some(&Knows(vec![hero, chest, Entity::PLACEHOLDER]))
    );
    assert_eq!(world.get(wolf), Some(&Hunts(hero)));
    assert_eq!(world.get(rope), Some(&mind(lamp)));
    assert_eq!(world.get(hero), Some(&place()));
    assert_eq!(**world.get::<Children>(hero).unwrap(), [rope, lamp]);
    assert_eq!(world.get::<Followers>(hero).unwrap().0, [wolf]);
    assert_eq!(
        [lamp, rope].map(|it| world.get::<Disabled>(it).is_some()),
        [true, false]
    );
    let icon = |entity| &world.get::<Icon>(entity).unwrap().0;
    assert_eq!(icon(hero).path().unwrap().to_string(), "atlas.png#sword");
    assert_eq!(*icon(lamp), Handle::<Picture>::from(BUILT_IN));
    assert_eq!(world.resource::<Leader>().0, hero);
    assert_eq!(*world.resource::<State<Season>>().get(), Season::Winter);
}
