use std::collections::BTreeMap;
use std::fs;
use std::ops::{Deref, Range};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use savestone_format::{Index, Part, Record, Region, SaveGame, Section};
use savestone_store::*;

/// A save with two regions, whose title is in a static model too.
pub(crate) fn game(title: &str) -> SaveGame {
    let record = |text: &str| Record::opaque("text", 1, text.as_bytes().to_vec());
    let mut game = SaveGame::default();
    game.header.title = title.into();
    (game.statics).insert("title".into(), Section::new(record(title)));
    for name in ["cave", "town"] {
        let mut region = Region::default();
        region.data.push(record(name));
        game.regions.insert(name.into(), Section::new(region));
    }
    game
}

/// Bytes that do not compress.
pub(crate) fn noise(len: usize) -> Vec<u8> {
    let next = |x: &u64| Some(x.wrapping_mul(6364136223846793005).wrapping_add(1));
    let numbers = std::iter::successors(Some(1), next);
    numbers.map(|x| (x >> 56) as u8).take(len).collect()
}

pub(crate) fn large_game(title: &str, len: usize) -> SaveGame {
    let mut game = game(title);
    let bulk = Section::new(Record::opaque("bulk", 1, noise(len)));
    game.statics.insert("bulk".into(), bulk);
    game
}

pub(crate) fn plain() -> SaveOptions {
    SaveOptions::default()
}

pub(crate) fn save(slots: &Slots, slot: &str, titles: &[&str]) {
    for title in titles {
        slots.save(slot, game(title), plain()).wait().unwrap();
    }
}

pub(crate) fn load(slots: &Slots, slot: &str) -> Result<SaveGame, StoreError> {
    let loaded = slots.load(slot, LoadOptions::default()).wait()?;
    assert!(loaded.fallback.is_none());
    Ok(loaded.game)
}

pub(crate) fn title(slots: &Slots, slot: &str) -> String {
    load(slots, slot).unwrap().header.title
}

pub(crate) fn names(slots: &Slots) -> Vec<String> {
    let listed = slots.list().wait().unwrap();
    listed.into_iter().map(|slot| slot.name).collect()
}

/// The backups' titles, newest first, with `*` after those that were set aside.
pub(crate) fn backups(slots: &Slots, slot: &str) -> Vec<String> {
    let describe = |backup: Backup| {
        let title = backup.header.map_or("?".into(), |header| header.title);
        title
            + if backup.kind == BackupKind::SetAside {
                "*"
            } else {
                ""
            }
    };
    let backups = slots.backups(slot).wait().unwrap();
    backups.into_iter().map(describe).collect()
}

/// Asserts that a result is an error of the given shape, and gives its message.
macro_rules! fails {
    ($result:expr, $shape:pat) => {
        match $result {
            Err(error) if matches!(error, $shape) => error.to_string(),
            other => panic!("expected {}, got {other:?}", stringify!($shape)),
        }
    };
}
pub(crate) use fails;

/// Slots in a temporary folder.
pub(crate) struct Folder {
    pub(crate) slots: Slots,
    pub(crate) dir: tempfile::TempDir,
}

impl Deref for Folder {
    type Target = Slots;

    fn deref(&self) -> &Slots {
        &self.slots
    }
}

impl Folder {
    pub(crate) fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let slots = Slots::in_dir(dir.path());
        Self { slots, dir }
    }

    pub(crate) fn path(&self, file: &str) -> PathBuf {
        self.dir.path().join(file)
    }

    pub(crate) fn read(&self, file: &str) -> Vec<u8> {
        fs::read(self.path(file)).unwrap()
    }

    pub(crate) fn write(&self, file: &str, bytes: &[u8]) {
        fs::write(self.path(file), bytes).unwrap();
    }

    /// Flips one bit in the region `cave`, and gives the damaged bytes.
    pub(crate) fn damage(&self, file: &str) -> Vec<u8> {
        let mut bytes = self.read(file);
        let at = cave(&bytes).end - 10;
        bytes[at] ^= 1;
        self.write(file, &bytes);
        bytes
    }

    /// Every file but the locks, by its path within the folder.
    pub(crate) fn files(&self) -> BTreeMap<String, Vec<u8>> {
        fn walk(folder: &Path, prefix: &str, files: &mut BTreeMap<String, Vec<u8>>) {
            for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
                let name = format!("{prefix}{}", entry.file_name().display());
                if entry.path().is_dir() {
                    walk(&entry.path(), &format!("{name}/"), files);
                } else if !name.ends_with(".savestone.lock") {
                    files.insert(name, fs::read(entry.path()).unwrap());
                }
            }
        }
        let mut files = BTreeMap::new();
        walk(self.dir.path(), "", &mut files);
        files
    }

    pub(crate) fn file_names(&self) -> Vec<String> {
        self.files().into_keys().collect()
    }
}

/// Where the region `cave` is in a file.
pub(crate) fn cave(file: &[u8]) -> Range<usize> {
    let index = Index::read(file, &Default::default()).unwrap();
    let part = Part::Region("cave".into());
    let section = index.sections().iter().find(|it| *it.part() == part);
    let range = section.unwrap().range();
    range.start as usize..range.end as usize
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Call {
    List,
    Read(Range<u64>),
    Put,
    /// The put has taken effect, and its reply is on the way.
    PutDone,
    Delete,
}

type Hook = dyn Fn(Call, &str) -> Result<(), StoreError> + Send + Sync;

/// A store that calls a hook first, off the caller's thread. The hook may fail, block or panic.
pub(crate) struct Hooked(Arc<dyn Store>, Arc<Hook>);

impl Hooked {
    pub(crate) fn slots(
        store: impl Store + 'static,
        hook: impl Fn(Call, &str) -> Result<(), StoreError> + Send + Sync + 'static,
    ) -> Slots {
        Slots::new(Self(Arc::new(store), Arc::new(hook)))
    }

    fn pass<T: Send + 'static>(
        &self,
        call: Call,
        path: &StorePath,
        inner: impl FnOnce(&dyn Store, &StorePath) -> Reply<T> + Send + 'static,
    ) -> Reply<T> {
        let (store, hook, path) = (self.0.clone(), self.1.clone(), path.clone());
        Pending::spawn(async move {
            hook(call.clone(), path.as_str())?;
            let value = inner(&*store, &path).await?;
            if call == Call::Put {
                hook(Call::PutDone, path.as_str())?;
            }
            Ok(value)
        })
    }
}

impl Store for Hooked {
    fn list(&self, folder: &StorePath, page: Option<PageToken>) -> Reply<Page> {
        self.pass(Call::List, folder, |store, path| store.list(path, page))
    }

    fn read(&self, path: &StorePath, range: Range<u64>) -> Reply<Option<Chunk>> {
        let call = Call::Read(range.clone());
        self.pass(call, path, |store, path| store.read(path, range))
    }

    fn put(&self, path: &StorePath, bytes: Bytes, when: Precondition) -> Reply<Durability> {
        self.pass(Call::Put, path, |store, path| store.put(path, bytes, when))
    }

    fn delete(&self, path: &StorePath, version: Option<VersionToken>) -> Reply<()> {
        self.pass(Call::Delete, path, |store, path| {
            store.delete(path, version)
        })
    }
}

pub(crate) fn offline_if(down: bool) -> Result<(), StoreError> {
    let (location, source) = ("cloud".into(), "timed out".into());
    match down {
        true => Err(StoreError::Offline { location, source }),
        false => Ok(()),
    }
}
