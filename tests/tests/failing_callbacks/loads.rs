use savestone::{
    Error, Host, LoadRequest, Slots,
    hecs::Hecs,
    runtime::{Depth, Object, Pace, RegisterOptions, Selection, Step, Tolerance},
};
use savestone_bevy::Bevy;

use crate::{
    engines::TestEngine,
    fault::for_every_fault,
    game::{GOOD, Game, good_slots},
    parts::Pocket,
};

fn played_on<E: TestEngine>() -> (Game<E>, Slots) {
    let slots = good_slots::<E>();
    let mut game = Game::loaded(&slots, GOOD);
    game.play_on();
    (game, slots)
}

fn load<E: TestEngine>() {
    let callbacks = [
        "Deserialize",
        "migration",
        "collector",
        "description",
        "model's Drop",
        "static model",
        "resource",
        "resource's Drop",
        "locator",
        "clear callback",
        "level callback",
        "spawner",
        "region data",
        "component's Drop",
        "Clone",
        "entity mapping",
        "conversion",
        "relation",
        "model",
        "listener",
    ];
    let callbacks = [&callbacks[..], E::ON_INSERT, E::ON_DESPAWN].concat();
    for_every_fault(&callbacks, |fault| {
        let (mut game, _) = played_on::<E>();
        let before = game.picture();
        let (result, failed) = fault.during(|| game.session().load(GOOD))?;
        let report = match result {
            Ok(report) => report,
            Err(Error::Incomplete(report)) => *report,
            Err(error) => {
                assert!(error.to_string().contains(failed), "{error}");
                assert!(!error.touched_game() && !game.saves.is_partly_loaded());
                assert_eq!(game.picture(), before, "{fault:?}, {failed}");
                game.session().load(GOOD).unwrap();
                return Some(failed);
            }
        };
        assert_eq!(game.saves.is_partly_loaded(), !report.is_complete());
        if report.is_complete() {
            let whole = Game::<E>::loaded(&game.saves.slots(), GOOD);
            assert_eq!(game.picture(), whole.picture(), "{fault:?}, {failed}");
        } else {
            assert!(report.to_string().contains(failed), "{report}");
        }
        game.assert_recovers(failed, fault.repeats);
        Some(failed)
    });
}

#[test]
fn a_panic_in_a_load_leaves_the_game_untouched_or_partly_loaded_on_hecs() {
    load::<Hecs>();
}

#[test]
fn a_panic_in_a_load_leaves_the_game_untouched_or_partly_loaded_on_bevy() {
    load::<Bevy>();
}

/// Contributors run at the boundaries, and would otherwise keep the state of the game before.
#[test]
fn a_restore_that_has_begun_reaches_every_boundary_and_finishes_once() {
    for_every_fault(&["spawner", "model's Drop"], |fault| {
        let (mut game, slots) = played_on::<Hecs>();
        let save = slots.load(GOOD, Default::default()).wait().unwrap().game;
        let (manager, host) = (game.saves.manager_mut(), &mut Host::new(&mut game.world));
        let prepared = manager.prepare(save, Tolerance::Strict, Depth::Live);
        manager.start_restore(prepared.finish().unwrap());
        let (steps, failed) = fault.during(|| {
            let steps = std::iter::repeat_with(|| manager.tick(host, Pace::Frame));
            let steps = steps.map_while(|step| match step {
                Step::Idle => None,
                Step::Boundary(..) => Some("boundary "),
                Step::Finished(_, Ok(_)) => Some("report "),
                Step::Finished(_, Err(_)) => Some("error "),
                _ => Some(""),
            });
            steps.collect::<String>()
        })?;
        let whole = "boundary boundary boundary boundary report ";
        assert!(steps == whole || steps == "error ", "{failed}: {steps}");
        Some(failed)
    });
}

