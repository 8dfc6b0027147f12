//! Putting a save in a slot: check that it may be replaced, give the save its lineage, back up the
//! old file, replace it, and rotate the backups.

use bytes::Bytes;
use savestone_format::{History, Lineage, LineageOrder, SaveGame};

use super::backup_folder::{BackupFile, BackupFolder, Content, Role};
use super::folder::{SaveFile, SlotFolder, log_tidy_failure, retry_on_conflict};
use super::history::Ancestry;
use super::index::Index;
use super::order;
use super::packed::Layout;
use super::rotation::NewBackup;
use crate::packs::{Compaction, Missing};
use crate::{
    Backup, Durability, Overwrite, Precondition, Reply, SaveOptions, Slots, StoreError, StorePath,
    Written,
};

impl Slots {
    /// Writes `game` to a slot, stamped with a lineage that follows the slot's. Encoding and
    /// compression happen in the background too. On an error the slot and its backups are as they
    /// were, except that after [`StoreError::Offline`] the write may yet take effect.
    ///
    /// If neither the settings nor `options` give this build's versions, the too-new guard uses
    /// those in `game`'s header.
    pub fn save(&self, name: &str, game: SaveGame, options: SaveOptions) -> Reply<Written> {
        self.run_on(name, |folder, name| async move {
            let implied = (folder.versions().is_none()).then(|| game.header.versions.clone());
            let folder = folder.with_versions(implied);
            (folder.write(&name, Incoming::new(game), options)).await
        })
    }

    /// Verifies a file, such as one from [`export`](Self::export), and writes it to a slot.
    pub fn import(
        &self,
        name: &str,
        file: impl Into<Bytes>,
        options: SaveOptions,
    ) -> Reply<Written> {
        let file = file.into();
        self.run_on(name, |folder, name| async move {
            let game = SaveGame::from_bytes(file.clone(), &folder.settings.read)
                .map_err(|error| StoreError::reading(&name, error))?;
            let incoming = Incoming {
                file: Some(file),
                ..Incoming::new(game)
            };
            folder.write(&name, incoming, options).await
        })
    }

    /// Verifies the slot `from` and writes it to the slot `to`.
    pub fn copy(&self, from: &str, to: &str, options: SaveOptions) -> Reply<Written> {
        let from = from.to_owned();
        self.run_on(to, |folder, to| async move {
            let source = folder.fetch_slot(&from).await?;
            (folder.write(&to, folder.incoming(&from, &source).await?, options)).await
        })
    }

    /// Verifies a backup and writes it to the slot `to`, usually [`Backup::slot`]. What that slot
    /// held becomes a backup in turn. It is the player's choice, so "continue" then finds it.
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
        let (slot, path) = (backup.slot.clone(), backup.path().clone());
        self.run_on(to, |folder, to| async move {
            let Some(found) = folder.fetch(&slot, &path).await? else {
                return Err(StoreError::MissingBackup { slot });
            };
            folder
                .write(&to, folder.incoming(&slot, &found).await?, options.latest())
                .await
        })
    }

    /// Makes the slot's save the one that "continue" finds, as when the player has picked one side
    /// of a [`Fork`](crate::Fork). The next sync tells the other devices.
    pub fn choose(&self, name: &str) -> Reply<Written> {
        self.copy(name, name, SaveOptions::default().latest())
    }
}

/// A save on its way into a slot.
pub(super) struct Incoming {
    game: SaveGame,
    /// The file that it was read from, if it is imported, copied or restored.
    file: Option<Bytes>,
    /// Whether that file has packs. It keeps them, whatever the settings say.
    has_packs: bool,
}

impl Incoming {
    pub(super) fn new(game: SaveGame) -> Self {
        Self {
            game,
            file: None,
            has_packs: false,
        }
    }

    /// An existing file is written unchanged, unless sync would then take it for older than `parent`,
    /// which it replaces.
    fn unchanged_after(&self, parent: &Lineage) -> Option<&Bytes> {
        let own = &self.game.header.lineage;
        let is_first = parent.generation() == 0 && own.generation() > 0;
        (self.file.as_ref()).filter(|_| is_first || own.compare(parent) == LineageOrder::Ahead)
    }
}

/// A slot as a writer found it.
pub(super) struct Target {
    pub(super) path: StorePath,
    /// Holds while the slot stays as it was found.
    pub(super) unchanged: Precondition,
    pub(super) current: Option<SaveFile>,
}

impl Target {
    pub(super) fn new(path: StorePath, current: Option<SaveFile>) -> Self {
        let version = current.as_ref().map(|found| found.version.clone());
        Self {
            path,
            unchanged: version.map_or(Precondition::Absent, Precondition::Version),
            current,
        }
    }
}

impl SlotFolder {
    pub(super) async fn incoming(
        &self,
        slot: &str,
        found: &SaveFile,
    ) -> Result<Incoming, StoreError> {
        Ok(Incoming {
            game: self.with_packs(slot, found).await?,
            file: Some(found.bytes.clone()),
            has_packs: found.packs.is_some(),
        })
    }

