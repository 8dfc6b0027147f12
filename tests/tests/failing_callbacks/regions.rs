use savestone::hecs::Hecs;
use savestone_bevy::Bevy;

use crate::{
    engines::TestEngine,
    fault::for_every_fault,
    game::{GOOD, Game, good_slots},
};

fn enter<E: TestEngine>() {
    let callbacks = [
        "migration",
        "locator",
        "level callback",
        "spawner",
        "region data",
        "entity mapping",
        "relation",
        "model",
        "listener",
    ];
    let callbacks = [&callbacks[..], E::ON_INSERT, E::ON_DESPAWN].concat();
    for_every_fault(&callbacks, |fault| {
        let mut game = Game::<E>::loaded(&good_slots::<E>(), GOOD);
        let before = game.picture();
        let (result, failed) = fault.during(|| game.session().enter_region("cave"))?;
        game.session().tick();
        let is_partial = game.saves.is_partly_loaded();
        match result {
            Ok(report) => assert_eq!(is_partial, !report.is_complete(), "{failed}"),
            Err(_) if is_partial => assert!(fault.repeats, "{failed}"),
            Err(_) => assert_eq!(game.picture(), before, "{fault:?}, {failed}"),
        }
        game.assert_recovers(failed, fault.repeats);
        Some(failed)
    });
}

#[test]
fn a_panic_while_entering_a_region_keeps_what_it_stores() {
    enter::<Hecs>();
    enter::<Bevy>();
}

fn enter_again<E: TestEngine>(region: &str) {
    for_every_fault(&["region data"], |fault| {
        let slots = good_slots::<E>();
        let [mut game, mut whole] = [(); 2].map(|()| Game::<E>::loaded(&slots, GOOD));
        let (_, failed) = fault.during(|| game.session().enter_region(region))?;
        let is_live = (game.saves.manager().live_regions()).any(|own| own.as_str() == region);
        // An actor that cannot be despawned stays.
        let is_left_over = fault.repeats && failed == "despawn hook";
        if !is_live && !is_left_over {
            for game in [&mut game, &mut whole] {
                assert!(game.session().enter_region(region).unwrap().is_complete());
            }
            assert_eq!(game.picture(), whole.picture(), "{fault:?}, {failed}");
        }
        game.session().save("other").unwrap();
        game.session().load("other").unwrap();
        Some(failed)
    });
}

#[test]
fn a_region_that_failed_can_be_entered_again() {
    for region in ["cave", "never visited"] {
        enter_again::<Hecs>(region);
        enter_again::<Bevy>(region);
    }
}

fn leave<E: TestEngine>() {
    let callbacks = ["locator", "model", "clear callback", "model's Drop"];
    for_every_fault(&[&callbacks[..], E::ON_DESPAWN].concat(), |fault| {
        let mut game = Game::<E>::loaded(&good_slots::<E>(), GOOD);
        let before = game.picture();
        let (result, failed) = fault.during(|| game.session().leave_region("town"))?;
        game.session().tick();
        match result {
            Ok(report) => assert_eq!(game.saves.is_partly_loaded(), !report.is_complete()),
            Err(_) => assert_eq!(game.picture(), before, "{fault:?}, {failed}"),
        }
        game.assert_recovers(failed, fault.repeats);
        Some(failed)
    });
}

#[test]
fn a_panic_while_leaving_a_region_leaves_it_loaded_or_stored() {
    leave::<Hecs>();
    leave::<Bevy>();
}
