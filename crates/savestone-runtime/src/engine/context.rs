//! What a conversion to or from a stored type can see.

use derive_where::derive_where;
use savestone_serial::{ImportReport, Migrations};

use super::Engine;

/// Lets a value see the world and map its entities while it is stored.
#[derive_where(Debug)]
#[derive_where(skip_inner)]
pub struct Storing<'a, E: Engine> {
    pub(crate) world: &'a E::World,
    map: &'a mut dyn FnMut(E::Entity) -> E::Entity,
    pub(crate) mapped: usize,
}

impl<'a, E: Engine> Storing<'a, E> {
    pub(crate) fn new(world: &'a E::World, map: &'a mut dyn FnMut(E::Entity) -> E::Entity) -> Self {
        Self {
            world,
            map,
            mapped: 0,
        }
    }

    /// The world that is being saved.
    pub fn world(&self) -> &'a E::World {
        self.world
    }

    /// The handle to store in place of a live one.
    pub fn entity(&mut self, live: E::Entity) -> E::Entity {
        self.mapped += 1;
        (self.map)(live)
    }
}

pub(crate) type Resolve<'a, E> =
    dyn FnMut(&mut <E as Engine>::World, <E as Engine>::Entity) -> <E as Engine>::Entity + 'a;

/// Lets a value see the world, map its entities and report problems while it is restored.
#[derive_where(Debug)]
#[derive_where(skip_inner)]
pub struct Restoring<'a, E: Engine> {
    pub(crate) world: &'a mut E::World,
    pub(crate) resolve: &'a mut Resolve<'a, E>,
    pub(crate) migrations: &'a Migrations,
    pub(crate) report: &'a mut ImportReport,
}

impl<E: Engine> Restoring<'_, E> {
    /// The world that is being restored. Every actor exists, but some components are still missing:
    /// only those of this actor that were registered earlier are sure to be there.
    pub fn world(&mut self) -> &mut E::World {
        self.world
    }

    /// The live handle for one that [`Storing::entity`] gave.
    pub fn entity(&mut self, stored: E::Entity) -> E::Entity {
        (self.resolve)(self.world, stored)
    }

    /// Today's path of an asset, after redirects.
    pub fn asset(&self, stored: &str) -> String {
        self.migrations.asset(stored).to_owned()
    }

    /// The steps and redirects, for a stand-in that holds the bytes of another stored type.
    pub fn migrations(&self) -> &Migrations {
        self.migrations
    }

    /// The place for warnings, such as an asset that no longer exists.
    pub fn report(&mut self) -> &mut ImportReport {
        self.report
    }
}
