//! A game with a menu, whose state transitions tear its world down.

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_state::{app::StatesPlugin, prelude::*};
use savestone::Slots;
use savestone_bevy::{prelude::*, saved};
use serde::{Deserialize, Serialize};

use crate::{
    game::{
        Health, Log, Tag, app, bare_app, find, frames, healths, in_update, manual_clock, of, on,
        settle, take_log,
    },
    warnings::warnings,
};

#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Screen {
    #[default]
    Menu,
    Playing,
}

#[derive(SubStates, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[source(Screen = Screen::Playing)]
enum Mode {
    #[default]
    Walking,
    Sailing,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct AtSea;

impl ComputedStates for AtSea {
    type SourceStates = Mode;

    fn compute(mode: Mode) -> Option<Self> {
        (mode == Mode::Sailing).then_some(Self)
    }
}

const SCOPE: DespawnOnExit<Screen> = DespawnOnExit(Screen::Playing);

fn with_states(mut app: App) -> App {
    app.add_plugins(StatesPlugin).init_state::<Screen>();
    app
}

fn go_to(app: &mut App, screen: Screen) {
    app.world_mut()
        .resource_mut::<NextState<Screen>>()
        .set(screen);
    app.update();
}

/// Starts to play, with a hero.
fn play(app: &mut App) {
    go_to(app, Screen::Playing);
    app.world_mut().spawn((Saved, Tag(1), Health(70), SCOPE));
    app.update();
}

fn loaded(slots: &Slots, request: impl Into<LoadRequest<savestone_bevy::Bevy>>) -> Vec<(u32, u32)> {
    let mut app = app(slots);
    app.world_mut().load_game(request).unwrap();
    healths(&mut app)
}

/// A chest, and a coin, in every region but the global one.
fn with_level(app: &mut App) {
    app.add_region_builder(|world, region, _| {
        if !region.as_str().is_empty() {
            world.spawn((Placed::new("chest"), Tag(2), Health(100), SCOPE));
            world.spawn((Placed::new("coin"), Tag(3), Health(1), SCOPE));
        }
        Ok(())
    });
}

fn open_chest_and_take_coin(world: &mut World) {
    let (chest, coin) = (find(world, 2), find(world, 3));
    world.entity_mut(chest).insert(Health(40));
    world.despawn(coin);
}

#[test]
fn a_save_from_on_exit_holds_the_world_and_the_state_before_the_exit() {
    let slots = Slots::in_memory();
    let mut game = with_states(app(&slots));
    game.save_state::<Screen>("screen")
        .play_in_state(Screen::Playing);
    game.add_systems(OnExit(Screen::Playing), |mut commands: Commands| {
        _ = commands.save_game("slot")
    });
    play(&mut game);
    go_to(&mut game, Screen::Menu);
    assert!(settle::<SaveFinished>(&mut game)[0].result.is_ok());
    assert_eq!(healths(&mut game), []);

    game.world_mut().load_game("slot").unwrap();
    assert_eq!(healths(&mut game), [(1, 70)]);
    assert_eq!(*game.world().resource::<State<Screen>>(), Screen::Playing);
}

#[test]
fn save_and_quit_holds_the_world_alone_behind_another_save_and_when_tracked() {
    for (is_second, is_tracked) in [(false, false), (true, false), (false, true), (true, true)] {
        let slots = Slots::in_memory();
        let mut game = with_states(bare_app(&slots, 0));
        let health = saved::<Health>("health");
        game.save_component(if is_tracked { health.tracked() } else { health });
        game.configure_saves(|saves| {
            saves.manager_mut().settings_mut().budget = Duration::ZERO;
            Ok(())
        });
        play(&mut game);
        game.world_mut()
            .spawn_batch((2..1000).map(|tag| (Saved, Tag(tag), Health(5), SCOPE)));
        let before = healths(&mut game);
        in_update(
            &mut game,
            move |mut commands: Commands, mut next: ResMut<NextState<Screen>>| {
                if is_second {
                    commands.save_game("other");
                }
                commands.save_game("slot");
                next.set(Screen::Menu);
            },
        );
        settle::<SaveFinished>(&mut game);
        game.update();
        assert_eq!(healths(&mut game), []);
        assert_eq!(loaded(&slots, "slot"), before, "{is_second} {is_tracked}");
    }
}

#[test]
fn idling_in_the_menu_leaves_continue_with_the_hero() {
    for (has_line, has_survivor) in [(true, false), (true, true), (false, false), (false, true)] {
        let slots = Slots::in_memory();
        let mut game = with_states(app(&slots));
        let wait = manual_clock(&mut game);
        game.configure_saves(|saves| {
            saves.autosave_mut().interval = Some(Duration::from_secs(60));
            Ok(())
        });
        if has_line {
            game.play_in_state(Screen::Playing);
        }
        play(&mut game);
        if has_survivor {
            game.world_mut().spawn((Saved, Tag(9)));
        }
        wait(61);
        assert_eq!(settle::<SaveFinished>(&mut game).len(), 1);

        let hints = warnings("play_in_state", || go_to(&mut game, Screen::Menu));
        assert_eq!(hints.len(), usize::from(!has_line));
        let mut saves_in_menu = 0;
        for _ in 0..4 {
            wait(61);
            saves_in_menu += settle::<SaveFinished>(&mut game).len();
        }
        assert!(!has_line || saves_in_menu == 0);
        assert_eq!(
            loaded(&slots, LoadRequest::latest()),
            [(1, 70)],
            "{has_line} {has_survivor}"
        );

        // Back in a game, the timer saves it again.
        go_to(&mut game, Screen::Playing);
        game.world_mut().spawn((Saved, Tag(1), Health(30), SCOPE));
        game.update();
        wait(61);
        settle::<SaveFinished>(&mut game);
        assert_eq!(
            loaded(&slots, LoadRequest::latest()),
            [(1, 30)],
            "{has_line} {has_survivor}"
        );
    }
}

#[test]
fn a_region_that_is_left_on_exit_keeps_its_state() {
    let mut game = with_states(app(&Slots::in_memory()));
    with_level(&mut game);
    game.add_systems(OnEnter(Screen::Playing), |mut commands: Commands| {
        commands.enter_region("cave")
    })
    .add_systems(OnExit(Screen::Playing), |mut commands: Commands| {
        commands.leave_region("cave")
    });
    go_to(&mut game, Screen::Playing);
    game.update();
    open_chest_and_take_coin(game.world_mut());
    go_to(&mut game, Screen::Menu);
    go_to(&mut game, Screen::Playing);
    game.update();
    assert_eq!(healths(&mut game), [(2, 40)]);
}

#[test]
fn placed_actors_that_leave_with_their_state_are_not_destroyed() {
    #[derive(Component)]
    struct InGame;

    for is_scoped in [true, false] {
        let mut game = with_states(app(&Slots::in_memory()));
        game.init_resource::<Log>().add_observer(
            |_: on!(Remove, Tag), restores: Res<Restores>, mut log: ResMut<Log>| {
                log.0.push(restores.is_unloading().to_string());
            },
        );
        game.add_systems(OnEnter(Screen::Playing), move |mut commands: Commands| {
            for (key, tag, health) in [("chest", 2, 100), ("coin", 3, 1)] {
                let mut actor =
                    commands.spawn((Placed::new(key), Tag(tag), Health(health), InGame));
                actor.insert_if(SCOPE, || is_scoped);
            }
        });
        if !is_scoped {
            let clean_up = |all: Query<Entity, With<InGame>>, mut commands: Commands| {
                all.iter()
                    .for_each(|entity| commands.entity(entity).despawn());
            };
            game.play_in_state(Screen::Playing)
                .add_systems(OnExit(Screen::Playing), clean_up);
        }
        go_to(&mut game, Screen::Playing);
        game.update();
        open_chest_and_take_coin(game.world_mut());
        go_to(&mut game, Screen::Menu);
        assert_eq!(take_log(&mut game), ["false", "true"]);

        go_to(&mut game, Screen::Playing);
        assert_eq!(healths(&mut game), [(2, 40)], "{is_scoped}");
    }
}

#[test]
fn an_enemy_that_on_exit_despawns_within_the_game_stays_dead() {
    let mut game = with_states(app(&Slots::in_memory()));
    with_level(&mut game);
    game.add_sub_state::<Mode>().play_in_state(Screen::Playing);
    game.add_systems(OnExit(Mode::Walking), open_chest_and_take_coin);
    go_to(&mut game, Screen::Playing);
    game.world_mut()
        .with_saves(|it| it.enter_region("cave"))
        .unwrap();
    game.world_mut()
        .resource_mut::<NextState<Mode>>()
        .set(Mode::Sailing);
    game.update();
    game.world_mut().save_game("slot").unwrap();
    game.world_mut().load_game("slot").unwrap();
    assert_eq!(healths(&mut game), [(2, 40)]);
}

#[test]
fn sub_states_and_computed_states_come_back_in_any_order_of_registration() {
    for is_parent_first in [true, false] {
        let slots = Slots::in_memory();
        let [mut first, mut second] = [0, 1].map(|_| {
            let mut game = with_states(app(&slots));
            game.add_sub_state::<Mode>().add_computed_state::<AtSea>();
            match is_parent_first {
                true => game
                    .save_state::<Screen>("screen")
                    .save_state::<Mode>("mode"),
                false => game
                    .save_state::<Mode>("mode")
                    .save_state::<Screen>("screen"),
            };
            game.update();
            game
        });
        play(&mut first);
        first
            .world_mut()
            .resource_mut::<NextState<Mode>>()
            .set(Mode::Sailing);
        first.update();
        first.world_mut().save_game("slot").unwrap();

        second.world_mut().load_game("slot").unwrap();
        for _ in 0..2 {
            assert_eq!(*second.world().resource::<State<Mode>>(), Mode::Sailing);
            assert!(second.world().contains_resource::<State<AtSea>>());
            second.update();
        }
    }
}

#[test]
fn loaded_actors_still_leave_with_their_state() {
    for (is_saved, is_named) in [(true, false), (false, true), (true, true)] {
        let mut game = with_states(app(&Slots::in_memory()));
        if is_saved {
            game.save_state::<Screen>("screen");
        }
        if is_named {
            game.play_in_state(Screen::Playing);
        }
        play(&mut game);
        game.world_mut().spawn((Saved, Tag(2), Health(2)));
        game.world_mut().spawn((
            Saved,
            Tag(3),
            DisableOnExit(Screen::Playing),
            DespawnOnExit(Screen::Menu),
        ));
        game.world_mut().save_game("slot").unwrap();
        assert!(
            game.world_mut()
                .load_game("slot")
                .unwrap()
                .notes()
                .is_clean()
        );
        assert_eq!(
            of::<DisableOnExit<Screen>>(game.world_mut(), 3).is_some(),
            is_saved
        );
        frames(&mut game, 2);
        assert_eq!(healths(&mut game), [(1, 70), (2, 2)]);
        go_to(&mut game, Screen::Menu);
        assert_eq!(healths(&mut game), [(2, 2)]);
    }
}

#[test]
fn a_scope_follows_a_renamed_variant_of_its_state() {
    #[derive(States, Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    enum Patched {
        #[default]
        Menu,
        InGame,
    }
    let slots = Slots::in_memory();
    let mut old = with_states(app(&slots));
    old.save_state::<Screen>("screen");
    play(&mut old);
    old.world_mut().save_game("slot").unwrap();

