//! What a state has when it is entered again: after another, a load or a new game.

use bevy_ecs::prelude::*;
use bevy_state::prelude::*;
use savestone::Slots;
use savestone_bevy::{LevelRoot, prelude::*};

use super::{Mode, SCOPE, Screen, game, go, start, with_level_in_on_enter};
use crate::{
    game::{Health, Tag, find, healths, of},
    warnings::warnings,
};

#[test]
fn a_saved_sub_state_waits_for_its_unsaved_parent() {
    let slots = Slots::in_memory();
    let [mut first, mut second] = [0, 1].map(|_| {
        let mut app = with_level_in_on_enter(&slots);
        app.add_sub_state::<Mode>().save_state::<Mode>("mode");
        app
    });
    start(&mut first, LoadRequest::new_game());
    go(&mut first, Mode::Sailing);
    first.world_mut().save_game("slot").unwrap();
    let said = warnings("", || start(&mut second, LoadRequest::latest()));
    assert_eq!(
        *second.world().resource::<State<Mode>>(),
        Mode::Sailing,
        "{said:?}"
    );
}

fn hero_in_each_level(is_saved: bool) {
    let mut app = game(&Slots::in_memory());
    for level in [Screen::Playing, Screen::Cave] {
        app.add_systems(OnEnter(level), move |mut commands: Commands| {
            commands.spawn((
                Placed::new("hero"),
                Tag(1),
                Health(100),
                DespawnOnExit(level),
            ));
        });
        if !is_saved {
            app.play_in_state(level);
        }
    }
    if is_saved {
        app.save_state::<Screen>("screen");
    }
    go(&mut app, Screen::Playing);
    go(&mut app, Screen::Cave);
    let scope = of::<DespawnOnExit<Screen>>(app.world_mut(), 1).map(|it| it.0);
    go(&mut app, Screen::Playing);
    let save = app
        .world_mut()
        .save_game("slot")
        .map(drop)
        .map_err(|it| it.to_string());
    assert_eq!(
        (scope, healths(&mut app).len(), save),
        (Some(Screen::Cave), 1, Ok(()))
    );
}

#[test]
fn a_hero_that_each_level_places_has_that_levels_scope() {
    hero_in_each_level(true);
    hero_in_each_level(false);
}

#[test]
fn a_region_that_is_left_after_its_scoped_actors_went_keeps_their_state() {
    let mut app = game(&Slots::in_memory());
    app.add_region_builder(|world, region, _| {
        if region.as_str() == "cave" {
            world.spawn((
                LevelRoot,
                SCOPE,
                children![
                    (Placed::new("chest"), Tag(2), Health(100)),
                    (Placed::new("coin"), Tag(3), Health(1))
                ],
            ));
        }
        Ok(())
    })
    .add_systems(OnEnter(Screen::Playing), |mut commands: Commands| {
        commands.enter_region("cave")
    })
    .add_systems(OnEnter(Screen::Cave), |mut commands: Commands| {
        commands.leave_region("cave")
    });
    go(&mut app, Screen::Playing);
    let (chest, coin) = (find(app.world_mut(), 2), find(app.world_mut(), 3));
    app.world_mut().entity_mut(chest).insert(Health(40));
    app.world_mut().despawn(coin);
    go(&mut app, Screen::Cave);
    go(&mut app, Screen::Playing);
    assert_eq!(healths(&mut app), [(2, 40)]);
}

#[test]
fn entering_the_state_again_after_a_load_rebuilds_the_level_and_spares_what_was_loaded() {
    for (is_saved, is_in_menu) in [(false, false), (true, false), (true, true)] {
        let mut app = with_level_in_on_enter(&Slots::in_memory());
        if is_saved {
            app.save_state::<Screen>("screen");
        }
        app.add_region_builder(|world, _, _| {
            world.spawn((
                LevelRoot,
                SCOPE,
                children![(Placed::new("tree"), Tag(4), Health(4))],
            ));
            Ok(())
        });
        start(&mut app, LoadRequest::new_game());
        let world = app.world_mut();
        let (hero, sword) = (find(world, 1), find(world, 2));
        world.entity_mut(hero).insert(Health(70));
        world.spawn((Saved, Tag(3), Health(3), SCOPE));
        world.save_game("slot").unwrap();
        world.despawn(sword);
        if is_in_menu {
            go(&mut app, Screen::Menu);
        }
        start(&mut app, LoadRequest::latest());
        assert_eq!(
            healths(&mut app),
            [(1, 70), (2, 5), (3, 3), (4, 4)],
            "{is_saved} {is_in_menu}"
        );
        go(&mut app, Screen::Playing);
        assert!(
            !healths(&mut app).contains(&(3, 3)),
            "a later exit is an ordinary one"
        );
    }
}

#[test]
fn a_new_game_while_playing_starts_afresh() {
    let mut app = with_level_in_on_enter(&Slots::in_memory());
    start(&mut app, LoadRequest::new_game());
    let hero = find(app.world_mut(), 1);
    app.world_mut().entity_mut(hero).insert(Health(3));
    let said = warnings("", || start(&mut app, LoadRequest::new_game()));
    assert_eq!(healths(&mut app), [(1, 100), (2, 5)], "{said:?}");
}

#[test]
fn a_new_game_after_quitting_starts_afresh() {
    let mut app = with_level_in_on_enter(&Slots::in_memory());
    start(&mut app, LoadRequest::new_game());
    let hero = find(app.world_mut(), 1);
    app.world_mut().entity_mut(hero).insert(Health(3));
    go(&mut app, Screen::Menu);
    start(&mut app, LoadRequest::new_game());
    assert_eq!(healths(&mut app), [(1, 100), (2, 5)]);
}

#[test]
fn what_was_picked_up_is_not_placed_again() {
    let mut app = game(&Slots::in_memory());
    app.play_in_state(Screen::Playing)
        .play_in_state(Screen::Cave);
    app.add_systems(OnEnter(Screen::Playing), |mut commands: Commands| {
        commands.spawn((Placed::new("sword"), Tag(2), Health(5), SCOPE));
    });
    go(&mut app, Screen::Playing);
    let hero = app.world_mut().spawn((Saved, Tag(1), Health(1))).id();
    let sword = find(app.world_mut(), 2);
    app.world_mut()
        .entity_mut(sword)
        .insert(ChildOf(hero))
        .remove::<DespawnOnExit<Screen>>();
    go(&mut app, Screen::Cave);
    go(&mut app, Screen::Playing);
    let save = app
        .world_mut()
        .save_game("slot")
        .map(drop)
        .map_err(|it| it.to_string());
    assert_eq!((healths(&mut app), save), (vec![(1, 1), (2, 5)], Ok(())));
}
