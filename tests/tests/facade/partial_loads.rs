//! A game that lacks a part of its save must not replace that save.

use std::time::Duration;

use savestone::{Error, Key, LoadRequest, SaveKind, SaveRequest, Saves, StaticModel};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::support::*;

const OLD_BAG: Key<String> = Key::new("bag");
const BAG: Key<u32> = Key::new("bag");

/// A game that has loaded all of a save but its bag, and the slot of that save.
fn partly_loaded(dir: &TempDir, request: SaveRequest) -> (Saves, String) {
    let mut saves = open(dir);
    saves.put(OLD_BAG, &"sword".into()).unwrap();
    saves.put(GOLD, &1).unwrap();
    let slot = saves.save(request).unwrap().slot.unwrap();

    let mut saves = open(dir);
    saves.register().value(BAG).unwrap();
    let report = saves.load(LoadRequest::slot(&slot).best_effort()).unwrap();
    assert!(!report.is_complete() && saves.is_partly_loaded());
    assert_says(report.problems().collect::<String>(), &["bag"]);
    assert_eq!(saves.get(GOLD).unwrap(), 1);
    (saves, slot)
}

fn is_protected(saves: &mut Saves, request: impl Into<SaveRequest>) -> bool {
    matches!(saves.save(request), Err(Error::Protected { .. }))
}

#[test]
fn the_source_is_only_overwritten_by_force() {
    let dir = folder();
    let (mut saves, _) = partly_loaded(&dir, SaveRequest::quick());
    let before = files(&dir);
    assert!(is_protected(&mut saves, "quick") && is_protected(&mut saves, SaveRequest::quick()));
    assert_eq!(files(&dir), before);
    saves.save("other").unwrap();
    assert!(is_protected(&mut saves, "quick"));
    saves.save(SaveRequest::quick().force()).unwrap();
    saves.save("quick").unwrap();
}

#[test]
fn what_best_effort_left_out_is_carried_into_the_next_save() {
    let dir = folder();
    let (mut saves, _) = partly_loaded(&dir, SaveRequest::quick());
    saves.save("other").unwrap();
    assert_eq!(
        saves.peek("other", OLD_BAG).wait().unwrap().unwrap().value,
        "sword"
    );
}

#[test]
fn no_other_spelling_reaches_the_source_and_a_rename_does_not_expose_it() {
    let dir = folder();
    let (mut saves, slot) = partly_loaded(&dir, "Café".into());
    let source = std::fs::read(dir.path().join("Café.sav")).unwrap();
    for spelling in [
        "café",
        "CAFÉ",
        "Cafe\u{301}",
        "Café ",
        "Café.sav",
        "./Café",
        "%43afé",
        "Café%-2",
    ] {
        saves.save(spelling).unwrap();
    }
    assert_eq!(saves.slots().export(&slot).wait().unwrap(), source);

    saves
        .slots()
        .rename(&slot, "moved", Default::default())
        .wait()
        .unwrap();
    assert!(is_protected(&mut saves, "moved"));
    assert_eq!(saves.slots().export("moved").wait().unwrap(), source);
}

#[test]
fn the_rotation_spares_the_source_whatever_the_kind() {
    let dir = folder();
    let (mut saves, slot) = partly_loaded(&dir, SaveRequest::autosave());
    let by_hand = || SaveRequest::autosave().with_kind(SaveKind::Manual);
    assert!(matches!(
        saves.save(SaveRequest::autosave()),
        Err(Error::AutosavePaused)
    ));
    for _ in 0..3 {
        for request in [by_hand(), SaveRequest::autosave().force()] {
            assert_ne!(saves.save(request).unwrap().slot.unwrap(), slot);
        }
    }
    saves.autosave_mut().slots = 1;
    assert!(is_protected(&mut saves, by_hand()));
}

