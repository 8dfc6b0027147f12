//! A folder on a drive that is not plugged in, which is not a folder without saves.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::symlink;

use savestone_store::*;

use crate::support::*;

/// Runs `check` while the folder `drive` is away, and asserts that nothing took its place.
fn unplugged(folder: &Folder, check: impl FnOnce()) {
    fs::rename(folder.path("drive"), folder.path("away")).unwrap();
    check();
    assert!(!folder.path("drive").exists());
    fs::rename(folder.path("away"), folder.path("drive")).unwrap();
}

/// A folder in which `link` leads to the folder `drive/there`.
fn linked(link: &str) -> Folder {
    let folder = Folder::new();
    fs::create_dir_all(folder.path("drive/there")).unwrap();
    fs::create_dir_all(folder.path(link).parent().unwrap()).unwrap();
    symlink(folder.path("drive/there"), folder.path(link)).unwrap();
    folder
}

fn assert_out_of_reach(slots: &Slots) {
    let results = [
        slots.list().wait().map(drop),
        slots.exists("a").wait().map(drop),
        slots.backups("a").wait().map(drop),
        slots.deleted().wait().map(drop),
        load(slots, "a").map(drop),
        slots.save("a", game(""), plain()).wait().map(drop),
        slots.save("a", game(""), plain().force()).wait().map(drop),
        slots.delete("a").wait(),
        slots.erase("a").wait(),
        Slots::in_memory().sync(slots).wait().map(drop),
    ];
    for result in results {
        let message = fails!(result, StoreError::Offline { .. });
        assert!(message.starts_with("cannot reach"), "{message}");
    }
}

#[test]
fn a_folder_behind_a_link_to_a_missing_drive_cannot_be_reached() {
    type Inside = fn(Slots) -> Slots;
    let ann: Inside = |slots| slots.profile("ann").unwrap();
    let cases: [(&str, Inside); 6] = [
        ("game", |slots| slots),
        ("game/saves", |slots| slots),
        ("game/saves", ann),
        ("game/saves/data", |slots| slots.data()),
        ("game/saves/profiles", ann),
        ("game/saves/profiles/ann", ann),
    ];
    for (link, inside) in cases {
        let folder = linked(link);
        let slots = inside(Slots::in_dir(folder.path("game/saves")));
        assert!(names(&slots).is_empty());
        save(&slots, "a", &["1"]);
        unplugged(&folder, || assert_out_of_reach(&slots));
        assert_eq!(title(&slots, "a"), "1", "{link}");
    }
}

#[test]
fn the_store_itself_neither_reads_writes_nor_deletes_on_a_missing_drive() {
    let folder = linked("saves");
    let (store, path) = (
        FileStore::new(folder.path("saves")),
        StorePath::root().join("a").unwrap(),
    );
    unplugged(&folder, || {
        let put = store.put(&path, Bytes::new(), Precondition::Always);
        fails!(put.wait(), StoreError::Offline { .. });
        fails!(store.read(&path, 0..1).wait(), StoreError::Offline { .. });
        fails!(store.delete(&path, None).wait(), StoreError::Offline { .. });
        let replaced = replace_file(folder.path("saves/a"), b"");
        assert!(fails!(replaced, StoreError::Offline { .. }).contains("drive/there"));
    });
}

#[test]
fn backups_on_a_missing_drive_stop_what_needs_them_and_nothing_else() {
    let folder = linked("backups");
    save(&folder, "a", &["1", "2"]);
    unplugged(&folder, || {
        fails!(folder.backups("a").wait(), StoreError::Offline { .. });
        fails!(folder.erase("a").wait(), StoreError::Offline { .. });
        let saved = folder.save("a", game("3"), plain());
        fails!(saved.wait(), StoreError::Offline { .. });
        assert_eq!(names(&folder), ["a"]);
        assert_eq!(title(&folder, "a"), "2");
    });
    assert_eq!(backups(&folder, "a"), ["1"]);
}

#[test]
fn a_profile_on_a_missing_drive_is_still_listed() {
    let folder = linked("profiles/ann");
    unplugged(&folder, || {
        assert_eq!(folder.profiles().wait().unwrap(), ["ann"]);
    });
    let folder = linked("profiles");
    unplugged(&folder, || {
        fails!(folder.profiles().wait(), StoreError::Offline { .. });
    });
}

#[test]
fn a_folder_that_is_a_loop_of_links_cannot_be_reached() {
    let folder = Folder::new();
    symlink("other", folder.path("saves")).unwrap();
    symlink("saves", folder.path("other")).unwrap();
    assert_out_of_reach(&Slots::in_dir(folder.path("saves")));
}

#[test]
fn a_folder_that_does_not_exist_yet_is_empty() {
    let folder = linked("game");
    for path in ["not/made/yet", "game/not/made/yet"] {
        let slots = Slots::in_dir(folder.path(path));
        assert!(names(&slots).is_empty());
        fails!(load(&slots, "a"), StoreError::Missing { .. });
        save(&slots, "a", &["1"]);
    }
}
