//! Saves that a sync client has moved to the cloud to free space, leaving a placeholder.

use std::fs;

use savestone_store::*;

use crate::support::*;

#[test]
fn an_evicted_save_is_an_unreadable_slot_until_it_is_back() {
    for placeholder in [".a.sav.icloud", "a.sav.nextcloud", "a.sav.owncloud"] {
        let folder = Folder::new();
        save(&folder, "a", &["1"]);
        let file = folder.read("a.sav");
        fs::remove_file(folder.path("a.sav")).unwrap();
        folder.write(placeholder, b" ");

        assert_eq!(names(&folder), ["a"]);
        let listed = folder.list().wait().unwrap();
        assert!(matches!(listed[0].health, Health::Unreadable(_)));
        assert!(fails!(load(&folder, "a"), StoreError::Io { .. }).contains("download"));
        let saved = folder.save("a", game("2"), plain());
        fails!(saved.wait(), StoreError::Io { .. });

        // The client removes the placeholder a moment later.
        folder.write("a.sav", &file);
        assert_eq!(names(&folder), ["a"]);
        assert_eq!(title(&folder, "a"), "1");
    }
}

#[test]
fn erasing_leaves_no_placeholder_to_bring_a_save_back() {
    let folder = Folder::new();
    fs::create_dir(folder.path("backups")).unwrap();
    folder.write(".a.sav.icloud", b" ");
    folder.write("backups/.a.1.bak.icloud", b" ");
    assert_eq!(backups(&folder, "a"), ["?"]);
    folder.erase("a").wait().unwrap();
    assert_eq!(folder.file_names(), ["backups/a.2.erased"]);
}
