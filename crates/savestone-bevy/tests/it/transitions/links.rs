//! Parents and references, when one end is placed again by `OnEnter`.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use savestone::Slots;
use savestone_bevy::prelude::*;

use super::{SCOPE, Screen, go, start, with_level_in_on_enter};
use crate::{
    game::{Tag, Target, find, of},
    warnings::warnings,
};

fn hand(world: &mut World) -> Entity {
    world
        .query_filtered::<Entity, With<Name>>()
        .single(world)
        .unwrap()
}

fn parent_of(app: &mut App, tag: u32) -> Option<Entity> {
    of::<ChildOf>(app.world_mut(), tag).map(ChildOf::parent)
}

fn continued(slots: &Slots, play: impl FnOnce(&mut World, Entity)) -> App {
    let mut first = with_level_in_on_enter(slots);
    start(&mut first, LoadRequest::new_game());
    let hero = find(first.world_mut(), 1);
    play(first.world_mut(), hero);
    first.world_mut().save_game("slot").unwrap();
    let mut second = with_level_in_on_enter(slots);
    start(&mut second, LoadRequest::latest());
    second
}

#[test]
fn a_spawned_child_finds_a_hero_that_is_placed_after_the_load() {
    let mut app = continued(&Slots::in_memory(), |world, hero| {
        world.spawn((Saved, Tag(3), ChildOf(hero)));
    });
    let hero = find(app.world_mut(), 1);
    assert_eq!(parent_of(&mut app, 3), Some(hero));
}

#[test]
fn a_placed_child_finds_a_hero_that_is_placed_after_the_load() {
    let mut app = continued(&Slots::in_memory(), |world, hero| {
        let sword = find(world, 2);
        world.entity_mut(sword).insert(ChildOf(hero));
    });
    let hero = find(app.world_mut(), 1);
    assert_eq!(parent_of(&mut app, 2), Some(hero));
}

#[test]
fn a_reference_finds_a_hero_that_is_placed_after_the_load() {
    let mut app = continued(&Slots::in_memory(), |world, hero| {
        world.spawn((Saved, Tag(3), Target(hero), SCOPE));
    });
    let hero = find(app.world_mut(), 1);
    assert_eq!(of(app.world_mut(), 3), Some(&Target(hero)));
}

#[test]
fn a_spawned_item_finds_the_bone_of_a_hero_that_is_placed_after_the_load() {
    let mut app = continued(&Slots::in_memory(), |world, _| {
        let hand = hand(world);
        world.spawn((Saved, Tag(3), ChildOf(hand)));
    });
    let hand = hand(app.world_mut());
    assert_eq!(parent_of(&mut app, 3), Some(hand));
}

#[test]
fn a_placed_item_finds_the_bone_of_a_hero_that_is_placed_after_the_load() {
    let mut app = continued(&Slots::in_memory(), |world, _| {
        let (hand, sword) = (hand(world), find(world, 2));
        world.entity_mut(sword).insert(ChildOf(hand));
    });
    let hand = hand(app.world_mut());
    assert_eq!(parent_of(&mut app, 2), Some(hand));
}

#[test]
fn a_scope_keeps_the_link_between_placed_actors() {
    let mut app = with_level_in_on_enter(&Slots::in_memory());
    app.play_in_state(Screen::Cave);
    start(&mut app, LoadRequest::new_game());
    let (hero, sword) = (find(app.world_mut(), 1), find(app.world_mut(), 2));
    app.world_mut().entity_mut(sword).insert(ChildOf(hero));
    let said = warnings("", || {
        go(&mut app, Screen::Cave);
        go(&mut app, Screen::Playing);
    });
    let hero = find(app.world_mut(), 1);
    assert_eq!(parent_of(&mut app, 2), Some(hero), "{said:?}");
}

#[test]
fn a_scope_keeps_references_between_placed_actors() {
    for is_saved in [true, false] {
        let mut app = with_level_in_on_enter(&Slots::in_memory());
        app.play_in_state(Screen::Cave);
        start(&mut app, LoadRequest::new_game());
        let (hero, sword) = (find(app.world_mut(), 1), find(app.world_mut(), 2));
        app.world_mut().entity_mut(sword).insert(Target(hero));
        app.world_mut().entity_mut(hero).insert(Target(sword));
        if is_saved {
            app.world_mut().save_game("slot").unwrap();
        }
        go(&mut app, Screen::Cave);
        go(&mut app, Screen::Playing);
        let (hero, sword) = (find(app.world_mut(), 1), find(app.world_mut(), 2));
        assert_eq!(of(app.world_mut(), 1), Some(&Target(sword)), "{is_saved}");
        assert_eq!(of(app.world_mut(), 2), Some(&Target(hero)), "{is_saved}");
    }
}

#[test]
fn a_scope_keeps_a_reference_to_a_new_unscoped_actor() {
    let mut app = with_level_in_on_enter(&Slots::in_memory());
    app.play_in_state(Screen::Cave);
    start(&mut app, LoadRequest::new_game());
    let hero = find(app.world_mut(), 1);
    let pet = app.world_mut().spawn((Saved, Tag(3))).id();
    app.world_mut().entity_mut(hero).insert(Target(pet));
    let said = warnings("", || {
        go(&mut app, Screen::Cave);
        go(&mut app, Screen::Playing);
    });
    assert_eq!(of(app.world_mut(), 1), Some(&Target(pet)), "{said:?}");
}

#[test]
fn a_scope_keeps_a_survivors_reference_to_a_placed_actor() {
    let mut app = with_level_in_on_enter(&Slots::in_memory());
    app.play_in_state(Screen::Cave);
    start(&mut app, LoadRequest::new_game());
    let hero = find(app.world_mut(), 1);
    app.world_mut().spawn((Saved, Tag(3), Target(hero)));
    go(&mut app, Screen::Cave);
    go(&mut app, Screen::Playing);
    let hero = find(app.world_mut(), 1);
    assert_eq!(of(app.world_mut(), 3), Some(&Target(hero)));
}
