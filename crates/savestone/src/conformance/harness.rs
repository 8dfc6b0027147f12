use savestone_runtime::{Engine, Registry, Relation, RuntimeError, SavedType, Stores};
use serde::{Serialize, de::DeserializeOwned};

/// What the suite needs from an engine, besides [`Engine`] and [`Stores`].
pub trait Harness: 'static {
    /// The adapter under test.
    type Engine: Engine<Entity: Data>;

    /// Makes any data a component, for engines whose components need a derive. It is a newtype
    /// that derives `Clone` and the serde traits.
    type Component<T: Data>: Data + From<T> + AsRef<T> + StoredBy<Self::Engine>;

    /// An empty world.
    fn world() -> <Self::Engine as Engine>::World;

    /// Creates an entity that is not an actor.
    fn spawn_unsaved(
        world: &mut <Self::Engine as Engine>::World,
    ) -> <Self::Engine as Engine>::Entity;

    /// The relation from children to their parent. [`Engine::despawn`] removes an entity's
    /// descendants with it.
    fn hierarchy() -> impl Relation<Self::Engine>;
}

/// Plain data that can be saved. Every such type implements it.
pub trait Data: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<T: Clone + Serialize + DeserializeOwned + Send + Sync + 'static> Data for T {}

/// `E: Stores<Self>`, turned round so that it can bound [`Harness::Component`]. There is nothing to
/// implement.
pub trait StoredBy<E: Engine>: Sized {
    // The suite's generic code reaches `Stores` through these, since Rust does not infer
    // `E: Stores<C>` from a bound on `C`. A trait's methods cannot be private, so they are hidden.
    #[doc(hidden)]
    fn register(registry: &mut Registry<E>, saved: SavedType<E, Self>) -> Result<(), RuntimeError>;
    #[doc(hidden)]
    fn read(world: &E::World, entity: E::Entity) -> Option<Self>;
    #[doc(hidden)]
    fn read_all(world: &E::World) -> Vec<(E::Entity, Self)>;
    #[doc(hidden)]
    fn write(world: &mut E::World, entity: E::Entity, value: Option<Self>);
}

impl<E: Stores<C>, C: Data> StoredBy<E> for C {
    fn register(registry: &mut Registry<E>, saved: SavedType<E, C>) -> Result<(), RuntimeError> {
        registry.component(saved).map(drop)
    }

    fn read(world: &E::World, entity: E::Entity) -> Option<C> {
        E::with(world, entity, C::clone)
    }

    fn read_all(world: &E::World) -> Vec<(E::Entity, C)> {
        E::with_all(world, |all| {
            all.map(|(entity, value)| (entity, value.clone())).collect()
        })
    }

    fn write(world: &mut E::World, entity: E::Entity, value: Option<C>) {
        match value {
            Some(value) => E::insert(world, vec![(entity, value)]),
            None => E::remove(world, entity),
        }
    }
}
