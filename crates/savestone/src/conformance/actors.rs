//! Placed and spawned actors: tombstones, records that wait, spawners and keys.

use std::sync::{Arc, Mutex};

use savestone_runtime::{Engine, RuntimeError};

use super::{
    Harness, StoredBy,
    game::{Game, assert_mentions, assert_noted},
    play::{Health, Mesh, Play, Position, Sword},
};
use crate::{Code, Error, Slots};

pub(super) fn a_destroyed_placed_actor_stays_gone<H: Harness>() {
    let mut game = Game::<H>::new();
    game.enter("cave");
    game.destroy("p");
    assert_eq!(game.resume().names(), ["chest", "q"]);
    game.leave("cave");

    let mut game = game.resume();
    game.enter("cave");
    assert_eq!(game.names(), ["chest", "q"]);
}

pub(super) fn a_revived_actor_is_placed_again_as_a_new_one<H: Harness>() {
    let mut game = Game::<H>::new();
    game.enter("cave");
    game.point("q", "p");
    game.set("p", Health(0));
    game.save("a");
    game.destroy("p");
    assert!(game.session().revive("p").unwrap());
    assert!(!game.session().revive("q").unwrap());
    game.leave("cave");
    game.enter("cave");
    assert_eq!(game.get("p"), Some(Health(1)));
    assert_eq!(game.target("q"), None);
}

pub(super) fn level_actors_without_a_key_are_spawned_on_the_first_visit_only<H: Harness>() {
    let mut game = Game::<H>::new();
    game.enter("town");
    game.set("cat", Health(9));
    let mut game = game.resume();
    assert_eq!(game.get("cat"), Some(Health(9)));
    game.destroy("cat");
    game.leave("town");
    game.enter("town");
    assert_eq!(game.names(), ["guard"]);
}

pub(super) fn a_player_who_joins_late_gets_their_state_once<H: Harness>() {
    let mut game = Game::<H>::new();
    H::place(&mut game.world, "guest", 100);
    game.set("guest", Health(42));
    game.set("guest", Sword);
    game.spawn("pet");
    game.attach("pet", "guest");

    let mut game = game.resume().resume();
    assert_eq!(game.names(), ["pet"]);
    H::place(&mut game.world, "guest", 100);
    game.tick();
    assert_eq!(game.get("guest"), Some(Health(42)));
    assert_eq!(game.holders::<Sword>(), ["guest"]);
    assert_eq!(game.children("guest"), ["pet"]);

    game.set("guest", Health(41));
    game.tick();
    game.save("a");
    assert_eq!(game.get("guest"), Some(Health(41)));
    game.load("a");
    assert_eq!(game.get("guest"), Some(Health(41)));
}

pub(super) fn a_player_who_joins_in_the_frame_of_a_save_is_not_saved_as_new<H: Harness>() {
    let mut game = Game::<H>::new();
    H::place(&mut game.world, "guest", 42);
    let mut game = game.resume();
    H::place(&mut game.world, "guest", 100);
    let mut game = game.resume();
    H::place(&mut game.world, "guest", 100);
    game.tick();
    assert_eq!(game.get("guest"), Some(Health(42)));
}

pub(super) fn an_actor_that_the_game_placed_survives_streaming_and_then_a_load<H: Harness>() {
    let mut game = Game::<H>::new();
    game.enter("field");
    H::place(&mut game.world, "horse", 5);
    game.tick();
    game.move_to("horse", "field");
    game.leave("field");
    game.enter("field");
    game.save("a");
    for _ in 0..2 {
        game.load("a");
        assert_eq!(game.get("horse"), Some(Health(5)));
    }
}

pub(super) fn the_record_of_an_actor_missing_from_level_data_waits_for_it<H: Harness>() {
    let mut game = Game::<H>::new();
    game.enter("cave");
    game.remove::<Sword>("chest");
    game.set("chest", Health(2));
    game.save("a");

    let mut patched = game.restart().with_level(|_, _| {});
    assert_noted(patched.load("a").notes(), Code::ABSENT_ACTOR, "chest");
    patched.leave("cave");
    patched.enter("cave");
    assert!(patched.names().is_empty());

    let game = patched.resume();
    assert_eq!(game.get("chest"), Some(Health(2)));
    assert_eq!(game.get::<Sword>("chest"), None);
}

pub(super) fn a_placed_actor_that_a_patch_moves_to_other_level_data_is_kept<H: Harness>() {
    let mut game = Game::<H>::new();
    game.enter("town");
    game.set("guard", Health(7));
    game.leave("town");
    game.save("a");

    for order in [["town", "gate"], ["gate", "town"]] {
        let mut patched = game.restart().with_level(|world, region| {
            if region == "gate" {
                H::place(world, "guard", 30);
            }
        });
        patched.load("a");
        order.iter().for_each(|region| patched.enter(region));
        patched.leave("gate");
        patched.enter("gate");
        assert_eq!(patched.get("guard"), Some(Health(7)));
    }
}

