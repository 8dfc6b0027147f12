//! One profile's saves on one device or in the cloud, as a player could find them.

use std::collections::{BTreeSet, HashMap};

use savestone::{
    Bytes, FormatError, Slots,
    format::{ReadOptions, SaveGame},
    store::{BackupKind, MemoryStore, Precondition, Store, StorePath, VersionToken},
};

use crate::model::SaveId;

pub(crate) const PROFILES: [&str; 2] = ["ann", "bob"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Slot,
    Backup,
    /// A kept save that is still among its slot's newest backups.
    NewlyKept,
    /// A kept save that counts towards the bound.
    Kept,
}

#[derive(Clone)]
pub(crate) struct File {
    pub(crate) slot: String,
    pub(crate) path: StorePath,
    pub(crate) role: Role,
    pub(crate) bytes: Bytes,
    /// `None` unless the whole file verifies, and its packs are there.
    pub(crate) save: Option<SaveId>,
}

pub(crate) struct Folder {
    store: MemoryStore,
    profile: &'static str,
    verified: HashMap<VersionToken, Result<SaveId, FormatError>>,
    /// As of the last look.
    pub(crate) files: Vec<File>,
    pub(crate) ever_held: BTreeSet<SaveId>,
    /// The saves that were erased here, or by a device that this one has heard from.
    pub(crate) erased: BTreeSet<SaveId>,
    /// The saves of erased playthroughs that were here at some time before the erase.
    pub(crate) maybe_erased: BTreeSet<SaveId>,
}

impl Folder {
    pub(crate) fn new(store: MemoryStore, profile: &'static str) -> Self {
        Self {
            store,
            profile,
            verified: HashMap::new(),
            files: Vec::new(),
            ever_held: BTreeSet::new(),
            erased: BTreeSet::new(),
            maybe_erased: BTreeSet::new(),
        }
    }

    pub(crate) fn slots(&self) -> Slots {
        Slots::new(self.store.clone())
            .profile(self.profile)
            .unwrap()
    }

    /// Finds what the menu and the list of recoverable saves offer, and gives the files of before.
    pub(crate) fn look(&mut self, backups: usize) -> Vec<File> {
        let slots = self.slots();
        let (listed, recoverable) = (slots.list(), slots.recoverable());
        let folder = StorePath::root().join("profiles").unwrap();
        let folder = folder.join(self.profile).unwrap();
        let mut files = Vec::new();
        for slot in listed.wait().unwrap() {
            let path = folder.join(&slot.file_name).unwrap();
            files.push(self.file(slot.name, path, Role::Slot));
        }
        let recoverable = recoverable.wait().unwrap();
        let number = |path: &StorePath| path.as_str().rsplit('.').nth(1)?.parse::<u64>().ok();
        for backup in &recoverable {
            let newer = recoverable.iter().filter(|other| {
                (other.kind, &other.slot) == (BackupKind::Earlier, &backup.slot)
                    && number(other.path()) > number(backup.path())
            });
            let role = match backup.is_kept() {
                true if newer.count() < backups => Role::NewlyKept,
                true => Role::Kept,
                false => Role::Backup,
            };
            files.push(self.file(backup.slot.clone(), backup.path().clone(), role));
        }
        self.ever_held.extend(saves(&files));
        std::mem::replace(&mut self.files, files)
    }

    fn file(&mut self, slot: String, path: StorePath, role: Role) -> File {
        let chunk = self.store.read(&path, 0..u64::MAX).wait().unwrap().unwrap();
        let id = |game: SaveGame| game.header.title.parse().unwrap();
        let read = self.verified.entry(chunk.version).or_insert_with(|| {
            SaveGame::from_bytes(chunk.bytes.clone(), &ReadOptions::default()).map(id)
        });
        let save = match read.clone() {
            // Its packs may have gone since the last look, though the file has not changed.
            Err(FormatError::NeedsPacks) => {
                let opened = self.slots().open_file(&slot, chunk.bytes.clone()).wait();
                opened.ok().map(|(game, _)| id(game))
            }
            read => read.ok(),
        };
        File {
            slot,
            path,
            role,
            bytes: chunk.bytes,
            save,
        }
    }

    pub(crate) fn slot_files(&self) -> impl Iterator<Item = &File> {
        self.files.iter().filter(|file| file.role == Role::Slot)
    }

    pub(crate) fn overwrite(&self, path: &StorePath, bytes: Vec<u8>) {
        let written = self.store.put(path, bytes.into(), Precondition::Always);
        written.wait().unwrap();
    }
}

pub(crate) fn saves<'a>(files: impl IntoIterator<Item = &'a File>) -> Vec<SaveId> {
    files.into_iter().filter_map(|file| file.save).collect()
}
