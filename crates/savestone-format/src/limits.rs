use std::fmt;

use crate::{FormatError, Part, error::Fault};

/// Bounds on what is read and written. The defaults are far above what real games need.
///
/// Writing checks the same bounds as reading, so a file reads back under the limits that it was
/// written with. A section that is packed already is checked again for its size only; its counts
/// were checked when it was packed.
///
/// ```
/// let mut limits = savestone_format::Limits::default();
/// limits.max_file_bytes = 16 << 20; // a server that takes uploads
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// For the game's values inside records and blocks. This crate never decodes those, and holds
    /// these so that one setting reaches the crates that do.
    pub values: savestone_serial::ValueLimits,
    /// Bytes in a file. Default: 2 GiB.
    pub max_file_bytes: u64,
    /// Bytes in the header, which every listing reads. Default: 1 MiB.
    pub max_header_bytes: u64,
    /// Bytes in one section once decompressed. Default: 1 GiB.
    pub max_section_bytes: u64,
    /// Bytes in all sections together once decompressed. Default: 8 GiB.
    pub max_total_bytes: u64,
    /// Sections in a file. Default: 1,048,576.
    pub max_sections: u64,
    /// Entries in one list or map of a section, such as blocks or placed actors. Default: 16,777,216.
    pub max_entries: u64,
    /// Entities in one region, and in the whole directory. Default: 33,554,432.
    pub max_entities: u64,
    /// Values in all the blocks of one region. Default: 268,435,456.
    pub max_components: u64,
    /// Bytes in a name: of a section, type, key or content id. Default: 4,096.
    pub max_name_bytes: u64,
    /// Packs of one save. Default: 65,536, which hold up to 1 TiB.
    pub max_packs: u64,
    /// Entities in all the packs of one save. Default: 268,435,456.
    pub max_packed_entities: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            values: savestone_serial::ValueLimits::default(),
            max_file_bytes: 2 << 30,
            max_header_bytes: 1 << 20,
            max_section_bytes: 1 << 30,
            max_total_bytes: 8 << 30,
            max_sections: 1 << 20,
            max_entries: 1 << 24,
            max_entities: 1 << 25,
            max_components: 1 << 28,
            max_name_bytes: 4096,
            max_packs: 1 << 16,
            max_packed_entities: 1 << 28,
        }
    }
}

impl Limits {
    /// Checks a file's size, so that one which is too large need never be held in memory.
    ///
    /// # Errors
    /// [`FormatError::OverLimit`], as reading the file would give.
    pub fn check_file_len(&self, len: u64) -> Result<(), FormatError> {
        (self.check(Limit::FileBytes, len)).map_err(|over| over.reading(&Part::File))
    }

    /// No limits, for sections that are in memory already.
    pub(crate) fn none() -> Self {
        Self {
            values: savestone_serial::ValueLimits::default(),
            max_file_bytes: u64::MAX,
            max_header_bytes: u64::MAX,
            max_section_bytes: u64::MAX,
            max_total_bytes: u64::MAX,
            max_sections: u64::MAX,
            max_entries: u64::MAX,
            max_entities: u64::MAX,
            max_components: u64::MAX,
            max_name_bytes: u64::MAX,
            max_packs: u64::MAX,
            max_packed_entities: u64::MAX,
        }
    }

    pub(crate) fn check(&self, limit: Limit, found: u64) -> Result<(), Fault> {
        let max = match limit {
            Limit::FileBytes => self.max_file_bytes,
            Limit::HeaderBytes => self.max_header_bytes,
            Limit::SectionBytes => self.max_section_bytes,
            Limit::TotalBytes => self.max_total_bytes,
            Limit::Sections => self.max_sections,
            Limit::Entries => self.max_entries,
            Limit::Entities => self.max_entities,
            Limit::Components => self.max_components,
            Limit::NameBytes => self.max_name_bytes,
            Limit::Packs => self.max_packs,
            Limit::PackedEntities => self.max_packed_entities,
        };
        if found > max {
            return Err(Fault::Over { limit, found, max });
        }
        Ok(())
    }
}

/// Names one of the [`Limits`]. It displays as the field's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Limit {
    /// [`Limits::max_file_bytes`]
    FileBytes,
    /// [`Limits::max_header_bytes`]
    HeaderBytes,
    /// [`Limits::max_section_bytes`]
    SectionBytes,
    /// [`Limits::max_total_bytes`]
    TotalBytes,
    /// [`Limits::max_sections`]
    Sections,
    /// [`Limits::max_entries`]
    Entries,
    /// [`Limits::max_entities`]
    Entities,
    /// [`Limits::max_components`]
    Components,
    /// [`Limits::max_name_bytes`]
    NameBytes,
    /// [`Limits::max_packs`]
    Packs,
    /// [`Limits::max_packed_entities`]
    PackedEntities,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::FileBytes => "max_file_bytes",
            Self::HeaderBytes => "max_header_bytes",
            Self::SectionBytes => "max_section_bytes",
            Self::TotalBytes => "max_total_bytes",
            Self::Sections => "max_sections",
            Self::Entries => "max_entries",
            Self::Entities => "max_entities",
            Self::Components => "max_components",
            Self::NameBytes => "max_name_bytes",
            Self::Packs => "max_packs",
            Self::PackedEntities => "max_packed_entities",
        })
    }
}
