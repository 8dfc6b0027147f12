use std::sync::{Arc, Mutex};
use std::time::Duration;

use savestone_format::{
    Encryption, EncryptionKey, FormatError, LineageOrder, Summary, Thumbnail, Timestamp,
    WriteOptions,
};
use savestone_store::*;

use crate::support::*;

#[test]
fn a_save_comes_back_whole_through_another_handle() {
    let (folder, mut game) = (Folder::new(), large_game("Mill", 20_000));
    let saved = folder.save("quick", game.clone(), plain()).wait().unwrap();
    assert_eq!(saved.durability, Durability::Durable);
    assert_eq!(saved.size, folder.read("quick.sav").len() as u64);

    game.header.lineage = saved.lineage;
    assert_eq!(
        load(&Slots::in_dir(folder.dir.path()), "quick").unwrap(),
        game
    );
}

#[test]
fn each_save_follows_the_one_before_even_across_a_delete() {
    let slots = Slots::in_memory();
    let save = || slots.save("a", game(""), plain()).wait().unwrap().lineage;
    let (first, second) = (save(), save());
    slots.delete("a").wait().unwrap();
    assert_eq!(second.compare(&first), LineageOrder::Ahead);
    assert_eq!(save().compare(&second), LineageOrder::Ahead);
}

#[test]
fn a_listing_has_the_menu_data_in_name_order() {
    let (slots, mut game) = (Slots::in_memory(), game("Mill"));
    game.header.saved_at = Timestamp::from_unix_millis(5);
    game.header.play_time = Duration::from_secs(90);
    game.header.level = "valley".into();
    // Longer than the first read.
    game.header.game_version = "1.2 ".repeat(3000);
    game.thumbnail = Some(Thumbnail::new("image/png", vec![1, 2]));
    let saved = slots.save("b", game.clone(), plain()).wait().unwrap();
    game.header.lineage = saved.lineage;
    save(&slots, "a", &["Gate"]);

    let [a, b] = &slots.list().wait().unwrap()[..] else {
        panic!()
    };
    assert_eq!((&*a.name, a.has_thumbnail), ("a", false));
    assert_eq!((&*b.file_name, b.has_thumbnail), ("b.sav", true));
    assert_eq!((b.size, &b.health), (saved.size, &Health::Good));
    assert_eq!(b.header, Some(game.header));
}

#[test]
fn listings_thumbnails_and_statics_read_only_small_ranges() {
    let (store, mut game) = (MemoryStore::new(), large_game("Mill", 200_000));
    game.thumbnail = Some(Thumbnail::new("image/png", noise(5000)));
    let saved = Slots::new(store.clone()).save("a", game.clone(), plain());
    saved.wait().unwrap();

    let asked = Arc::new(Mutex::new(0));
    let counter = asked.clone();
    let slots = Hooked::slots(store, move |call, _| {
        if let Call::Read(range) = call {
            *counter.lock().unwrap() += range.end - range.start;
        }
        Ok(())
    });
    let bytes_asked = || std::mem::take(&mut *asked.lock().unwrap());

    assert_eq!(names(&slots), ["a"]);
    assert_eq!(bytes_asked(), Summary::PREFIX_LEN);
    assert_eq!(slots.thumbnail("a").wait().unwrap(), game.thumbnail);
    assert!(bytes_asked() < 10_000);
    let record = slots.read_static("a", "title").wait().unwrap().unwrap();
    assert_eq!(record.bytes, "Mill");
    assert!(bytes_asked() < 5000);
    assert_eq!(slots.read_static("a", "other").wait().unwrap(), None);
}

#[test]
fn a_ranged_read_starts_again_if_the_slot_is_replaced_under_it() {
    let store = MemoryStore::new();
    let other = Slots::new(store.clone());
    save(&other, "a", &["old"]);
    let slots = Hooked::slots(store, move |call, _| {
        if matches!(call, Call::Read(range) if range.start > 0) && title(&other, "a") == "old" {
            save(&other, "a", &["a much longer title"]);
        }
        Ok(())
    });
    let record = slots.read_static("a", "title").wait().unwrap().unwrap();
    assert_eq!(record.bytes, "a much longer title");
}

#[test]
fn a_missing_slot_is_its_own_error_and_nothing_is_made() {
    let folder = Folder::new();
    let slots = Slots::in_dir(folder.path("saves"));
    assert!(names(&slots).is_empty() && !slots.exists("a").wait().unwrap());
    assert!(fails!(load(&slots, "a"), StoreError::Missing { .. }).contains("\"a\""));
    fails!(slots.delete("a").wait(), StoreError::Missing { .. });
    fails!(slots.erase("a").wait(), StoreError::Missing { .. });
    fails!(slots.thumbnail("a").wait(), StoreError::Missing { .. });
    fails!(
        slots.copy("a", "b", plain()).wait(),
        StoreError::Missing { .. }
    );
    fails!(
        slots.rename("a", "b", plain()).wait(),
        StoreError::Missing { .. }
    );
    assert!(!folder.path("saves").exists());
}

