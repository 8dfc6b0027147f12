use std::fmt;

use crate::{Descriptor, Exposure, Requirement};

/// One contributor's part of a save. `Debug` gives the payload's length, never its bytes.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Record {
    /// The contributor's id.
    pub id: String,
    /// The payload's schema version.
    pub schema: u32,
    /// The plugin that wrote it, for messages only.
    pub provider: String,
    /// Whether a game without the contributor must refuse the save.
    pub requirement: Requirement,
    /// Whether the payload may be shown.
    pub exposure: Exposure,
    /// What the contributor captured.
    pub payload: Vec<u8>,
}

impl Record {
    /// The record of a contributor that is, or once was, described like this.
    ///
    /// ```
    /// use savestone_contributor::{Descriptor, Record};
    ///
    /// let old = Record::new(&Descriptor::new("quests", 1), vec![3]);
    /// assert_eq!(old.schema, 1);
    /// ```
    pub fn new(contributor: &Descriptor, payload: Vec<u8>) -> Self {
        Self {
            id: contributor.id.clone(),
            schema: contributor.schema,
            provider: contributor.provider.clone(),
            requirement: contributor.requirement,
            exposure: contributor.exposure,
            payload,
        }
    }
}

impl fmt::Debug for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Record")
            .field("id", &self.id)
            .field("schema", &self.schema)
            .field("provider", &self.provider)
            .field("requirement", &self.requirement)
            .field("exposure", &self.exposure)
            .field("payload", &format_args!("{} bytes", self.payload.len()))
            .finish()
    }
}
