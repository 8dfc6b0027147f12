//! What a save holds when it is asked for around the exit of a state.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_state::prelude::*;
use savestone::Slots;
use savestone_bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Mode, SCOPE, Screen, game, go};
use crate::{
    game::{Health, Tag, app, find, frames, healths, settle},
    warnings::warnings,
};

#[derive(Resource, Default, Debug, PartialEq, Serialize, Deserialize)]
struct Score(u32);

fn loaded(slots: &Slots, request: impl Into<LoadRequest<savestone_bevy::Bevy>>) -> Vec<(u32, u32)> {
    let mut app = app(slots);
    app.world_mut().load_game(request).unwrap();
    healths(&mut app)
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
