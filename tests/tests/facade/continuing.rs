//! "Continue" is the save that the player made or chose last.

use std::path::Path;

use savestone::{
    LoadRequest, SaveRequest, Saves, Slots, Timestamp,
    store::{SaveOptions, Side, SyncReport},
};
use tempfile::TempDir;

use crate::support::*;

const YEAR: u64 = 365 * 24 * 3_600_000;

fn a_year_fast(dir: impl AsRef<Path>) -> Saves {
    let mut saves = open(dir);
    saves.set_wall_clock(|| Timestamp::from_unix_millis(Timestamp::now().unix_millis() + YEAR));
    saves
}

fn autosave(saves: &mut Saves, gold: u64) {
    saves.put(GOLD, &gold).unwrap();
    saves.save(SaveRequest::autosave()).unwrap();
}

fn sync(saves: &mut Saves, cloud: &Slots) -> SyncReport {
    saves.slots().sync(cloud).wait().unwrap()
}

/// Two devices that have both loaded one save, and their cloud.
fn in_step() -> ([TempDir; 2], [Saves; 2], Slots) {
    let (dirs, cloud) = ([folder(), folder()], Slots::in_memory());
    let mut devices = dirs.each_ref().map(open);
    save_gold(&mut devices[0], "quick", 1);
    for saves in &mut devices {
        sync(saves, &cloud);
        saves.load("quick").unwrap();
    }
    (dirs, devices, cloud)
}

#[test]
fn a_clock_that_was_fast_does_not_outrank_a_later_game_nor_change_its_date() {
    let dir = folder();
    save_gold(&mut a_year_fast(&dir), "old", 1);
    let mut saves = open(&dir);
    save_gold(&mut saves, "new", 2);
    assert_eq!(continued_gold(&dir), 2);

    let menu = saves.list().wait().unwrap();
    assert_eq!(menu[0].name, "new");
    assert!(menu[0].header.as_ref().unwrap().saved_at <= Timestamp::now());
}

#[test]
fn a_running_game_outranks_a_save_from_the_future_that_arrives_meanwhile() {
    let dir = folder();
    let mut saves = open(&dir);
    save_gold(&mut saves, "ours", 1);
    save_gold(&mut a_year_fast(&dir), "theirs", 2);
    autosave(&mut saves, 3);
    assert_eq!(continued_gold(&dir), 3);
}

#[test]
fn the_backup_of_a_damaged_save_from_the_future_does_not_outrank_a_later_save() {
    let dir = folder();
    let mut fast = a_year_fast(&dir);
    (1..=2).for_each(|gold| save_gold(&mut fast, "old", gold));
    edit(&dir, "old.sav", Vec::clear);
    let mut saves = open(&dir);
    save_gold(&mut saves, "new", 3);
    let report = saves.load(LoadRequest::latest().fall_back()).unwrap();
    assert_eq!(report.slot.as_deref(), Some("new"));
}

#[test]
fn in_a_folder_of_hundreds_of_slots_a_save_goes_by_the_menu() {
    let slots = Slots::in_memory();
    for number in 0..300 {
        let saved = slots.save(
            &number.to_string(),
            Default::default(),
            SaveOptions::default(),
        );
        saved.wait().unwrap();
    }
    let mut fast = Saves::new(slots.clone());
    fast.set_wall_clock(|| Timestamp::from_unix_millis(u64::MAX));
    fast.save("old").unwrap();
    let mut saves = Saves::new(slots);
    saves.save("new").unwrap();
    assert_eq!(saves.list().wait().unwrap()[0].name, "new");
}

