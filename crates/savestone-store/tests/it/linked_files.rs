//! Saves that a player has moved into a cloud folder, with a link in their place.
#![cfg(unix)]

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use savestone_store::*;

use crate::support::*;

/// Slots whose `a.sav` is a link to the save "1" in the second folder, the cloud.
fn linked() -> (Folder, Folder) {
    let (folder, cloud) = (Folder::new(), Folder::new());
    save(&cloud, "there", &["1"]);
    symlink(cloud.path("there.sav"), folder.path("a.sav")).unwrap();
    (folder, cloud)
}

#[test]
fn a_save_through_a_link_replaces_its_target_and_keeps_the_link() {
    let (folder, cloud) = linked();
    // A reader of the old file sees whether it was written in place.
    fs::hard_link(cloud.path("there.sav"), folder.path("old.sav")).unwrap();
    cloud.write(".savestone-0.tmp", b"left by a crash");

    save(&folder, "a", &["2"]);
    assert!(folder.path("a.sav").is_symlink());
    assert_eq!(title(&cloud, "there"), "2");
    assert_eq!(title(&folder, "old"), "1");
    assert_eq!(backups(&folder, "a"), ["1"]);
    assert_eq!(cloud.file_names(), ["there.sav"]);
}

#[test]
fn a_chain_of_relative_links_is_followed_to_its_end() {
    let folder = Folder::new();
    fs::create_dir_all(folder.path("deep/cloud")).unwrap();
    symlink("deep/cloud", folder.path("shortcut")).unwrap();
    symlink("shortcut/first", folder.path("a.sav")).unwrap();
    symlink("../last", folder.path("deep/cloud/first")).unwrap();
    save(&folder, "a", &["1", "2"]);
    assert!(folder.path("a.sav").is_symlink() && folder.path("deep/cloud/first").is_symlink());
    assert_eq!(folder.export("a").wait().unwrap(), folder.read("deep/last"));
}

#[test]
fn a_link_to_another_slot_does_not_wait_for_its_own_lock() {
    let folder = Folder::new();
    save(&folder, "b", &["1"]);
    symlink("./b.sav", folder.path("a.sav")).unwrap();
    save(&folder, "a", &["2"]);
    assert_eq!(title(&folder, "b"), "2");
}

#[test]
fn taking_a_linked_slot_away_removes_the_target_and_the_next_save_goes_there_again() {
    let removals: [fn(&Slots); 3] = [
        |slots| slots.delete("a").wait().unwrap(),
        |slots| slots.erase("a").wait().unwrap(),
        |slots| drop(slots.rename("a", "b", plain()).wait().unwrap()),
    ];
    for remove in removals {
        let (folder, cloud) = linked();
        remove(&folder);
        assert!(cloud.files().is_empty());
        assert!(!names(&folder).contains(&"a".to_owned()));
        fails!(load(&folder, "a"), StoreError::Missing { .. });

        save(&folder, "a", &["2"]);
        assert_eq!(title(&cloud, "there"), "2");
    }
}

#[test]
fn a_rename_onto_a_linked_slot_keeps_the_link() {
    let (folder, cloud) = linked();
    save(&folder, "b", &["2"]);
    folder.rename("b", "a", plain()).wait().unwrap();
    assert_eq!(title(&cloud, "there"), "2");
}

#[test]
fn a_link_that_leads_nowhere_is_an_unreadable_slot_that_nothing_replaces() {
    for target in ["drive/a.sav", "a.sav"] {
        let folder = Folder::new();
        symlink(target, folder.path("a.sav")).unwrap();
        let listed = folder.list().wait().unwrap();
        assert!(matches!(listed[0].health, Health::Unreadable(_)));

        let results = [
            load(&folder, "a").map(drop),
            folder.save("a", game(""), plain()).wait().map(drop),
            folder.save("a", game(""), plain().force()).wait().map(drop),
            folder.delete("a").wait(),
            folder.erase("a").wait(),
            replace_file(folder.path("a.sav"), b"").map(drop),
        ];
        for result in results {
            assert!(fails!(result, StoreError::Io { .. }).contains("link"));
        }
        assert!(folder.path("a.sav").is_symlink() && !folder.path("drive").exists());
        save(&folder, "b", &["other slots go on"]);
    }
}

#[test]
fn replacing_one_file_creates_the_target_of_a_link() {
    let folder = Folder::new();
    symlink("real", folder.path("link")).unwrap();
    replace_file(folder.path("link"), b"new").unwrap();
    assert!(folder.path("link").is_symlink());
    assert_eq!(folder.read("real"), b"new");
}

#[test]
fn a_replaced_file_keeps_its_permissions_and_stays_open_to_its_owner() {
    let (folder, cloud) = linked();
    let target = cloud.path("there.sav");
    let mode = || fs::metadata(&target).unwrap().permissions().mode() & 0o777;
    for (before, after) in [(0o600, 0o600), (0o664, 0o664), (0o440, 0o640)] {
        fs::set_permissions(&target, Permissions::from_mode(before)).unwrap();
        save(&folder, "a", &["2"]);
        assert_eq!(mode(), after);
        replace_file(folder.path("a.sav"), &cloud.read("there.sav")).unwrap();
        assert_eq!(mode(), after);
    }
}
