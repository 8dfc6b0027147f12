//! Actors below entities that are not saved, and their places in the world.

use bevy_app::App;
use bevy_ecs::prelude::*;
use savestone::{Code, Slots};
use savestone_bevy::{LevelRoot, prelude::*};

use crate::{
    game::{Tag, Target, app, find, frames, of, round_trip},
    warnings::warnings,
};

fn add_skeleton(mut hero: EntityWorldMut<'_>) {
    let arm = |side| (Name::new(side), children![children![Name::new("hand")]]);
    hero.with_child(arm("left arm"))
        .with_child(arm("right arm"));
}

fn hand(world: &World, hero: Entity, side: usize) -> Entity {
    let child = |of: Entity, index: usize| world.get::<Children>(of).unwrap()[index];
    let arms = world.get::<Children>(hero).unwrap().iter();
    let arms: Vec<_> = arms
        .filter(|&arm| world.get::<Name>(arm).is_some())
        .collect();
    child(child(arms[side], 0), 0)
}

/// Two heroes, each with a sword (tags 11 and 12) in one hand.
fn arm_heroes(world: &mut World) {
    for tag in [1, 2] {
        let hero = world.spawn((Class::new("hero"), Tag(tag))).id();
        add_skeleton(world.entity_mut(hero));
        let hand = hand(world, hero, tag as usize - 1);
        world.spawn((Saved, Tag(10 + tag), ChildOf(hand)));
    }
}

fn assert_armed(world: &mut World) {
    for tag in [1, 2] {
        let hero = find(world, tag);
        let hand = hand(world, hero, tag as usize - 1);
        assert_eq!(of(world, 10 + tag), Some(&ChildOf(hand)));
    }
}

#[test]
fn a_sword_comes_back_on_the_bone_that_a_spawner_makes() {
    let mut game = round_trip(|app| _ = app.add_spawner("hero", add_skeleton), arm_heroes);
    assert_armed(game.world_mut());
    assert!(
        game.world_mut()
            .save_game("slot")
            .unwrap()
            .process
            .notes
            .is_clean()
    );
}

#[test]
fn a_sword_hangs_from_its_hero_until_the_bone_arrives_even_through_a_save() {
    let mut game = round_trip(|app| _ = app.add_spawner("hero", |_| ()), arm_heroes);
    frames(&mut game, 2);
    let world = game.world_mut();
    let hints = warnings("\"hand\"", || _ = world.save_game("slot").unwrap());
    assert_eq!(hints.len(), 1);
    world.load_game("slot").unwrap();
    for tag in [1, 2] {
        let hero = find(world, tag);
        assert_eq!(of(world, 10 + tag), Some(&ChildOf(hero)));
        add_skeleton(world.entity_mut(hero));
    }
    game.update();
    assert_armed(game.world_mut());
}

#[test]
fn a_sword_that_is_dropped_before_the_bone_arrives_stays_dropped() {
    let mut game = round_trip(|app| _ = app.add_spawner("hero", |_| ()), arm_heroes);
    let world = game.world_mut();
    let (hero, sword) = (find(world, 1), find(world, 11));
    world.entity_mut(sword).remove::<ChildOf>();
    add_skeleton(world.entity_mut(hero));
    game.update();
    assert_eq!(of::<ChildOf>(game.world_mut(), 11), None);
}

#[test]
fn a_placed_sword_that_was_picked_up_leaves_its_place_in_the_level() {
    let mut game = app(&Slots::in_memory());
    game.add_spawner("hero", add_skeleton)
        .add_region_builder(|world, _, _| {
            world.spawn((LevelRoot, children![(Placed::new("sword"), Tag(11))]));
            Ok(())
        });
    let world = game.world_mut();
    world.load_game(LoadRequest::new_game()).unwrap();
    let hero = world.spawn((Class::new("hero"), Tag(1))).id();
    add_skeleton(world.entity_mut(hero));
    let (sword, bone) = (find(world, 11), hand(world, hero, 1));
    world.entity_mut(sword).insert(ChildOf(bone));
    world.save_game("slot").unwrap();
    world.load_game("slot").unwrap();
    let hero = find(world, 1);
    let bone = hand(world, hero, 1);
    assert_eq!(of(world, 11), Some(&ChildOf(bone)));
}

fn with_children(root: impl Bundle) -> (App, Entity) {
    let mut game = app(&Slots::in_memory());
    let root = game.world_mut().spawn(root).id();
    for tag in 0..500 {
        let child = game.world_mut().spawn((Saved, Tag(tag))).id();
        game.world_mut()
            .entity_mut(root)
            .insert_children(0, &[child]);
    }
    (game, root)
}

#[test]
fn children_of_a_level_root_or_a_named_entity_come_back_in_order() {
    for (mut game, root) in [with_children(LevelRoot), with_children(Name::new("level"))] {
        let world = game.world_mut();
        assert!(world.save_game("slot").unwrap().process.notes.is_clean());
        world.load_game("slot").unwrap();
        let children = world.get::<Children>(root).unwrap().iter();
        assert!(
            children
                .map(|child| world.get::<Tag>(child).unwrap().0)
                .eq((0..500).rev())
        );
    }
}

#[test]
fn many_links_and_references_that_cannot_be_kept_make_one_warning_each() {
    let (mut game, root) = with_children(());
    let world = game.world_mut();
    world.spawn_batch((0..300).map(|_| (Saved, Target(root))));
    let logged = warnings("DanglingReference", || {
        let notes = world.save_game("slot").unwrap().process.notes;
        assert_eq!(
            (
                notes.messages().len(),
                notes.count_code(Code::DANGLING_REFERENCE)
            ),
            (2, 800)
        );
    });
    let [references, links] = &logged[..] else {
        panic!("{logged:?}")
    };
    assert!(references.contains("(x300)"), "{references}");
    assert!(
        links.contains("(x500)") && links.contains("`LevelRoot`"),
        "{links}"
    );
}

#[test]
fn a_parent_with_a_namesake_is_not_guessed() {
    let (mut game, _) = with_children(Name::new("pack"));
    let world = game.world_mut();
    world.spawn(Name::new("pack"));
    world.save_game("slot").unwrap();
    world.load_game("slot").unwrap();
    assert_eq!(of::<ChildOf>(world, 0), None);
}

#[cfg(feature = "transform")]
#[test]
fn global_transforms_are_right_when_restored_fires() {
    use bevy_transform::prelude::*;

    use crate::game::{Log, take_log};

    let at = |x| Transform::from_xyz(x, 0.0, 0.0);
    let register = |app: &mut App| {
        let note = |_: On<Restored>, all: Query<&GlobalTransform>, mut log: ResMut<Log>| {
            log.0
                .extend(all.iter().map(|it| it.translation().x.to_string()));
        };
        app.init_resource::<Log>()
            .save_component::<Transform>("transform")
            .add_observer(note);
        app.add_spawner("hero", move |mut hero| {
            _ = hero.with_child((Name::new("hand"), at(20.0)))
        });
        app.world_mut().spawn((LevelRoot, at(1000.0)));
    };
    let mut game = round_trip(register, |world| {
        let root = world
            .query_filtered::<Entity, With<LevelRoot>>()
            .single(world)
            .unwrap();
        let hand = (Name::new("hand"), at(20.0), children![(Saved, at(3.0))]);
        world.spawn((
            Class::new("hero"),
            at(100.0),
            ChildOf(root),
            children![hand],
        ));
        world.spawn((Saved, at(7.0)));
    });
    let mut seen = take_log(&mut game);
    seen.sort();
    assert_eq!(seen, ["1000", "1100", "1120", "1123", "7"]);
}