    let mut new = app(&slots);
    new.add_plugins(StatesPlugin)
        .init_state::<Patched>()
        .save_state::<Patched>("screen");
    new.configure_saves(|saves| {
        saves
            .register()
            .migrations()
            .rename_variant("screen", "Playing", "InGame");
        Ok(())
    });
    new.world_mut().load_game("slot").unwrap();
    let scope = of::<DespawnOnExit<Patched>>(new.world_mut(), 1).unwrap();
    assert_eq!(scope.0, Patched::InGame);
}

#[test]
fn a_save_from_the_menu_warns_and_keeps_the_one_that_it_replaces() {
    for has_line in [true, false] {
        let slots = Slots::in_memory();
        let mut game = with_states(app(&slots));
        if has_line {
            game.play_in_state(Screen::Playing);
        }
        play(&mut game);
        game.world_mut().save_game("slot").unwrap();
        go_to(&mut game, Screen::Menu);
        game.update();
        let hints = warnings("before they are despawned", || {
            assert_eq!(game.world_mut().save_game("slot").unwrap().kept.len(), 1);
        });
        assert_eq!(hints.len(), 1);
    }
}

#[test]
fn leaving_the_app_from_the_menu_makes_no_autosave() {
    let slots = Slots::in_memory();
    let mut game = with_states(app(&slots));
    game.play_in_state(Screen::Playing).autosave_on_exit();
    play(&mut game);
    go_to(&mut game, Screen::Menu);
    game.world_mut().write_message(AppExit::Success);
    game.update();
    assert!(slots.list().wait().unwrap().is_empty());
}
