//! What operating systems and sync clients leave beside the saves.

use std::fs;

use crate::support::*;

/// The start of the file in which macOS keeps attributes on a foreign file system.
const APPLE_DOUBLE: &[u8] = b"\0\x05\x16\x07\0\x02\0\0Mac OS X        ";

#[test]
fn side_files_are_neither_slots_nor_backups_and_are_left_alone() {
    let folder = Folder::new();
    save(&folder, "quick", &["1", "2"]);
    let mut side_files = vec![".DS_Store".to_owned(), "desktop.ini".to_owned()];
    for (place, file) in [("", "quick.sav"), ("backups/", "quick.1.bak")] {
        let patterns = [
            "._*",
            "~$*",
            ".~*",
            ".#*",
            ".~lock.*#",
            ".syncthing.*.tmp",
            "~syncthing~*.tmp",
            ".*.~5f3a1c",
            ".*.Xk29ab",
            ".*.icloud",
            "*.!sync",
            "*~",
        ];
        side_files.extend(patterns.map(|pattern| place.to_owned() + &pattern.replace('*', file)));
        fs::create_dir_all(folder.path(&format!("{place}@eaDir/{file}"))).unwrap();
    }
    for content in [b"", APPLE_DOUBLE] {
        for file in &side_files {
            folder.write(file, content);
        }
        assert_eq!(names(&folder), ["quick"]);
        assert_eq!(backups(&folder, "quick"), ["1"]);
        assert!(folder.deleted().wait().unwrap().is_empty());
    }

    // Slots that have the names of side files do not take those for their own.
    for slot in ["._quick", "~$quick"] {
        save(&folder, slot, &["3", "4"]);
        assert_eq!(backups(&folder, slot), ["3"]);
        folder.erase(slot).wait().unwrap();
    }
    for file in &side_files {
        assert_eq!(folder.read(file), APPLE_DOUBLE, "{file}");
    }
}

#[test]
fn a_real_save_is_listed_whatever_its_name() {
    for (file, slot) in [
        ("%2E_x.sav", "._x"),
        ("._x.sav", "._x"),
        ("~$x.sav", "~$x"),
        (".hidden.sav", ".hidden"),
        ("x (conflicted copy).sav", "x (conflicted copy)"),
        ("x.sync-conflict-2-AB.sav", "x.sync-conflict-2-AB"),
        ("x 2.sav", "x 2"),
    ] {
        let folder = Folder::new();
        folder.write(file, &game("1").to_bytes(&Default::default()).unwrap());
        save(&folder, slot, &["2"]);
        assert_eq!(names(&folder), [slot]);
        assert_eq!(backups(&folder, slot), ["1"]);

        folder.write(file, &folder.read(file)[..40]);
        assert_eq!(names(&folder), [slot]);
    }
}

#[test]
fn the_folders_of_systems_and_sync_clients_are_no_profiles() {
    let folder = Folder::new();
    save(&folder.profile("ann").unwrap(), "quick", &["1"]);
    for name in [
        "@eaDir",
        "@tmp",
        "#recycle",
        "#snapshot",
        "lost+found",
        "found.000",
        ".stfolder",
        ".dropbox.cache",
        ".Trashes",
        "__MACOSX",
        "$RECYCLE.BIN",
        "System Volume Information",
    ] {
        fs::create_dir(folder.path("profiles").join(name)).unwrap();
    }
    folder.write("profiles/._ann", APPLE_DOUBLE);
    assert_eq!(folder.profiles().wait().unwrap(), ["ann"]);

    save(&folder.profile("#recycle").unwrap(), "quick", &["1"]);
    save(&folder.profile("@tmp").unwrap().data(), "keys", &["1"]);
    let profiles = folder.profiles().wait().unwrap();
    assert_eq!(profiles, ["#recycle", "@tmp", "ann"]);
}
