//! The components of the suite's game, and what gameplay code does to a world.

use std::collections::HashMap;

use savestone_runtime::{Engine, Marks, Relation, SaveKey};
use serde::{Deserialize, Serialize};

use super::{Data, Harness, StoredBy};
use crate::RegionName;

pub(super) type World<H> = <<H as Harness>::Engine as Engine>::World;
pub(super) type Entity<H> = <<H as Harness>::Engine as Engine>::Entity;

/// Finds an entity again after a load.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Name(pub(super) String);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Health(pub(super) u32);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Sword;

/// Tells the region of an actor that has no marker.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Position(pub(super) String);

/// Is never registered.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Mesh;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Target<Entity>(pub(super) Entity);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Party<Entity: Eq + std::hash::Hash> {
    pub(super) members: Vec<Option<Entity>>,
    pub(super) debts: HashMap<Entity, u32>,
}

/// A resource.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Quest<Entity>(pub(super) Entity);

/// A region's data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Tiles(pub(super) Vec<u8>);

/// Holds a region's [`Tiles`] on an unsaved entity.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Chunk(pub(super) String, pub(super) Tiles);

/// An owned copy of an actor's save key, region marker and spawner class.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Labels {
    pub(super) placed: Option<SaveKey>,
    pub(super) region: Option<RegionName>,
    pub(super) class: Option<String>,
}

pub(super) trait Play: Harness + Sized {
    fn get<T: Data>(world: &World<Self>, entity: Entity<Self>) -> Option<T> {
        Self::Component::<T>::read(world, entity).map(|value| value.as_ref().clone())
    }

    fn all<T: Data>(world: &World<Self>) -> Vec<(Entity<Self>, T)> {
        let all = Self::Component::<T>::read_all(world).into_iter();
        all.map(|(entity, value)| (entity, value.as_ref().clone()))
            .collect()
    }

    fn set<T: Data>(world: &mut World<Self>, entity: Entity<Self>, value: Option<T>) {
        Self::Component::<T>::write(world, entity, value.map(Into::into));
    }

    fn spawn(world: &mut World<Self>, name: &str) -> Entity<Self> {
        let entity = Self::Engine::spawn(world, 1)[0];
        Self::set(world, entity, Some(Name(name.to_owned())));
        entity
    }

    /// Spawns an actor as level data does, with its name for a key.
    fn place(world: &mut World<Self>, name: &str, health: u32) -> Entity<Self> {
        let entity = Self::spawn(world, name);
        Self::relabel(world, entity, |labels| labels.placed = Some(name.into()));
        Self::set(world, entity, Some(Health(health)));
        Self::set(world, entity, Some(Mesh));
        entity
    }

    fn labels(world: &World<Self>, entity: Entity<Self>) -> Labels {
        let mut labels = None;
        Self::Engine::for_each_actor(world, |actor, marks| {
            if actor == entity {
                labels = Some(Labels {
                    placed: marks.placed.cloned(),
                    region: marks.region.cloned(),
                    class: marks.class.map(str::to_owned),
                });
            }
        });
        labels.expect("the entity is an actor")
    }

    fn relabel(world: &mut World<Self>, entity: Entity<Self>, change: impl FnOnce(&mut Labels)) {
        let mut labels = Self::labels(world, entity);
        change(&mut labels);
        let marks = Marks::new(
            labels.placed.as_ref(),
            labels.region.as_ref(),
            labels.class.as_deref(),
        );
        Self::Engine::mark(world, entity, marks);
    }

    fn children(world: &World<Self>, parent: Entity<Self>) -> Vec<Entity<Self>> {
        let mut children = Vec::new();
        Self::hierarchy().for_each(world, &mut |child, target| {
            children.extend((target == parent).then_some(child));
        });
        children
    }

    /// Replaces the unsaved entities whose `T` is `stale` with one that holds `value`.
    fn replace_holder<T: Data>(
        world: &mut World<Self>,
        stale: impl Fn(&T) -> bool,
        value: Option<T>,
    ) {
        for (holder, held) in Self::all::<T>(world) {
            if stale(&held) {
                Self::Engine::despawn(world, holder);
            }
        }
        if value.is_some() {
            let holder = Self::spawn_unsaved(world);
            Self::set(world, holder, value);
        }
    }
}

impl<H: Harness> Play for H {}
