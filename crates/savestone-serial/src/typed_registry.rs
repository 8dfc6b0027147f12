//! Reads values whose type is known only at run time.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use crate::{ImportReport, Key, Migrations, ReadError, ReadErrorKind, TypedValue};

type Reader<B> =
    dyn Fn(&TypedValue, &Migrations, &mut ImportReport) -> Result<B, ReadError> + Send + Sync;

/// Reads a [`TypedValue`] of any registered type into one common type, such as a trait object.
///
/// ```
/// use savestone_serial::{EncodeError, ImportReport, Key, Migrations, TypedRegistry, TypedValue};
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
/// let mut effects = TypedRegistry::<Box<dyn Effect>>::new();
/// effects.register(POISON, |poison| Box::new(poison))?;
///
/// let saved = Poison { strength: 4 }.save()?;
/// let effect = effects.read(&saved, &Migrations::new(), &mut ImportReport::new())?;
/// assert_eq!(effect.damage(), 4);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct TypedRegistry<B> {
    readers: BTreeMap<String, Arc<Reader<B>>>,
}

/// Two types were registered under one stored name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the stored name `{}` is already registered; give each type its own", crate::path::shown(.0))]
pub struct DuplicateType(String);

impl DuplicateType {
    /// The stored name.
    #[must_use]
    pub fn type_name(&self) -> &str {
        &self.0
    }
}

impl<B: 'static> TypedRegistry<B> {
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
        let name = migrations.type_name(typed.type_name());
        let reader = self
            .readers
            .get(name)
            .ok_or_else(|| ReadError::new(name, ReadErrorKind::UnknownType))?;
        reader(typed, migrations, report)
    }
}

impl<B: 'static> Default for TypedRegistry<B> {
    fn default() -> Self {
        Self::new()
    }
}

impl<B> Clone for TypedRegistry<B> {
    fn clone(&self) -> Self {
        Self {
            readers: self.readers.clone(),
        }
    }
}

impl<B> fmt::Debug for TypedRegistry<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.readers.keys()).finish()
    }
}
