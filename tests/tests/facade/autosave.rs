//! The timer, the rotation, holds, and "continue".

use std::time::Duration;

use savestone::{Code, Error, LoadRequest, SaveRequest, Saves};

use crate::{storage::Disk, support::*};

fn autosave(saves: &mut Saves, gold: u64) -> String {
    saves.put(GOLD, &gold).unwrap();
    saves.save(SaveRequest::autosave()).unwrap().slot.unwrap()
}

#[test]
fn the_timer_starts_with_the_game_and_again_at_every_save_and_load() {
    let dir = folder();
    let mut saves = open(&dir);
    let pass = stop_clock(&mut saves);
    saves.autosave_mut().interval = Some(Duration::from_secs(60));
    let autosaves_after = |saves: &mut Saves, seconds| {
        pass(seconds);
        succeeded(run(saves)).len()
    };
    assert_eq!(autosaves_after(&mut saves, 600), 0, "the main menu");
    saves.load(LoadRequest::new_game()).unwrap();
    assert_eq!(
        [59, 1, 59].map(|seconds| autosaves_after(&mut saves, seconds)),
        [0, 1, 0]
    );
    saves.save("manual").unwrap();
    assert_eq!(autosaves_after(&mut saves, 59), 0);
    saves.load("manual").unwrap();
    assert_eq!(
        [59, 600].map(|seconds| autosaves_after(&mut saves, seconds)),
        [0, 1]
    );
}

#[test]
fn the_rotation_replaces_the_oldest_across_processes_and_spares_other_playthroughs() {
    let dir = folder();
    let other = autosave(&mut open(&dir), 100);
    let mut saves = open(&dir);
    let mut slots = vec![autosave(&mut saves, 0)];
    for gold in 1..5 {
        let mut saves = open(&dir);
        saves.load(LoadRequest::latest()).unwrap();
        slots.push(autosave(&mut saves, gold));
    }
    assert_eq!(slots[..2], slots[3..]);
    assert_eq!(
        [&slots[0], &slots[1], &slots[2], &other].map(|slot| gold_in(&dir, slot)),
        [3, 4, 2, 100]
    );
}

#[test]
fn only_the_autosaves_of_the_last_playthroughs_are_kept_on_request() {
    let dir = folder();
    let mut saves = open(&dir);
    let mut playthrough = |gold| {
        saves.load(LoadRequest::new_game()).unwrap();
        [0, 1].map(|_| autosave(&mut saves, gold))
    };
    let [oldest, older, old] = [1, 2, 3].map(&mut playthrough);
    assert_eq!(slot_names(&mut saves).len(), 6);

    // The running playthrough is kept, however long ago it autosaved.
    saves.load(&oldest[0]).unwrap();
    saves.autosave_mut().playthroughs = Some(2);
    let newest = autosave(&mut saves, 4);
    let mut kept = [&oldest[..], &old, &[newest]].concat();
    kept.sort();
    assert_eq!(slot_names(&mut saves), kept);
    assert_eq!(saves.slots().deleted().wait().unwrap(), older);
}

#[test]
fn pruning_spares_manual_renamed_too_new_and_damaged_saves() {
    let dir = folder();
    let mut saves = open(&dir);
    saves.save("manual").unwrap();
    let [renamed, damaged] = [1, 2].map(|gold| autosave(&mut saves, gold));
    saves.info_mut().data_version = 2;
    autosave(&mut saves, 3);
    let renaming = saves.slots().rename(&renamed, "boss-1", Default::default());
    renaming.wait().unwrap();
    edit(&dir, &format!("{damaged}.sav"), |bytes| _ = bytes.pop());

    let mut saves = open(&dir);
    saves.autosave_mut().playthroughs = Some(0);
    autosave(&mut saves, 4);
    assert_eq!(slot_names(&mut saves).len(), 5);
}

#[test]
fn an_autosave_stands_when_pruning_fails() {
    let dir = folder();
    autosave(&mut open(&dir), 1);
    let (disk, mut saves) = Disk::open(&dir);
    disk.refuse_deletes();
    saves.autosave_mut().playthroughs = Some(1);
    let report = saves.save(SaveRequest::autosave()).unwrap();
    assert_eq!(report.notes().count_code(Code::NOT_DELETED), 1);
    assert_eq!(slot_names(&mut saves).len(), 2);
}

#[test]
fn an_autosave_that_fails_prunes_nothing() {
    let dir = folder();
    let old = autosave(&mut open(&dir), 1);
    let mut saves = open(&dir);
    saves.autosave_mut().playthroughs = Some(1);
    let mut options = saves.slots().write_options().clone();
    options.limits.max_file_bytes = 1000;
    let small = saves.slots().with_write_options(options);
    saves.set_slots(small);
    let noise: Vec<u64> = (0..1000_u64)
        .map(|n| n.wrapping_mul(0x9e37_79b9_7f4a_7c15))
        .collect();
    saves.put(savestone::Key::new("noise"), &noise).unwrap();
    assert!(saves.save(SaveRequest::autosave()).is_err());
    assert_eq!(slot_names(&mut saves), [old]);
}

