//! Taking a slot away: delete, erase and rename.

use savestone_format::{Lineage, SaveGame};

use super::backup_folder::{BackupFolder, Content, Role};
use super::folder::{SaveFile, SlotFolder, log_tidy_failure, retry_on_conflict};
use super::history::Ancestry;
use crate::{Durability, Reply, SaveOptions, Slots, StoreError, StorePath, Written};

impl Slots {
    /// Removes a slot. Its save becomes a backup, which [`restore`](Self::restore) brings back.
    pub fn delete(&self, name: &str) -> Reply<()> {
        self.run_on(name, |folder, name| async move {
            let delete = || async {
                let found = folder.fetch_slot(&name).await?;
                (folder.delete(&name, &found, folder.role_for(Some(&found), None))).await
            };
            folder.removing(retry_on_conflict(delete)).await
        })
    }

    /// Removes a slot and all its backups for good, as permadeath needs. It works on a full disk,
    /// and on a slot that is already deleted. All that stays is a marker with no game data, by
    /// which [`sync`](Self::sync) erases the other copies.
    pub fn erase(&self, name: &str) -> Reply<()> {
        self.run_on(name, async |folder, name| {
            folder.removing(folder.erase(&name)).await
        })
    }

    /// Gives a slot, with its backups, another name. If this is cut off the save may be under both
    /// names, but never under neither.
    pub fn rename(&self, from: &str, to: &str, options: SaveOptions) -> Reply<Written> {
        let from = from.to_owned();
        self.run_on(to, |folder, to| async move {
            folder.rename(&from, &to, options).await
        })
    }
}

impl SlotFolder {
    async fn delete(
        &self,
        slot: &str,
        found: &SaveFile,
        role: Option<Role>,
    ) -> Result<(), StoreError> {
        let mut backups = self.backup_folder().await?;
        let last = self.last_lineage(slot, Some(found), &backups).await?;
        self.remove(slot, &mut backups, found, role).await?;
        // The marker comes last: if it is lost, the worst is that sync brings the slot back.
        let marked = self.mark(slot, &mut backups, Role::Deleted, last.successor());
        log_tidy_failure(slot, marked.await);
        Ok(())
    }

    /// Deletes the slot's file, and keeps a backup of it if there is a `role` for one.
    pub(super) async fn remove(
        &self,
        slot: &str,
        backups: &mut BackupFolder,
        found: &SaveFile,
        role: Option<Role>,
    ) -> Result<(), StoreError> {
        let remove = || (self.store).delete(&found.path, Some(found.version.clone()));
        let keep = role.map(|role| (found, role));
        let ((), newest) = self.with_backup(slot, backups, keep, remove).await?;
        (self.tidy(backups, slot, None, newest.as_ref(), &mut Vec::new())).await;
        Ok(())
    }

    /// Writes the marker that the slot ended at `lineage`, in place of its earlier markers.
    pub(super) async fn mark(
        &self,
        slot: &str,
        backups: &mut BackupFolder,
        role: Role,
        lineage: Lineage,
    ) -> Result<(), StoreError> {
        let mut marker = SaveGame::default();
        marker.header.lineage = lineage;
        let mut older = backups.of(slot).to_vec();
        older.retain(|file| file.role.is_marker());
        let bytes = self.encode(slot, &marker)?;
        backups
            .add(slot, role, Content::Bytes(&bytes), None)
            .await?;
        for file in &older {
            backups.remove(slot, file).await?;
        }
        Ok(())
    }

    async fn erase(&self, slot: &str) -> Result<(), StoreError> {
        let path = self.index().await?.files.remove(slot);
        let mut backups = self.backup_folder().await?;
        if path.is_none() && backups.of(slot).is_empty() {
            return Err(StoreError::missing(slot));
        }
        let last = self.lineage_to_erase(slot, path.as_ref(), &backups).await?;
        // Backups first, so that after an interruption the slot is still listed, to be erased again.
        backups.clear(slot, Role::is_save).await?;
        if let Some(path) = path {
            self.store.delete(&path, None).await?;
        }
        let marked = self.mark(slot, &mut backups, Role::Erased, last.successor());
        log_tidy_failure(slot, marked.await);
        Ok(())
    }

    async fn lineage_to_erase(
        &self,
        slot: &str,
        path: Option<&StorePath>,
        backups: &BackupFolder,
    ) -> Result<Lineage, StoreError> {
        if let Some(path) = path
            && let Some(lineage) = self.lineage_at(path).await?
        {
            return Ok(lineage);
        }
        self.last_lineage(slot, None, backups).await
    }

    async fn rename(
        &self,
        from: &str,
        to: &str,
        options: SaveOptions,
    ) -> Result<Written, StoreError> {
        let source = self.fetch_slot(from).await?;
        if from == to {
            return Ok(Written {
                lineage: source.verified(from)?.header.lineage,
                size: source.bytes.len() as u64,
                durability: Durability::Durable,
                kept: Vec::new(),
            });
        }
        let saved = (self.write(to, self.incoming(from, &source).await?, options)).await?;
        // A power cut may still undo an unconfirmed write, so the old file is then set aside.
        let unsure = saved.durability == Durability::Unconfirmed;
        (self.delete(from, &source, unsure.then_some(Role::SetAside))).await?;
        if !unsure {
            let ancestry = Ancestry::of(&source.verified(from)?);
            log_tidy_failure(from, self.move_backups(from, to, &ancestry).await);
        }
        Ok(saved)
    }

    /// The backups keep their numbers, so that whatever the rename replaced stays the newest backup.
    async fn move_backups(&self, from: &str, to: &str, moved: &Ancestry) -> Result<(), StoreError> {
        let mut backups = self.backup_folder().await?;
        let files = backups.of(from).to_vec();
        for file in files.iter().rev() {
            if file.role.is_save()
                && let Some(found) = self.fetch(from, &file.path).await?
            {
                (backups.add(to, file.role, Content::Moved(&found), Some(file.number))).await?;
                backups.remove(from, file).await?;
            }
        }
        self.tidy(&mut backups, to, Some(moved), None, &mut Vec::new())
            .await;
        Ok(())
    }
}
