//! Regions that stream in and out, their data, and actors that move between them.

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicBool, Ordering},
};

use savestone_runtime::Engine;

use super::{
    Harness,
    game::{Game, assert_mentions, assert_noted, level},
    play::{Health, Mesh, Play, Position, Sword, Tiles},
};
use crate::{Code, LoadRequest, SaveRequest, Visit};

pub(super) fn an_actor_spawned_in_the_frame_of_its_unloading_keeps_its_state<H: Harness>() {
    let mut game = Game::<H>::new();
    game.enter("field");
    game.spawn_in("field", "wolf");
    game.set("wolf", Health(3));
    game.leave("field");
    assert!(game.names().is_empty());

    for mut game in [game.resume(), game] {
        game.enter("field");
        assert_eq!(game.get("wolf"), Some(Health(3)));
    }
}

pub(super) fn a_placed_actor_that_walks_off_exists_once_in_either_order<H: Harness>() {
    let orders = [["town", "cave"], ["cave", "town"]];
    for (leaving, entering) in orders.iter().flat_map(|a| orders.map(|b| (a, b))) {
        let mut game = Game::<H>::new();
        game.enter("town");
        game.enter("cave");
        game.spawn("hero");
        game.point("hero", "guard");
        game.point("cat", "guard");
        game.move_to("guard", "cave");
        game.set("guard", Health(7));
        leaving.iter().for_each(|region| game.leave(region));

        for mut game in [game.resume(), game] {
            entering.iter().for_each(|region| game.enter(region));
            assert_eq!(game.get("guard"), Some(Health(7)));
            assert_eq!(game.target("hero").as_deref(), Some("guard"));
            assert_eq!(game.target("cat").as_deref(), Some("guard"));
            game.leave("cave");
            assert_eq!(game.names(), ["cat", "hero"]);
        }
    }
}

pub(super) fn an_actor_that_walks_off_outlives_the_scenery_it_was_placed_under<H: Harness>() {
    let mut game = Game::<H>::new();
    game.enter("town");
    game.enter("field");
    let root = game.spawn_unsaved("root");
    game.attach("guard", "root");
    game.saves.register().on_clear_region(move |world, _| {
        H::Engine::despawn(world, root);
    });
    game.move_to("guard", "field");
    game.leave("town");
    assert_eq!(game.names(), ["guard"]);
}

pub(super) fn a_function_of_its_position_moves_an_actor_unless_it_has_a_marker<H: Harness>() {
    let mut game = Game::<H>::new();
    game.enter("town");
    game.enter("field");
    game.move_to("guard", "town");
    for name in ["cat", "guard"] {
        game.set(name, Position("field".into()));
    }
    game.leave("town");
    assert_eq!(game.names(), ["cat"]);
    game.leave("field");
    assert!(game.names().is_empty());

    let mut game = game.resume();
    game.enter("town");
    assert_eq!(game.names(), ["guard"]);
}

pub(super) fn actors_that_move_into_an_unloaded_region_are_found_there<H: Harness>() {
    for visited in [false, true] {
        let mut game = Game::<H>::new();
        if visited {
            game.enter("cave");
            game.leave("cave");
        }
        game.enter("town");
        game.move_to("guard", "cave");
        game.set("guard", Health(7));
        game.set("cat", Position("cave".into()));
        let mut game = game.resume();
        assert_eq!(game.names(), ["cat", "guard"]);
        game.leave("town");

        let mut game = game.resume();
        game.enter("town");
        assert!(game.names().is_empty());
        game.enter("cave");
        assert_eq!(game.names(), ["cat", "chest", "guard", "p", "q"]);
        assert_eq!(game.get("guard"), Some(Health(7)));
        assert_eq!(game.get("chest"), Some(Sword));
    }
}

pub(super) fn loot_taken_after_the_save_is_back<H: Harness>() {
    // The cave is unknown to the save, stored in it, or live.
    for steps in 0..3 {
        let mut game = Game::<H>::new();
        game.spawn("hero");
        if steps > 0 {
            game.enter("cave");
        }
        if steps == 1 {
            game.leave("cave");
        }
        game.save("a");
        game.enter("cave");
        game.remove::<Sword>("chest");
        game.set("hero", Sword);
        game.destroy("p");
        game.leave("cave");

        game.load("a");
        game.enter("cave");
        assert_eq!(game.holders::<Sword>(), ["chest"]);
        assert_eq!(game.holders::<Mesh>(), ["chest", "p", "q"]);
    }
}

