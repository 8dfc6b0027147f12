//! One folder of slots, and the reads that every operation starts from.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, Weak};

use bytes::Bytes;
use savestone_format::packs::{PackList, read_slot_file};
use savestone_format::{
    FormatError, Header, Lineage, ReadOptions, SaveGame, Summary, TooNew, Versions, WriteOptions,
};

use crate::packs::{PackFolder, Roots};
use crate::{Chunk, Store, StoreError, StorePath, VersionToken};

/// The subfolders that hold the profiles and the data files.
pub(super) const PROFILES: &str = "profiles";
pub(super) const DATA: &str = "data";

pub(super) const DEFAULT_KEPT: usize = 10;

/// How often an operation starts again because another writer got there first.
pub(super) const TRIES: usize = 32;

#[derive(Clone)]
pub(super) struct Settings {
    pub(super) backups: usize,
    /// The bound on kept saves, if the game set one.
    pub(super) kept: Option<usize>,
    pub(super) versions: Option<Versions>,
    /// Finds what is too new in a save whose header does not show it.
    pub(super) inner_versions: fn(&SaveGame, &Versions) -> Option<TooNew>,
    pub(super) read: ReadOptions,
    /// Whether the game set `read`. If it did not, `read` is derived from `write`.
    pub(super) read_was_given: bool,
    pub(super) write: WriteOptions,
    pub(super) uses_packs: bool,
}

impl Settings {
    /// The bound on kept saves. A game that wants no backups wants none of these, unless it says so.
    pub(super) fn kept(&self) -> usize {
        let default = if self.backups == 0 { 0 } else { DEFAULT_KEPT };
        self.kept.unwrap_or(default)
    }
}

/// One folder of slots in a store. Each other module of `slots` adds the methods for its own job.
#[derive(Clone)]
pub(super) struct SlotFolder {
    pub(super) store: Arc<dyn Store>,
    pub(super) path: StorePath,
    /// Whether its files are data files, and not saves of a game.
    pub(super) holds_data: bool,
    pub(super) settings: Arc<Settings>,
    /// The highest [order](savestone_format::History::order) seen in each folder of the store.
    pub(super) last_orders: Arc<Mutex<HashMap<StorePath, u64>>>,
    /// Each folder of the store that is known to have packs.
    pub(super) packs: Arc<Mutex<HashMap<StorePath, KnownPacks>>>,
}

#[derive(Default)]
pub(super) struct KnownPacks {
    pub(super) folder: Weak<PackFolder>,
    /// What each save was last found to need.
    pub(super) roots: Roots,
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
    /// A damaged file may still have a readable header.
    pub(super) header: Option<Header>,
    /// It lacks what `packs` hold.
    pub(super) game: Result<SaveGame, FormatError>,
    pub(super) packs: Option<PackList>,
}

impl SaveFile {
    pub(super) fn lineage(&self) -> Option<&Lineage> {
        self.header.as_ref().map(|header| &header.lineage)
    }

    pub(super) fn verified(&self, slot: &str) -> Result<SaveGame, StoreError> {
        (self.game.clone()).map_err(|error| StoreError::reading(slot, error))
    }
}

impl SlotFolder {
    /// Overrides this build's versions for one operation. `None` keeps those of the settings.
    pub(super) fn with_versions(mut self, versions: Option<Versions>) -> Self {
        if versions.is_some() {
            Arc::make_mut(&mut self.settings).versions = versions;
        }
        self
    }

    pub(super) fn versions(&self) -> Option<&Versions> {
        self.settings.versions.as_ref()
    }

    /// Why the save with this header is too new for this build, if it is.
    pub(super) fn too_new(&self, header: &Header) -> Option<TooNew> {
        header.versions.newer_than(self.versions()?)
    }

    /// Why this whole save is too new for this build, if it is.
    pub(super) fn game_too_new(&self, game: &SaveGame) -> Option<TooNew> {
        (self.too_new(&game.header))
            .or_else(|| (self.settings.inner_versions)(game, self.versions()?))
    }

    pub(super) fn refuse_too_new(&self, slot: &str, found: &SaveFile) -> Result<(), StoreError> {
        let reason = match &found.game {
            Err(FormatError::TooNew(reason)) => Some(reason.clone()),
            Ok(game) => self.game_too_new(game),
            Err(_) => found.header.as_ref().and_then(|it| self.too_new(it)),
        };
        reason.map_or(Ok(()), |it| Err(StoreError::reading(slot, it.into())))
    }

    /// Reads a file as far as the end of its header. `None` if there is no such file.
    pub(super) async fn peek(&self, path: &StorePath) -> Result<Option<Peek>, StoreError> {
        // Nearly every header ends within this prefix.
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

    /// Reads more of the file that `peek` came from. It is a conflict if the file has changed since.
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

    /// Reads and verifies a whole file. `None` if there is no such file.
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
        let (game, packs) = match read_slot_file(chunk.bytes.clone(), options) {
            Ok((game, packs)) => (Ok(game), packs),
            Err(error) => (Err(error), None),
        };
        Ok(Some(SaveFile {
            path: path.clone(),
            version: chunk.version,
            header: (Summary::read(&chunk.bytes, options).ok()).map(Summary::into_header),
            game,
            packs,
            bytes: chunk.bytes,
        }))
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
pub(super) async fn retry_on_conflict<T, F>(mut attempt: impl FnMut() -> F) -> Result<T, StoreError>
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

/// Logs a failure of the clean-up after an operation. Returning it would tell the caller that the
/// operation had not taken effect.
pub(super) fn log_tidy_failure(slot: &str, result: Result<(), StoreError>) {
    if let Err(error) = result {
        tracing::warn!(slot, %error, "the slot was changed, but its backups were not tidied");
    }
}
