//! What a load menu shows.

use std::fmt;

use savestone_format::{FormatError, Header, Summary, TooNew};

use super::folder::{Peek, SlotFolder};
use crate::store::read_each;
use crate::{Reply, Slots, StoreError, StorePath};

/// One slot in a listing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SlotInfo {
    /// The name, exactly as it was typed.
    pub name: String,
    /// Its file's name in the save folder.
    pub file_name: String,
    /// Its file's size in bytes, or 0 if that is unreadable.
    pub size: u64,
    /// The menu data. A cut-short or too-new file often has it too.
    pub header: Option<Header>,
    /// Whether [`Slots::thumbnail`] has one to give.
    pub has_thumbnail: bool,
    /// What the header and size say of the file.
    pub health: Health,
}

/// What a file's header and size say of it. Damage further in is found only by a load.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Health {
    /// Nothing is wrong with either.
    Good,
    /// It has no bytes.
    Empty,
    /// It is shorter than it was written.
    CutShort,
    /// Its header is damaged, or it is longer than it was written.
    Damaged,
    /// It was not written by Savestone.
    Foreign,
    /// A later build wrote it.
    TooNew(TooNew),
    /// It needs another key, or is over a limit.
    Refused(FormatError),
    /// The storage failed to read it, with this message.
    Unreadable(String),
}

impl Health {
    /// Whether it is empty, cut short or damaged, so that a backup is the remedy.
    pub fn is_damaged(&self) -> bool {
        matches!(self, Self::Empty | Self::CutShort | Self::Damaged)
    }
}

/// A phrase in English, such as `cut short`, with the reason where there is one.
impl fmt::Display for Health {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Good => f.pad("good"),
            Self::Empty => f.pad("empty"),
            Self::CutShort => f.pad("cut short"),
            Self::Damaged => f.pad("damaged"),
            Self::Foreign => f.pad("not a save"),
            Self::TooNew(reason) => f.pad(&format!("too new: {reason}")),
            Self::Refused(error) => f.pad(&format!("refused: {error}")),
            Self::Unreadable(message) => f.pad(&format!("unreadable: {message}")),
        }
    }
}

impl From<FormatError> for Health {
    fn from(error: FormatError) -> Self {
        match error {
            FormatError::Empty => Self::Empty,
            FormatError::CutShort { .. } => Self::CutShort,
            FormatError::Damaged { .. } => Self::Damaged,
            FormatError::Foreign => Self::Foreign,
            FormatError::TooNew(reason) => Self::TooNew(reason),
            error => Self::Refused(error),
        }
    }
}

impl Slots {
    /// Every slot, sorted by name, from headers alone. A bad file is listed as such, and never
    /// fails the listing.
    pub fn list(&self) -> Reply<Vec<SlotInfo>> {
        self.run(async |folder| folder.list().await)
    }

    /// Whether the slot has a file, whatever its health.
    pub fn exists(&self, name: &str) -> Reply<bool> {
        self.run_on(name, |folder, name| async move {
            Ok(folder.index().await?.files.contains_key(&name))
        })
    }
}

impl SlotFolder {
    /// Describes every slot, in order of name.
    pub(super) async fn list(&self) -> Result<Vec<SlotInfo>, StoreError> {
        let files = self.index().await?.files;
        let infos = read_each(files, |(name, path)| async move {
            Ok(self.describe(&name, &path).await?.map(|(info, _)| info))
        });
        Ok(infos.await?.into_iter().flatten().collect())
    }

    /// Describes one file, and gives its start too if that can be read. `None` if the file is gone.
    pub(super) async fn describe(
        &self,
        name: &str,
        path: &StorePath,
    ) -> Result<Option<(SlotInfo, Option<Peek>)>, StoreError> {
        match self.peek(path).await {
            Ok(peek) => Ok(peek.map(|peek| (self.info(name, path, &peek), Some(peek)))),
            Err(error @ (StoreError::Io { .. } | StoreError::Busy { .. })) => {
                let health = Health::Unreadable(error.to_string());
                Ok(Some((bare_info(name, path, health), None)))
            }
            Err(error) => Err(error),
        }
    }

    fn info(&self, name: &str, path: &StorePath, peek: &Peek) -> SlotInfo {
        let health = (self.usable(peek).err()).map_or(Health::Good, Health::from);
        let summary = peek.summary.as_ref().ok();
        SlotInfo {
            size: peek.chunk.size,
            has_thumbnail: summary.and_then(Summary::thumbnail_range).is_some(),
            header: summary.map(|summary| summary.header().clone()),
            ..bare_info(name, path, health)
        }
    }

    /// The summary, if nothing in it stands in the way of a load.
    pub(super) fn usable<'a>(&self, peek: &'a Peek) -> Result<&'a Summary, FormatError> {
        let summary = peek.summary.as_ref().map_err(Clone::clone)?;
        if let Some(reason) = self.too_new(summary.header()) {
            return Err(reason.into());
        }
        summary.check_len(peek.chunk.size)?;
        summary.check_key()?;
        Ok(summary)
    }
}

fn bare_info(name: &str, path: &StorePath, health: Health) -> SlotInfo {
    SlotInfo {
        name: name.into(),
        file_name: path.names().last().unwrap_or_default().into(),
        size: 0,
        header: None,
        has_thumbnail: false,
        health,
    }
}
