use savestone_format::{SaveGame, TooNew, Versions};
use savestone_store::*;

use crate::support::*;

fn versions(data: u32) -> Versions {
    Versions::new(data)
}

fn game_of_build(data: u32) -> SaveGame {
    let mut game = game(&format!("build {data}"));
    game.header.versions = versions(data);
    game
}

/// Build 1's view of a folder where `new` is too new, by the game's version or by the format's.
fn folders() -> [Folder; 2] {
    [false, true].map(|by_format| {
        let mut folder = Folder::new();
        save(&folder, "old", &["1", "2"]);
        save(&folder, "new", &["0"]);
        let newer = game_of_build(if by_format { 1 } else { 2 });
        folder.save("new", newer, plain()).wait().unwrap();
        if by_format {
            let mut bytes = folder.read("new.sav");
            bytes[8] += 1;
            let checksum = twox_hash::XxHash3_64::oneshot(&bytes[..40]);
            bytes[40..48].copy_from_slice(&checksum.to_le_bytes());
            folder.write("new.sav", &bytes);
        }
        folder.slots = folder.slots.with_versions(versions(1));
        folder
    })
}

#[test]
fn an_older_build_neither_loads_nor_replaces_a_newer_save() {
    for folder in folders() {
        let before = folder.files();
        let backup = folder.backups("old").wait().unwrap().remove(0);
        let listed = folder.list().wait().unwrap();
        assert!(matches!(listed[0].health, Health::TooNew(_)));

        let fall_back = LoadOptions::default().fall_back();
        fails!(
            folder.load("new", fall_back).wait(),
            StoreError::TooNew { .. }
        );
        fails!(
            folder.read_static("new", "title").wait(),
            StoreError::TooNew { .. }
        );
        for write in [
            folder.save("new", game_of_build(1), plain()),
            folder.copy("old", "new", plain()),
            folder.rename("old", "new", plain()),
            folder.restore(&backup, "new", plain()),
            folder.import("new", folder.read("old.sav"), plain()),
        ] {
            assert!(fails!(write.wait(), StoreError::TooNew { .. }).contains("update the game"));
        }
        assert_eq!(folder.files(), before);
    }
}

#[test]
fn force_replaces_a_newer_save_and_no_rotation_removes_it() {
    for folder in folders() {
        let newer = folder.read("new.sav");
        (folder.save("new", game("1"), plain().force()).wait()).unwrap();
        save(&folder, "new", &["2", "3", "4", "5"]);
        assert!(folder.files().values().any(|file| *file == newer));
    }
}

#[test]
fn the_builds_versions_come_from_the_options_then_the_settings_then_the_game() {
    let slots = Slots::in_memory();
    slots.save("a", game_of_build(2), plain()).wait().unwrap();
    let refused = slots.save("a", game_of_build(1), plain()).wait();
    fails!(
        refused,
        StoreError::TooNew {
            source: TooNew::Data {
                stored: 2,
                current: 1
            },
            ..
        }
    );

    let slots = slots.with_versions(versions(2));
    let as_build_1 = LoadOptions::default().with_versions(versions(1));
    fails!(
        slots.load("a", as_build_1).wait(),
        StoreError::TooNew { .. }
    );
    let as_build_1 = plain().with_versions(versions(1));
    fails!(
        slots.save("a", game(""), as_build_1).wait(),
        StoreError::TooNew { .. }
    );
    slots.save("a", game_of_build(1), plain()).wait().unwrap();
}

#[test]
fn a_fall_back_passes_over_a_backup_that_is_too_new() {
    let folder = Folder::new();
    for build in [1, 2, 1] {
        let options = plain().with_versions(versions(2));
        (folder.save("a", game_of_build(build), options).wait()).unwrap();
    }
    folder.damage("a.sav");
    let options = LoadOptions::default().fall_back();
    let loaded = folder.load("a", options.with_versions(versions(1)));
    assert_eq!(loaded.wait().unwrap().game.header.title, "build 1");
}

#[test]
fn sync_leaves_a_newer_builds_save_where_it_is() {
    for folder in folders() {
        let old_build = Slots::in_memory().with_versions(versions(1));
        let report = old_build.sync(&folder).wait().unwrap();
        let skipped = &report.slots["new"];
        assert!(matches!(
            skipped,
            SyncOutcome::Skipped(StoreError::TooNew { .. })
        ));
        assert_eq!(names(&old_build), ["old"]);
    }
}

#[test]
fn a_menu_can_show_each_slots_health() {
    let [folder, _] = folders();
    folder.write("other.sav", b"the save of some other game");
    folder.write("short.sav", &folder.read("old.sav")[..100]);
    let listed = folder.list().wait().unwrap();
    assert_eq!(
        Vec::from_iter(listed.iter().map(|slot| format!("{:6}", slot.health))),
        [
            "too new: its data version is 2, and this build's is 1",
            "good  ",
            "not a save",
            "cut short"
        ]
    );
}
