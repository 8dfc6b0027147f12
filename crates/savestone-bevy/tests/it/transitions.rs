//! Games that build their level in `OnEnter`, and go in and out of it.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_state::{app::StatesPlugin, prelude::*};
use savestone::Slots;
use savestone_bevy::{LevelRoot, prelude::*};
use serde::{Deserialize, Serialize};

use crate::{
    game::{Health, Tag, Target, app, find, frames, healths, of, settle},
    warnings::warnings,
};

#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Screen {
    #[default]
    Menu,
    Playing,
    Cave,
}

#[derive(SubStates, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[source(Screen = Screen::Playing)]
enum Mode {
    #[default]
    Walking,
    Sailing,
}

#[derive(Resource, Default, Debug, PartialEq, Serialize, Deserialize)]
struct Score(u32);

const SCOPE: DespawnOnExit<Screen> = DespawnOnExit(Screen::Playing);

fn game(slots: &Slots) -> App {
    let mut app = app(slots);
    app.add_plugins(StatesPlugin).init_state::<Screen>();
    app
}

fn go<S: bevy_state::state::FreelyMutableState>(app: &mut App, state: S) {
    app.world_mut().resource_mut::<NextState<S>>().set(state);
    frames(app, 2);
}

fn loaded(slots: &Slots, request: impl Into<LoadRequest<savestone_bevy::Bevy>>) -> Vec<(u32, u32)> {
    let mut app = app(slots);
    app.world_mut().load_game(request).unwrap();
    healths(&mut app)
}

/// It enters `Playing` after each load, as the first game of the manual does.
fn with_level_in_on_enter(slots: &Slots) -> App {
    let mut app = game(slots);
    app.play_in_state(Screen::Playing)
        .add_systems(OnEnter(Screen::Playing), |mut commands: Commands| {
            commands.spawn((
                Placed::new("hero"),
                Tag(1),
                Health(100),
                SCOPE,
                children![Name::new("hand")],
            ));
            commands.spawn((Placed::new("sword"), Tag(2), Health(5), SCOPE));
        })
        .add_observer(|loaded: On<LoadFinished>, mut commands: Commands| {
            if loaded.result.is_ok() {
                commands.set_state(Screen::Playing);
            }
        });
    app
}

fn start(app: &mut App, request: LoadRequest<savestone_bevy::Bevy>) {
    app.update();
    app.world_mut().commands().load_game(request);
    settle::<LoadFinished>(app);
    frames(app, 3);
}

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
fn a_save_from_on_exit_holds_the_resources_of_a_game_without_actors() {
    let slots = Slots::in_memory();
    let mut app = game(&slots);
    app.init_resource::<Score>()
        .save_resource::<Score>("score")
        .save_state::<Screen>("screen")
        .play_in_state(Screen::Playing)
        .add_systems(OnExit(Screen::Playing), |mut commands: Commands| {
            _ = commands.save_game("slot")
        })
        .add_systems(OnEnter(Screen::Menu), |mut score: ResMut<Score>| {
            score.0 = 0
        });
    go(&mut app, Screen::Playing);
    app.insert_resource(Score(9));
    let said = warnings("", || {
        go(&mut app, Screen::Menu);
        settle::<SaveFinished>(&mut app);
    });
    app.world_mut().load_game("slot").unwrap();
    let world = app.world();
    let got = (
        world.resource::<Score>().0,
        *world.resource::<State<Screen>>().get(),
    );
    assert_eq!(got, (9, Screen::Playing), "{said:?}");
}

fn late_save(has_line: bool, survivors: u32) {
    let slots = Slots::in_memory();
    let mut app = game(&slots);
    if has_line {
        app.play_in_state(Screen::Playing);
    }
    go(&mut app, Screen::Playing);
    app.world_mut()
        .spawn_batch((1..6).map(|tag| (Saved, Tag(tag), Health(70), SCOPE)));
    app.world_mut()
        .spawn_batch((0..survivors).map(|tag| (Saved, Tag(10 + tag))));
    app.update();
    app.world_mut().save_game("slot").unwrap();
    app.add_systems(OnEnter(Screen::Menu), |mut commands: Commands| {
        _ = commands.save_game("slot")
    });
    app.world_mut()
        .resource_mut::<NextState<Screen>>()
        .set(Screen::Menu);
    let mut saves = Vec::new();
    let said = warnings("", || saves = settle::<SaveFinished>(&mut app));
    let kept = saves[0].result.as_ref().unwrap().kept.len();
    assert_eq!(kept, 1, "{said:?} slot has {:?}", loaded(&slots, "slot"));
}

