//! Values that carry their own type name and version.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Serialize};

use crate::{
    EncodeError, ImportReport, Key, Migrations, ReadError, ReadErrorKind, from_bytes, to_bytes,
};

/// A value with its stored type name and version, for when the type is known only at run time.
///
/// It can be a field of any saved type, or stand alone as [bytes](Self::to_bytes). A [`Registry`]
/// turns it back into a value. One of an unknown type can be kept, and saved again unchanged.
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

type Reader<B> =
    dyn Fn(&TypedValue, &Migrations, &mut ImportReport) -> Result<B, ReadError> + Send + Sync;

/// Reads a [`TypedValue`] of any registered type into one common type, such as a trait object.
///
/// ```
/// use savestone_serial::{EncodeError, ImportReport, Key, Migrations, Registry, TypedValue};
///
/// trait Effect {
///     fn damage(&self) -> u32;
///     fn save(&self) -> Result<TypedValue, EncodeError>;
/// }
///
/// #[derive(serde::Serialize, serde::Deserialize)]
/// struct Poison { strength: u32 }
/// const POISON: Key<Poison> = Key::new("poison");
///
/// impl Effect for Poison {
///     fn damage(&self) -> u32 { self.strength }
///     fn save(&self) -> Result<TypedValue, EncodeError> { TypedValue::new(&POISON, self) }
/// }
///
/// let mut effects = Registry::<Box<dyn Effect>>::new();
/// effects.register(POISON, |poison| Box::new(poison))?;
///
/// let saved = Poison { strength: 4 }.save()?;
/// let effect = effects.read(&saved, &Migrations::new(), &mut ImportReport::new())?;
/// assert_eq!(effect.damage(), 4);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Registry<B> {
    readers: BTreeMap<String, Arc<Reader<B>>>,
}

/// Two types were registered under one stored name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the stored name `{}` is already registered; give each type its own", crate::path::shown(.0))]
pub struct DuplicateType(String);

impl<B: 'static> Registry<B> {
    /// A registry of no types.
    #[must_use]
    pub fn new() -> Self {
        Self {
            readers: BTreeMap::new(),
        }
    }

    /// Adds a type, and how to make a `B` of it.
    ///
    /// # Errors
    /// The key's name is taken. The earlier type keeps it.
    pub fn register<T: DeserializeOwned + 'static>(
        &mut self,
        key: Key<T>,
        convert: impl Fn(T) -> B + Send + Sync + 'static,
    ) -> Result<&mut Self, DuplicateType> {
        let name = key.name().to_owned();
        if self.readers.contains_key(&name) {
            return Err(DuplicateType(name));
        }
        let reader =
            move |typed: &TypedValue, migrations: &Migrations, report: &mut ImportReport| {
                typed.read(&key, migrations, report).map(&convert)
            };
        self.readers.insert(name, Arc::new(reader));
        Ok(self)
    }

    /// Reads a value as the type that it names, following redirects and migrating it.
    ///
    /// # Errors
    /// No such type is registered, or [`Migrations::read`] fails.
    pub fn read(
        &self,
        typed: &TypedValue,
        migrations: &Migrations,
        report: &mut ImportReport,
    ) -> Result<B, ReadError> {
        let name = migrations.type_name(&typed.type_name);
        let reader = self
            .readers
            .get(name)
            .ok_or_else(|| ReadError::new(name, ReadErrorKind::UnknownType))?;
        reader(typed, migrations, report)
    }
}

impl<B: 'static> Default for Registry<B> {
    fn default() -> Self {
        Self::new()
    }
}

impl<B> Clone for Registry<B> {
    fn clone(&self) -> Self {
        Self {
            readers: self.readers.clone(),
        }
    }
}

impl<B> fmt::Debug for Registry<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.readers.keys()).finish()
    }
}
