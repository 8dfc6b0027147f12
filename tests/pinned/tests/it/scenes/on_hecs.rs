//! A streamed world on hecs: a loaded region, one that was left, and one that was never visited.

use std::{collections::BTreeMap, path::Path};

use hecs::{Entity, World};
use savestone::{
    Code, LoadRequest, RegionName, SavedType, Saves, Slots,
    hecs::{Children, Class, Hecs, Hierarchy, InRegion, Placed, Saved},
};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
struct Name(String);

#[derive(Serialize, Deserialize)]
struct Gold(u32);

#[derive(Clone, Serialize, Deserialize)]
struct Knows(Vec<Entity>);

/// What the spawner adds.
struct Fur;

/// The world's own state, on an entity that is no actor.
#[derive(Default)]
struct Land {
    leader: Option<Leader>,
    tiles: BTreeMap<RegionName, Vec<u8>>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Leader(Entity);

fn land(world: &mut World) -> &mut Land {
    world.query_mut::<&mut Land>().into_iter().next().unwrap()
}

fn name(name: &str) -> Name {
    Name(name.into())
}

fn game(folder: &Path) -> (Saves<Hecs>, World) {
    let mut saves = Saves::<Hecs>::new(Slots::in_dir(folder));
    let knows = SavedType::with_entities("knows", |knows: &mut Knows, map| {
        knows.0.iter_mut().for_each(|other| *other = map(*other));
    });
    let leader = SavedType::with_entities("leader", |it: &mut Leader, map| it.0 = map(it.0));
    let registry = saves.register();
    registry.component::<Name>("name").unwrap();
    registry.component::<Gold>("gold").unwrap();
    registry.component(knows).unwrap();
    registry.relation("parent", Hierarchy).unwrap();
    registry
        .spawner("wolf", |world, wolf| world.insert_one(wolf, Fur).unwrap())
        .unwrap();
    registry
        .resource(
            leader,
            |world, save| {
                world
                    .query::<&Land>()
                    .iter()
                    .flat_map(|it| &it.leader)
                    .for_each(save)
            },
            |world, leader| land(world).leader = leader,
        )
        .unwrap();
    registry
        .region_data::<Vec<u8>>(
            "tiles",
            |world, region, save| {
                world
                    .query::<&Land>()
                    .iter()
                    .flat_map(|it| it.tiles.get(region))
                    .for_each(save);
            },
            |world, region, tiles| {
                land(world)
                    .tiles
                    .extend(tiles.map(|it| (region.clone(), it)))
            },
        )
        .unwrap();
    registry.on_build_region(|world, region, _| {
        let chests: &[_] = match region.as_str() {
            "mill" => &["mill/chest", "mill/barrel", "mill/looted"],
            "cave" => &["cave/chest", "cave/barrel"],
            "peak" => &["peak/chest"],
            _ => &[],
        };
        for &key in chests {
            world.spawn((Saved, Placed::new(key), name(key), Gold(100)));
        }
        Ok(())
    });
    let mut world = World::new();
    world.spawn((Land::default(),));
    (saves, world)
}

fn find(world: &World, name: &str) -> Entity {
    let mut named = world.query::<(Entity, &Name)>();
    named.iter().find(|(_, own)| own.0 == name).unwrap().0
}

/// One line for each actor, by name.
fn view(world: &World) -> Vec<String> {
    let names = |entities: &[Entity]| {
        let name = |&entity| {
            world
                .get::<&Name>(entity)
                .map_or("?".into(), |it| it.0.clone())
        };
        entities.iter().map(name).collect::<Vec<_>>().join(" ")
    };
    let line = |actor: hecs::EntityRef<'_>| {
        let parts = [
            Some(actor.get::<&Name>()?.0.clone()),
            actor.get::<&Gold>().map(|gold| format!("{} gold", gold.0)),
            actor
                .get::<&Knows>()
                .map(|it| format!("knows {}", names(&it.0))),
            actor
                .get::<&Children>()
                .map(|it| format!("holds {}", names(it.entities()))),
            actor
                .get::<&InRegion>()
                .map(|it| format!("in {:?}", it.0.as_str())),
            actor.get::<&Fur>().map(|_| "furry".into()),
        ];
        Some(parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
    };
    let mut lines: Vec<_> = world.iter().filter_map(line).collect();
    lines.sort();
    lines
}

pub(super) fn write(folder: &Path) {
    let (mut saves, mut world) = game(folder);
    saves
        .with(&mut world)
        .load(LoadRequest::new_game())
        .unwrap();
    for region in ["mill", "cave"] {
        saves.with(&mut world).enter_region(region).unwrap();
    }
    let [chest, looted] = ["cave/chest", "mill/looted"].map(|name| find(&world, name));
    world.insert_one(chest, Gold(40)).unwrap();
    world.remove_one::<Gold>(looted).unwrap();
    for barrel in ["mill/barrel", "cave/barrel"] {
        world.despawn(find(&world, barrel)).unwrap();
    }

    let hero = world.spawn((Saved, name("hero"), InRegion::new("")));
    let [lamp, rope] = ["lamp", "rope"].map(|it| world.spawn((Saved, name(it))));
    Hierarchy::attach(&mut world, rope, hero);
    Hierarchy::attach(&mut world, lamp, hero);
    let wolf = (
        Saved,
        name("wolf"),
        Class::new("wolf"),
        InRegion::new("cave"),
    );
    let wolf = world.spawn(wolf);
    let unsaved = world.spawn(());
    world
        .insert_one(hero, Knows(vec![hero, looted, wolf, unsaved]))
        .unwrap();
    world.insert_one(wolf, Knows(vec![hero, chest])).unwrap();
    // One walks off to a region that was never visited, and one joins late in the next session.
    let goat = world.spawn((Saved, name("goat"), InRegion::new("cave")));
    world.spawn((Saved, Placed::new("guest"), name("guest"), Gold(7)));
    *land(&mut world) = Land {
        leader: Some(Leader(hero)),
        tiles: [("mill".into(), vec![1, 2]), ("cave".into(), vec![3; 40])].into(),
    };
    saves
        .with(&mut world)
        .save(savestone::SaveRequest::bytes())
        .unwrap();
    world.insert_one(goat, InRegion::new("peak")).unwrap();
    saves.with(&mut world).leave_region("cave").unwrap();
    saves.with(&mut world).save("world").unwrap();
}

pub(super) fn check(folder: &Path) {
    // A save of the loaded game holds the unloaded regions unopened, and must be as good.
    for (slot, next) in [("world", "again"), ("again", "last")] {
        let (mut saves, mut world) = game(folder);
        let report = saves.with(&mut world).load(slot).unwrap();
        assert!(report.is_complete(), "{report}");
        let mut codes = report.notes().messages().iter().map(|note| note.code);
        assert!(
            codes.all(|code| [Code::DANGLING_REFERENCE, Code::ABSENT_ACTOR].contains(&code)),
            "{report}"
        );
        saves.with(&mut world).save(next).unwrap();
        let near = [
            r#"hero, knows hero mill/looted ? ?, holds rope lamp, in """#,
            "lamp",
            "mill/chest, 100 gold",
            "mill/looted",
            "rope",
        ];
        assert_eq!(view(&world), near);
        assert_eq!(land(&mut world).tiles, [("mill".into(), vec![1, 2])].into());

        world.spawn((Saved, Placed::new("guest")));
        saves.with(&mut world).tick();
        for region in ["cave", "peak"] {
            saves.with(&mut world).enter_region(region).unwrap();
        }
        let all = [
            "cave/chest, 40 gold",
            r#"goat, in "peak""#,
            "guest, 7 gold",
            r#"hero, knows hero mill/looted wolf ?, holds rope lamp, in """#,
            "lamp",
            "mill/chest, 100 gold",
            "mill/looted",
            "peak/chest, 100 gold",
            "rope",
            r#"wolf, knows hero cave/chest, in "cave", furry"#,
        ];
        assert_eq!(view(&world), all);
        let hero = find(&world, "hero");
        assert_eq!(land(&mut world).leader.as_ref().unwrap().0, hero);
        assert_eq!(land(&mut world).tiles["cave"], [3; 40]);
    }
}