#[test]
fn copying_renaming_and_upgrading_are_no_choice_and_restoring_is() {
    let dir = folder();
    let mut saves = open(&dir);
    (1..=2).for_each(|gold| save_gold(&mut saves, "old", gold));
    save_gold(&mut saves, "new", 3);
    let slots = saves.slots();
    slots
        .copy("old", "copy", SaveOptions::default())
        .wait()
        .unwrap();
    slots
        .rename("copy", "moved", SaveOptions::default())
        .wait()
        .unwrap();
    saves.session().upgrade("moved").unwrap();
    assert_eq!(continued_gold(&dir), 3);

    let backup = slots.backups("old").wait().unwrap().remove(0);
    slots
        .restore(&backup, "old", SaveOptions::default())
        .wait()
        .unwrap();
    assert_eq!(continued_gold(&dir), 1);
}

#[test]
fn a_resolved_conflict_is_a_choice_on_every_device() {
    let (dirs, [mut desk, mut laptop], cloud) = in_step();
    save_gold(&mut desk, "quick", 10);
    save_gold(&mut laptop, "quick", 20);
    autosave(&mut laptop, 21);
    sync(&mut desk, &cloud);
    let report = sync(&mut laptop, &cloud);
    let divergence = report.divergences().next().unwrap();
    laptop
        .slots()
        .resolve(&cloud, divergence, Side::Remote)
        .wait()
        .unwrap();
    sync(&mut desk, &cloud);
    assert_eq!(dirs.each_ref().map(continued_gold), [10, 10]);
}

#[test]
fn resolving_every_slot_for_one_device_continues_from_its_last_save() {
    let (dirs, [mut desk, mut laptop], cloud) = in_step();
    for (saves, gold) in [(&mut desk, 10), (&mut laptop, 20)] {
        save_gold(saves, "quick", gold);
        (1..=4).for_each(|more| autosave(saves, gold + more));
    }
    sync(&mut desk, &cloud);
    let report = sync(&mut laptop, &cloud);
    assert_eq!(report.divergences().count(), 4);
    for divergence in report.divergences() {
        laptop
            .slots()
            .resolve(&cloud, divergence, Side::Remote)
            .wait()
            .unwrap();
    }
    assert_eq!(continued_gold(&dirs[1]), 14);
}

#[test]
fn a_fork_across_slots_is_reported_and_the_player_can_choose() {
    let (dirs, [mut desk, mut laptop], cloud) = in_step();
    save_gold(&mut desk, "castle", 10);
    save_gold(&mut laptop, "cave", 20);
    assert!(sync(&mut desk, &cloud).forks.is_empty());
    let report = sync(&mut laptop, &cloud);
    let [fork] = &report.forks[..] else {
        panic!("{report:?}")
    };
    assert_eq!([&fork.local.slot, &fork.remote.slot], ["cave", "castle"]);

    laptop.slots().choose(&fork.remote.slot).wait().unwrap();
    for saves in [&mut laptop, &mut desk] {
        assert!(sync(saves, &cloud).forks.is_empty());
    }
    assert_eq!(dirs.each_ref().map(continued_gold), [10, 10]);
}

#[test]
fn a_fork_is_reported_when_one_device_syncs_in_mid_game() {
    let (_dirs, [mut desk, mut laptop], cloud) = in_step();
    save_gold(&mut desk, "castle", 10);
    sync(&mut desk, &cloud);
    sync(&mut laptop, &cloud);
    save_gold(&mut laptop, "cave", 20);
    sync(&mut laptop, &cloud);
    let fork = sync(&mut desk, &cloud).forks.remove(0);
    assert_eq!([fork.local.slot, fork.remote.slot], ["castle", "cave"]);
}

#[test]
fn going_back_on_one_device_and_two_separate_games_are_no_fork() {
    let (_dirs, [mut desk, mut laptop], cloud) = in_step();
    save_gold(&mut desk, "castle", 10);
    sync(&mut desk, &cloud);
    desk.load("quick").unwrap();
    save_gold(&mut desk, "cave", 11);
    laptop.load(LoadRequest::new_game()).unwrap();
    save_gold(&mut laptop, "other", 20);
    for saves in [&mut laptop, &mut desk] {
        assert!(sync(saves, &cloud).forks.is_empty());
    }
}
