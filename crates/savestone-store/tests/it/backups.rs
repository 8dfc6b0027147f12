use savestone_store::*;

use crate::support::*;

#[test]
fn a_slot_keeps_its_last_versions_and_only_saves_end_in_sav() {
    let folder = Folder::new();
    save(&folder, "a", &["1", "2", "3", "4", "5"]);
    assert_eq!(backups(&folder, "a"), ["4", "3", "2"]);
    let files = [
        "a.sav",
        "backups/a.2.bak",
        "backups/a.3.bak",
        "backups/a.4.bak",
    ];
    assert_eq!(folder.file_names(), files);
}

#[test]
fn with_no_backups_only_bad_files_are_kept() {
    let folder = Folder::new();
    let slots = folder.slots.clone().with_backups(0);
    save(&slots, "a", &["1", "2"]);
    assert_eq!(folder.file_names(), ["a.sav"]);
    folder.damage("a.sav");
    save(&slots, "a", &["3", "4"]);
    assert_eq!(backups(&slots, "a"), ["2*"]);
}

#[test]
fn a_damaged_save_is_set_aside_and_pushes_no_good_backup_out() {
    let folder = Folder::new();
    save(&folder, "a", &["1", "2", "3", "4"]);
    for next in ["5", "6", "7"] {
        let damaged = folder.damage("a.sav");
        save(&folder, "a", &[next]);
        assert!(folder.files().values().any(|file| *file == damaged));
    }
    assert_eq!(backups(&folder, "a"), ["6*", "5*", "4*", "3", "2", "1"]);

    let oldest_bad = &folder.backups("a").wait().unwrap()[2];
    folder.discard(oldest_bad).wait().unwrap();
    assert_eq!(backups(&folder, "a"), ["6*", "5*", "3", "2", "1"]);
}

#[test]
fn a_backup_that_has_rotted_is_passed_over_and_does_not_count() {
    let folder = Folder::new();
    save(&folder, "a", &["1", "2", "3", "4"]);
    folder.damage("backups/a.3.bak");
    let rotted = folder.backups("a").wait().unwrap().remove(0);
    fails!(
        folder.restore(&rotted, "a", plain()).wait(),
        StoreError::Damaged { .. }
    );

    save(&folder, "a", &["5"]);
    assert_eq!(backups(&folder, "a"), ["4", "3", "2", "1"]);
    folder.damage("a.sav");
    folder.damage("backups/a.4.bak");
    let loaded = folder.load("a", LoadOptions::default().fall_back());
    assert_eq!(loaded.wait().unwrap().game.header.title, "2");
}

#[test]
fn an_overwritten_slot_comes_back_and_the_restore_can_be_undone() {
    let slots = Slots::in_memory().with_backups(1);
    save(&slots, "a", &["precious", "accident"]);
    let backup = slots.backups("a").wait().unwrap().remove(0);
    slots.restore(&backup, "a", plain()).wait().unwrap();
    assert_eq!(title(&slots, "a"), "precious");
    assert_eq!(backups(&slots, "a"), ["accident"]);
    fails!(
        slots.restore(&backup, "a", plain()).wait(),
        StoreError::MissingBackup { .. }
    );
}

#[test]
fn a_deleted_slot_is_found_and_comes_back() {
    let slots = Slots::in_memory();
    save(&slots, "My: Save", &["1", "2"]);
    save(&slots, "other", &["1", "2"]);
    slots.delete("My: Save").wait().unwrap();
    assert_eq!(names(&slots), ["other"]);
    assert_eq!(slots.deleted().wait().unwrap(), ["My: Save"]);
    // Falling back is for damage: it does not undo a delete.
    let fall_back = LoadOptions::default().fall_back();
    fails!(
        slots.load("My: Save", fall_back).wait(),
        StoreError::Missing { .. }
    );

    let backup = slots.backups("My: Save").wait().unwrap().remove(0);
    slots
        .restore(&backup, &backup.slot, plain())
        .wait()
        .unwrap();
    assert_eq!(title(&slots, "My: Save"), "2");
    assert!(slots.deleted().wait().unwrap().is_empty());
}

#[test]
fn erasing_leaves_no_byte_of_the_game_and_spares_other_slots() {
    for delete_first in [false, true] {
        let folder = Folder::new();
        save(&folder, "old name", &["doomed", "doomed", "doomed"]);
        folder.damage("old name.sav");
        save(&folder, "old name", &["doomed"]);
        folder.rename("old name", "hero", plain()).wait().unwrap();
        save(&folder, "hero.1", &["1", "2"]);
        if delete_first {
            folder.delete("hero").wait().unwrap();
        }
        folder.erase("hero").wait().unwrap();

        let holds_the_game = |file: &Vec<u8>| file.windows(6).any(|text| text == b"doomed");
        assert!(!folder.files().values().any(holds_the_game));
        assert!(backups(&folder, "hero").is_empty());
        assert!(folder.deleted().wait().unwrap().is_empty());
        assert_eq!(backups(&folder, "hero.1"), ["1"]);
    }
}

#[test]
fn a_write_that_takes_effect_but_times_out_keeps_its_backup() {
    let store = MemoryStore::new();
    save(&Slots::new(store.clone()), "a", &["1"]);
    let slots = Hooked::slots(store, |call, path| {
        offline_if(call == Call::PutDone && path == "a.sav")
    });
    fails!(
        slots.save("a", game("2"), plain()).wait(),
        StoreError::Offline { .. }
    );
    assert_eq!(title(&slots, "a"), "2");
    assert_eq!(backups(&slots, "a"), ["1"]);
}