pub(super) fn a_component_is_removed_only_if_it_could_have_been_saved<H: Harness>() {
    let mut old = Game::<H>::bare(Slots::in_memory());
    old.register::<Health>("health".into());
    old.enter("cave");
    old.remove::<Health>("chest");
    old.remove::<Sword>("chest");

    let game = old.resume();
    assert_eq!(game.get::<Health>("chest"), None);
    assert_eq!(game.get("chest"), Some(Sword));
}

fn spawn_wolf<H: Harness>(game: &mut Game<H>) {
    let wolf = game.spawn("wolf");
    H::relabel(&mut game.world, wolf, |labels| {
        labels.class = Some("beast".into());
    });
    game.set("wolf", Health(3));
    game.save("a");
}

pub(super) fn a_spawner_adds_unsaved_parts_and_gives_way_to_saved_ones<H: Harness>() {
    let mut game = Game::<H>::new();
    spawn_wolf(&mut game);
    let registry = game.saves.register();
    registry
        .spawner("beast", |world, beast| {
            H::set(world, beast, Some(Mesh));
            H::set(world, beast, Some(Sword));
            H::set(world, beast, Some(Health(50)));
        })
        .unwrap();
    assert!(!game.load("a").notes().has_warnings());
    assert_eq!(game.get("wolf"), Some(Mesh));
    assert_eq!(game.get("wolf"), Some(Health(3)));
    assert_eq!(game.get::<Sword>("wolf"), None);
}

pub(super) fn a_world_in_which_nothing_was_ever_marked_is_warned_of<H: Harness>() {
    let mut game = Game::<H>::new();
    assert!(game.save("a").notes().is_clean());
    game.spawn_unsaved("hero");
    assert_noted(game.save("a").notes(), Code::NOTHING_MARKED, "name");
    game.spawn("wolf");
    assert!(game.save("a").notes().is_clean());
    game.destroy("wolf");
    assert!(game.save("a").notes().is_clean());
}

pub(super) fn a_missing_spawner_is_reported_by_name<H: Harness>() {
    let mut game = Game::<H>::new();
    spawn_wolf(&mut game);
    assert_noted(game.load("a").notes(), Code::MISSING_SPAWNER, "beast");

    let game = game.resume();
    assert_eq!(game.get("wolf"), Some(Health(3)));
    let labels = H::labels(&game.world, game.entity("wolf"));
    assert_eq!(labels.class.as_deref(), Some("beast"));
}

pub(super) fn a_hook_hears_once_of_restored_actors_and_never_of_new_ones<H: Harness>() {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let mut game = Game::<H>::new();
    let hearing = Arc::clone(&heard);
    game.saves.register().on_restored(move |world, restored| {
        let healths = restored.iter().map(|&actor| H::get::<Health>(world, actor));
        hearing.lock().unwrap().extend(healths);
    });
    game.enter("town");
    game.destroy("cat");
    game.set("guard", Health(7));
    game.save("a");
    assert!(heard.lock().unwrap().is_empty());

    game.load("a");
    game.enter("cave");
    game.spawn("newcomer");
    game.tick();
    assert_eq!(*heard.lock().unwrap(), [Some(Health(7))]);
    game.leave("town");
    game.enter("town");
    assert_eq!(*heard.lock().unwrap(), [Some(Health(7)); 2]);
}

pub(super) fn two_actors_with_one_key_fail_the_save_which_names_both<H: Harness>() {
    let mut game = Game::<H>::new();
    game.enter("cave");
    let first = game.entity("chest");
    let second = H::place(&mut game.world, "chest", 1);
    let error = game.session().save("a").unwrap_err();
    assert!(matches!(
        error,
        Error::Runtime(RuntimeError::DuplicateKey { .. })
    ));
    let entities = [format!("{first:?}"), format!("{second:?}")];
    assert_mentions(&error, &["chest", &entities[0], &entities[1]]);
    assert!(!game.saves.slots().exists("a").wait().unwrap());

    H::Engine::despawn(&mut game.world, second);
    assert_eq!(game.resume().get("chest"), Some(Health(10)));
}

pub(super) fn a_name_registered_twice_is_refused_by_name<H: Harness>() {
    let mut game = Game::<H>::new();
    for taken in ["health", "parent", "quest", "tiles", "savestone.class"] {
        let refused = H::Component::<Mesh>::register(game.saves.register(), taken.into());
        assert_mentions(&refused.unwrap_err(), &[taken]);
    }
}

pub(super) fn a_player_in_the_global_region_waits_whatever_their_position<H: Harness>() {
    let join = |game: &mut Game<H>, position: &str| {
        H::place(&mut game.world, "guest", 100);
        game.move_to("guest", "");
        game.set("guest", Position(position.into()));
        game.tick();
    };
    let mut game = Game::<H>::new();
    game.enter("field");
    join(&mut game, "camp");
    game.set("guest", Position("field".into()));

    let mut game = game.resume();
    game.leave("field");
    game.enter("field");
    game.leave("field");
    assert!(game.names().is_empty());
    join(&mut game, "camp");
    assert_eq!(game.get("guest"), Some(Position("field".into())));
}
