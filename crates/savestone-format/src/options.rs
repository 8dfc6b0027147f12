use crate::{Encryption, Limits};

/// How sections are compressed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Compression {
    /// Stored as they are.
    None,
    /// LZ4, in independent chunks. What does not shrink is stored as it is.
    #[default]
    Lz4,
}

impl Compression {
    pub(crate) fn code(self) -> u8 {
        match self {
            Self::None => 0,
            Self::Lz4 => 1,
        }
    }

    pub(crate) fn from_code(code: u8) -> Option<Self> {
        [Self::None, Self::Lz4]
            .into_iter()
            .find(|known| known.code() == code)
    }
}

/// Settings for writing a file. Start from the default, and set fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct WriteOptions {
    /// For sections that are not packed yet. Packed ones are copied as they are.
    pub compression: Compression,
    /// A game past these is refused, since it would not read back.
    pub limits: Limits,
    /// Encrypts the file with the current key.
    pub encryption: Option<Encryption>,
}

/// Settings for reading a file. Start from the default, and set fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// A file past these is refused.
    pub limits: Limits,
    /// The keys to accept. With this set, plain files are refused unless it accepts them.
    pub encryption: Option<Encryption>,
}

/// The settings that read what these write.
impl From<&WriteOptions> for ReadOptions {
    fn from(options: &WriteOptions) -> Self {
        Self {
            limits: options.limits,
            encryption: options.encryption.clone(),
        }
    }
}
