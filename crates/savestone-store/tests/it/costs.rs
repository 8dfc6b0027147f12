//! What a write reads and copies.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use savestone_store::*;

use crate::support::*;

const LARGE: usize = 50_000;

/// Notes the files that are read whole, and damages every backup that is put.
struct Faulty {
    inner: MemoryStore,
    can_link: bool,
    read: Mutex<Vec<String>>,
}

impl Store for Faulty {
    fn list(&self, folder: &StorePath, page: Option<PageToken>) -> Reply<Page> {
        self.inner.list(folder, page)
    }

    fn read(&self, path: &StorePath, range: Range<u64>) -> Reply<Option<Chunk>> {
        if range.end - range.start > LARGE as u64 {
            self.read.lock().unwrap().push(path.to_string());
        }
        self.inner.read(path, range)
    }

    fn put(&self, path: &StorePath, bytes: Bytes, when: Precondition) -> Reply<Durability> {
        let mut bytes = bytes.to_vec();
        bytes[LARGE / 2] ^= u8::from(path.as_str().starts_with("backups"));
        self.inner.put(path, bytes.into(), when)
    }

    fn delete(&self, path: &StorePath, version: Option<VersionToken>) -> Reply<()> {
        self.inner.delete(path, version)
    }

    fn link(
        &self,
        from: &StorePath,
        at: &VersionToken,
        to: &StorePath,
    ) -> Reply<Option<Durability>> {
        match self.can_link {
            true => self.inner.link(from, at, to),
            false => Pending::ready(Ok(None)),
        }
    }
}

/// What a fifth save reads whole, and the backups afterwards.
fn overwrite(can_link: bool) -> (Vec<String>, Vec<String>) {
    let save = |slots: &Slots, title| slots.save("a", large_game(title, LARGE), plain()).wait();
    let (inner, read) = (MemoryStore::new(), Mutex::default());
    for title in ["1", "2", "3", "4"] {
        save(&Slots::new(inner.clone()), title).unwrap();
    }
    let store = Arc::new(Faulty {
        inner,
        can_link,
        read,
    });
    let slots = Slots::new(Arc::clone(&store));
    save(&slots, "5").unwrap();
    let read = store.read.lock().unwrap().clone();
    (read, backups(&slots, "a"))
}

#[test]
fn an_overwrite_reads_each_file_that_stays_once() {
    let (read, backups) = overwrite(true);
    assert_eq!(read, ["a.sav", "backups/a.3.bak", "backups/a.2.bak"]);
    assert_eq!(backups, ["4", "3", "2"]);
}

#[test]
fn a_backup_that_is_damaged_as_it_is_copied_pushes_no_good_one_out() {
    assert_eq!(overwrite(false).1, ["4", "3", "2", "1"]);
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

#[cfg(unix)]
#[test]
fn a_temp_file_beside_the_target_of_a_linked_slot_is_cleared() {
    let (folder, cloud) = (Folder::new(), Folder::new());
    std::os::unix::fs::symlink(cloud.path("a.sav"), folder.path("a.sav")).unwrap();
    save(&folder, "a", &["1"]);
    cloud.write(".savestone-0123.tmp", b"half a save");
    save(&folder, "a", &["2"]);
    assert_eq!(cloud.file_names(), ["a.sav"]);
}
