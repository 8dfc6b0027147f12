//! The `backups` folder: files named `<stem>.<number>.<role>`.
//!
//! Numbers rise through the whole folder, not per slot. That orders the files without file times,
//! and keeps the backups of `Save` and `save` apart on systems that ignore case.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;

use super::folder::{SaveFile, SlotFolder};
use crate::store::list_all;
use crate::{Precondition, Store, StoreError, StorePath, names};

pub(super) const FOLDER: &str = "backups";
/// How many numbers a new file tries. A try fails only if another writer has taken the number.
const TRIES: u64 = 64;

/// Why a file is in the backups folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    /// An earlier good version, which rotation will remove.
    Earlier,
    /// An earlier good version that nothing newer in its slot descends from.
    Kept,
    /// A bad or too-new file, or the loser of a divergence. Only the game may remove it.
    SetAside,
    /// A marker: it holds no save, only the lineage at which the slot was deleted, for sync.
    Deleted,
    /// A marker for a slot that was erased for good.
    Erased,
}

impl Role {
    const ALL: [Self; 5] = [
        Self::Earlier,
        Self::Kept,
        Self::SetAside,
        Self::Deleted,
        Self::Erased,
    ];

    /// The [tag](crate::names) after the stem, which tells a kept save from one that was set aside.
    /// An earlier release ignores it, and so lists a kept save, erases it with its slot, and never
    /// rotates it.
    fn tag(self) -> &'static str {
        if self == Self::Kept { "%-d" } else { "" }
    }

    fn extension(self) -> &'static str {
        match self {
            Self::Earlier => "bak",
            Self::Kept | Self::SetAside => "kept",
            Self::Deleted => "deleted",
            Self::Erased => "erased",
        }
    }

    pub(super) fn is_marker(self) -> bool {
        matches!(self, Self::Deleted | Self::Erased)
    }

    pub(super) fn is_save(self) -> bool {
        !self.is_marker()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct BackupFile {
    pub(super) number: u64,
    pub(super) role: Role,
    pub(super) path: StorePath,
}

/// What a new file of the folder holds.
#[derive(Clone, Copy)]
pub(super) enum Content<'a> {
    Bytes(&'a Bytes),
    /// A file that is about to lose its old name. It is linked where the back end can do that. One
    /// that stays must be copied, or a bad sector would take both.
    Moved(&'a SaveFile),
}

/// How a new file of the folder came to hold its content.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Made {
    Linked,
    Written,
}

/// A listing of the backups folder, which [`add`](Self::add) and [`remove`](Self::remove) keep
/// current.
pub(super) struct BackupFolder {
    store: Arc<dyn Store>,
    path: StorePath,
    /// Each slot's files, newest first, under the slot's [`key`].
    pub(super) slots: BTreeMap<String, Vec<BackupFile>>,
    next_number: u64,
    /// Whether the kept saves have been found to be within their bound.
    pub(super) is_bounded: bool,
}

impl BackupFolder {
    pub(super) fn of(&self, slot: &str) -> &[BackupFile] {
        self.slots.get(&key(slot)).map_or(&[], Vec::as_slice)
    }

    /// The good saves that the slot once held, newest first.
    pub(super) fn earlier(&self, slot: &str) -> impl Iterator<Item = &BackupFile> + use<'_> {
        (self.of(slot).iter()).filter(|file| matches!(file.role, Role::Earlier | Role::Kept))
    }

    /// Every file but the markers, with its slot.
    pub(super) fn saves(&self) -> impl Iterator<Item = (&String, &BackupFile)> {
        let all =
            (self.slots.iter()).flat_map(|(slot, files)| files.iter().map(move |it| (slot, it)));
        all.filter(|(_, file)| file.role.is_save())
    }

    /// Adds a file as the newest, or under `number` if that is given and free.
    pub(super) async fn add(
        &mut self,
        slot: &str,
        role: Role,
        content: Content<'_>,
        number: Option<u64>,
    ) -> Result<(BackupFile, Made), StoreError> {
        let (stem, extension) = (names::short_stem(slot) + role.tag(), role.extension());
        let unused = self.next_number..self.next_number + TRIES;
        for number in number.into_iter().chain(unused) {
            let path = self.path.child(&format!("{stem}.{number}.{extension}"));
            let made = match self.create(&path, content).await {
                Err(StoreError::Conflict { .. }) => continue,
                result => result?,
            };
            let added = BackupFile { number, role, path };
            let files = self.slots.entry(key(slot)).or_default();
            files.insert(files.partition_point(|it| *it > added), added.clone());
            self.next_number = self.next_number.max(number + 1);
            return Ok((added, made));
        }
        Err(StoreError::conflict(self.path.as_str()))
    }

    async fn create(&self, path: &StorePath, content: Content<'_>) -> Result<Made, StoreError> {
        let bytes = match content {
            Content::Bytes(bytes) => bytes,
            Content::Moved(file) => match self.store.link(&file.path, &file.version, path).await? {
                Some(_) => return Ok(Made::Linked),
                None => &file.bytes,
            },
        };
        let put = self.store.put(path, bytes.clone(), Precondition::Absent);
        put.await.map(|_| Made::Written)
    }

    pub(super) async fn remove(&mut self, slot: &str, file: &BackupFile) -> Result<(), StoreError> {
        self.store.delete(&file.path, None).await?;
        if let Some(files) = self.slots.get_mut(&key(slot)) {
            files.retain(|other| other != file);
        }
        Ok(())
    }

    /// Deletes the slot's files whose role is `which`. The listing stays as it is.
    pub(super) async fn clear(
        &self,
        slot: &str,
        which: fn(Role) -> bool,
    ) -> Result<(), StoreError> {
        for file in self.of(slot) {
            if which(file.role) {
                self.store.delete(&file.path, None).await?;
            }
        }
        Ok(())
    }
}

/// The name that a slot's backups are listed under. It is the slot's own name, cut short if a
/// player gave its file a name too long to put a number after.
pub(super) fn key(slot: &str) -> String {
    names::name_of(&names::short_stem(slot))
}

fn parse(file: &str) -> Option<(String, u64, Role)> {
    let mut parts = file.rsplitn(3, '.');
    let (extension, number, stem) = (parts.next()?, parts.next()?, parts.next()?);
    let role = (Role::ALL.into_iter())
        .find(|role| role.extension() == extension && stem.ends_with(role.tag()))?;
    // A longer number is from another program, and counting on from it could overflow.
    let number = number.parse().ok().filter(|_| number.len() <= 15)?;
    (!stem.is_empty()).then(|| (names::name_of(stem), number, role))
}

impl SlotFolder {
    pub(super) async fn backup_folder(&self) -> Result<BackupFolder, StoreError> {
        let folder = self.path.child(FOLDER);
        let (mut slots, mut next) = (BTreeMap::<_, Vec<_>>::new(), 1);
        for file in list_all(&*self.store, &folder).await?.objects {
            if let Some((slot, number, role)) = parse(&file)
                && !self.is_side_file(&folder, &file).await
            {
                let path = folder.child(&file);
                (slots.entry(slot).or_default()).push(BackupFile { number, role, path });
                next = next.max(number + 1);
            }
        }
        (slots.values_mut()).for_each(|files| files.sort_by(|a, b| b.cmp(a)));
        Ok(BackupFolder {
            store: Arc::clone(&self.store),
            path: folder,
            slots,
            next_number: next,
            is_bounded: false,
        })
    }
}
