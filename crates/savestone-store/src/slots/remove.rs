//! Taking a slot away: delete, erase and rename.

use savestone_format::{Lineage, SaveGame};

use super::history::Descent;
use super::shelf::{Role, Shelf};
use super::space::{Found, Space, despite_races, tolerate};
use super::write::Incoming;
use crate::{Durability, Reply, SaveOptions, Slots, StoreError, StorePath, Written};

impl Slots {
    /// Removes a slot. Its save becomes a backup, which [`restore`](Self::restore) brings back.
    pub fn delete(&self, name: &str) -> Reply<()> {
        self.run_on(name, |space, name| async move {
            despite_races(|| async {
                let found = space.fetch_slot(&name).await?;
                (space.delete(&name, &found, space.role_for(Some(&found), None))).await
            })
            .await
        })
    }

    /// Removes a slot and all its backups for good, as permadeath needs. It works on a full disk,
    /// and on a slot that is already deleted. All that stays is a marker with no game data, by
    /// which [`sync`](Self::sync) erases the other copies.
    pub fn erase(&self, name: &str) -> Reply<()> {
        self.run_on(name, |space, name| async move { space.erase(&name).await })
    }

    /// Gives a slot, with its backups, another name. If this is cut off the save may be under both
    /// names, but never under neither.
    pub fn rename(&self, from: &str, to: &str, options: SaveOptions) -> Reply<Written> {
        let from = from.to_owned();
        self.run_on(to, |space, to| async move {
            space.rename(&from, &to, options).await
        })
    }
}

impl Space {
    async fn delete(
        &self,
        slot: &str,
        found: &Found,
        role: Option<Role>,
    ) -> Result<(), StoreError> {
        let mut shelf = self.shelf().await?;
        let last = self.last_lineage(slot, Some(found), &shelf).await?;
        self.remove(slot, &mut shelf, found, role).await?;
        // After the file has gone: a lost marker only lets sync bring the slot back.
        let marked = self.mark(slot, &mut shelf, Role::Deleted, last.successor());
        tolerate(slot, marked.await);
        Ok(())
    }

    pub(super) async fn remove(
        &self,
        slot: &str,
        shelf: &mut Shelf,
        found: &Found,
        role: Option<Role>,
    ) -> Result<(), StoreError> {
        let remove = || (self.store).delete(&found.path, Some(found.version.clone()));
        (self.keeping(slot, shelf, role.map(|role| (found, role)), remove)).await?;
        self.tidy(shelf, slot, None, &mut Vec::new()).await;
        Ok(())
    }

    /// Records that the slot's history ended at `lineage`, in place of any earlier record.
    pub(super) async fn mark(
        &self,
        slot: &str,
        shelf: &mut Shelf,
        role: Role,
        lineage: Lineage,
    ) -> Result<(), StoreError> {
        let mut marker = SaveGame::default();
        marker.header.lineage = lineage;
        let older = shelf.clone();
        (self.shelve(shelf, slot, role, &self.encode(slot, &marker)?, None)).await?;
        self.clear_markers(&older, slot).await
    }

    async fn erase(&self, slot: &str) -> Result<(), StoreError> {
        let path = self.path_in(&self.index().await?, slot);
        let mut shelf = self.shelf().await?;
        if path.is_none() && shelf.of(slot).is_empty() {
            return Err(StoreError::missing(slot));
        }
        let last = self.lineage_to_erase(slot, path.as_ref(), &shelf).await?;
        // Backups first, so that an erase that is cut off leaves the slot in sight.
        self.clear_backups(&shelf, slot).await?;
        if let Some(path) = path {
            self.store.delete(&path, None).await?;
        }
        let marked = self.mark(slot, &mut shelf, Role::Erased, last.successor());
        tolerate(slot, marked.await);
        Ok(())
    }

    async fn lineage_to_erase(
        &self,
        slot: &str,
        path: Option<&StorePath>,
        shelf: &Shelf,
    ) -> Result<Lineage, StoreError> {
        if let Some(path) = path
            && let Some(lineage) = self.lineage_at(path).await?
        {
            return Ok(lineage);
        }
        self.last_lineage(slot, None, shelf).await
    }

    pub(super) async fn clear_backups(&self, shelf: &Shelf, slot: &str) -> Result<(), StoreError> {
        for file in shelf.of(slot) {
            if !file.role.is_marker() {
                self.store.delete(&file.path, None).await?;
            }
        }
        Ok(())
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
        let saved = (self.write(to, Incoming::file(from, &source)?, options)).await?;
        // If the new file may yet be lost, so may the only copy.
        let unsure = saved.durability == Durability::Unconfirmed;
        (self.delete(from, &source, unsure.then_some(Role::SetAside))).await?;
        if !unsure {
            let descent = Descent::of(&source.verified(from)?);
            tolerate(from, self.move_backups(from, to, &descent).await);
        }
        Ok(saved)
    }

    /// They keep their numbers, so that whatever the rename replaced stays the newest backup.
    async fn move_backups(&self, from: &str, to: &str, moved: &Descent) -> Result<(), StoreError> {
        let mut shelf = self.shelf().await?;
        let files = shelf.of(from).to_vec();
        for file in files.iter().rev() {
            if !file.role.is_marker()
                && let Some(found) = self.fetch(from, &file.path).await?
            {
                (self.shelve(&mut shelf, to, file.role, &found.bytes, Some(file.number))).await?;
                self.unshelve(&mut shelf, from, file).await?;
            }
        }
        self.tidy(&mut shelf, to, Some(moved), &mut Vec::new())
            .await;
        Ok(())
    }
}