fn new_game<E: TestEngine>() {
    for_every_fault(&["Default", "level callback", "clear callback"], |fault| {
        let (mut game, slots) = played_on::<E>();
        let before = game.picture();
        let (result, failed) = fault.during(|| game.session().load(LoadRequest::new_game()))?;
        let touched = result.as_ref().is_err_and(Error::touched_game);
        assert_eq!(game.saves.is_partly_loaded(), touched, "{failed}");
        assert!(result.is_ok() || touched || game.picture() == before);
        assert!(E::is_at_rest(&game.world), "{failed}");

        let mut fresh = Game::<E>::new(&slots);
        for game in [&mut game, &mut fresh] {
            game.session().load(LoadRequest::new_game()).unwrap();
        }
        assert_eq!(game.picture(), fresh.picture(), "{fault:?}, {failed}");
        Some(failed)
    });
}

#[test]
fn a_panic_in_a_new_game_does_not_spoil_the_next() {
    new_game::<Hecs>();
    new_game::<Bevy>();
}

#[test]
fn a_panic_in_a_dry_run_or_a_save_changes_nothing() {
    for_every_fault(&["resource's Drop", "locator"], |fault| {
        let (mut game, _) = played_on::<Hecs>();
        let before = game.picture();
        let ((), failed) = fault.during(|| {
            let _ = game.session().load(LoadRequest::slot(GOOD).dry_run());
            let _ = game.session().save("later");
            let _ = game.session().check_keys();
            let _ = game.session().revive("nobody");
        })?;
        assert_eq!(game.picture(), before, "{failed}");
        assert!(!game.saves.is_partly_loaded() && !game.saves.is_busy());
        game.session().save("later").unwrap();
        Some(failed)
    });
}

#[test]
fn a_panic_in_a_load_of_models_leaves_the_game_untouched_or_partly_loaded() {
    for_every_fault(&["locator", "model", "static model"], |fault| {
        let (mut game, _) = played_on::<Hecs>();
        let before = game.picture();
        let request = LoadRequest::slot(GOOD).only(Selection::all_models());
        let (result, failed) = fault.during(|| game.session().load(request))?;
        let touched = result.as_ref().is_err_and(Error::touched_game);
        assert_eq!(game.saves.is_partly_loaded(), touched, "{failed}");
        assert!(result.is_ok() || touched || game.picture() == before);
        game.session().save("other").unwrap();
        Some(failed)
    });
}

fn arrive<E: TestEngine>(notice: fn(&mut Game<E>)) {
    let callbacks = ["locator", "Deserialize", "conversion", "listener"];
    for_every_fault(&callbacks, |fault| {
        let slots = good_slots::<E>();
        let mut game = Game::<E>::loaded(&slots, GOOD);
        game.join_guest();
        let ((), failed) = fault.during(|| notice(&mut game))?;
        if !game.saves.is_partly_loaded() {
            let mut whole = Game::<E>::loaded(&slots, GOOD);
            whole.join_guest();
            whole.session().tick();
            assert_eq!(game.picture(), whole.picture(), "{fault:?}, {failed}");
        }
        game.assert_recovers(failed, fault.repeats);
        Some(failed)
    });
}

#[test]
fn a_panic_while_a_late_actor_gets_its_record_keeps_the_record() {
    arrive::<Hecs>(|game| drop(game.session().tick()));
    arrive::<Bevy>(|game| drop(game.session().tick()));
}

#[test]
fn a_panic_while_an_object_is_registered_keeps_its_record() {
    for_every_fault(&["description", "model"], |fault| {
        let mut game = Game::<Hecs>::loaded(&good_slots::<Hecs>(), GOOD);
        let mut pockets = game.world.query::<(hecs::Entity, &Pocket)>();
        let (wolf, _) = pockets.iter().next().unwrap();
        drop(pockets);
        let object = Object::component::<Pocket>(wolf);
        let options = RegisterOptions::default();
        let ((), failed) = fault.during(|| game.session().register_object(object, options))?;
        game.assert_recovers(failed, fault.repeats);
        Some(failed)
    });
}
