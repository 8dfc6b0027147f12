//! Values that carry their own type name and version.

use std::fmt;

use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Serialize};

use crate::{
    EncodeError, ImportReport, Key, Migrations, ReadError, ReadErrorKind, from_bytes, to_bytes,
};

/// A value with its stored type name and version, for when the type is known only at run time.
///
/// It can be a field of any saved type, or stand alone as [bytes](Self::to_bytes). A
/// [`TypedRegistry`](crate::TypedRegistry) turns it back into a value. One of an unknown type can be
/// kept, and saved again unchanged.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TypedValue {
    #[serde(rename = "type")]
    type_name: String,
    version: u32,
    value: Block,
}

impl TypedValue {
    /// Writes `value` under the name and version of `key`.
    ///
    /// # Errors
    /// As for [`to_bytes`].
    pub fn new<T: Serialize>(key: &Key<T>, value: &T) -> Result<Self, EncodeError> {
        Ok(Self {
            type_name: key.name().to_owned(),
            version: key.version(),
            value: Block(to_bytes(value)?),
        })
    }

    /// The stored type name.
    #[must_use]
    pub fn type_name(&self) -> &str {
        &self.type_name
    }

    /// The version that it was written as.
    #[must_use]
    pub fn version(&self) -> u32 {
        self.version
    }

    /// Bytes for [`Migrations::read_versioned`], or for [`from_bytes`] as a `TypedValue`.
    ///
    /// # Errors
    /// As for [`to_bytes`].
    pub fn to_bytes(&self) -> Result<Vec<u8>, EncodeError> {
        to_bytes(self)
    }

    /// Reads the value as the type of `key`, migrating it if it is older.
    ///
    /// # Errors
    /// It is of another type, or [`Migrations::read`] fails.
    pub fn read<T: DeserializeOwned>(
        &self,
        key: &Key<T>,
        migrations: &Migrations,
        report: &mut ImportReport,
    ) -> Result<T, ReadError> {
        if migrations.type_name(&self.type_name) != migrations.type_name(key.name()) {
            let stored = self.type_name.clone();
            return Err(ReadError::new(
                key.name(),
                ReadErrorKind::OtherType { stored },
            ));
        }
        migrations.read(key, self.version, &self.value.0, report)
    }
}

/// A block inside another value, stored as bytes and not as a list of numbers.
#[derive(Clone, PartialEq, Eq)]
struct Block(Vec<u8>);

impl fmt::Debug for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes", self.0.len())
    }
}

impl Serialize for Block {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

impl<'de> Deserialize<'de> for Block {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(BlockVisitor)
    }
}

struct BlockVisitor;

impl<'de> de::Visitor<'de> for BlockVisitor {
    type Value = Block;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("bytes")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Block, E> {
        Ok(Block(bytes.to_vec()))
    }

    // Formats such as JSON have no bytes of their own.
    fn visit_seq<A: de::SeqAccess<'de>>(self, bytes: A) -> Result<Block, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(bytes)).map(Block)
    }
}

/// The outcome of [`Migrations::read_versioned`].
#[derive(Clone, Debug)]
#[must_use]
pub enum Versioned<T> {
    /// The value, migrated if it was older.
    Success(T),
    /// A newer build wrote the bytes. Do not overwrite them.
    TooNew {
        /// The version in the bytes.
        stored: u32,
        /// This build's version.
        current: u32,
    },
    /// There are no bytes: nothing was saved yet.
    Empty,
    /// The bytes are damaged, or cannot be brought to today's type.
    Corrupt(ReadError),
}

impl Migrations {
    /// Reads what [`TypedValue::to_bytes`] wrote, which says its own version.
    ///
    /// ```
    /// use savestone_serial::{ImportReport, Key, Migrations, TypedValue, Versioned};
    ///
    /// const GOLD: Key<u32> = Key::new("gold");
    /// let read = |bytes: &[u8]| Migrations::new().read_versioned(&GOLD, bytes, &mut ImportReport::new());
    ///
    /// let ours = TypedValue::new(&GOLD, &250)?.to_bytes()?;
    /// let newer = TypedValue::new(&GOLD.with_version(2), &250)?.to_bytes()?;
    /// assert!(matches!(read(&ours), Versioned::Success(250)));
    /// assert!(matches!(read(&newer), Versioned::TooNew { stored: 2, current: 1 }));
    /// assert!(matches!(read(&[]), Versioned::Empty));
    /// assert!(matches!(read(&ours[..9]), Versioned::Corrupt(_)));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn read_versioned<T: DeserializeOwned>(
        &self,
        key: &Key<T>,
        bytes: &[u8],
        report: &mut ImportReport,
    ) -> Versioned<T> {
        if bytes.is_empty() {
            return Versioned::Empty;
        }
        let typed = match from_bytes::<TypedValue>(bytes) {
            Ok(typed) => typed,
            Err(source) => {
                return Versioned::Corrupt(ReadError::decode(key.name(), key.version(), source));
            }
        };
        match typed.read(key, self, report) {
            Ok(value) => Versioned::Success(value),
            Err(error) if error.is_too_new() => Versioned::TooNew {
                stored: typed.version,
                current: key.version(),
            },
            Err(error) => Versioned::Corrupt(error),
        }
    }
}
