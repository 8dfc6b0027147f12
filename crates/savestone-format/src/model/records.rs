use std::{collections::BTreeMap, fmt};

use bytes::Bytes;
use savestone_serial::{PersistentId, SaveKey};
use serde::{Deserialize, Serialize};

/// What the bytes of a record or block are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Encoding {
    /// A block of the self-describing value format, which tools can read.
    #[default]
    Values,
    /// Bytes that only the game understands.
    Opaque,
}

/// One lowercase word, such as `opaque`.
impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Values => "values",
            Self::Opaque => "opaque",
        })
    }
}

/// One stored value, with the name and version of its type.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Record {
    /// The type's stored name.
    pub type_name: String,
    /// The type's version when the value was written.
    pub version: u32,
    /// What `bytes` are.
    pub encoding: Encoding,
    /// The value.
    pub bytes: Bytes,
}

impl Record {
    /// A record of bytes in the value format.
    pub fn values(type_name: impl Into<String>, version: u32, bytes: impl Into<Bytes>) -> Self {
        Self {
            type_name: type_name.into(),
            version,
            encoding: Encoding::Values,
            bytes: bytes.into(),
        }
    }

    /// A record of bytes that only the game understands.
    pub fn opaque(type_name: impl Into<String>, version: u32, bytes: impl Into<Bytes>) -> Self {
        Self {
            encoding: Encoding::Opaque,
            ..Self::values(type_name, version, bytes)
        }
    }
}

/// What one contributor saved.
#[derive(Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ContributorRecord {
    /// The version of the payload's layout.
    pub schema: u32,
    /// Whether the save must be refused when the contributor is absent.
    pub required: bool,
    /// Whether the payload must stay out of logs and tool output. `Debug` then hides it.
    pub sensitive: bool,
    /// The plugin or mod that supplies the contributor, for messages.
    pub provider: String,
    /// The contributor's bytes.
    pub payload: Bytes,
}

impl ContributorRecord {
    /// A record that is neither required nor sensitive, and names no provider.
    pub fn new(schema: u32, payload: impl Into<Bytes>) -> Self {
        Self {
            schema,
            payload: payload.into(),
            ..Self::default()
        }
    }
}

impl fmt::Debug for ContributorRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hidden = format_args!("<hidden>");
        f.debug_struct("ContributorRecord")
            .field("schema", &self.schema)
            .field("required", &self.required)
            .field("sensitive", &self.sensitive)
            .field("provider", &self.provider)
            .field(
                "payload",
                if self.sensitive {
                    &hidden
                } else {
                    &self.payload
                },
            )
            .finish()
    }
}

/// The records of per-object models.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Objects {
    /// Each model's record, by its key.
    pub records: BTreeMap<SaveKey, ObjectRecord>,
}

impl Objects {
    /// The section that holds these records.
    pub fn new(records: BTreeMap<SaveKey, ObjectRecord>) -> Self {
        Self { records }
    }
}

/// What one per-object model saved.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ObjectRecord {
    /// The model's state.
    pub record: Record,
    /// Higher priorities are applied first.
    pub load_priority: i32,
    /// Whether the record stays in later saves while its object is absent.
    pub persistent: bool,
    /// The entity that the object belongs to, if any.
    pub owner: Option<PersistentId>,
}

impl ObjectRecord {
    /// A record of priority 0 that has no owner, and is not persistent.
    pub fn new(record: Record) -> Self {
        Self {
            record,
            load_priority: 0,
            persistent: false,
            owner: None,
        }
    }
}
