//! Listing and discarding backups.

use std::cmp::Reverse;
use std::fmt;

use savestone_format::Header;

use super::backup_folder::{BackupFile, Role, key};
use super::folder::{SaveFile, SlotFolder};

use crate::store::read_each;
use crate::{Health, Reply, Slots, StoreError, StorePath};

/// A file that a slot once held.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Backup {
    /// The slot's name.
    pub slot: String,
    /// Why it was kept.
    pub kind: BackupKind,
    /// Its size in bytes.
    pub size: u64,
    /// Its menu data, if that can be read.
    pub header: Option<Header>,
    /// What its header and size say of it.
    pub health: Health,
    file: BackupFile,
}

/// Why a backup was kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BackupKind {
    /// A good save that was replaced or deleted. Newer ones push it out, unless it
    /// [is kept](Backup::is_kept).
    Earlier,
    /// A damaged, foreign, unreadable or too-new file that was replaced or deleted, or the loser of
    /// a divergence. It stays until it is [discarded](Slots::discard) or the slot is erased.
    SetAside,
}

impl Backup {
    /// Where it is in the store.
    pub fn path(&self) -> &StorePath {
        &self.file.path
    }

    /// Whether it is outside the rotation of backups, because nothing that took its place descends
    /// from it. It stays until [the bound](Slots::with_kept) drops it.
    pub fn is_kept(&self) -> bool {
        self.file.role == Role::Kept
    }

    pub(super) fn verified(slot: &str, file: &BackupFile, found: &SaveFile) -> Self {
        Self {
            slot: slot.into(),
            kind: kind_of(file),
            size: found.bytes.len() as u64,
            header: found.header.clone(),
            health: Health::Good,
            file: file.clone(),
        }
    }
}

fn kind_of(file: &BackupFile) -> BackupKind {
    match file.role {
        Role::Earlier | Role::Kept => BackupKind::Earlier,
        _ => BackupKind::SetAside,
    }
}

impl fmt::Display for Backup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.path().as_str())?;
        let titled = self
            .header
            .as_ref()
            .filter(|header| !header.title.is_empty());
        titled.map_or(Ok(()), |header| write!(f, " ({:?})", header.title))
    }
}

impl Slots {
    /// The slot's backups, newest first, from headers alone. A deleted slot still has them.
    pub fn backups(&self, name: &str) -> Reply<Vec<Backup>> {
        self.run_on(name, |folder, name| async move {
            let backups = folder.backup_folder().await?;
            let files = backups.of(&name).iter().filter(|file| file.role.is_save());
            let files = files.map(|file| (&name, file)).collect();
            folder.describe_backups(files).await
        })
    }

    /// All that a player could get back, for a "recover" menu: the backups of every slot, deleted
    /// ones too, from headers alone. The [kept](Backup::is_kept) saves come first, then those that
    /// were set aside, then the rest; within each, the last to be replaced comes first.
    pub fn recoverable(&self) -> Reply<Vec<Backup>> {
        self.run(|folder| async move {
            let backups = folder.backup_folder().await?;
            let mut files: Vec<_> = backups.saves().collect();
            files.sort_by_key(|(_, it)| (it.role == Role::Earlier, it.role, Reverse(it.number)));
            folder.describe_backups(files).await
        })
    }

    /// The names of the slots that are gone but have backups, sorted.
    pub fn deleted(&self) -> Reply<Vec<String>> {
        self.run(|folder| async move {
            let mut backups = folder.backup_folder().await?;
            for live in folder.index().await?.files.keys() {
                backups.slots.remove(&key(live));
            }
            (backups.slots).retain(|_, files| files.iter().any(|file| file.role.is_save()));
            Ok(backups.slots.into_keys().collect())
        })
    }

    /// Removes one backup for good.
    pub fn discard(&self, backup: &Backup) -> Reply<()> {
        let path = backup.path().clone();
        self.run(|folder| async move { folder.removing(folder.store.delete(&path, None)).await })
    }
}

impl SlotFolder {
    pub(super) async fn describe_backups(
        &self,
        files: Vec<(&String, &BackupFile)>,
    ) -> Result<Vec<Backup>, StoreError> {
        let described = read_each(&files, |(slot, file)| self.describe(slot, &file.path)).await?;
        let found = files
            .iter()
            .zip(described)
            .filter_map(|(&(_, file), info)| {
                info.map(|(info, _)| Backup {
                    slot: info.name,
                    kind: kind_of(file),
                    size: info.size,
                    header: info.header,
                    health: info.health,
                    file: file.clone(),
                })
            });
        Ok(found.collect())
    }
}
