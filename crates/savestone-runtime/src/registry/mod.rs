//! Everything that a game declares before it saves or loads.

mod values;

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    sync::Arc,
};

use savestone_format::RegionName;
use savestone_serial::{BoxError, Key, Migrations};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Engine, IntoSaved, ModelFactory, Relation, RuntimeError, SavedType, Stores,
    schema::Schema,
    world::{Accessed, CLASS, Column, Link, Lone, RESERVED_PREFIX},
};

/// Whether a region is being built for the first time in this playthrough.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Visit {
    /// Nothing has been captured of it yet.
    First,
    /// Its stored state is applied next.
    Return,
}

/// What a stored name is registered as. The numbers are places in the registry's lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Kind {
    Component(usize),
    Relation(usize),
    Resource(usize),
    RegionData(usize),
    Model(usize),
    Value,
}

type World<E> = <E as Engine>::World;
type Entity<E> = <E as Engine>::Entity;
type Spawner<E> = dyn Fn(&mut World<E>, Entity<E>) + Send + Sync;
type Build<E> = dyn Fn(&mut World<E>, &RegionName, Visit) -> Result<(), BoxError> + Send + Sync;
type Clear<E> = dyn Fn(&mut World<E>, &RegionName) + Send + Sync;
type Locate<E> = dyn Fn(&World<E>, Entity<E>) -> Option<RegionName> + Send + Sync;
type Restored<E> = dyn Fn(&mut World<E>, &[Entity<E>]) + Send + Sync;

/// The game's saved types, their migrations, and the callbacks that build its world.
///
/// Every stored type has a name of its own, whatever its kind. Register before loading: what a load
/// does not know is carried to the next save, but not applied.
///
/// A method that takes a name fails with [`RuntimeError::DuplicateName`] if it is taken. The name
/// of a stored type must not be empty or start with `savestone.` ([`RuntimeError::ReservedName`]).
///
/// ```
/// use savestone_runtime::{Manager, NoWorld};
/// use savestone_serial::Key;
///
/// const COPPER: Key<u64> = Key::new("purse").with_version(2);
///
/// let mut manager = Manager::<NoWorld>::new();
/// let registry = manager.register().value(COPPER)?;
/// registry.migrations().step("purse", 1, |gold: u64| gold * 100);
/// # Ok::<(), savestone_runtime::RuntimeError>(())
/// ```
pub struct Registry<E: Engine> {
    pub(crate) migrations: Migrations,
    pub(crate) names: BTreeMap<Arc<str>, (Kind, Schema)>,
    /// Values whose declaration has changed, perhaps after they were put.
    pub(crate) redeclared: BTreeSet<Arc<str>>,
    pub(crate) components: Vec<Arc<dyn Column<E>>>,
    pub(crate) relations: Vec<(Schema, Arc<dyn Relation<E>>)>,
    pub(crate) resources: Vec<Arc<dyn Lone<E>>>,
    pub(crate) region_data: Vec<Arc<dyn Lone<E>>>,
    pub(crate) models: Vec<Arc<ModelFactory<E>>>,
    pub(crate) spawners: BTreeMap<String, Arc<Spawner<E>>>,
    pub(crate) build: Option<Arc<Build<E>>>,
    pub(crate) clear: Option<Arc<Clear<E>>>,
    pub(crate) locate: Option<Arc<Locate<E>>>,
    pub(crate) restored: Option<Arc<Restored<E>>>,
}

