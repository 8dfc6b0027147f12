use std::{collections::BTreeMap, fmt, time::Duration};

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::{Lineage, PlaythroughId, Timestamp, TooNew};

/// What menus and guards need to know of a save. It is read from the file's first few kilobytes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header {
    /// The text that a menu shows.
    pub title: String,
    /// When the save was made.
    pub saved_at: Timestamp,
    /// How long the playthrough had been played.
    pub play_time: Duration,
    /// The level to open before restoring.
    pub level: String,
    /// What asked for the save.
    pub kind: SaveKind,
    /// The mods and DLC that were active.
    pub content: Vec<Content>,
    /// The playthrough that the save belongs to.
    pub playthrough: PlaythroughId,
    /// The saves that this one follows.
    pub lineage: Lineage,
    /// The game's version, for people. It is never compared.
    pub game_version: String,
    /// The numbers that decide whether the save is too new.
    pub versions: Versions,
}

/// What asked for a save.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum SaveKind {
    /// The player, from a menu.
    #[default]
    Manual,
    /// The player, with one key.
    Quick,
    /// The game.
    Auto,
}

/// One lowercase word, such as `quick`.
impl fmt::Display for SaveKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Manual => "manual",
            Self::Quick => "quick",
            Self::Auto => "auto",
        })
    }
}

/// A mod or DLC.
///
/// ```
/// use savestone_format::Content;
///
/// assert_eq!(Content::from("bees"), Content::new("bees", ""));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Content {
    /// Its stable id.
    pub id: String,
    /// Its version, for people.
    pub version: String,
}

impl Content {
    /// The content with this id and version.
    pub fn new(id: impl Into<String>, version: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            version: version.into(),
        }
    }
}

/// The content with this id, and no version.
impl From<&str> for Content {
    fn from(id: &str) -> Self {
        Self::new(id, "")
    }
}

/// The version numbers of a save, or of the running build.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Versions {
    /// The game's own data version.
    pub data: u32,
    /// Each stored type's version, by stored name.
    pub types: BTreeMap<String, u32>,
    /// Each contributor's schema, by id.
    pub contributors: BTreeMap<String, u32>,
}

impl Versions {
    /// This data version, with no types or contributors.
    pub fn new(data: u32) -> Self {
        Self {
            data,
            ..Self::default()
        }
    }

    /// The first number here that is higher than in `ours`. A name that `ours` lacks is unknown,
    /// like that of a removed mod, and does not make a save too new.
    ///
    /// ```
    /// use savestone_format::{TooNew, Versions};
    ///
    /// let (stored, ours) = (Versions::new(3), Versions::new(2));
    /// assert_eq!(stored.newer_than(&ours), Some(TooNew::Data { stored: 3, current: 2 }));
    /// ```
    pub fn newer_than(&self, ours: &Self) -> Option<TooNew> {
        if self.data > ours.data {
            return Some(TooNew::Data {
                stored: self.data,
                current: ours.data,
            });
        }
        if let Some((name, stored, current)) = first_higher(&self.types, &ours.types) {
            return Some(TooNew::Type {
                name,
                stored,
                current,
            });
        }
        let (id, stored, current) = first_higher(&self.contributors, &ours.contributors)?;
        Some(TooNew::Contributor {
            id,
            stored,
            current,
        })
    }
}

fn first_higher(
    stored: &BTreeMap<String, u32>,
    ours: &BTreeMap<String, u32>,
) -> Option<(String, u32, u32)> {
    stored.iter().find_map(|(name, &stored)| {
        let ours = *ours.get(name)?;
        (stored > ours).then(|| (name.clone(), stored, ours))
    })
}

/// A picture for the load menu, in whatever image format the game chose.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Thumbnail {
    /// Such as `image/png`.
    pub media_type: String,
    /// The image file.
    pub bytes: Bytes,
}

impl Thumbnail {
    /// A thumbnail of this media type.
    pub fn new(media_type: impl Into<String>, bytes: impl Into<Bytes>) -> Self {
        Self {
            media_type: media_type.into(),
            bytes: bytes.into(),
        }
    }
}
