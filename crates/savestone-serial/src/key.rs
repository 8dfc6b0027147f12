//! Ties a stored name to a Rust type.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use serde::Serialize;

use crate::decode::DefaultTree;
use crate::{EncodeError, Value};

/// The name and version under which values of `T` are stored.
///
/// The name is the game's own choice, so the Rust type can be renamed or moved freely.
///
/// ```
/// use savestone_serial::Key;
///
/// #[derive(Default, serde::Serialize, serde::Deserialize)]
/// struct Game { chapter: u32 }
///
/// const GAME: Key<Game> = Key::new("game").with_version(2).with_default();
/// assert_eq!((GAME.name(), GAME.version()), ("game", 2));
/// ```
pub struct Key<T> {
    name: Cow<'static, str>,
    version: u32,
    pub(crate) default: Option<DefaultTree>,
    stored: PhantomData<fn() -> T>,
}

impl<T> Key<T> {
    /// A key of version 1.
    #[must_use]
    pub const fn new(name: &'static str) -> Self {
        Self {
            name: Cow::Borrowed(name),
            version: 1,
            default: None,
            stored: PhantomData,
        }
    }

    /// A key of version 1, whose name is made at run time.
    #[must_use]
    pub fn named(name: String) -> Self {
        Self {
            name: Cow::Owned(name),
            ..Self::new("")
        }
    }

    /// Sets the version that this build writes. Raise it along with each
    /// [migration step](crate::Migrations::step).
    #[must_use]
    pub const fn with_version(mut self, version: u32) -> Self {
        self.version = version;
        self
    }

    /// Lets a field that a save lacks, and that has no `#[serde(default)]`, take its value from
    /// `T::default()`. That reaches into nested structs, but not into collections.
    #[must_use]
    pub const fn with_default(mut self) -> Self
    where
        T: Default + Serialize,
    {
        self.default = Some(default_tree::<T>);
        self
    }

    /// The stored name.
    #[must_use]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The version that this build writes.
    #[must_use]
    pub const fn version(&self) -> u32 {
        self.version
    }
}

fn default_tree<T: Default + Serialize>() -> Result<Value, EncodeError> {
    Value::from_serde(&T::default())
}

impl<T> Clone for Key<T> {
    fn clone(&self) -> Self {
        Self {
            name: self.name.clone(),
            ..*self
        }
    }
}

impl<T> From<&'static str> for Key<T> {
    fn from(name: &'static str) -> Self {
        Self::new(name)
    }
}

impl<T> From<&Key<T>> for Key<T> {
    fn from(key: &Key<T>) -> Self {
        key.clone()
    }
}

impl<T> fmt::Debug for Key<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Key")
            .field("name", &self.name)
            .field("version", &self.version)
            .finish_non_exhaustive()
    }
}