#[test]
fn a_load_cancels_the_autosaves_made_before_it_whenever_they_were_built() {
    let dir = folder();
    let mut saves = open(&dir);
    let hold = saves.hold_autosave();
    let (after, load, before) = (
        SaveRequest::autosave(),
        LoadRequest::new_game(),
        SaveRequest::autosave(),
    );
    let ids = [before.id(), after.id()];
    saves.request_save(before);
    saves.load(load).unwrap();
    assert_eq!(saves.request_save(after), ids[1]);
    drop(hold);
    let ended = results(run(&mut saves));
    assert!(
        matches!(ended[..], [(first, Err(Error::Cancelled)), (last, Ok(()))] if [first, last] == ids)
    );
}

#[test]
fn the_rotation_reuses_a_damaged_slot_first() {
    let dir = folder();
    let mut saves = open(&dir);
    let slots = [0, 1, 2].map(|gold| autosave(&mut saves, gold));
    edit(&dir, &format!("{}.sav", slots[1]), Vec::clear);
    assert_eq!(autosave(&mut saves, 3), slots[1]);
}

#[test]
fn an_older_build_never_autosaves_over_a_newer_one() {
    let dir = folder();
    let mut saves = open(&dir);
    saves.save("shared").unwrap();
    saves.info_mut().data_version = 2;
    let newer = autosave(&mut saves, 2);
    let before = files(&dir);

    let mut saves = open(&dir);
    assert!(saves.load(&newer).unwrap_err().is_too_new());
    saves.load("shared").unwrap();
    saves.autosave_mut().slots = 1;
    assert!(
        saves
            .save(SaveRequest::autosave())
            .unwrap_err()
            .is_too_new()
    );
    assert_eq!(files(&dir), before);
    saves.autosave_mut().slots = 2;
    assert!((0..3).all(|gold| autosave(&mut saves, gold) != newer));
}

#[test]
fn a_held_autosave_lets_other_requests_pass_and_runs_on_release() {
    let dir = folder();
    let mut saves = open(&dir);
    let holds = [saves.hold_autosave(), saves.hold_autosave()];
    let (auto, manual) = (
        saves.request_save(SaveRequest::autosave()),
        saves.request_save("manual"),
    );
    frames(|| succeeded(saves.tick()) == [manual]);
    saves.save("blocking").unwrap();
    for hold in holds {
        assert!(saves.tick().is_empty());
        drop(hold);
    }
    assert_eq!(succeeded(run(&mut saves)), [auto]);
}

#[test]
fn autosaves_that_pile_up_behind_a_hold_become_one() {
    let dir = folder();
    let mut saves = open(&dir);
    let hold = saves.hold_autosave();
    let mut events = Vec::new();
    for _ in 0..5 {
        saves.request_save(SaveRequest::autosave());
        events.extend(saves.tick());
    }
    drop(hold);
    events.extend(run(&mut saves));
    let cancelled: Vec<_> = results(events)
        .iter()
        .map(|(_, result)| matches!(result, Err(Error::Cancelled)))
        .collect();
    assert_eq!(cancelled, [true, true, true, true, false]);
    assert_eq!(slot_names(&mut saves).len(), 1);
}

#[test]
fn a_held_autosave_ends_with_its_game() {
    let dir = folder();
    let mut saves = open(&dir);
    let _hold = saves.hold_autosave();
    saves.request_save(SaveRequest::autosave());
    saves.load(LoadRequest::new_game()).unwrap();
    assert!(matches!(
        results(saves.tick())[..],
        [(_, Err(Error::Cancelled))]
    ));
    saves.request_save(SaveRequest::autosave());
    assert!(matches!(
        results(saves.finish())[..],
        [(_, Err(Error::AutosaveHeld))]
    ));
    assert!(files(&dir).is_empty());
}

#[test]
fn continuing_goes_by_the_time_inside_the_saves() {
    let dir = folder();
    let mut saves = open(&dir);
    assert!(matches!(
        saves.load(LoadRequest::latest()),
        Err(Error::NothingToContinue)
    ));
    for slot in ["a", "c", "b"] {
        save_gold(&mut saves, slot, 1);
    }
    edit(&dir, "a.sav", |_| ());
    std::fs::write(dir.path().join("other.sav"), "another game's").unwrap();
    let report = open(&dir).load(LoadRequest::latest()).unwrap();
    assert_eq!(report.slot.as_deref(), Some("b"));
    assert!(report.notes().is_clean());
}

#[test]
fn continuing_names_every_newer_save_that_it_passes_over() {
    let dir = folder();
    let mut saves = open(&dir);
    for slot in ["good", "flipped", "zeroed", "zeroed", "unreadable"] {
        save_gold(&mut saves, slot, 1);
    }
    saves.info_mut().data_version = 2;
    saves.save("newer").unwrap();
    damage(&dir, "flipped.sav", "gold");
    edit(&dir, "zeroed.sav", |bytes| bytes[..32].fill(0));

    let (disk, mut saves) = Disk::open(&dir);
    disk.fail_reads_of("unreadable.sav");
    let report = saves.load(LoadRequest::latest()).unwrap();
    assert_eq!(report.slot.as_deref(), Some("good"));
    assert_eq!(report.notes().count_code(Code::PASSED_OVER), 4, "{report}");
    assert_eq!(
        saves
            .load(LoadRequest::latest().fall_back())
            .unwrap()
            .slot
            .as_deref(),
        Some("zeroed")
    );
}
