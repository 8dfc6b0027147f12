use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use savestone::Slots;
use savestone_bevy::{prelude::*, reflected};

use crate::game::{Tag, bare_app, find, of, round_trip};

#[derive(Reflect, Debug, PartialEq)]
enum Mood {
    Calm,
    Angry { level: f32 },
    Named(String),
}

#[derive(Component, Reflect, Debug, PartialEq)]
struct Mind {
    moods: Vec<Mood>,
    memory: BTreeMap<String, (u8, Option<i64>)>,
    #[entities]
    rival: Option<Entity>,
}

fn mind(rival: Entity) -> Mind {
    Mind {
        moods: vec![
            Mood::Calm,
            Mood::Angry { level: 0.5 },
            Mood::Named("wary".into()),
        ],
        memory: [("debt".into(), (3, Some(-40)))].into(),
        rival: Some(rival),
    }
}

#[test]
fn a_reflected_component_comes_back_with_its_entities_mapped() {
    let mut app = round_trip(
        |app| _ = app.save_component::<Mind>(reflected("mind")),
        |world| {
            let rival = world.spawn((Saved, Tag(1))).id();
            world.spawn((Saved, Tag(2), mind(rival)));
        },
    );
    let rival = find(app.world_mut(), 1);
    assert_eq!(of(app.world_mut(), 2), Some(&mind(rival)));
}

#[test]
fn an_added_field_takes_its_reflected_default_or_refuses_the_load() {
    #[derive(Component, Reflect)]
    struct Old {
        fuel: u8,
    }
    #[derive(Component, Reflect, Debug, PartialEq)]
    struct WithDefault {
        #[reflect(default)]
        lit: bool,
        fuel: u8,
    }
    #[derive(Component, Reflect)]
    struct WithoutDefault {
        lit: bool,
        fuel: u8,
    }
    let slots = Slots::in_memory();
    let [mut old, mut tolerant, mut strict] = [0; 3].map(|_| bare_app(&slots, 0));
    let world = old.save_component::<Old>(reflected("lamp")).world_mut();
    world.spawn((Saved, Tag(1), Old { fuel: 7 }));
    world.save_game("slot").unwrap();

    tolerant.save_component::<WithDefault>(reflected("lamp"));
    tolerant.world_mut().load_game("slot").unwrap();
    let lamp = of::<WithDefault>(tolerant.world_mut(), 1).unwrap();
    assert_eq!((lamp.lit, lamp.fuel), (false, 7));

    strict.save_component::<WithoutDefault>(reflected("lamp"));
    let error = strict
        .world_mut()
        .load_game("slot")
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("lamp") && error.contains("reflect(default)"),
        "{error}"
    );
}
