//! The ways to say how a component is stored.

use savestone_serial::Key;
use serde::{Serialize, de::DeserializeOwned};

use super::{Engine, saved_type::SavedType, stores::Stores};

/// How a component `C` is stored: a name, a [`Key`] with a version, or a [`SavedType`].
///
/// The first two leave it to [the engine](Stores::saved_type). Bevy then maps the `#[entities]` of
/// a `C`, and hecs stores it as it is.
pub trait IntoSaved<E: Engine, C> {
    /// The conversion.
    fn into_saved(self) -> SavedType<E, C>;
}

impl<E: Engine, C> IntoSaved<E, C> for SavedType<E, C> {
    fn into_saved(self) -> Self {
        self
    }
}

impl<E: Stores<C>, C: Serialize + DeserializeOwned + Send + 'static> IntoSaved<E, C> for Key<C> {
    fn into_saved(self) -> SavedType<E, C> {
        E::saved_type(self)
    }
}

impl<E: Stores<C>, C: Serialize + DeserializeOwned + Send + 'static> IntoSaved<E, C>
    for &'static str
{
    fn into_saved(self) -> SavedType<E, C> {
        E::saved_type(self.into())
    }
}
