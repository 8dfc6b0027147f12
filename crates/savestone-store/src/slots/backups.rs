//! Listing backups and bringing them back.

use std::fmt;

use savestone_format::Header;

use super::shelf::{Role, Shelved};
use super::space::Found;
use super::write::Incoming;
use crate::{Health, Reply, SaveOptions, Slots, StoreError, StorePath, Written};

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
    path: StorePath,
}

/// Why a backup was kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BackupKind {
    /// A good save that was replaced or deleted. Newer ones push it out.
    Earlier,
    /// A damaged, foreign, unreadable or too-new file that was replaced or deleted, or the loser of
    /// a divergence. It stays until it is [discarded](Slots::discard) or the slot is erased.
    SetAside,
}

impl Backup {
    /// Where it is in the store.
    pub fn path(&self) -> &StorePath {
        &self.path
    }

    pub(super) fn verified(slot: &str, file: &Shelved, found: Found) -> Self {
        Self {
            slot: slot.into(),
            kind: kind_of(file),
            size: found.bytes.len() as u64,
            header: found.header,
            health: Health::Good,
            path: found.path,
        }
    }
}

fn kind_of(file: &Shelved) -> BackupKind {
    match file.role {
        Role::Earlier => BackupKind::Earlier,
        _ => BackupKind::SetAside,
    }
}

impl fmt::Display for Backup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.path.as_str())?;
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
        self.run_on(name, |space, name| async move {
            let mut kept = space.shelf().await?.of(&name).to_vec();
            kept.retain(|file| !file.role.is_marker());
            let files: Vec<_> =
                (kept.iter().map(|file| (name.clone(), file.path.clone()))).collect();
            let infos = space.describe(&files).await?;
            let backups = kept.into_iter().zip(infos).filter_map(|(file, info)| {
                info.map(|info| Backup {
                    slot: info.name,
                    kind: kind_of(&file),
                    size: info.size,
                    header: info.header,
                    health: info.health,
                    path: file.path,
                })
            });
            Ok(backups.collect())
        })
    }

    /// The names of the slots that are gone but have backups, sorted.
    pub fn deleted(&self) -> Reply<Vec<String>> {
        self.run(|space| async move {
            let mut shelf = space.shelf().await?;
            for live in space.index().await?.files.keys() {
                shelf.forget(live);
            }
            (shelf.slots).retain(|_, files| files.iter().any(|file| !file.role.is_marker()));
            Ok(shelf.slots.into_keys().collect())
        })
    }

    /// Verifies a backup and writes it to the slot `to`, usually [`Backup::slot`]. What that slot
    /// held becomes a backup in turn.
    ///
    /// ```
    /// # use savestone_store::{SaveOptions, Slots};
    /// # let slots = Slots::in_memory();
    /// # slots.save("quick", Default::default(), SaveOptions::default()).wait()?;
    /// slots.delete("quick").wait()?;
    /// let backups = slots.backups("quick").wait()?;
    /// slots.restore(&backups[0], "quick", SaveOptions::default()).wait()?;
    /// assert!(slots.exists("quick").wait()?);
    /// # Ok::<(), savestone_store::StoreError>(())
    /// ```
    pub fn restore(&self, backup: &Backup, to: &str, options: SaveOptions) -> Reply<Written> {
        let (slot, path) = (backup.slot.clone(), backup.path.clone());
        self.run_on(to, |space, to| async move {
            let Some(found) = space.fetch(&slot, &path).await? else {
                return Err(StoreError::MissingBackup { slot });
            };
            space
                .write(&to, Incoming::file(&slot, &found)?, options)
                .await
        })
    }

    /// Removes one backup for good.
    pub fn discard(&self, backup: &Backup) -> Reply<()> {
        let path = backup.path.clone();
        self.run(|space| async move { space.store.delete(&path, None).await })
    }
}