#[test]
fn a_save_after_the_exit_keeps_the_one_that_it_replaces() {
    for (has_line, survivors) in [(true, 0), (true, 1), (false, 0), (false, 1)] {
        late_save(has_line, survivors);
    }
}

#[test]
fn a_save_from_on_exit_holds_the_actors_of_a_sub_state() {
    let slots = Slots::in_memory();
    let mut app = game(&slots);
    app.add_sub_state::<Mode>()
        .add_systems(OnExit(Screen::Playing), |mut commands: Commands| {
            _ = commands.save_game("slot")
        });
    go(&mut app, Screen::Playing);
    app.world_mut().spawn((Saved, Tag(1), Health(70), SCOPE));
    app.world_mut()
        .spawn((Saved, Tag(2), Health(7), DespawnOnExit(Mode::Walking)));
    go(&mut app, Screen::Menu);
    settle::<SaveFinished>(&mut app);
    assert_eq!(loaded(&slots, "slot"), [(1, 70), (2, 7)]);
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
fn a_held_autosave_does_not_capture_the_menu() {
    for has_line in [true, false] {
        let slots = Slots::in_memory();
        let mut app = game(&slots);
        if has_line {
            app.play_in_state(Screen::Playing);
        }
        go(&mut app, Screen::Playing);
        app.world_mut().spawn((Saved, Tag(1), Health(70), SCOPE));
        app.world_mut().save_game("slot").unwrap();
        let hold = app
            .world_mut()
            .resource_mut::<Savestone>()
            .saves()
            .unwrap()
            .hold_autosave();
        app.world_mut()
            .commands()
            .save_game(SaveRequest::autosave());
        frames(&mut app, 2);
        go(&mut app, Screen::Menu);
        drop(hold);
        let said = warnings("", || _ = settle::<SaveFinished>(&mut app));
        assert_eq!(
            loaded(&slots, LoadRequest::latest()),
            [(1, 70)],
            "{has_line} {said:?}"
        );
    }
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
fn a_battle_whose_enemies_leave_with_it_does_not_end_the_game() {
    let slots = Slots::in_memory();
    let mut app = game(&slots);
    app.add_sub_state::<Mode>().autosave_on_exit();
    go(&mut app, Screen::Playing);
    let hero = app.world_mut().spawn((Saved, Tag(1), Health(70))).id();
    app.world_mut().save_game("slot").unwrap();
    go(&mut app, Mode::Sailing);
    app.world_mut()
        .spawn_batch((2..5).map(|tag| (Saved, Tag(tag), DespawnOnExit(Mode::Sailing))));
    let said = warnings("", || {
        go(&mut app, Mode::Walking);
        app.world_mut().entity_mut(hero).insert(Health(99));
        frames(&mut app, 5);
        app.world_mut().write_message(AppExit::Success);
        app.update();
    });
    assert_eq!(loaded(&slots, LoadRequest::latest()), [(1, 99)], "{said:?}");
}

#[test]
fn a_save_after_another_exits_clean_up_warns_and_keeps_the_one_that_it_replaces() {
    let slots = Slots::in_memory();
    let mut app = game(&slots);
    app.add_sub_state::<Mode>()
        .play_in_state(Screen::Playing)
        .add_systems(OnExit(Mode::Walking), |world: &mut World| {
            let orc = find(world, 2);
            world.despawn(orc);
        })
        .add_systems(OnExit(Screen::Playing), |mut commands: Commands| {
            _ = commands.save_game("slot")
        });
    go(&mut app, Screen::Playing);
    app.world_mut().spawn((Saved, Tag(1), Health(70), SCOPE));
    app.world_mut().spawn((Saved, Tag(2), Health(7)));
    app.world_mut().save_game("slot").unwrap();
    app.world_mut()
        .resource_mut::<NextState<Screen>>()
        .set(Screen::Menu);
    let said = warnings("before they are despawned", || {
        let saves = settle::<SaveFinished>(&mut app);
        assert_eq!(saves[0].result.as_ref().unwrap().kept.len(), 1);
    });
    assert_eq!(said.len(), 1);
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