#[test]
fn a_copy_is_independent_and_a_rename_takes_the_backups_along() {
    let slots = Slots::in_memory();
    save(&slots, "a", &["1", "2"]);
    slots.copy("a", "b", plain()).wait().unwrap();
    save(&slots, "a", &["3"]);
    slots.rename("a", "c", plain()).wait().unwrap();
    slots.rename("c", "c", plain()).wait().unwrap();

    assert_eq!(names(&slots), ["b", "c"]);
    assert_eq!([title(&slots, "b"), title(&slots, "c")], ["2", "3"]);
    assert_eq!(backups(&slots, "c"), ["2", "1"]);
    assert!(slots.deleted().wait().unwrap().is_empty());
}

#[test]
fn a_write_can_refuse_to_replace() {
    let slots = Slots::in_memory();
    let never = || plain().with_overwrite(Overwrite::Never);
    for name in ["a", "b"] {
        slots.save(name, game(name), never()).wait().unwrap();
    }
    fails!(
        slots.save("a", game("2"), never()).wait(),
        StoreError::Exists { .. }
    );
    fails!(
        slots.rename("b", "a", never()).wait(),
        StoreError::Exists { .. }
    );
    assert_eq!([title(&slots, "a"), title(&slots, "b")], ["a", "b"]);
}

#[test]
fn of_two_writers_who_loaded_one_save_the_second_is_told() {
    let slots = Slots::in_memory();
    save(&slots, "a", &["1"]);
    let loaded = load(&slots, "a").unwrap().header.lineage;
    let only = plain().with_overwrite(Overwrite::Only(loaded));
    slots.save("a", game("2"), only.clone()).wait().unwrap();
    fails!(
        slots.save("a", game("3"), only).wait(),
        StoreError::Conflict { .. }
    );
    assert_eq!(title(&slots, "a"), "2");
}

#[test]
fn a_save_that_loses_a_race_keeps_the_winner_as_a_backup() {
    let store = MemoryStore::new();
    let rival = Slots::new(store.clone());
    save(&rival, "a", &["1"]);
    let slots = Hooked::slots(store, move |call, path| {
        if call == Call::Put && path == "a.sav" && title(&rival, "a") == "1" {
            save(&rival, "a", &["rival"]);
        }
        Ok(())
    });
    save(&slots, "a", &["ours"]);
    assert_eq!(title(&slots, "a"), "ours");
    assert_eq!(backups(&slots, "a"), ["rival", "1"]);
}

#[test]
fn an_exported_file_is_imported_unchanged_and_a_bad_one_is_refused() {
    let (here, there) = (Slots::in_memory(), Slots::in_memory());
    save(&here, "a", &["1"]);
    let file = here.export("a").wait().unwrap();
    there.import("b", file.clone(), plain()).wait().unwrap();

    let cut = file.slice(..file.len() - 1);
    fails!(
        there.import("b", cut, plain()).wait(),
        StoreError::Damaged { .. }
    );
    fails!(
        there.import("b", "hello", plain()).wait(),
        StoreError::Foreign { .. }
    );
    assert_eq!(there.export("b").wait().unwrap(), file);
}

#[test]
fn profiles_and_data_are_apart_from_the_slots() {
    let folder = Folder::new();
    let (ann, data) = (folder.profile("ann").unwrap(), folder.data());
    save(&folder, "a", &["top"]);
    save(&ann, "a", &["ann"]);
    save(&data, "settings", &["1", "2"]);

    assert_eq!([names(&folder), names(&ann)], [["a"], ["a"]]);
    assert_eq!([title(&folder, "a"), title(&ann, "a")], ["top", "ann"]);
    assert_eq!(folder.profiles().wait().unwrap(), ["ann"]);
    let files = [
        "a.sav",
        "data/backups/settings.1.bak",
        "data/settings.sav",
        "profiles/ann/a.sav",
    ];
    assert_eq!(folder.file_names(), files);
}

#[test]
fn limits_refuse_a_write_and_a_read_and_change_nothing() {
    let folder = Folder::new();
    (folder.save("big", large_game("1", 20_000), plain()).wait()).unwrap();
    let (before, mut options) = (folder.files(), WriteOptions::default());
    options.limits.max_file_bytes = 10_000;
    let strict = folder.slots.clone().with_write_options(options);

    let result = strict.save("new", large_game("2", 20_000), plain()).wait();
    assert!(fails!(result, StoreError::Encode { .. }).contains("max_file_bytes"));
    fails!(load(&strict, "big"), StoreError::Refused { .. });
    fails!(
        strict.save("big", game("2"), plain()).wait(),
        StoreError::Refused { .. }
    );
    assert_eq!(folder.files(), before);
}

#[test]
fn a_wrong_key_is_not_damage_and_the_file_is_kept_if_replaced() {
    let plain_slots = Slots::in_memory();
    let with_key = |byte| {
        let mut options = WriteOptions::default();
        options.encryption = Some(Encryption::new(EncryptionKey::new([byte; 32])));
        plain_slots.clone().with_write_options(options)
    };
    save(&with_key(1), "a", &["1", "2"]);
    assert_eq!(title(&with_key(1), "a"), "2");
    fails!(
        load(&with_key(2), "a"),
        StoreError::Refused {
            source: FormatError::WrongKey,
            ..
        }
    );
    let listed = plain_slots.list().wait().unwrap();
    assert_eq!(listed[0].health, Health::Refused(FormatError::KeyNeeded));

    save(&with_key(2), "a", &["3"]);
    assert_eq!(backups(&with_key(1), "a"), ["2*", "1"]);
}
