//! Reading a save's history without the rest of its file.

use std::ops::Range;

use bytes::Bytes;
use futures_util::future::join_all;
use savestone_format::{Header, History, Part, PlaythroughId, SaveGame};

use super::folder::{Peek, SlotFolder, retry_on_conflict};
use super::listing::BATCH;
use crate::{Chunk, StoreError, StorePath};

/// What ranged reads tell of a save.
pub(super) struct Outline {
    pub(super) header: Header,
    pub(super) history: History,
    /// The size of the game's own data, decompressed.
    pub(super) content_len: u64,
    is_anonymous: bool,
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

    pub(super) async fn outlines(
        &self,
        paths: &[StorePath],
    ) -> Result<Vec<Option<Outline>>, StoreError> {
        let mut outlines = Vec::with_capacity(paths.len());
        for batch in paths.chunks(BATCH) {
            for outline in join_all(batch.iter().map(|path| self.outline(path))).await {
                outlines.push(outline?);
            }
        }
        Ok(outlines)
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
            !matches!(section.part(), Part::Header | Part::Index | Part::History)
        });
        Ok(Some(Outline {
            header: summary.header().clone(),
            history: History::of(summary.header(), stored.as_ref()),
            is_anonymous: is_anonymous(summary.header(), stored.as_ref()),
            content_len: content.fold(0, |sum, section| sum.saturating_add(section.raw_len())),
        }))
    }

    /// The first read often holds the index, and all of a small save.
    async fn part_of(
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

/// One file that cannot be read must not stop the work on the others.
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

/// What the rotation needs to know of a save.
#[derive(Clone)]
pub(super) struct Ancestry {
    pub(super) history: History,
    is_anonymous: bool,
}

impl Ancestry {
    pub(super) fn of(game: &SaveGame) -> Self {
        Self {
            history: game.history(),
            is_anonymous: is_anonymous(&game.header, game.stored_history.as_ref()),
        }
    }

    /// Whether `earlier` may rotate away in favour of this save.
    pub(super) fn supersedes(&self, earlier: &Self) -> bool {
        (self.is_anonymous && earlier.is_anonymous) || self.history.descends_from(&earlier.history)
    }
}

impl From<Outline> for Ancestry {
    fn from(outline: Outline) -> Self {
        Self {
            history: outline.history,
            is_anonymous: outline.is_anonymous,
        }
    }
}

/// Whether a save names no playthrough and has no history, as when a program uses the store by
/// itself. Such saves simply follow each other.
pub(super) fn is_anonymous(header: &Header, stored: Option<&History>) -> bool {
    header.playthrough == PlaythroughId::default() && stored.is_none()
}
