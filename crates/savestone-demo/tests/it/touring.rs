use std::fs;

use crate::support::{Folder, assert_has, last_view};

#[test]
fn the_tour_shows_matching_states_and_can_be_run_again() {
    let folder = Folder::new();
    for _ in 0..2 {
        let out = folder.run("tour").ok();
        let loaded = folder.run("load --slot tour").ok();
        assert_has(&out, &format!("Second process:  {loaded}"));
        assert_has(
            &out,
            &format!("This process:    {}", loaded.replace("loaded", "saved ")),
        );
        assert_has(&out, "Both states match");
    }
}

#[test]
fn the_tour_saves_inside_a_sub_dialogue_that_returns_after_a_load() {
    let folder = Folder::new();
    folder.run("tour").ok();
    let out = folder.play("load tour\n2\n").ok();
    let (_, after) = last_view(&out).split_once("2. Fair enough.").unwrap();
    assert_has(after, "The island, is it?");
}

#[test]
fn the_tour_migrates_a_save_of_the_first_release() {
    let out = Folder::new().run("tour").ok();
    assert_has(&out, "player: migrated 1 -> 2");
    assert_has(last_view(&out), "23 gold, 13/20 health");
    assert_has(last_view(&out), "barrel          empty");
}

#[test]
fn every_slot_of_the_tour_loads() {
    let folder = Folder::new();
    folder.run("tour").ok();
    let slots = folder.saves().into_keys();
    let counts = slots.map(|path| {
        let slot = path.file_stem().unwrap().to_str().unwrap();
        let loaded = folder.run(&format!("load --slot {slot}")).ok();
        loaded.split(' ').nth(1).unwrap().to_owned()
    });
    // Two autosaves, then `tour-v1` and `tour`.
    assert_eq!(counts.collect::<Vec<_>>(), ["1", "2", "1", "3"]);
}

#[test]
fn the_tour_runs_after_its_slots_were_damaged_or_saved_over() {
    let folder = Folder::new();
    folder.play("save tour-v1\n").ok();
    fs::write(folder.file("tour"), "").unwrap();
    assert_has(&folder.run("tour").ok(), "migrated 1 -> 2");
}
