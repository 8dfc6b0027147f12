//! Ending a playthrough for good.
//!
//! The folder `erased` holds a marker for each time that this was done, named
//! `<playthrough>.<hash>.run`. It is an empty save whose history lists the saves that went, so that
//! sync removes their copies and no progress that was made elsewhere.

use std::collections::BTreeSet;

use bytes::Bytes;
use savestone_format::packs::salvage_slot_file;
use savestone_format::{Header, History, PlaythroughId, SaveGame};

use super::folder::{SlotFolder, retry_on_conflict};
use super::history::unless_unreadable;
use crate::store::list_all;
use crate::{Precondition, Reply, Slots, StoreError, StorePath, VersionToken, names};

const FOLDER: &str = "erased";
const EXTENSION: &str = ".run";

/// A marker's playthrough and file name.
pub(super) type Marker = (PlaythroughId, String);

/// A file that holds a save of some playthrough.
pub(super) struct PlaythroughFile {
    pub(super) slot: String,
    pub(super) is_backup: bool,
    pub(super) header: Header,
    pub(super) history: History,
    path: StorePath,
    version: VersionToken,
}

impl Slots {
    /// Removes every slot and backup of one playthrough for good, and nothing of any other. All that
    /// stays is a marker with no game data, by which [`sync`](Self::sync) removes the other copies.
    ///
    /// On a full disk the saves are still removed. If that leaves no room for the marker either, the
    /// error is [`StoreError::Full`], and a sync may bring the saves back.
    ///
    /// If a file cannot be read, and so may be one of them, the rest are removed and that is the error.
    pub fn erase_playthrough(&self, playthrough: PlaythroughId) -> Reply<()> {
        self.run(|folder| async move {
            folder
                .removing(retry_on_conflict(|| folder.erase_playthrough(playthrough)))
                .await
        })
    }
}

impl SlotFolder {
    async fn erase_playthrough(&self, playthrough: PlaythroughId) -> Result<(), StoreError> {
        // The default id means that a save has no playthrough.
        let is_wanted = |id| id == playthrough && id != PlaythroughId::default();
        let (saves, all_read) = self.saves_of(is_wanted).await?;
        if saves.is_empty() {
            return all_read;
        }
        let mut game = SaveGame::default();
        game.header.playthrough = playthrough;
        let history = History::union(saves.iter().map(|save| &save.history));
        game.stored_history = Some(history.describing(&game.header));
        let bytes = self.encode(FOLDER, &game)?;
        let file = format!("{playthrough}.{:016x}{EXTENSION}", names::hash(&bytes));

        // The marker is written first, since it cannot be made again once the saves are gone. If
        // that fails, as on a full disk, it is tried again after the saves have freed some room.
        let marked = self.put_marker(&file, bytes.clone()).await;
        for save in &saves {
            self.remove_playthrough_file(save).await?;
        }
        if marked.is_err() {
            self.put_marker(&file, bytes).await?;
        }
        all_read
    }

    /// The files of the wanted playthroughs, and the first failure to read a file. Backups come
    /// first, so that after an interrupted removal the slots are still listed.
    pub(super) async fn saves_of(
        &self,
        is_wanted: impl Fn(PlaythroughId) -> bool,
    ) -> Result<(Vec<PlaythroughFile>, Result<(), StoreError>), StoreError> {
        let backups = self.backup_folder().await?;
        let saves = (backups.saves()).map(|(slot, file)| (slot.clone(), file.path.clone(), true));
        let slots = self.index().await?.files.into_iter();
        let files: Vec<_> = saves
            .chain(slots.map(|(slot, path)| (slot, path, false)))
            .collect();
        let (mut saves, mut all_read) = (Vec::new(), Ok(()));
        for (slot, path, is_backup) in files {
            match self.identify(&slot, &path, &is_wanted).await {
                Ok(Some((header, history, version))) => saves.push(PlaythroughFile {
                    slot,
                    is_backup,
                    header,
                    history,
                    path,
                    version,
                }),
                // A file over the limits cannot have been written by this game.
                Ok(None) | Err(StoreError::Refused { .. }) => {}
                Err(error @ (StoreError::Io { .. } | StoreError::Busy { .. })) => {
                    all_read = all_read.and(Err(error));
                }
                Err(error) => return Err(error),
            }
        }
        Ok((saves, all_read))
    }

    /// The file's header, history and version, if it holds a save of a wanted playthrough.
    async fn identify(
        &self,
        slot: &str,
        path: &StorePath,
        is_wanted: impl Fn(PlaythroughId) -> bool,
    ) -> Result<Option<(Header, History, VersionToken)>, StoreError> {
        let Some(peek) = self.peek(path).await? else {
            return Ok(None);
        };
        let header = peek.summary.as_ref().ok().map(|it| it.header().clone());
        if header.as_ref().is_some_and(|it| !is_wanted(it.playthrough)) {
            return Ok(None);
        }
        if let Some(outline) = unless_unreadable(self.outline_from(path, &peek).await)? {
            return Ok(Some((
                outline.header,
                outline.ancestry.history,
                peek.chunk.version,
            )));
        }
        // The file is damaged, but counts if a salvage could bring the playthrough back from it.
        let found = match self.fetch(slot, path).await {
            // The rest is unreadable, but the header names the playthrough.
            Err(_) if header.is_some() => None,
            found => found?,
        };
        let salvaged = found.and_then(|it| salvage_slot_file(it.bytes, &self.settings.read).ok());
        let known = match salvaged.map(|(it, _)| it.game) {
            Some(game) => Some((game.history(), game.header)),
            None => header.map(|header| (History::of(&header, None), header)),
        };
        let wanted = known.filter(|(_, header)| is_wanted(header.playthrough));
        Ok(wanted.map(|(history, header)| (header, history, peek.chunk.version)))
    }

    pub(super) async fn remove_playthrough_file(
        &self,
        save: &PlaythroughFile,
    ) -> Result<(), StoreError> {
        (self.store.delete(&save.path, Some(save.version.clone()))).await
    }

    pub(super) async fn markers(&self) -> Result<BTreeSet<Marker>, StoreError> {
        let files = list_all(&*self.store, &self.path.child(FOLDER)).await?;
        let parse = |file: String| {
            let (playthrough, _) = file.strip_suffix(EXTENSION)?.split_once('.')?;
            Some((playthrough.parse().ok()?, file))
        };
        Ok(files.objects.into_iter().filter_map(parse).collect())
    }

    /// A marker's bytes and the history that it holds, or `None` if it cannot be read.
    pub(super) async fn read_marker(
        &self,
        file: &str,
    ) -> Result<Option<(Bytes, History)>, StoreError> {
        let found = self.fetch(file, &self.path.child(FOLDER).child(file)).await;
        Ok(unless_unreadable(found)?.and_then(|it| Some((it.bytes, it.game.ok()?.history()))))
    }

    pub(super) async fn put_marker(&self, file: &str, bytes: Bytes) -> Result<(), StoreError> {
        let path = self.path.child(FOLDER).child(file);
        let written = self.store.put(&path, bytes, Precondition::Always);
        written.await.map(drop)
    }
}