impl<E: Engine> Registry<E> {
    /// Saves the `C` of every actor. Components are inserted in the order of their registration.
    pub fn component<C: Sync + 'static>(
        &mut self,
        saved: impl IntoSaved<E, C>,
    ) -> Result<&mut Self, RuntimeError>
    where
        E: Stores<C>,
    {
        let saved = saved.into_saved();
        self.claim(Kind::Component(self.components.len()), &saved.schema)?;
        self.components.push(Arc::new(saved));
        Ok(self)
    }

    /// Saves the links of a relation between actors, with their order.
    pub fn relation(
        &mut self,
        name: impl Into<String>,
        relation: impl Relation<E>,
    ) -> Result<&mut Self, RuntimeError> {
        let schema = Schema::of(&Key::<Link>::named(name.into()));
        self.claim(Kind::Relation(self.relations.len()), &schema)?;
        self.relations.push((schema, Arc::new(relation)));
        Ok(self)
    }

    /// Saves a value of which the world holds at most one. It shares the records of static models.
    ///
    /// `read` passes the value to its second argument, if there is one. `write` gets the stored
    /// value on every load, or `None` if the save has none and on a new game.
    pub fn resource<C: 'static>(
        &mut self,
        saved: impl Into<SavedType<E, C>>,
        read: impl Fn(&E::World, &mut dyn FnMut(&C)) + Send + Sync + 'static,
        write: impl Fn(&mut E::World, Option<C>) + Send + Sync + 'static,
    ) -> Result<&mut Self, RuntimeError> {
        let saved = saved.into();
        self.claim(Kind::Resource(self.resources.len()), &saved.schema)?;
        self.resources.push(Arc::new(Accessed {
            saved,
            read: move |world: &E::World, _: &RegionName, save: &mut dyn FnMut(&C)| {
                read(world, save)
            },
            write: move |world: &mut E::World, _: &RegionName, value| write(world, value),
        }));
        Ok(self)
    }

    /// Saves data that each region has apart from its actors, such as its tiles.
    ///
    /// `read` passes a region's value to its last argument, if there is one. `write` runs whenever
    /// a region other than the global one is entered, with `None` if nothing is stored for it. A
    /// damaged region is an error, and never reaches `write`.
    pub fn region_data<C: 'static>(
        &mut self,
        saved: impl Into<SavedType<E, C>>,
        read: impl Fn(&E::World, &RegionName, &mut dyn FnMut(&C)) + Send + Sync + 'static,
        write: impl Fn(&mut E::World, &RegionName, Option<C>) + Send + Sync + 'static,
    ) -> Result<&mut Self, RuntimeError> {
        let saved = saved.into();
        self.claim(Kind::RegionData(self.region_data.len()), &saved.schema)?;
        self.region_data
            .push(Arc::new(Accessed { saved, read, write }));
        Ok(self)
    }

    /// Declares a value for `put` and `get`, so that a load checks it before touching the game and
    /// knows when a save is too new. `put` does this too, for a name that is not declared yet. It
    /// may be repeated, and the last declaration holds.
    pub fn value<T: Serialize + DeserializeOwned + 'static>(
        &mut self,
        key: Key<T>,
    ) -> Result<&mut Self, RuntimeError> {
        self.declare_value(Schema::checking(&key))?;
        Ok(self)
    }

    /// Adds a type of model. For an object that several factories accept, the last one added wins.
    pub fn model(&mut self, factory: ModelFactory<E>) -> Result<&mut Self, RuntimeError> {
        self.claim(Kind::Model(self.models.len()), &factory.schema)?;
        self.models.push(Arc::new(factory));
        Ok(self)
    }

    /// Sets what adds the unsaved parts to a restored actor of this class.
    ///
    /// It runs before the saved components are inserted, so it may insert defaults for those too.
    pub fn spawner(
        &mut self,
        class: impl Into<String>,
        spawn: impl Fn(&mut E::World, E::Entity) + Send + Sync + 'static,
    ) -> Result<&mut Self, RuntimeError> {
        let name = class.into();
        if self.spawners.contains_key(&name) {
            return Err(RuntimeError::DuplicateName { name });
        }
        self.spawners.insert(name, Arc::new(spawn));
        Ok(self)
    }

    /// Sets the level callback, which spawns a region as its level data describes it. It runs
    /// whenever a region is entered, and for the global region on a new game and on every load.
    ///
    /// Actors that it spawns without a key are kept on the first visit only: from then on they come
    /// back from their records.
    pub fn on_build_region(
        &mut self,
        build: impl Fn(&mut E::World, &RegionName, Visit) -> Result<(), BoxError>
        + Send
        + Sync
        + 'static,
    ) -> &mut Self {
        self.build = Some(Arc::new(build));
        self
    }

    /// Sets what removes a region's unsaved entities and its data, once its actors are gone.
    pub fn on_clear_region(
        &mut self,
        clear: impl Fn(&mut E::World, &RegionName) + Send + Sync + 'static,
    ) -> &mut Self {
        self.clear = Some(Arc::new(clear));
        self
    }

    /// Sets what tells the region of an actor that has no region marker, such as from its position.
    /// With `None` the actor stays in the region that it is in.
    pub fn locate_with(
        &mut self,
        locate: impl Fn(&E::World, E::Entity) -> Option<RegionName> + Send + Sync + 'static,
    ) -> &mut Self {
        self.locate = Some(Arc::new(locate));
        self
    }

    /// Sets what hears of restored actors, once their components, links and models are in place.
    pub fn on_restored(
        &mut self,
        restored: impl Fn(&mut E::World, &[E::Entity]) + Send + Sync + 'static,
    ) -> &mut Self {
        self.restored = Some(Arc::new(restored));
        self
    }

    /// The migration steps and redirects, to add to them.
    pub fn migrations(&mut self) -> &mut Migrations {
        &mut self.migrations
    }

    /// What a stored name means today.
    pub(crate) fn find(&self, stored_name: &str) -> Option<(Kind, &Schema)> {
        let (kind, schema) = self.names.get(self.migrations.type_name(stored_name))?;
        Some((*kind, schema))
    }

    /// The types that an actor can be captured with, for a region's list.
    pub(crate) fn actor_types(&self) -> Vec<String> {
        let of_actors = |kind: &Kind| matches!(kind, Kind::Component(_) | Kind::Relation(_));
        let names = self.names.iter().filter(|(_, (kind, _))| of_actors(kind));
        // The list is never empty, which tells a captured region from one that only received actors.
        names
            .map(|(name, _)| name.to_string())
            .chain([CLASS.to_owned()])
            .collect()
    }

    fn check_unclaimed(&self, name: &str) -> Result<(), RuntimeError> {
        let name = name.to_owned();
        if name.is_empty() || name.starts_with(RESERVED_PREFIX) {
            return Err(RuntimeError::ReservedName { name });
        }
        if self.names.contains_key(&*name) {
            return Err(RuntimeError::DuplicateName { name });
        }
        Ok(())
    }

    fn claim(&mut self, kind: Kind, schema: &Schema) -> Result<(), RuntimeError> {
        self.check_unclaimed(&schema.name)?;
        self.names
            .insert(Arc::clone(&schema.name), (kind, schema.clone()));
        Ok(())
    }

    pub(crate) fn new() -> Self {
        Self {
            migrations: Migrations::default(),
            names: BTreeMap::new(),
            redeclared: BTreeSet::new(),
            components: Vec::new(),
            relations: Vec::new(),
            resources: Vec::new(),
            region_data: Vec::new(),
            models: Vec::new(),
            spawners: BTreeMap::new(),
            build: None,
            clear: None,
            locate: None,
            restored: None,
        }
    }
}

impl<E: Engine> Clone for Registry<E> {
    fn clone(&self) -> Self {
        Self {
            migrations: self.migrations.clone(),
            names: self.names.clone(),
            redeclared: self.redeclared.clone(),
            components: self.components.clone(),
            relations: self.relations.clone(),
            resources: self.resources.clone(),
            region_data: self.region_data.clone(),
            models: self.models.clone(),
            spawners: self.spawners.clone(),
            build: self.build.clone(),
            clear: self.clear.clone(),
            locate: self.locate.clone(),
            restored: self.restored.clone(),
        }
    }
}

impl<E: Engine> fmt::Debug for Registry<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Registry")
            .field("names", &self.names.keys())
            .finish_non_exhaustive()
    }
}
