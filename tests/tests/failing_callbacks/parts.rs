//! The game's types, each with code of its own that a load runs.

use bevy_ecs::prelude::Component;
use savestone::{
    BoxError, Engine, StaticModel,
    runtime::{Model, ModelContext, Relation, Saveable},
    serial::ObjectDescription,
};
use serde::{Deserialize, Serialize};

use crate::fault::{called, has_failed};

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[serde(from = "String")]
pub(crate) struct Name(pub(crate) String);

impl From<String> for Name {
    fn from(name: String) -> Self {
        called("Deserialize");
        Self(name)
    }
}

#[derive(Component, Debug, Serialize, Deserialize)]
pub(crate) struct Health(pub(crate) u32);

/// A spawner gives out armour 0, which the saved one replaces.
#[derive(Component, Debug, Serialize, Deserialize)]
pub(crate) struct Armour(pub(crate) u32);

impl Drop for Armour {
    fn drop(&mut self) {
        // Only while it is replaced: Bevy does not survive this in a despawn.
        if self.0 == 0 && !has_failed() {
            called("component's Drop");
        }
    }
}

/// An unsaved part.
#[derive(Component)]
pub(crate) struct Sound;

impl Drop for Sound {
    fn drop(&mut self) {
        called("Drop in a despawn");
    }
}

/// It is saved through a stand-in.
#[derive(Component, Debug)]
pub(crate) struct Cargo(pub(crate) u32);

#[derive(Component, Serialize, Deserialize)]
pub(crate) struct Target<Entity: Send + Sync + 'static>(pub(crate) Entity);

impl<Entity: Copy + Send + Sync> Clone for Target<Entity> {
    fn clone(&self) -> Self {
        called("Clone");
        Self(self.0)
    }
}

/// A spawner gives it out, and a model saves it.
#[derive(Component, Debug)]
pub(crate) struct Pocket(pub(crate) u32);

impl Saveable for Pocket {
    fn describe(&self) -> ObjectDescription {
        called("description");
        ObjectDescription::new("Pocket")
    }
}

pub(crate) struct PocketModel;

impl<E: Engine> Model<E> for PocketModel {
    type State = u32;

    fn capture(&mut self, context: &mut ModelContext<'_, E>) -> Result<u32, BoxError> {
        called("model");
        Ok(context.read(|pocket: &Pocket| pocket.0)?)
    }

    fn restore(&mut self, coins: u32, context: &mut ModelContext<'_, E>) -> Result<(), BoxError> {
        called("model");
        Ok(context.write(|pocket: &mut Pocket| pocket.0 = coins)?)
    }
}

impl Drop for PocketModel {
    fn drop(&mut self) {
        called("model's Drop");
    }
}

/// A resource.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Weather(pub(crate) u32);

impl Drop for Weather {
    fn drop(&mut self) {
        called("resource's Drop");
    }
}

/// A static model.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Score(pub(crate) u32);

impl Default for Score {
    fn default() -> Self {
        called("Default");
        Self(0)
    }
}

impl StaticModel for Score {
    fn post_load(&mut self) {
        called("static model");
    }
}

pub(crate) struct Parents<R>(pub(crate) R);

impl<E: Engine, R: Relation<E>> Relation<E> for Parents<R> {
    fn for_each(&self, world: &E::World, visit: &mut dyn FnMut(E::Entity, E::Entity)) {
        self.0.for_each(world, visit);
    }

    fn link(&self, world: &mut E::World, source: E::Entity, target: E::Entity) {
        called("relation");
        self.0.link(world, source, target);
    }

    fn unlink(&self, world: &mut E::World, source: E::Entity) {
        called("relation");
        self.0.unlink(world, source);
    }

    fn target_owns_sources(&self) -> bool {
        true
    }
}
