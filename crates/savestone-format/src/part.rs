use std::{cmp::Ordering, fmt};

use crate::RegionName;

/// A place in a save file: a section, or the bytes around the sections.
///
/// Sections sort in the order that a file holds them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Part {
    /// The file as a whole.
    File,
    /// The first bytes: magic, format version and lengths.
    Preamble,
    /// The [`Header`](crate::Header).
    Header,
    /// The [`Thumbnail`](crate::Thumbnail).
    Thumbnail,
    /// The list of sections.
    Index,
    /// The static model with this name.
    Static(String),
    /// The record of the contributor with this id.
    Contributor(String),
    /// The records of per-object models.
    Objects,
    /// The world [`Directory`](crate::Directory).
    Directory,
    /// The region with this name.
    Region(RegionName),
    /// A section of a kind that this build does not know.
    Unknown {
        /// The kind's number.
        kind: u32,
        /// The section's name.
        name: String,
    },
    /// The spare copies of the header and index that end the file.
    Spares,
    /// The [`History`](crate::History).
    History,
    /// The list of a save's packs, or what those hold.
    Packs,
}

impl Ord for Part {
    fn cmp(&self, other: &Self) -> Ordering {
        self.position().cmp(&other.position())
    }
}

impl PartialOrd for Part {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Part {
    /// One lowercase word for the kind of part, such as `region`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::File => "file",
            Self::Preamble => "preamble",
            Self::Header => "header",
            Self::Thumbnail => "thumbnail",
            Self::Index => "index",
            Self::Static(_) => "static",
            Self::Contributor(_) => "contributor",
            Self::Objects => "objects",
            Self::Directory => "directory",
            Self::Region(_) => "region",
            Self::History => "history",
            Self::Packs => "packs",
            Self::Unknown { .. } => "unknown",
            Self::Spares => "spares",
        }
    }

    /// The part's name, as stored and unescaped. It is empty for the kinds that occur once.
    pub fn name(&self) -> &str {
        match self {
            Self::Static(name) | Self::Contributor(name) | Self::Unknown { name, .. } => name,
            Self::Region(name) => name.as_str(),
            _ => "",
        }
    }

    /// The sort key for file order. `Ord` cannot be derived, since new variants are added last.
    fn position(&self) -> (u8, u32, &str, bool) {
        let stretch = match self {
            Self::File => 0,
            Self::Preamble => 1,
            Self::History | Self::Packs | Self::Unknown { .. } => 3,
            Self::Spares => 4,
            _ => 2,
        };
        let is_unknown = matches!(self, Self::Unknown { .. });
        (stretch, self.code(), self.name(), is_unknown)
    }

    /// The kind's number in a file. Zero stands for what is not a section.
    pub(crate) fn code(&self) -> u32 {
        match self {
            Self::File | Self::Preamble | Self::Spares => 0,
            Self::Header => 1,
            Self::Thumbnail => 2,
            Self::Index => 3,
            Self::Static(_) => 4,
            Self::Contributor(_) => 5,
            Self::Objects => 6,
            Self::Directory => 7,
            Self::Region(_) => 8,
            Self::History => 9,
            Self::Packs => Self::PACKS_CODE,
            Self::Unknown { kind, .. } => *kind,
        }
    }

    pub(crate) fn from_code(kind: u32, name: &str) -> Option<Self> {
        Some(match (kind, name) {
            (1, "") => Self::Header,
            (2, "") => Self::Thumbnail,
            (3, "") => Self::Index,
            (4, _) => Self::Static(name.into()),
            (5, _) => Self::Contributor(name.into()),
            (6, "") => Self::Objects,
            (7, "") => Self::Directory,
            (8, _) => Self::Region(name.into()),
            (9, "") => Self::History,
            (..=Self::LAST_KNOWN_CODE, _) => return None,
            _ => Self::Unknown {
                kind,
                name: name.into(),
            },
        })
    }

    /// The kinds after it are skippable, unless the header lists them as needed.
    pub(crate) const LAST_KNOWN_CODE: u32 = 8;

    pub(crate) const PACKS_CODE: u32 = 12;
}

/// A phrase for messages. Names are quoted, with control characters escaped, and long ones are cut.
impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 120;
        let name = match self.name().char_indices().nth(SHOWN) {
            Some((end, _)) => format!("{:?}...", &self.name()[..end]),
            None => format!("{:?}", self.name()),
        };
        match self {
            Self::File => f.write_str("the file as a whole"),
            Self::Preamble => f.write_str("the file's first bytes"),
            Self::Header => f.write_str("the header"),
            Self::Thumbnail => f.write_str("the thumbnail"),
            Self::Index => f.write_str("the list of sections"),
            Self::Static(_) => write!(f, "static model {name}"),
            Self::Contributor(_) => write!(f, "contributor {name}"),
            Self::Objects => f.write_str("the table of object records"),
            Self::Directory => f.write_str("the world directory"),
            Self::Region(_) => write!(f, "region {name}"),
            Self::History => f.write_str("the history"),
            Self::Packs => f.write_str("the list of packs"),
            Self::Unknown { kind, .. } => write!(f, "section {name} of kind {kind}"),
            Self::Spares => f.write_str("the file's last bytes"),
        }
    }
}