    pub(super) async fn write(
        &self,
        slot: &str,
        mut incoming: Incoming,
        mut options: SaveOptions,
    ) -> Result<Written, StoreError> {
        let folder = self.clone().with_versions(options.versions.take());
        let index = folder.index().await?;
        if options.latest && !Ancestry::of(&incoming.game).is_anonymous {
            let next = folder.next_order(&index).await?;
            // An existing save is being picked by the player. Its bytes lack the new order.
            let order = (incoming.file.take()).map_or(next, |_| order::of_choice(next));
            order::raise(&mut incoming.game, order);
        }
        let missing = if options.force {
            Missing::Keep
        } else {
            Missing::Refuse
        };
        let uses_packs = folder.settings.uses_packs || incoming.has_packs;
        let layout = |compaction| match uses_packs {
            true => Layout::Packs(compaction, missing),
            false => Layout::OneFile,
        };
        let mut written = (folder.retry_write(
            slot,
            &incoming,
            &options,
            layout(Compaction::Run),
            Some(index),
        ))
        .await;
        if uses_packs
            && incoming.game.packed.is_some()
            && matches!(written, Err(StoreError::Full { .. }))
        {
            // Unused packs, or the compaction itself, may have taken the room that the save needs.
            folder.collect_packs().await;
            written =
                (folder.retry_write(slot, &incoming, &options, layout(Compaction::Skip), None))
                    .await;
        }
        // A power cut may yet bring back the save that an unconfirmed one has replaced.
        if (written.as_ref()).is_ok_and(|it| it.durability == Durability::Durable) {
            folder.collect_packs().await;
        }
        written
    }

    async fn retry_write(
        &self,
        slot: &str,
        incoming: &Incoming,
        options: &SaveOptions,
        layout: Layout,
        mut index: Option<Index>,
    ) -> Result<Written, StoreError> {
        // Only the first attempt uses the listing: a conflict means that the folder has changed.
        let mut attempt = || self.try_write(slot, incoming, options, layout, index.take());
        match options.overwrite {
            Overwrite::Only(_) | Overwrite::Known(_) => attempt().await,
            _ => retry_on_conflict(attempt).await,
        }
    }

    async fn try_write(
        &self,
        slot: &str,
        incoming: &Incoming,
        options: &SaveOptions,
        layout: Layout,
        index: Option<Index>,
    ) -> Result<Written, StoreError> {
        let target = self.target(slot, options, index).await?;
        let current = target.current.as_ref();
        match &options.overwrite {
            Overwrite::Never if current.is_some() => {
                return Err(StoreError::Exists { slot: slot.into() });
            }
            Overwrite::Only(lineage) if current.and_then(SaveFile::lineage) != Some(lineage) => {
                return Err(StoreError::conflict(slot));
            }
            _ => {}
        }
        if let Some(current) = current.filter(|_| !options.force) {
            self.refuse_too_new(slot, current)?;
        }
        let ancestry = Ancestry::of(&incoming.game);
        if let (Overwrite::Known(seen), Some(current)) = (&options.overwrite, current)
            && let Some(there) = self.history_in(slot, current).await
            && !(ancestry.history.came_from(&there) || seen.iter().any(|it| it.came_from(&there)))
        {
            return Err(StoreError::conflict(slot));
        }

        let mut backups = self.backup_folder().await?;
        let parent = self.last_lineage(slot, current, &backups).await?;
        let mut game = incoming.game.clone();
        let (bytes, packs) = match incoming.unchanged_after(&parent) {
            Some(file) => (file.clone(), None),
            None => {
                game.header.lineage = parent.successor();
                self.encode_save(slot, &game, layout).await?
            }
        };
        let (size, role) = (bytes.len() as u64, self.role_for(current, Some(&ancestry)));
        let committed = (self.commit(slot, &target, &mut backups, (bytes, ancestry), role)).await;
        let (durability, kept) = match (committed, packs) {
            (Err(error @ StoreError::Full { .. }), Some(packs)) => {
                packs.undo_compaction();
                return Err(error);
            }
            (Ok((Durability::Durable, kept)), Some(packs)) => (packs.durability, kept),
            (committed, _) => committed?,
        };
        let lineage = game.header.lineage;
        Ok(Written {
            lineage,
            size,
            durability,
            kept,
        })
    }

    /// The history of the newest save of the slot that can still be loaded.
    async fn history_in(&self, slot: &str, current: &SaveFile) -> Option<History> {
        match &current.game {
            Ok(game) => Some(game.history()),
            Err(_) => Some(self.newest_good_backup(slot).await?.1.history()),
        }
    }

    /// Reads what the slot holds now. It lists the folder unless it is given an `index`.
    async fn target(
        &self,
        slot: &str,
        options: &SaveOptions,
        index: Option<Index>,
    ) -> Result<Target, StoreError> {
        let mut index = match index {
            Some(index) => index,
            None => self.index().await?,
        };
        let Some(path) = index.files.remove(slot) else {
            return Ok(Target::new(index.add(slot)?, None));
        };
        match self.fetch(slot, &path).await {
            Ok(current) => Ok(Target::new(path, current)),
            Err(StoreError::Io { .. } | StoreError::Refused { .. })
                if options.force && matches!(options.overwrite, Overwrite::Any) =>
            {
                let mut target = Target::new(path, None);
                target.unchanged = Precondition::Always;
                Ok(target)
            }
            Err(error) => Err(error),
        }
    }

