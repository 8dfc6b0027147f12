//! Calls that take their turn among the requests.

use std::panic::{AssertUnwindSafe, catch_unwind};

use savestone::{Error, Event, SaveRequest, Saves, Shared, Slots};

use crate::{storage::Disk, support::*};

fn put_in_turn(saves: &mut Saves, gold: u64) {
    (saves.session()).call_in_turn(move |session| session.saves().put(GOLD, &gold).unwrap());
}

#[test]
fn a_call_with_nothing_before_it_runs_at_once() {
    let mut saves = Saves::new(Slots::in_memory());
    put_in_turn(&mut saves, 1);
    assert_eq!(saves.get(GOLD).unwrap(), 1);
    assert!(!saves.is_busy());
}

#[test]
fn calls_run_between_the_requests_around_them_at_any_pace() {
    let drivers: [fn(&mut Saves); 3] = [
        |saves| drop(run(saves)),
        |saves| drop(saves.finish()),
        |saves| drop(saves.save(SaveRequest::bytes()).unwrap()),
    ];
    for drive in drivers {
        let dir = folder();
        let mut saves = open(&dir);
        saves.put(GOLD, &1).unwrap();
        saves.request_save("a");
        saves.request_save("b");
        put_in_turn(&mut saves, 2);
        saves.request_save("c");
        saves.request_load("a");
        put_in_turn(&mut saves, 3);
        saves.request_save("d");
        drive(&mut saves);
        let gold = ["a", "b", "c", "d"].map(|slot| gold_in(&dir, slot));
        assert_eq!(gold, [1, 1, 2, 3]);
    }
}

#[test]
fn a_call_waits_neither_for_a_file_nor_for_a_held_autosave() {
    let dir = folder();
    let (disk, mut saves) = Disk::open(&dir);
    let (stall, hold) = (disk.stall(), saves.hold_autosave());
    let autosave = saves.request_save(SaveRequest::autosave());
    let save = saves.request_save("slot");
    put_in_turn(&mut saves, 1);
    assert!(!saves.contains(GOLD));
    saves.tick();
    assert!(saves.contains(GOLD));
    drop((stall, hold));
    assert_eq!(succeeded(run(&mut saves)), [save, autosave]);
}

#[test]
fn what_a_call_asks_for_comes_before_later_requests() {
    let dir = folder();
    let mut saves = open(&dir);
    saves.request_save("first");
    saves.session().call_in_turn(|session| {
        session.saves().put(GOLD, &1).unwrap();
        session.save("blocking").unwrap();
        session.saves().request_save("requested");
        put_in_turn(session.saves(), 2);
    });
    saves.request_save("later");
    put_in_turn(&mut saves, 3);
    run(&mut saves);
    let gold = ["blocking", "requested", "later"].map(|slot| gold_in(&dir, slot));
    assert_eq!((gold, saves.get(GOLD).unwrap()), ([1, 1, 2], 3));
}

#[test]
fn a_call_can_take_the_events_of_earlier_requests() {
    let mut saves = Saves::new(Slots::in_memory());
    let taken = Shared::new(Vec::new());
    let (load, events) = (saves.request_load("missing"), taken.clone());
    (saves.session()).call_in_turn(move |session| *events.lock() = session.take_events());
    assert!(results(saves.finish()).is_empty());
    assert!(matches!(taken.lock().last(), Some(Event::Loaded(id, Err(_))) if *id == load));
}

#[test]
fn later_requests_use_the_profile_that_a_call_sets() {
    let [ann, bob] = [folder(), folder()];
    let (mut saves, next) = (open(&ann), Slots::in_dir(&bob));
    saves.request_save("a");
    (saves.session()).call_in_turn(|session| session.saves().set_slots(next));
    saves.request_save("b");
    put_in_turn(&mut saves, 1);
    saves.request_save("c");
    saves.finish();
    assert_eq!(slot_names(&mut open(&ann)), ["a"]);
    let mut names = slot_names(&mut saves);
    names.sort();
    assert_eq!(names, ["b", "c"]);
}

#[test]
fn a_request_behind_a_call_can_be_cancelled() {
    let mut saves = Saves::new(Slots::in_memory());
    saves.request_save("kept");
    put_in_turn(&mut saves, 1);
    let cancelled = saves.request_save("cancelled");
    assert!(saves.session().cancel(cancelled));
    let ended = results(saves.finish());
    assert!(matches!(ended[..], [(id, Err(Error::Cancelled)), (_, Ok(()))] if id == cancelled));
    assert_eq!(slot_names(&mut saves), ["kept"]);
}

#[test]
fn an_erase_behind_a_call_is_carried_out_when_the_saves_are_dropped() {
    let dir = folder();
    let mut saves = open(&dir);
    save_gold(&mut saves, "hero", 1);
    saves.request_load("hero");
    put_in_turn(&mut saves, 2);
    saves.request_erase(saves.playthrough());
    drop(saves);
    assert!(slot_names(&mut open(&dir)).is_empty());
}

#[test]
fn a_call_that_panics_loses_no_request() {
    let mut saves = Saves::new(Slots::in_memory());
    let before = saves.request_save("before");
    saves
        .session()
        .call_in_turn(|_| panic!("a bug in the game"));
    let after = saves.request_save("after");
    assert!(catch_unwind(AssertUnwindSafe(|| saves.finish())).is_err());
    assert_eq!(succeeded(saves.finish()), [before, after]);
}

#[test]
fn a_backdated_request_uses_the_earlier_profile_even_behind_a_call() {
    let [ann, bob] = [folder(), folder()];
    let mut saves = open(&ann);
    let earlier = saves.moment();
    saves.set_slots(Slots::in_dir(&bob));
    saves.request_save("now");
    put_in_turn(&mut saves, 1);
    let request = saves.request_save("earlier");
    saves.backdate(request, earlier);
    saves.finish();
    assert_eq!(slot_names(&mut open(&ann)), ["earlier"]);
    assert_eq!(slot_names(&mut saves), ["now"]);
}