#[test]
fn the_timer_pauses_until_the_partial_load_is_accepted() {
    let dir = folder();
    let (mut saves, _) = partly_loaded(&dir, SaveRequest::quick());
    let pass = stop_clock(&mut saves);
    saves.autosave_mut().interval = Some(Duration::from_secs(60));
    pass(6000);
    assert!(run(&mut saves).is_empty());
    saves.accept_partial_load();
    assert_eq!(succeeded(run(&mut saves)).len(), 1);
    saves.save("quick").unwrap();
}

#[test]
fn a_checkpoint_is_as_partial_as_its_game() {
    let dir = folder();
    let (mut saves, _) = partly_loaded(&dir, SaveRequest::quick());
    saves.save(SaveRequest::checkpoint("partial")).unwrap();
    saves.load(LoadRequest::new_game()).unwrap();
    assert!(!saves.is_partly_loaded());
    saves.save(SaveRequest::checkpoint("whole")).unwrap();

    saves
        .load(LoadRequest::checkpoint("partial").best_effort())
        .unwrap();
    assert!(is_protected(&mut saves, "quick"));
    saves.load(LoadRequest::checkpoint("whole")).unwrap();
    assert!(!saves.is_partly_loaded());
}

#[test]
fn a_failure_after_the_game_was_touched_says_so_and_protects_the_source() {
    let dir = folder();
    let mut saves = open(&dir);
    let shop = plug_in(&mut saves, optional("shop"), b"stock");
    save_gold(&mut saves, "quick", 1);
    saves.put(GOLD, &2).unwrap();
    shop.lock().fails_to_restore = true;

    let error = saves.load("quick").unwrap_err();
    assert!(error.touched_game());
    assert_says(error, &["only in part", "shop", "the shop is shut"]);
    assert_eq!(saves.get(GOLD).unwrap(), 1);
    saves.load("missing").unwrap_err();
    assert!(is_protected(&mut saves, "quick"));

    shop.lock().fails_to_restore = false;
    saves.load("quick").unwrap();
    saves.save("quick").unwrap();
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Bag(u32);

impl StaticModel for Bag {}

#[test]
fn a_value_that_first_fails_after_the_load_protects_the_source() {
    let dir = folder();
    let mut saves = open(&dir);
    saves.put(OLD_BAG, &"sword".into()).unwrap();
    saves.save("quick").unwrap();

    let asks: [fn(&mut Saves) -> Error; 2] = [
        |saves| saves.get(BAG).unwrap_err(),
        |saves| saves.static_model(Key::<Bag>::new("bag")).unwrap_err(),
    ];
    for ask in asks {
        let mut saves = open(&dir);
        saves.load("quick").unwrap();
        assert_says(ask(&mut saves), &["bag"]);
        saves.put(BAG, &0).unwrap();
        assert!(is_protected(&mut saves, "quick"));
    }
}

#[test]
fn a_build_can_load_what_it_wrote_over_a_too_new_value() {
    let dir = folder();
    let mut saves = open(&dir);
    saves.put(GOLD.with_version(2), &5).unwrap();
    saves.save("newer").unwrap();

    let mut saves = open(&dir);
    saves.load("newer").unwrap();
    assert!(saves.get(GOLD).unwrap_err().is_too_new());
    save_gold(&mut saves, "ours", 0);
    saves.load("ours").unwrap();
}

#[test]
fn a_static_model_that_best_effort_left_out_keeps_nothing_of_the_game_before() {
    let dir = folder();
    let mut saves = open(&dir);
    saves.put(BAG.with_version(2), &5).unwrap();
    saves.save("newer").unwrap();

    let mut saves = open(&dir);
    let bag = saves.static_model(Key::<Bag>::new("bag")).unwrap();
    bag.lock().0 = 9;
    saves
        .load(LoadRequest::slot("newer").best_effort())
        .unwrap();
    assert_eq!(bag.lock().0, 0);

    // The header must agree with whichever record the next save holds.
    saves.save("ours").unwrap();
    let record = saves
        .slots()
        .read_static("ours", "bag")
        .wait()
        .unwrap()
        .unwrap();
    let header = saves
        .load(LoadRequest::slot("ours").best_effort())
        .unwrap()
        .header;
    assert_eq!(header.versions.types["bag"], record.version);
}
