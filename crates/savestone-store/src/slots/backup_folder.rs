//! The `backups` folder: files named `<stem>.<number>.<role>`.
//!
//! Numbers rise through the whole folder, not per slot. That orders the files without file times,
//! and keeps the backups of `Save` and `save` apart on systems that ignore case.

use std::collections::BTreeMap;

use bytes::Bytes;

use super::folder::SlotFolder;
use crate::store::list_all;
use crate::{Precondition, StoreError, StorePath, names};

const FOLDER: &str = "backups";
/// Each try is lost only to another writer's success.
const TRIES: u64 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    /// An earlier good version, which rotation will remove.
    Earlier,
    /// An earlier good version that nothing newer in its slot descends from.
    Kept,
    /// Something that only the game may remove.
    SetAside,
    /// No save, only the lineage at which the slot was deleted, for sync.
    Deleted,
    /// Likewise, for a slot erased for good.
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

    /// What follows the stem. A tag is no part of a name, so an earlier release takes a kept save
    /// for one that was set aside: it lists it, erases it with its slot, and never rotates it.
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
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct BackupFile {
    pub(super) number: u64,
    pub(super) role: Role,
    pub(super) path: StorePath,
}

#[derive(Clone)]
pub(super) struct BackupFolder {
    /// By slot name, newest first.
    pub(super) slots: BTreeMap<String, Vec<BackupFile>>,
    next: u64,
}

impl BackupFolder {
    pub(super) fn of(&self, slot: &str) -> &[BackupFile] {
        self.slots.get(&key(slot)).map_or(&[], Vec::as_slice)
    }

    pub(super) fn forget(&mut self, slot: &str) {
        self.slots.remove(&key(slot));
    }

    pub(super) fn earlier(&self, slot: &str) -> impl Iterator<Item = &BackupFile> + use<'_> {
        (self.of(slot).iter()).filter(|file| matches!(file.role, Role::Earlier | Role::Kept))
    }

    /// Every file but the markers, with its slot.
    pub(super) fn saves(&self) -> impl Iterator<Item = (&String, &BackupFile)> {
        let all =
            (self.slots.iter()).flat_map(|(slot, files)| files.iter().map(move |it| (slot, it)));
        all.filter(|(_, file)| !file.role.is_marker())
    }

    pub(super) fn markers(&self, slot: &str) -> impl Iterator<Item = &BackupFile> + use<'_> {
        self.of(slot).iter().filter(|file| file.role.is_marker())
    }
}

/// The slot's name, unless a player gave its file a name too long to put a number after.
pub(super) fn key(slot: &str) -> String {
    names::name_of(&names::short_stem(slot))
}

fn parse(file: &str) -> Option<(String, u64, Role)> {
    let mut parts = file.rsplitn(3, '.');
    let (extension, number, stem) = (parts.next()?, parts.next()?, parts.next()?);
    let role = (Role::ALL.into_iter())
        .find(|role| role.extension() == extension && stem.ends_with(role.tag()))?;
    // Ours never get this long, and counting on from a stranger's could overflow.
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
        Ok(BackupFolder { slots, next })
    }

    /// Adds a file as the newest, or under `number` if that is given and free.
    pub(super) async fn add_backup(
        &self,
        backups: &mut BackupFolder,
        slot: &str,
        role: Role,
        bytes: &Bytes,
        number: Option<u64>,
    ) -> Result<BackupFile, StoreError> {
        let (folder, stem) = (self.path.child(FOLDER), names::short_stem(slot));
        for number in number.into_iter().chain(backups.next..backups.next + TRIES) {
            let path = folder.child(&format!(
                "{stem}{}.{number}.{}",
                role.tag(),
                role.extension()
            ));
            match (self.store.put(&path, bytes.clone(), Precondition::Absent)).await {
                Err(StoreError::Conflict { .. }) => continue,
                result => result?,
            };
            let added = BackupFile { number, role, path };
            let files = backups.slots.entry(key(slot)).or_default();
            files.insert(files.partition_point(|f| *f > added), added.clone());
            backups.next = backups.next.max(number + 1);
            return Ok(added);
        }
        Err(StoreError::conflict(folder.as_str()))
    }

    pub(super) async fn remove_backup(
        &self,
        backups: &mut BackupFolder,
        slot: &str,
        file: &BackupFile,
    ) -> Result<(), StoreError> {
        self.store.delete(&file.path, None).await?;
        if let Some(files) = backups.slots.get_mut(&key(slot)) {
            files.retain(|other| other != file);
        }
        Ok(())
    }

    pub(super) async fn clear_markers(
        &self,
        backups: &BackupFolder,
        slot: &str,
    ) -> Result<(), StoreError> {
        for marker in backups.markers(slot) {
            self.store.delete(&marker.path, None).await?;
        }
        Ok(())
    }
}
