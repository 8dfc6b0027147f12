//! One folder of slots, and the reads that every operation starts from.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use savestone_format::{
    FormatError, Header, Lineage, ReadOptions, SaveGame, Summary, TooNew, Versions, WriteOptions,
};

use super::index::Index;
use crate::{Chunk, Slots, Store, StoreError, StorePath, VersionToken, names};

/// How often an operation starts again because another writer got there first.
pub(super) const TRIES: usize = 32;

#[derive(Clone)]
pub(super) struct Settings {
    pub(super) backups: usize,
    pub(super) kept: Option<usize>,
    pub(super) versions: Option<Versions>,
    pub(super) read: ReadOptions,
    /// Otherwise `read` follows `write`.
    pub(super) read_was_given: bool,
    pub(super) write: WriteOptions,
}

impl Settings {
    /// The bound on kept saves. A game that wants no backups wants none of these, unless it says so.
    pub(super) fn kept(&self) -> usize {
        let default = if self.backups == 0 {
            0
        } else {
            Slots::DEFAULT_KEPT
        };
        self.kept.unwrap_or(default)
    }
}

#[derive(Clone)]
pub(super) struct SlotFolder {
    pub(super) store: Arc<dyn Store>,
    pub(super) path: StorePath,
    /// Whether its files are data files, and not saves of a game.
    pub(super) holds_data: bool,
    pub(super) settings: Arc<Settings>,
    /// By folder, the highest place in the order of saves that has been seen.
    pub(super) last_orders: Arc<Mutex<HashMap<StorePath, u64>>>,
}

/// The start of a file.
pub(super) struct Peek {
    pub(super) chunk: Chunk,
    pub(super) summary: Result<Summary, FormatError>,
}

/// A whole file, and what verifying it gave.
pub(super) struct SaveFile {
    pub(super) path: StorePath,
    pub(super) version: VersionToken,
    pub(super) bytes: Bytes,
    /// A damaged file may still have one.
    pub(super) header: Option<Header>,
    pub(super) game: Result<SaveGame, FormatError>,
}

impl SaveFile {
    pub(super) fn lineage(&self) -> Option<&Lineage> {
        self.header.as_ref().map(|header| &header.lineage)
    }

    pub(super) fn too_new(&self, ours: Option<&Versions>) -> Option<TooNew> {
        match &self.game {
            Err(FormatError::TooNew(reason)) => Some(reason.clone()),
            _ => self.header.as_ref()?.versions.newer_than(ours?),
        }
    }

    pub(super) fn verified(&self, slot: &str) -> Result<SaveGame, StoreError> {
        (self.game.clone()).map_err(|error| StoreError::reading(slot, error))
    }
}

impl SlotFolder {
    /// With an operation's own versions, where it has any, in place of the settings'.
    pub(super) fn with_versions(mut self, versions: Option<Versions>) -> Self {
        if versions.is_some() {
            Arc::make_mut(&mut self.settings).versions = versions;
        }
        self
    }

    pub(super) fn versions(&self) -> Option<&Versions> {
        self.settings.versions.as_ref()
    }

    pub(super) async fn index(&self) -> Result<Index, StoreError> {
        Index::read(self).await
    }

    /// Each slot's name and file, sorted by name.
    pub(super) async fn slot_files(&self) -> Result<Vec<(String, StorePath)>, StoreError> {
        let files = self.index().await?.files.into_iter();
        Ok((files.map(|(name, file)| (name, self.path.child(&file)))).collect())
    }

    pub(super) fn path_in(&self, index: &Index, slot: &str) -> Option<StorePath> {
        index.files.get(slot).map(|file| self.path.child(file))
    }

    pub(super) async fn locate(&self, slot: &str) -> Result<StorePath, StoreError> {
        names::check(slot)?;
        // Some file systems leave a file out of a long listing while it is being replaced.
        for _ in 0..2 {
            if let Some(path) = self.path_in(&self.index().await?, slot) {
                return Ok(path);
            }
        }
        Err(StoreError::missing(slot))
    }

    pub(super) async fn peek(&self, path: &StorePath) -> Result<Option<Peek>, StoreError> {
        // This holds all but the longest headers.
        let mut chunk = self.store.read(path, 0..Summary::PREFIX_LEN).await?;
        let options = &self.settings.read;
        // A loop, because the second read may meet a newer file with a longer header.
        while let Some(Chunk { bytes, size, .. }) = &chunk
            && let Ok(needed) = Summary::needed_len(bytes, &options.limits)
            && needed.min(*size) > bytes.len() as u64
        {
            let longer = self.store.read(path, 0..needed).await?;
            if longer == std::mem::replace(&mut chunk, longer.clone()) {
                break;
            }
        }
        Ok(chunk.map(|chunk| Peek {
            summary: Summary::read(&chunk.bytes, options),
            chunk,
        }))
    }

    /// More of the file that was peeked at, or a conflict if it has changed since.
    pub(super) async fn read_more(
        &self,
        path: &StorePath,
        peek: &Chunk,
        range: Range<u64>,
    ) -> Result<Bytes, StoreError> {
        let chunk = self.store.read(path, range).await?;
        (chunk.filter(|chunk| chunk.version == peek.version))
            .map(|chunk| chunk.bytes)
            .ok_or_else(|| StoreError::conflict(path.as_str()))
    }

    pub(super) async fn fetch(
        &self,
        slot: &str,
        path: &StorePath,
    ) -> Result<Option<SaveFile>, StoreError> {
        let options = &self.settings.read;
        let max = options.limits.max_file_bytes;
        // The size comes first, so that a file over the limit is never held in memory.
        let mut chunk = self.store.read(path, 0..Summary::PREFIX_LEN).await?;
        if matches!(&chunk, Some(c) if c.size <= max && c.size > c.bytes.len() as u64) {
            chunk = self.store.read(path, 0..max).await?;
        }
        let Some(chunk) = chunk else { return Ok(None) };
        (options.limits.check_file_len(chunk.size))
            .map_err(|error| StoreError::reading(slot, error))?;
        Ok(Some(SaveFile {
            path: path.clone(),
            version: chunk.version,
            header: (Summary::read(&chunk.bytes, options).ok()).map(Summary::into_header),
            game: SaveGame::from_bytes(chunk.bytes.clone(), options),
            bytes: chunk.bytes,
        }))
    }

    pub(super) async fn fetch_slot(&self, slot: &str) -> Result<SaveFile, StoreError> {
        let found = self.fetch(slot, &self.locate(slot).await?).await?;
        found.ok_or_else(|| StoreError::missing(slot))
    }

    pub(super) fn encode(&self, slot: &str, game: &SaveGame) -> Result<Bytes, StoreError> {
        let bytes = game.to_bytes(&self.settings.write);
        bytes.map(Bytes::from).map_err(|source| StoreError::Encode {
            slot: slot.into(),
            source,
        })
    }
}

/// Starts `attempt` again each time that it loses a race, up to a bound.
pub(super) async fn retry_on_conflict<T, F>(attempt: impl Fn() -> F) -> Result<T, StoreError>
where
    F: Future<Output = Result<T, StoreError>>,
{
    for _ in 1..TRIES {
        match attempt().await {
            Err(StoreError::Conflict { location }) => tracing::debug!(location, "lost a race"),
            result => return result,
        }
    }
    attempt().await
}

/// For tidying after an operation has taken effect, when an error would say that it had not.
pub(super) fn log_tidy_failure(slot: &str, result: Result<(), StoreError>) {
    if let Err(error) = result {
        tracing::warn!(slot, %error, "the slot was changed, but its backups were not tidied");
    }
}