    /// The latest point of the slot's history that can still be read, even if the slot is gone.
    pub(super) async fn last_lineage(
        &self,
        slot: &str,
        current: Option<&SaveFile>,
        backups: &BackupFolder,
    ) -> Result<Lineage, StoreError> {
        if let Some(lineage) = current.and_then(SaveFile::lineage) {
            return Ok(lineage.clone());
        }
        for file in backups.of(slot) {
            if file.role != Role::SetAside
                && let Some(lineage) = self.lineage_at(&file.path).await?
            {
                return Ok(lineage);
            }
        }
        Ok(Lineage::default())
    }

    /// `None` if the file is gone or its header cannot be read.
    pub(super) async fn lineage_at(&self, path: &StorePath) -> Result<Option<Lineage>, StoreError> {
        match self.peek(path).await {
            Ok(peek) => Ok(peek.and_then(|peek| Some(peek.summary.ok()?.into_header().lineage))),
            Err(StoreError::Io { .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// How a file is kept, if at all, when `successor` replaces it or it is deleted.
    pub(super) fn role_for(
        &self,
        current: Option<&SaveFile>,
        successor: Option<&Ancestry>,
    ) -> Option<Role> {
        let current = current?;
        let game = match &current.game {
            Ok(game) if self.game_too_new(game).is_none() => game,
            _ => return Some(Role::SetAside),
        };
        if self.settings.kept() > 0
            && successor.is_some_and(|it| !it.supersedes(&Ancestry::of(game)))
        {
            return Some(Role::Kept);
        }
        (self.settings.backups > 0).then_some(Role::Earlier)
    }

    /// Replaces the target with a save, keeping what it held in `role`. Gives the kept saves.
    pub(super) async fn commit(
        &self,
        slot: &str,
        target: &Target,
        backups: &mut BackupFolder,
        (bytes, ancestry): (Bytes, Ancestry),
        role: Option<Role>,
    ) -> Result<(Durability, Vec<Backup>), StoreError> {
        let replace = || (self.store).put(&target.path, bytes, target.unchanged.clone());
        let keep = target.current.as_ref().zip(role);
        let (durability, newest) = self.with_backup(slot, backups, keep, replace).await?;
        self.note_order(ancestry.history.order());
        let mut kept = Vec::new();
        if let Some(newest) = newest.as_ref().filter(|it| it.file.role == Role::Kept) {
            kept.push(Backup::verified(slot, &newest.file, newest.source));
        }
        log_tidy_failure(slot, backups.clear(slot, Role::is_marker).await);
        (self.tidy(backups, slot, Some(&ancestry), newest.as_ref(), &mut kept)).await;
        Ok((durability, kept))
    }

    /// Rotates the slot's backups and bounds the kept saves. Afterwards `kept` holds the saves
    /// that were newly kept and are still there.
    pub(super) async fn tidy(
        &self,
        backups: &mut BackupFolder,
        slot: &str,
        current: Option<&Ancestry>,
        newest: Option<&NewBackup<'_>>,
        kept: &mut Vec<Backup>,
    ) {
        log_tidy_failure(
            slot,
            self.rotate(backups, slot, current, newest, kept).await,
        );
        log_tidy_failure(slot, self.bound_kept(backups, slot).await);
        kept.retain(|backup| backups.of(slot).iter().any(|it| it.path == *backup.path()));
    }

    /// Backs up the file in `keep`, and only then starts the `change` that replaces or deletes it.
    /// Gives the backup too.
    pub(super) async fn with_backup<'a, T>(
        &self,
        slot: &str,
        backups: &mut BackupFolder,
        keep: Option<(&'a SaveFile, Role)>,
        change: impl FnOnce() -> Reply<T>,
    ) -> Result<(T, Option<NewBackup<'a>>), StoreError> {
        let Some((found, role)) = keep else {
            return Ok((change().await?, None));
        };
        let (copy, made) = backups.add(slot, role, Content::Moved(found), None).await?;
        let result = change().await;
        // After `Offline` the change may still take effect, and the backup is then the only copy.
        if !matches!(result, Ok(_) | Err(StoreError::Offline { .. })) {
            self.undo_backup(&copy, found).await;
        }
        Ok((
            result?,
            Some(NewBackup {
                file: copy,
                made,
                source: found,
            }),
        ))
    }

    /// A write that failed may have taken effect, so the copy goes only if the original is
    /// seen to be there. Otherwise the next rotation removes it as a duplicate.
    async fn undo_backup(&self, copy: &BackupFile, original: &SaveFile) {
        let now = self.store.read(&original.path, 0..0).await;
        if matches!(now, Ok(Some(chunk)) if chunk.version == original.version)
            && let Err(error) = self.store.delete(&copy.path, None).await
        {
            tracing::debug!(%error, "a spare backup stays until the next save");
        }
    }
}
