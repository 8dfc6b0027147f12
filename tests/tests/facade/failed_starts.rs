//! A game whose first load fails, and which goes on blank.

use savestone::{Error, Key, LoadRequest, SaveRequest, Saves, contributor::Descriptor};
use tempfile::TempDir;

use crate::{storage::Disk, support::*};

/// One playthrough's saves, each with 250 gold.
fn played(slots: &[&str]) -> TempDir {
    let dir = folder();
    let mut saves = open(&dir);
    saves.put(GOLD, &250).unwrap();
    for &slot in slots {
        saves.save(slot).unwrap();
    }
    dir
}

/// A build that can load no save with gold in it.
fn broken_patch(dir: &TempDir) -> Saves {
    let mut saves = open(dir);
    saves.register().value(Key::<bool>::new("gold")).unwrap();
    saves
}

fn refused(dir: &TempDir) -> Saves {
    let mut saves = broken_patch(dir);
    saves.load(LoadRequest::latest()).unwrap_err();
    saves
}

#[track_caller]
fn assert_protected(saves: &mut Saves, slot: &str) {
    let saved = saves.save(slot);
    assert!(matches!(saved, Err(Error::Protected { .. })), "{saved:?}");
}

#[test]
fn no_refused_save_is_replaced_and_free_slots_work() {
    let dir = played(&["quick", "castle"]);
    let mut saves = broken_patch(&dir);
    saves.load("quick").unwrap_err();
    saves.load("castle").unwrap_err();
    assert!(!saves.is_partly_loaded());
    for slot in ["quick", "castle"] {
        assert_protected(&mut saves, slot);
        assert_eq!(gold_in(&dir, slot), 250);
    }
    saves.save("other").unwrap();
    saves.save("other").unwrap();
}

#[test]
fn a_save_that_could_not_be_read_for_a_moment_is_not_replaced() {
    for request in [LoadRequest::quick(), LoadRequest::latest()] {
        let dir = played(&["quick"]);
        let (disk, mut saves) = Disk::open(&dir);
        disk.fail_reads_of("quick.sav");
        saves.load(request).unwrap_err();
        disk.fail_reads_of("nothing");
        assert_protected(&mut saves, "quick");
        saves.load("quick").unwrap();
        saves.save("quick").unwrap();
    }
}

#[test]
fn a_missing_or_damaged_save_guards_nothing() {
    let dir = played(&["quick", "castle"]);
    std::fs::write(dir.path().join("quick.sav"), b"").unwrap();
    let mut saves = open(&dir);
    assert!(saves.load("absent").unwrap_err().is_missing());
    assert!(saves.load("quick").unwrap_err().is_damaged());
    saves.save("quick").unwrap();
    saves.save("castle").unwrap();
}

#[test]
fn force_deleting_a_new_game_or_acceptance_frees_the_slot() {
    let ways: [fn(&mut Saves); 4] = [
        |saves| drop(saves.save(SaveRequest::quick().force()).unwrap()),
        |saves| saves.slots().delete("quick").wait().unwrap(),
        |saves| drop(saves.load(LoadRequest::new_game()).unwrap()),
        Saves::accept_partial_load,
    ];
    for free in ways {
        let dir = played(&["quick"]);
        let mut saves = refused(&dir);
        assert_protected(&mut saves, "quick");
        free(&mut saves);
        saves.save("quick").unwrap();
    }
}

#[test]
fn a_checkpoint_neither_lifts_nor_revives_the_guard() {
    let dir = played(&["quick"]);
    let mut saves = broken_patch(&dir);
    saves.save(SaveRequest::checkpoint("before")).unwrap();
    saves.load("quick").unwrap_err();
    saves.save(SaveRequest::checkpoint("after")).unwrap();
    saves.load(LoadRequest::checkpoint("before")).unwrap();
    assert_protected(&mut saves, "quick");
    saves.accept_partial_load();
    saves.load(LoadRequest::checkpoint("after")).unwrap();
    saves.save("quick").unwrap();
}

#[test]
fn autosave_goes_on_and_prunes_nothing() {
    let dir = folder();
    let mut first = open(&dir);
    first.put(GOLD, &250).unwrap();
    let earlier = [(); 2].map(|()| first.save(SaveRequest::autosave()).unwrap().slot.unwrap());
    let mut saves = refused(&dir);
    saves.autosave_mut().playthroughs = Some(1);
    saves.save(SaveRequest::autosave()).unwrap();
    assert_eq!(earlier.map(|slot| gold_in(&dir, &slot)), [250, 250]);
}

#[test]
fn a_game_that_began_on_purpose_is_not_held_back() {
    let dir = played(&["quick"]);
    let mut saves = broken_patch(&dir);
    saves.load(LoadRequest::new_game()).unwrap();
    saves.load("quick").unwrap_err();
    saves.save("quick").unwrap();
}

#[test]
fn a_refused_save_of_the_running_playthrough_can_be_replaced() {
    let dir = folder();
    let mut saves = open(&dir);
    saves.save("quick").unwrap();
    plug_in(&mut saves, Descriptor::new("shop", 1), b"");
    saves.load("quick").unwrap_err();
    saves.save("quick").unwrap();
}
