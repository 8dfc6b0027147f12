//! What the runtime needs from an entity system.

mod context;
mod entities;
mod into_saved;
mod saved_type;
mod stores;
mod watcher;

use std::{
    any::{Any, TypeId},
    fmt::Debug,
    hash::Hash,
};

use savestone_format::RegionName;
use savestone_serial::{PersistentId, SaveKey};
use serde::{Serialize, de::DeserializeOwned};

pub(crate) use self::saved_type::{MapInPlace, WriteFailure};
pub use self::{
    context::{Restoring, Storing},
    into_saved::IntoSaved,
    saved_type::SavedType,
    stores::{Mutates, Stores},
    watcher::Watcher,
};

/// An entity system whose worlds can be saved.
///
/// It is implemented on a marker type, so an adapter need not own the world type. An *actor* is an
/// entity that carries the adapter's `Saved` marker. The `conformance` feature of the `savestone`
/// crate has the tests that an adapter must pass.
///
/// This trait, [`Stores`], [`Mutates`], [`Relation`] and [`Watcher`] only ever gain methods that have a default,
/// and an adapter that keeps every default passes those tests.
pub trait Engine: Sized + Send + Sync + 'static {
    /// What holds the entities. Several threads read it during a capture.
    type World: Any + Send + Sync;
    /// A handle that never refers to another entity once its own is gone, unless the world
    /// [was cleared](Self::was_cleared).
    type Entity: Copy + Eq + Hash + Debug + Serialize + DeserializeOwned + Send + Sync + 'static;

    /// A handle that no entity ever has.
    const NOWHERE: Self::Entity;

    /// A small number that no two live entities share. Tables are as long as the highest one.
    fn index(entity: Self::Entity) -> usize;

    /// The handle that stands for `id` inside a stored value, or for no entity.
    ///
    /// Its serialized form is part of every save, so it must never change.
    fn stored_reference(id: Option<PersistentId>) -> Self::Entity;

    /// The reverse of [`Self::stored_reference`].
    fn referenced_id(stored: Self::Entity) -> Option<PersistentId>;

    /// Whether `entity` is alive.
    fn contains(world: &Self::World, entity: Self::Entity) -> bool;

    /// Visits every actor, including those that the engine hides from ordinary queries.
    fn for_each_actor(world: &Self::World, visit: impl FnMut(Self::Entity, Marks<'_>));

    /// Whether there is any actor. It runs on every tick, and the default visits them all.
    fn has_actors(world: &Self::World) -> bool {
        let mut has_any = false;
        Self::for_each_actor(world, |_, _| has_any = true);
        has_any
    }

    /// Visits the placed actors. Without a [watcher](Self::watch) it runs on every tick, so it should
    /// skip the others cheaply.
    fn for_each_placed(world: &Self::World, visit: impl FnMut(Self::Entity, Marks<'_>));

    /// Visits the actors after a level callback, to find what that has spawned. It may pass over the
    /// `known` ones, now and until [`Self::end_restore`]. An engine without a [watcher](Self::watch)
    /// should, or a load takes a pass over all actors for each of its regions.
    fn for_each_new_actor(
        world: &mut Self::World,
        _known: &[Self::Entity],
        visit: impl FnMut(Self::Entity, Marks<'_>),
    ) {
        Self::for_each_actor(world, visit);
    }

    /// Starts to follow the changes to the actors, if the engine records them.
    fn watch(_world: &mut Self::World) -> Option<Box<dyn Watcher<Self>>> {
        None
    }

    /// Creates `count` actors with no other components.
    fn spawn(world: &mut Self::World, count: usize) -> Vec<Self::Entity>;

    /// Gives an actor exactly these marks, removing those that are `None`.
    ///
    /// `entity` may be one that a model has just spawned for an actor, and should then get the `Saved`
    /// marker too. Otherwise the model has to spawn it with that.
    fn mark(world: &mut Self::World, entity: Self::Entity, marks: Marks<'_>);

    /// Removes an entity, if it is alive.
    fn despawn(world: &mut Self::World, entity: Self::Entity);

    /// A handle that is not alive, never will be, and equals no earlier handle.
    fn dead_handle(world: &mut Self::World) -> Self::Entity;

    /// Whether the world was cleared or replaced since the last call, so that its handles repeat.
    ///
    /// `sentinel` is the adapter's own note from one call to the next. It is `None` in the first,
    /// whose answer is `false`. It runs on every tick, so it should be cheap.
    fn was_cleared(_world: &mut Self::World, _sentinel: &mut Option<Self::Entity>) -> bool {
        false
    }

    /// Marks this moment, so that [`Stores::with_changes`] can tell what changed after it.
    /// `None` means that the engine does not record changes.
    fn change_tick(_world: &mut Self::World) -> Option<u64> {
        None
    }

    /// The region whose level data `entity` hangs from, if the engine can tell. A placed actor that
    /// arrives there after the level callback is treated as one that the callback spawned, and any
    /// other new actor starts in that region.
    fn level_of(_world: &Self::World, _entity: Self::Entity) -> Option<RegionName> {
        None
    }

    /// Called once actors are captured, with the types of the registered components.
    fn end_capture(_world: &mut Self::World, _saved: &[TypeId]) {}

    /// Called before the runtime starts to create or fill actors from stored records.
    fn begin_restore(_world: &mut Self::World) {}

    /// Called once the actors and their models are all in place.
    fn end_restore(_world: &mut Self::World, _restored: &[Self::Entity]) {}

    /// Game state that the world holds by type, such as a resource.
    fn state(_world: &Self::World, _id: TypeId) -> Option<&dyn Any> {
        None
    }

    /// The same as [`Self::state`], to change it.
    fn state_mut(_world: &mut Self::World, _id: TypeId) -> Option<&mut dyn Any> {
        None
    }
}

/// The optional markers of an actor.
///
/// A later mark will be optional for adapters too: [`Marks::new`] keeps its three arguments.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Marks<'a> {
    /// The authored key of an actor that comes from level data.
    pub placed: Option<&'a SaveKey>,
    /// The region that the game has put it in.
    pub region: Option<&'a RegionName>,
    /// The name of the spawner that makes its unsaved parts.
    pub class: Option<&'a str>,
}

impl<'a> Marks<'a> {
    /// The marks with these values.
    pub fn new(
        placed: Option<&'a SaveKey>,
        region: Option<&'a RegionName>,
        class: Option<&'a str>,
    ) -> Self {
        Self {
            placed,
            region,
            class,
        }
    }
}

/// An ordered link from many sources to one target that the engine keeps on both ends, such as
/// children and their parent.
///
/// A link is only made while both ends are alive. One that crosses into an unloaded region is
/// kept, and made again when that region returns.
pub trait Relation<E: Engine>: Send + Sync + 'static {
    /// Visits every link as `(source, target)`, with the sources of one target in their order.
    fn for_each(&self, world: &E::World, visit: &mut dyn FnMut(E::Entity, E::Entity));

    /// Makes `source` the last source of `target`, in place of any link that it had.
    fn link(&self, world: &mut E::World, source: E::Entity, target: E::Entity);

    /// Removes the link of `source`, if it has one.
    fn unlink(&self, world: &mut E::World, source: E::Entity);

    /// Whether sources belong to their target, and so are always in its region.
    fn target_owns_sources(&self) -> bool;

    /// The target of `source`, for [`Manager::store_actor`](crate::Manager::store_actor). With `None`,
    /// that leaves the link to level data.
    fn target_of(&self, _world: &E::World, _source: E::Entity) -> Option<E::Entity> {
        None
    }

    /// The sources of `target` in their order, which spares entering or leaving a region a pass over
    /// all links. A relation that answers does so for any handle, and answers [`Self::target_of`] too.
    fn sources_of(&self, _world: &E::World, _target: E::Entity) -> Option<Vec<E::Entity>> {
        None
    }

    /// The sources that have been linked after the [tick](Engine::change_tick) `since`, and perhaps
    /// others. Unless every relation that owns its sources answers, entering or leaving a region looks
    /// at all actors.
    fn linked_since(&self, _world: &E::World, _since: u64) -> Option<Vec<E::Entity>> {
        None
    }

    /// What a save warns of when the target of `source` is not an actor. `None` if the adapter has
    /// its own way to make that link again.
    fn unsaved_target_warning(
        &self,
        _world: &E::World,
        _source: E::Entity,
    ) -> Option<&'static str> {
        Some("links to an entity that is not saved, and has no link once loaded")
    }
}

/// The engine of a game without entities.
#[derive(Clone, Copy, Debug)]
pub enum NoWorld {}

impl Engine for NoWorld {
    type World = ();
    type Entity = ();

    const NOWHERE: () = ();

    fn index((): ()) -> usize {
        0
    }

    fn stored_reference(_: Option<PersistentId>) {}

    fn referenced_id((): ()) -> Option<PersistentId> {
        None
    }

    fn contains((): &(), (): ()) -> bool {
        false
    }

    fn for_each_actor((): &(), _: impl FnMut((), Marks<'_>)) {}

    fn for_each_placed((): &(), _: impl FnMut((), Marks<'_>)) {}

    /// Creates nothing, so the actors of a loaded save stay stored and are carried to the next.
    fn spawn((): &mut (), _: usize) -> Vec<()> {
        Vec::new()
    }

    fn mark((): &mut (), (): (), _: Marks<'_>) {}

    fn despawn((): &mut (), (): ()) {}

    fn dead_handle((): &mut ()) {}
}
