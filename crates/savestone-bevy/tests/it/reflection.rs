use std::collections::{BTreeMap, HashMap, HashSet};

use bevy_ecs::prelude::*;
use bevy_reflect::{FromReflect, GetTypeRegistration, Reflect};
use savestone::{Code, Slots};
use savestone_bevy::{Error, LoadReport, prelude::*, reflected};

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

/// Saves `old`, and loads it as a `New`.
fn patch<Old, New>(
    old: Old,
    migrate: fn(&mut savestone::Migrations),
) -> Result<(New, LoadReport), Error>
where
    Old: Component + FromReflect + GetTypeRegistration,
    New: Component + FromReflect + GetTypeRegistration,
{
    let slots = Slots::in_memory();
    let (mut first, mut second) = (bare_app(&slots, 0), bare_app(&slots, 0));
    let world = first.save_component::<Old>(reflected("lamp")).world_mut();
    world.spawn((Saved, Tag(1), old));
    world.save_game("slot").unwrap();
    second.configure_saves(|saves| {
        migrate(saves.register().migrations());
        Ok(())
    });
    let world = second.save_component::<New>(reflected("lamp")).world_mut();
    let report = world.load_game("slot")?;
    let lamp = find(world, 1);
    Ok((world.entity_mut(lamp).take().unwrap(), report))
}

#[derive(Component, Reflect)]
struct OldLamp {
    fuel: u8,
    colour: String,
    moods: Vec<Mood>,
}

fn old_lamp() -> OldLamp {
    let moods = vec![Mood::Calm, Mood::Angry { level: 0.5 }];
    OldLamp {
        fuel: 7,
        colour: "red".into(),
        moods,
    }
}

#[test]
fn fields_and_variants_change_as_those_of_a_serde_type_do() {
    #[derive(Reflect, Debug, PartialEq)]
    enum NewMood {
        Angry { at: Option<u8> },
        Serene,
    }
    #[derive(Component, Reflect, Debug, PartialEq)]
    struct Lamp {
        moods: Vec<NewMood>,
        oil: u32,
        owner: Option<u8>,
        #[reflect(default = "one")]
        wicks: Option<u8>,
    }
    fn one() -> Option<u8> {
        Some(1)
    }
    let (lamp, report) = patch::<_, Lamp>(old_lamp(), |migrations| {
        migrations
            .rename_field("lamp", "fuel", "oil")
            .rename_variant("lamp", "Calm", "Serene");
    })
    .unwrap();
    let moods = vec![NewMood::Serene, NewMood::Angry { at: None }];
    assert_eq!(
        lamp,
        Lamp {
            moods,
            oil: 7,
            owner: None,
            wicks: Some(1)
        }
    );
    assert_eq!(report.notes().count_code(Code::DROPPED_FIELD), 2);
}

#[test]
fn a_refusal_names_the_field_or_the_variant_to_blame() {
    #[derive(Component, Reflect, Debug)]
    struct NeedsWick {
        #[reflect(default)]
        lit: bool,
        wick: u8,
        #[reflect(default)]
        soot: u8,
    }
    #[derive(Reflect, Debug)]
    enum Placid {
        Calm,
    }
    #[derive(Component, Reflect, Debug)]
    struct NeverAngry {
        moods: Vec<Placid>,
    }
    let error = patch::<_, NeedsWick>(old_lamp(), |_| ())
        .unwrap_err()
        .to_string();
    assert!(error.contains("`wick`"), "{error}");
    let error = patch::<_, NeverAngry>(old_lamp(), |_| ())
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("`Angry`") && error.contains("rename_variant"),
        "{error}"
    );
}

