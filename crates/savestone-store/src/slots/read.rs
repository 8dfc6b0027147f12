//! Loading a slot, whole or in part.

use bytes::Bytes;
use savestone_format::{Record, Salvage, SaveGame, Thumbnail};

use super::folder::{Peek, SaveFile, SlotFolder, retry_on_conflict};
use super::packed::Layout;
use crate::{Backup, Fallback, LoadOptions, Loaded, Reply, Slots, StoreError, StorePath};

impl Slots {
    /// Reads a slot and verifies every checksum. If it is damaged, the error names the part and the
    /// newest good backup, which [`LoadOptions::fall_back()`] loads instead. No save is changed.
    ///
    /// Of a save with [packs](Self::with_packs), it verifies the slot file and the table of each pack.
    /// A region is verified when it is read.
    pub fn load(&self, name: &str, options: LoadOptions) -> Reply<Loaded> {
        self.run_on(name, |folder, name| async move {
            let folder = folder.with_versions(options.versions);
            folder.load(&name, options.fall_back).await
        })
    }

    /// Reads only the slot's thumbnail, which a too-new or cut-short save may have too.
    pub fn thumbnail(&self, name: &str) -> Reply<Option<Thumbnail>> {
        self.run_on(name, |folder, name| async move {
            retry_on_conflict(|| folder.thumbnail(&name)).await
        })
    }

    /// Reads only one static model's record, or `None` if the save has none with that id.
    pub fn read_static(&self, name: &str, id: &str) -> Reply<Option<Record>> {
        let id = id.to_owned();
        self.run_on(name, |folder, name| async move {
            retry_on_conflict(|| folder.read_static(&name, &id)).await
        })
    }

    /// The slot's file exactly as it is, even if damaged: to hand to the player, or to support.
    /// [`import`](Self::import) takes it back. A save with packs is made into one file that holds it all.
    pub fn export(&self, name: &str) -> Reply<Bytes> {
        self.run_on(name, |folder, name| async move {
            retry_on_conflict(|| async {
                let found = folder.fetch_slot(&name).await?;
                if found.packs.is_none() {
                    return Ok(found.bytes);
                }
                let game = folder.with_packs(&name, &found).await?;
                Ok(folder.encode_save(&name, &game, Layout::OneFile).await?.0)
            })
            .await
        })
    }

    /// Reads every section of a damaged slot that still verifies, and says what was lost. The file
    /// is not changed, and saving the result over it sets it aside.
    pub fn salvage(&self, name: &str) -> Reply<Salvage> {
        self.run_on(name, |folder, name| async move {
            let bytes = folder.fetch_slot(&name).await?.bytes;
            Ok(folder
                .salvage(&name, bytes, || folder.pack_folder())
                .await?
                .0)
        })
    }
}

impl SlotFolder {
    pub(super) async fn load(&self, slot: &str, fall_back: bool) -> Result<Loaded, StoreError> {
        let read = || async { self.loadable(slot, &self.fetch_slot(slot).await?).await };
        let mut cause = match retry_on_conflict(read).await {
            Ok(game) => {
                return Ok(Loaded {
                    game,
                    fallback: None,
                });
            }
            Err(cause) => cause,
        };
        let offer = match &mut cause {
            StoreError::Damaged { backup, .. } | StoreError::Foreign { backup, .. } => backup,
            // A bad sector shows as a failed read.
            StoreError::Io { .. } if fall_back => &mut None,
            StoreError::Packs { faults, .. }
                if fall_back && faults.iter().any(|it| it.problem.is_damage()) =>
            {
                &mut None
            }
            _ => return Err(cause),
        };
        let Some((backup, game)) = self.newest_good_backup(slot).await else {
            return Err(cause);
        };
        *offer = Some(Box::new(backup.clone()));
        if !fall_back {
            return Err(cause);
        }
        tracing::warn!(slot, %cause, "loaded a backup");
        let fallback = Some(Fallback { backup, cause });
        Ok(Loaded { game, fallback })
    }

    async fn loadable(&self, slot: &str, found: &SaveFile) -> Result<SaveGame, StoreError> {
        self.refuse_too_new(slot, found)?;
        self.with_packs(slot, found).await
    }

    /// The newest backup that loads. Errors are ignored: the caller has a more useful one to report.
    pub(super) async fn newest_good_backup(&self, slot: &str) -> Option<(Backup, SaveGame)> {
        for file in self.backup_folder().await.ok()?.earlier(slot) {
            if let Ok(Some(found)) = self.fetch(slot, &file.path).await
                && let Ok(game) = self.loadable(slot, &found).await
            {
                return Some((Backup::verified(slot, file, &found), game));
            }
        }
        None
    }

    async fn peek_slot(&self, slot: &str) -> Result<(StorePath, Peek), StoreError> {
        let path = self.locate(slot).await?;
        let peek = self.peek(&path).await?;
        Ok((path, peek.ok_or_else(|| StoreError::missing(slot))?))
    }

    async fn thumbnail(&self, slot: &str) -> Result<Option<Thumbnail>, StoreError> {
        let unreadable = |error| StoreError::reading(slot, error);
        let (path, peek) = self.peek_slot(slot).await?;
        let summary = peek.summary.map_err(unreadable)?;
        let Some(range) = summary.thumbnail_range() else {
            return Ok(None);
        };
        let bytes = self.read_more(&path, &peek.chunk, range).await?;
        let thumbnail = summary.read_thumbnail(bytes, &self.settings.read);
        thumbnail.map(Some).map_err(unreadable)
    }

    async fn read_static(&self, slot: &str, id: &str) -> Result<Option<Record>, StoreError> {
        let (unreadable, options) = (
            |error| StoreError::reading(slot, error),
            &self.settings.read,
        );
        let (path, peek) = self.peek_slot(slot).await?;
        let summary = self.usable(&peek).map_err(unreadable)?;
        let bytes = (self.read_more(&path, &peek.chunk, summary.index_range())).await?;
        let index = summary.read_index(bytes, options).map_err(unreadable)?;
        let Some(range) = index.static_range(id) else {
            return Ok(None);
        };
        let bytes = self.read_more(&path, &peek.chunk, range).await?;
        (index.read_static(id, bytes, options).map(Some)).map_err(unreadable)
    }
}
