//! What a write reads and copies.

use std::sync::{Arc, Mutex};

use savestone_store::*;

use crate::support::*;

#[test]
fn an_overwrite_reads_each_file_that_stays_once() {
    let (store, read) = (MemoryStore::new(), Arc::new(Mutex::new(Vec::new())));
    let save = |slots: &Slots, title| slots.save("a", large_game(title, 50_000), plain()).wait();
    for title in ["1", "2", "3", "4"] {
        save(&Slots::new(store.clone()), title).unwrap();
    }
    let log = Arc::clone(&read);
    let slots = Hooked::slots(store, move |call, path| {
        if matches!(call, Call::Read(range) if range.end - range.start > 50_000) {
            log.lock().unwrap().push(path.to_owned());
        }
        Ok(())
    });
    save(&slots, "5").unwrap();
    assert_eq!(
        *read.lock().unwrap(),
        ["a.sav", "backups/a.3.bak", "backups/a.2.bak"]
    );
    assert_eq!(backups(&slots, "a"), ["4", "3", "2"]);
}

#[cfg(unix)]
#[test]
fn a_file_that_is_replaced_deleted_or_renamed_becomes_its_backup_with_no_copy() {
    use std::os::unix::fs::MetadataExt;

    let folder = Folder::new();
    // Open, so that the system cannot give its number to another file.
    let hold = |file| std::fs::File::open(folder.path(file)).unwrap();
    let assert_is = |held: &std::fs::File, file| {
        let (then, now) = (held.metadata().unwrap(), hold(file).metadata().unwrap());
        assert_eq!((then.ino(), 1), (now.ino(), now.nlink()), "{file}");
    };
    save(&folder, "a", &["1"]);
    let first = hold("a.sav");
    save(&folder, "a", &["2"]);
    assert_is(&first, "backups/a.1.bak");
    folder.rename("a", "b", plain()).wait().unwrap();
    assert_is(&first, "backups/b.1.bak");
    let second = hold("b.sav");
    folder.delete("b").wait().unwrap();
    assert_is(&second, "backups/b.3.bak");
}

#[cfg(unix)]
#[test]
fn a_restored_save_shares_nothing_with_its_backup() {
    let folder = Folder::new();
    save(&folder, "a", &["1", "2"]);
    let backup = folder.backups("a").wait().unwrap().remove(0);
    folder.restore(&backup, "b", plain()).wait().unwrap();
    folder.damage("b.sav");
    folder.restore(&backup, "c", plain()).wait().unwrap();
    assert_eq!(title(&folder, "c"), "1");
}

#[test]
fn a_temp_file_that_appears_between_two_saves_of_one_game_is_cleared() {
    let folder = Folder::new();
    save(&folder, "a", &["1", "2"]);
    folder.write(".savestone-0123.tmp", b"half a save");
    folder.write("backups/.savestone-4567.tmp", b"half a backup");
    save(&folder, "a", &["3"]);
    assert_eq!(
        folder.file_names(),
        ["a.sav", "backups/a.1.bak", "backups/a.2.bak"]
    );
}
