//! What a game registers about its world: the types that are saved, and the callbacks that build it.

mod column;
mod singleton;

use std::{collections::BTreeMap, sync::Arc};

use derive_where::derive_where;
use savestone_format::RegionName;
use savestone_serial::{BoxError, Key};

use self::column::Column;
pub(crate) use self::singleton::{Accessors, Singleton};
use crate::{
    Engine, Relation, RuntimeError,
    schema::{Kind, Schema, TypeTable},
    stored::Link,
};

/// Whether a region is being built for the first time in this playthrough.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Visit {
    /// Nothing has been captured of it yet.
    First,
    /// Its stored state is applied next.
    Return,
}

type NamedRelation<E> = (Arc<str>, Arc<dyn Relation<E>>);
type World<E> = <E as Engine>::World;
type Entity<E> = <E as Engine>::Entity;
type Spawner<E> = dyn Fn(&mut World<E>, Entity<E>) + Send + Sync;
type Build<E> = dyn Fn(&mut World<E>, &RegionName, Visit) -> Result<(), BoxError> + Send + Sync;
type Clear<E> = dyn Fn(&mut World<E>, &RegionName) + Send + Sync;
type Locate<E> = dyn Fn(&World<E>, Entity<E>) -> Option<RegionName> + Send + Sync;
type Restored<E> = dyn Fn(&mut World<E>, &[Entity<E>]) + Send + Sync;

/// The game's code that builds, clears and locates regions. `Registry` documents each.
#[derive_where(Clone, Default)]
pub(crate) struct Callbacks<E: Engine> {
    pub(crate) build: CallbackList<Build<E>>,
    pub(crate) clear: CallbackList<Clear<E>>,
    pub(crate) locate: Option<Arc<Locate<E>>>,
    pub(crate) restored: Option<Arc<Restored<E>>>,
}

/// Callbacks of one kind, in the order in which they run.
#[derive_where(Clone, Default)]
pub(crate) struct CallbackList<F: ?Sized> {
    pub(crate) all: Vec<Arc<F>>,
    /// The index of the one that was set, and not added.
    set: Option<usize>,
}

impl<F: ?Sized> CallbackList<F> {
    /// Takes the place of the one that was set before, and says whether there was one.
    pub(crate) fn set(&mut self, callback: Arc<F>) -> bool {
        let earlier = self.set.map(|index| self.all.remove(index));
        self.set = Some(self.all.len());
        self.all.push(callback);
        earlier.is_some()
    }
}

/// Each type here has its name in the [`TypeTable`], whose [`Kind`] holds its index.
#[derive_where(Clone, Default)]
pub(crate) struct WorldTypes<E: Engine> {
    components: Vec<Arc<dyn Column<E>>>,
    relations: Vec<NamedRelation<E>>,
    resources: Vec<Arc<dyn Singleton<E>>>,
    region_data: Vec<Arc<dyn Singleton<E>>>,
    spawners: BTreeMap<String, Arc<Spawner<E>>>,
    pub(crate) callbacks: Callbacks<E>,
    pub(crate) follows_level_data: bool,
}

impl<E: Engine> WorldTypes<E> {
    pub(crate) fn add_component(
        &mut self,
        table: &mut TypeTable,
        column: impl Column<E> + 'static,
    ) -> Result<(), RuntimeError> {
        table.claim(Kind::Component(self.components.len()), column.schema())?;
        self.components.push(Arc::new(column));
        Ok(())
    }

    pub(crate) fn add_relation(
        &mut self,
        table: &mut TypeTable,
        name: String,
        relation: impl Relation<E>,
    ) -> Result<(), RuntimeError> {
        let schema = Schema::of(&Key::<Link>::named(name));
        table.claim(Kind::Relation(self.relations.len()), &schema)?;
        if relation.target_owns_sources() {
            table.add_owning(Arc::clone(&schema.name));
        }
        self.relations.push((schema.name, Arc::new(relation)));
        Ok(())
    }

    pub(crate) fn add_resource(
        &mut self,
        table: &mut TypeTable,
        resource: impl Singleton<E> + 'static,
    ) -> Result<(), RuntimeError> {
        table.claim(Kind::Resource(self.resources.len()), resource.schema())?;
        self.resources.push(Arc::new(resource));
        Ok(())
    }

    pub(crate) fn add_region_data(
        &mut self,
        table: &mut TypeTable,
        data: impl Singleton<E> + 'static,
    ) -> Result<(), RuntimeError> {
        table.claim(Kind::RegionData(self.region_data.len()), data.schema())?;
        self.region_data.push(Arc::new(data));
        Ok(())
    }

    pub(crate) fn add_spawner(
        &mut self,
        name: String,
        spawn: Arc<Spawner<E>>,
    ) -> Result<(), RuntimeError> {
        if self.spawners.contains_key(&name) {
            return Err(RuntimeError::DuplicateName { name });
        }
        self.spawners.insert(name, spawn);
        Ok(())
    }

    pub(crate) fn components(&self) -> &[Arc<dyn Column<E>>] {
        &self.components
    }

    /// Each with its stored name.
    pub(crate) fn relations(&self) -> &[NamedRelation<E>] {
        &self.relations
    }

    pub(crate) fn resources(&self) -> &[Arc<dyn Singleton<E>>] {
        &self.resources
    }

    pub(crate) fn region_data(&self) -> &[Arc<dyn Singleton<E>>] {
        &self.region_data
    }

    pub(crate) fn spawner(&self, class: &str) -> Option<&Spawner<E>> {
        self.spawners.get(class).map(|spawn| &**spawn)
    }
}
