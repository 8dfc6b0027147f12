use std::collections::BTreeSet;

use savestone::Slots;
use savestone_demo::Game;

use crate::support::{Folder, assert_has};

#[test]
fn each_save_is_counted_and_the_last_one_loads() {
    let folder = Folder::new();
    let out = folder.run("soak --entities 300 --saves 3").ok();
    let mut digests = BTreeSet::new();
    for (line, count) in out.lines().zip(1..) {
        digests.insert(line.strip_prefix(&format!("saved {count} ")).unwrap());
    }
    assert_eq!(digests.len(), 3, "{out}");
    let last = out.lines().last().unwrap().replace("saved", "loaded");
    assert_eq!(folder.run("load --slot soak").ok(), last + "\n");
}

#[test]
fn a_resumed_world_goes_the_same_way_as_an_uninterrupted_one() {
    let folder = Folder::new();
    let mut resumed = folder.run("soak --entities 60 --saves 4").ok();
    for _ in 0..2 {
        resumed += &folder.run("soak --entities 9 --saves 4").ok();
    }
    assert_eq!(
        resumed,
        Folder::new().run("soak --entities 60 --saves 12").ok()
    );
}

#[test]
fn the_world_keeps_the_size_that_was_asked_for() {
    for (asked, expected) in [(0, 5), (6, 6), (200, 200)] {
        let folder = Folder::new();
        folder
            .run(&format!("soak --entities {asked} --saves 10"))
            .ok();
        let mut game = Game::new(Slots::in_dir(folder.path())).unwrap();
        game.load("soak").unwrap();
        assert_eq!(game.session().host().world().len(), expected);
    }
}

#[test]
fn a_crowd_is_counted_rather_than_listed() {
    let folder = Folder::new();
    folder.run("soak --entities 300 --saves 1").ok();
    assert_has(
        &folder.run("load --slot soak --look").ok(),
        "... and 279 more",
    );
}

#[test]
fn a_world_in_packs_is_resumed_and_needs_them() {
    let folder = Folder::new();
    let mut resumed = folder.run("soak --entities 20 --saves 5 --packs").ok();
    resumed += &folder.run("soak --saves 5 --packs").ok();
    let at_once = Folder::new().run("soak --entities 20 --saves 10 --packs");
    assert_eq!(resumed, at_once.ok());
    let last = resumed.lines().last().unwrap().replace("saved", "loaded");
    assert_eq!(folder.run("load --slot soak").ok(), last + "\n");

    std::fs::remove_dir_all(folder.path().join("packs")).unwrap();
    assert_has(&folder.run("load --slot soak").failure(), ".pack");
}
