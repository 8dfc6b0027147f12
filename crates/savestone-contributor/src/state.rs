use std::{
    any::{Any, TypeId, type_name},
    collections::HashMap,
    fmt,
};

/// Looks a game's state up by type. A save system implements it over its world and resources.
///
/// `()` has no state, and [`StateMap`] holds any.
pub trait GameState {
    /// The value of this type, if the game has one.
    fn get(&self, wanted: TypeId) -> Option<&dyn Any>;

    /// The value of this type, to change.
    fn get_mut(&mut self, wanted: TypeId) -> Option<&mut dyn Any>;
}

impl GameState for () {
    fn get(&self, _: TypeId) -> Option<&dyn Any> {
        None
    }

    fn get_mut(&mut self, _: TypeId) -> Option<&mut dyn Any> {
        None
    }
}

/// A callback asked for state that the game does not have.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the game has no state of type `{type_name}`; lend it to every save and load")]
#[non_exhaustive]
pub struct MissingState {
    /// The type that was asked for.
    pub type_name: &'static str,
}

pub(crate) fn look_up<T: Any>(state: &dyn GameState) -> Result<&T, MissingState> {
    let found = state
        .get(TypeId::of::<T>())
        .and_then(<dyn Any>::downcast_ref);
    found.ok_or_else(missing::<T>)
}

pub(crate) fn look_up_mut<T: Any>(state: &mut dyn GameState) -> Result<&mut T, MissingState> {
    let found = state
        .get_mut(TypeId::of::<T>())
        .and_then(<dyn Any>::downcast_mut);
    found.ok_or_else(missing::<T>)
}

pub(crate) fn missing<T>() -> MissingState {
    MissingState {
        type_name: type_name::<T>(),
    }
}

/// One value of each type: a [`GameState`] for tests, and for games without an engine.
///
/// ```
/// use savestone_contributor::StateMap;
///
/// struct Gold(u64);
/// let mut game = StateMap::new().with(Gold(5));
/// game.get_mut::<Gold>()?.0 += 1;
/// assert_eq!(game.get::<Gold>()?.0, 6);
/// # Ok::<(), savestone_contributor::MissingState>(())
/// ```
#[derive(Default)]
pub struct StateMap(HashMap<TypeId, Box<dyn Any + Send>>);

impl StateMap {
    /// An empty map.
    pub fn new() -> Self {
        Self::default()
    }

    /// The map with this value in it.
    #[must_use]
    pub fn with<T: Any + Send>(mut self, value: T) -> Self {
        self.insert(value);
        self
    }

    /// Stores a value, and returns the one of its type that it replaces.
    pub fn insert<T: Any + Send>(&mut self, value: T) -> Option<T> {
        let old = self.0.insert(TypeId::of::<T>(), Box::new(value))?;
        old.downcast().ok().map(|old| *old)
    }

    /// The value of type `T`.
    pub fn get<T: Any>(&self) -> Result<&T, MissingState> {
        look_up(self)
    }

    /// The value of type `T`, to change.
    pub fn get_mut<T: Any>(&mut self) -> Result<&mut T, MissingState> {
        look_up_mut(self)
    }
}

impl GameState for StateMap {
    fn get(&self, wanted: TypeId) -> Option<&dyn Any> {
        Some(self.0.get(&wanted)?.as_ref())
    }

    fn get_mut(&mut self, wanted: TypeId) -> Option<&mut dyn Any> {
        Some(self.0.get_mut(&wanted)?.as_mut())
    }
}

impl fmt::Debug for StateMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StateMap")
            .field("len", &self.0.len())
            .finish()
    }
}
