//! Reading a save's history without the rest of its file.

use std::ops::Range;

use bytes::Bytes;

use savestone_format::{Header, History, Part, PlaythroughId, SaveGame};

use super::folder::{Peek, SlotFolder, retry_on_conflict};

use crate::{Chunk, StoreError, StorePath};

/// What a save's header, index and history say of it.
pub(super) struct Outline {
    pub(super) header: Header,
    pub(super) ancestry: Ancestry,
    /// The size of the game's own data, decompressed.
    pub(super) content_len: u64,
}

impl SlotFolder {
    /// `None` if the file is gone, or its header, index or history cannot be read.
    pub(super) async fn outline(&self, path: &StorePath) -> Result<Option<Outline>, StoreError> {
        let attempt = || async {
            match self.peek(path).await? {
                Some(peek) => self.outline_from(path, &peek).await,
                None => Ok(None),
            }
        };
        unless_unreadable(retry_on_conflict(attempt).await)
    }

    pub(super) async fn outline_from(
        &self,
        path: &StorePath,
        peek: &Peek,
    ) -> Result<Option<Outline>, StoreError> {
        let options = &self.settings.read;
        let Ok(summary) = &peek.summary else {
            return Ok(None);
        };
        let bytes = self.part_of(path, peek, summary.index_range()).await?;
        let Ok(index) = summary.read_index(bytes, options) else {
            return Ok(None);
        };
        let mut stored = None;
        if let Some(range) = index.history_range() {
            let bytes = self.part_of(path, peek, range).await?;
            let Ok(history) = index.read_history(bytes, options) else {
                return Ok(None);
            };
            stored = Some(history);
        }
        let content = (index.sections().iter()).filter(|section| {
            !matches!(
                section.part(),
                Part::Header | Part::Index | Part::History | Part::Packs
            )
        });
        Ok(Some(Outline {
            header: summary.header().clone(),
            ancestry: Ancestry::new(summary.header(), stored.as_ref()),
            content_len: content.fold(0, |sum, section| sum.saturating_add(section.raw_len())),
        }))
    }

    /// Reads `range` of the file, unless `peek` holds it already, as it does for a small save.
    pub(super) async fn part_of(
        &self,
        path: &StorePath,
        peek: &Peek,
        range: Range<u64>,
    ) -> Result<Bytes, StoreError> {
        let Chunk { bytes, version, .. } = &peek.chunk;
        if range.end <= bytes.len() as u64 {
            return Ok(Chunk::of(bytes, range, version.clone()).bytes);
        }
        self.read_more(path, &peek.chunk, range).await
    }
}

/// Treats a file that cannot be read as absent, so that it does not stop the work on the others.
pub(super) fn unless_unreadable<T>(
    result: Result<Option<T>, StoreError>,
) -> Result<Option<T>, StoreError> {
    match result {
        Err(StoreError::Io { .. } | StoreError::Busy { .. } | StoreError::Refused { .. }) => {
            Ok(None)
        }
        result => result,
    }
}

/// Which saves a save came from. This decides which backups it may push out.
#[derive(Clone)]
pub(super) struct Ancestry {
    pub(super) history: History,
    /// The save names no playthrough and stores no history, as when a program uses the store by
    /// itself. Each such save supersedes the one before it.
    pub(super) is_anonymous: bool,
}

impl Ancestry {
    fn new(header: &Header, stored: Option<&History>) -> Self {
        Self {
            history: History::of(header, stored),
            is_anonymous: header.playthrough == PlaythroughId::default() && stored.is_none(),
        }
    }

    pub(super) fn of(game: &SaveGame) -> Self {
        Self::new(&game.header, game.stored_history.as_ref())
    }

    /// Whether `earlier` may rotate away in favour of this save.
    pub(super) fn supersedes(&self, earlier: &Self) -> bool {
        (self.is_anonymous && earlier.is_anonymous) || self.history.descends_from(&earlier.history)
    }
}