#[test]
fn every_shape_comes_back_with_a_clean_report() {
    #[derive(Reflect, Debug, PartialEq, Eq, Hash)]
    struct Cell(i8, #[reflect(skip_serializing)] u8, i8);
    #[derive(Reflect, Debug, PartialEq)]
    struct Marker;
    #[derive(Reflect, Debug, PartialEq)]
    enum Step {
        To(u8, u8),
    }
    #[derive(Component, Reflect, Debug, PartialEq)]
    struct Shapes {
        #[reflect(skip_serializing)]
        cache: u8,
        #[reflect(ignore)]
        scratch: u8,
        cells: HashMap<Cell, [Marker; 2]>,
        seen: HashSet<(u8, char)>,
        next: Option<Option<Step>>,
        wait: std::time::Duration,
    }
    let shapes = |unsaved| Shapes {
        cache: unsaved,
        scratch: unsaved,
        cells: [(Cell(1, unsaved, -1), [Marker, Marker])].into(),
        seen: [(1, 'a'), (2, 'b')].into(),
        next: Some(Some(Step::To(3, 4))),
        wait: std::time::Duration::from_millis(1500),
    };
    let (loaded, report) = patch::<_, Shapes>(shapes(9), |_| ()).unwrap();
    assert_eq!(loaded, shapes(0));
    assert_eq!(report.notes().messages(), []);
}

#[derive(Reflect, Debug, PartialEq)]
enum Order {
    Guard { whom: Entity },
    Patrol(Vec<(Entity, u8)>),
}

#[derive(Component, Reflect, Debug, PartialEq)]
struct Squad {
    leader: Entity,
    orders: HashMap<Entity, [Order; 2]>,
    seen: HashSet<Entity>,
}

fn squad(one: Entity, other: Entity) -> Squad {
    let orders = [Order::Guard { whom: other }, Order::Patrol(vec![(one, 3)])];
    Squad {
        leader: one,
        orders: [(other, orders)].into(),
        seen: [one, other].into(),
    }
}

#[test]
fn entities_are_mapped_at_any_depth_without_being_marked() {
    let mut app = round_trip(
        |app| _ = app.save_component::<Squad>(reflected("squad")),
        |world| {
            world.with_saves(|it| it.enter_region("cave")).unwrap();
            let one = world.spawn((Saved, Tag(1))).id();
            let other = world.spawn((Saved, Tag(2), InRegion::new("cave"))).id();
            world.spawn((Saved, Tag(3), squad(one, other)));
        },
    );
    let world = app.world_mut();
    for _ in 0..2 {
        let expected = squad(find(world, 1), find(world, 2));
        assert_eq!(of(world, 3), Some(&expected));
        world
            .with_saves(|it| it.leave_region("cave").and(it.enter_region("cave")))
            .unwrap();
    }
}

#[test]
fn a_type_opts_in_where_it_is_declared() {
    #[derive(Component, Reflect, Debug, PartialEq)]
    #[reflect(SavedComponent, @SavedAs::new("torch").with_version(3))]
    struct Torch(u8);
    #[derive(Resource, Reflect, Default, Debug, PartialEq)]
    #[reflect(SavedResource, @SavedAs::new("purse"))]
    struct Purse {
        gold: u8,
    }
    let mut app = round_trip(
        |app| _ = app.register_type::<Torch>().register_type::<Purse>(),
        |world| {
            world.spawn((Saved, Tag(1), Torch(4)));
            world.insert_resource(Purse { gold: 5 });
        },
    );
    let world = app.world_mut();
    assert_eq!(of(world, 1), Some(&Torch(4)));
    assert_eq!(world.resource::<Purse>().gold, 5);
    assert_eq!(
        world.load_game("slot").unwrap().header.versions.types["torch"],
        3
    );
}

#[test]
#[should_panic = "Nameless` needs both"]
fn a_type_that_opts_in_without_a_name_stops_the_app() {
    #[derive(Component, Reflect)]
    #[reflect(SavedComponent)]
    struct Nameless;
    bare_app(&Slots::in_memory(), 0)
        .register_type::<Nameless>()
        .update();
}

#[test]
fn the_markers_can_be_authored_in_a_scene() {
    use bevy_reflect::{TypeRegistry, serde::TypedReflectSerializer};

    let mut types = TypeRegistry::new();
    types.register::<Placed>();
    let placed = Placed::new("mill/chest");
    let written = savestone::serial::to_bytes(&TypedReflectSerializer::new(&placed, &types));
    assert_eq!(
        written.unwrap(),
        savestone::serial::to_bytes(&placed.0).unwrap()
    );
    assert!(
        types
            .get_type_data::<ReflectComponent>(std::any::TypeId::of::<Placed>())
            .is_some()
    );
}

#[cfg(feature = "testing")]
#[test]
fn the_schema_lock_sees_inside_reflected_types() {
    use savestone::testing::SchemaLock;

    #[derive(Reflect)]
    enum FewerOrders {
        Guard { whom: Entity },
    }
    #[derive(Component, Reflect)]
    struct Patched {
        leader: Entity,
        orders: HashMap<Entity, [FewerOrders; 2]>,
        seen: HashSet<Entity>,
    }
    fn build<C: Component + FromReflect + GetTypeRegistration>()
    -> Result<bevy_app::App, savestone::BoxError> {
        let mut app = bare_app(&Slots::in_memory(), 0);
        app.save_component::<C>(reflected("squad"))
            .save_component::<Mind>(reflected("mind"));
        #[cfg(feature = "transform")]
        app.save_component::<bevy_transform::components::Transform>(reflected("transform"));
        Ok(app)
    }
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("saves.lock");
    let lock = SchemaLock::new(&file);
    lock.refresh(build::<Squad>, &[]).unwrap();
    lock.check(build::<Squad>).unwrap();
    let text = std::fs::read_to_string(file).unwrap();
    assert!(
        text.contains("Angry") && text.contains("level") && !text.contains("attachment"),
        "{text}"
    );
    let failure = lock.check(build::<Patched>).unwrap_err().to_string();
    assert!(failure.contains("Patrol"), "{failure}");
}

#[test]
fn unsaved_fields_stay_when_a_reference_follows_a_returning_actor() {
    #[derive(Component, Reflect)]
    struct Quest {
        giver: Vec<Entity>,
        #[reflect(ignore)]
        cache: u32,
    }
    let mut app = bare_app(&Slots::in_memory(), 0);
    app.save_component::<Quest>(reflected("quest"));
    let world = app.world_mut();
    world.with_saves(|it| it.enter_region("cave")).unwrap();
    let giver = world.spawn((Saved, Tag(1), InRegion::new("cave"))).id();
    world.spawn((
        Saved,
        Tag(2),
        Quest {
            giver: vec![giver],
            cache: 7,
        },
    ));
    world
        .with_saves(|it| it.leave_region("cave").and(it.enter_region("cave")))
        .unwrap();
    let giver = find(world, 1);
    let quest = of::<Quest>(world, 2).unwrap();
    assert_eq!((&quest.giver, quest.cache), (&vec![giver], 7));
}