pub(super) fn region_data_is_generated_once_and_then_kept<H: Harness>() {
    let visits = Arc::new(Mutex::new(Vec::new()));
    let mut game = Game::<H>::new();
    game.enter("cave");
    assert_eq!(game.tiles("cave"), Some(vec![0; 4]));
    Game::<H>::set_tiles(&mut game.world, "cave", Some(Tiles(vec![1, 2])));
    let mut game = game.resume();
    assert_eq!(game.tiles("cave"), Some(vec![1, 2]));
    game.leave("cave");
    assert_eq!(game.tiles("cave"), None);

    let mut game = game.resume().resume();
    let seen = Arc::clone(&visits);
    game.saves.register().on_build_region(move |_, _, visit| {
        seen.lock().unwrap().push(visit);
        Ok(())
    });
    game.enter("cave");
    game.enter("field");
    assert_eq!(game.tiles("cave"), Some(vec![1, 2]));
    assert_eq!(game.tiles("field"), Some(vec![0; 4]));
    assert_eq!(*visits.lock().unwrap(), [Visit::Return, Visit::First]);
}

pub(super) fn entering_a_region_reports_what_it_applied<H: Harness>() {
    let mut game = Game::<H>::new();
    game.enter("cave");
    game.leave("cave");
    game.save("a");

    let mut patched = Game::<H>::bare(game.saves.slots());
    patched.load("a");
    let report = patched.session().enter_region("cave").unwrap();
    assert_eq!(report.actors, 3);
    assert_noted(&report.notes, Code::UNKNOWN_TYPE, "health");
    assert!(patched.tick().is_empty());
}

pub(super) fn a_region_that_cannot_be_read_when_entered_keeps_its_bytes<H: Harness>() {
    let mut game = Game::<H>::new();
    game.enter("cave");
    game.set("chest", Health(4));
    Game::<H>::set_tiles(&mut game.world, "cave", Some(Tiles(vec![9])));
    game.leave("cave");
    game.save("a");

    for broken in ["health", "tiles"] {
        let mut patched = Game::<H>::bare(game.saves.slots());
        if broken == "health" {
            patched.register::<String>("health".into());
        } else {
            let regenerate = |_: &mut _, _: &_, _| panic!("the game was asked for new tiles");
            let registry = patched.saves.register();
            registry
                .region_data::<String>("tiles", |_, _, _| {}, regenerate)
                .unwrap();
        }
        patched.load("a");
        let error = patched.session().enter_region("cave").unwrap_err();
        assert_mentions(&error, &["cave", broken]);
        assert!(patched.names().is_empty());
        patched.leave("cave");
        patched.save("b");

        game.load("b");
        game.enter("cave");
        assert_eq!(game.get("chest"), Some(Health(4)));
        assert_eq!(game.tiles("cave"), Some(vec![9]));
    }
}

pub(super) fn a_region_whose_level_callback_fails_stays_unloaded<H: Harness>() {
    let fails = Arc::new(AtomicBool::new(true));
    let mut game = Game::<H>::new();
    let failing = Arc::clone(&fails);
    game.saves
        .register()
        .on_build_region(move |world, region, _| {
            if failing.load(Ordering::Relaxed) {
                H::place(world, "guard", 30);
                return Err("town.map is missing".into());
            }
            level::<H>(world, region.as_str());
            Ok(())
        });
    let error = game.session().enter_region("town").unwrap_err();
    assert_mentions(&error, &["town.map is missing"]);
    assert!(game.names().is_empty());
    game.save("a");

    fails.store(false, Ordering::Relaxed);
    game.enter("town");
    assert_eq!(game.names(), ["cat", "guard"]);

    // A load has already replaced the game when the callback fails, so it reports the failure.
    game.save("a");
    fails.store(true, Ordering::Relaxed);
    let report = game.load(LoadRequest::slot("a").best_effort());
    assert_noted(report.notes(), Code::LEVEL_FAILED, "town.map");
}

pub(super) fn spawning_and_destroying_leaves_nothing_in_the_save<H: Harness>() {
    let mut game = Game::<H>::new();
    game.enter("cave");
    let before = game.save(SaveRequest::bytes()).size;
    let sparks = H::Engine::spawn(&mut game.world, 10_000);
    for (&spark, health) in sparks.iter().zip(0..) {
        H::set(&mut game.world, spark, Some(Health(health)));
    }
    assert!(game.save(SaveRequest::bytes()).size > before + 10_000);
    for spark in sparks {
        H::Engine::despawn(&mut game.world, spark);
    }
    // The next id and the play time are numbers of varying length.
    let after = game.save(SaveRequest::bytes()).size;
    assert!(
        after.abs_diff(before) <= 16,
        "{before} bytes became {after}"
    );
}
