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
        let higher = first_higher(&self.types, &ours.types);
        if let Some((name, stored, current)) = higher.or_else(|| self.first_higher_nested(ours)) {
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

    /// The name in [`types`](Self::types) of a save that says that actors leave what they have not
    /// changed to their level data.
    pub const LEVEL_DATA: &str = "savestone.level_data";

    /// The name in [`types`](Self::types) for the version of the type `nested` inside the stored type
    /// `holder`. A build lists its own version of it with an empty `holder`, unless that is 1.
    #[must_use]
    pub fn nested_name(nested: &str, holder: &str) -> String {
        format!("savestone.nested.{nested}@{holder}")
    }

    /// One inside a type that `ours` does not know is only carried, as an absent mod's is.
    fn first_higher_nested(&self, ours: &Self) -> Option<(String, u32, u32)> {
        self.types.iter().find_map(|(name, &stored)| {
            let (nested, _) =
                split_nested(name).filter(|(_, holder)| ours.types.contains_key(*holder))?;
            let current = ours
                .types
                .get(&Self::nested_name(nested, ""))
                .map_or(1, |&it| it);
            // A save that is being written lists what it carries as its own.
            let is_carried = ours.types.get(name) >= Some(&stored);
            (stored > current && !is_carried).then(|| (nested.to_owned(), stored, current))
        })
    }

    /// The kinds that a reader must know for data of these types.
    pub(crate) fn needed_kinds(&self) -> Vec<u32> {
        let is_held =
            |name: &String| split_nested(name).is_some_and(|(_, holder)| !holder.is_empty());
        let uses = [
            self.types.keys().any(is_held),
            self.types.contains_key(Self::LEVEL_DATA),
        ];
        let kinds = Self::NEEDED_KINDS.into_iter().zip(uses);
        kinds
            .filter_map(|(kind, is_used)| is_used.then_some(kind))
            .collect()
    }

    /// Those of nested types and of level data. They have no section.
    pub(crate) const NEEDED_KINDS: [u32; 2] = [10, 11];
}

/// The reverse of [`Versions::nested_name`].
fn split_nested(name: &str) -> Option<(&str, &str)> {
    name.strip_prefix("savestone.nested.")?.split_once('@')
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
