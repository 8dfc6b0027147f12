//! An adapter that implements only the methods that have no default.
//!
//! Other people's adapters are like this one. A change that makes it need an edit breaks them.

use std::{
    any::{Any, TypeId},
    collections::{BTreeMap, HashMap},
};

use savestone::{
    conformance::{Data, Harness},
    runtime::{Engine, Marks, Mutates, PersistentId, RegionName, Relation, SaveKey, Stores},
};
use serde::{Deserialize, Serialize};

use crate::Wrapper;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
struct Handle(u64);

#[derive(Default)]
struct Labels(Option<SaveKey>, Option<RegionName>, Option<String>);

impl Labels {
    fn marks(&self) -> Marks<'_> {
        Marks::new(self.0.as_ref(), self.1.as_ref(), self.2.as_deref())
    }
}

#[derive(Default)]
struct Thing {
    /// Only an actor has them.
    labels: Option<Labels>,
    components: HashMap<TypeId, Box<dyn Any + Send + Sync>>,
    parent: Option<Handle>,
    children: Vec<Handle>,
}

impl Thing {
    fn component<C: Any>(&self) -> Option<&C> {
        self.components.get(&TypeId::of::<C>())?.downcast_ref()
    }
}

#[derive(Default)]
struct World {
    things: BTreeMap<Handle, Thing>,
    last: u64,
}

impl World {
    fn new_handle(&mut self) -> Handle {
        self.last += 1;
        Handle(self.last)
    }

    fn spawn(&mut self, labels: Option<Labels>) -> Handle {
        let handle = self.new_handle();
        self.things.entry(handle).or_default().labels = labels;
        handle
    }
}

enum Bare {}

impl Engine for Bare {
    type World = World;
    type Entity = Handle;

    const NOWHERE: Handle = Handle(0);

    fn index(entity: Handle) -> usize {
        entity.0 as usize
    }

    fn stored_reference(id: Option<PersistentId>) -> Handle {
        Handle(id.map_or(0, PersistentId::get))
    }

    fn referenced_id(stored: Handle) -> Option<PersistentId> {
        PersistentId::new(stored.0)
    }

    fn contains(world: &World, entity: Handle) -> bool {
        world.things.contains_key(&entity)
    }

    fn for_each_actor(world: &World, mut visit: impl FnMut(Handle, Marks<'_>)) {
        for (&entity, thing) in &world.things {
            if let Some(labels) = &thing.labels {
                visit(entity, labels.marks());
            }
        }
    }

    fn for_each_placed(world: &World, mut visit: impl FnMut(Handle, Marks<'_>)) {
        Self::for_each_actor(world, |entity, marks| {
            if marks.placed.is_some() {
                visit(entity, marks);
            }
        });
    }

    fn spawn(world: &mut World, count: usize) -> Vec<Handle> {
        let actors = (0..count).map(|_| world.spawn(Some(Labels::default())));
        actors.collect()
    }

    fn mark(world: &mut World, entity: Handle, marks: Marks<'_>) {
        if let Some(thing) = world.things.get_mut(&entity) {
            let class = marks.class.map(str::to_owned);
            thing.labels = Some(Labels(marks.placed.cloned(), marks.region.cloned(), class));
        }
    }

    fn despawn(world: &mut World, entity: Handle) {
        Family.unlink(world, entity);
        let mut doomed = vec![entity];
        while let Some(entity) = doomed.pop() {
            let thing = world.things.remove(&entity);
            doomed.extend(thing.into_iter().flat_map(|thing| thing.children));
        }
    }

    fn dead_handle(world: &mut World) -> Handle {
        world.new_handle()
    }
}

impl<C: Any + Send + Sync> Stores<C> for Bare {
    fn with_all<R>(
        world: &World,
        read: impl for<'w> FnOnce(&mut dyn Iterator<Item = (Handle, &'w C)>) -> R,
    ) -> R {
        let things = world.things.iter();
        read(&mut things.filter_map(|(&entity, thing)| Some((entity, thing.component()?))))
    }

    fn with<R>(world: &World, entity: Handle, read: impl FnOnce(&C) -> R) -> Option<R> {
        world.things.get(&entity)?.component().map(read)
    }

    fn insert(world: &mut World, values: Vec<(Handle, C)>) {
        for (entity, value) in values {
            if let Some(thing) = world.things.get_mut(&entity) {
                thing.components.insert(TypeId::of::<C>(), Box::new(value));
            }
        }
    }

    fn remove(world: &mut World, entity: Handle) {
        if let Some(thing) = world.things.get_mut(&entity) {
            thing.components.remove(&TypeId::of::<C>());
        }
    }
}

impl<C: Any + Send + Sync> Mutates<C> for Bare {
    fn with_mut<R>(
        world: &mut World,
        entity: Handle,
        change: impl FnOnce(&mut C) -> R,
    ) -> Option<R> {
        let components = &mut world.things.get_mut(&entity)?.components;
        let component = components.get_mut(&TypeId::of::<C>())?;
        component.downcast_mut().map(change)
    }
}

struct Family;

impl Relation<Bare> for Family {
    fn for_each(&self, world: &World, visit: &mut dyn FnMut(Handle, Handle)) {
        for (&parent, thing) in &world.things {
            thing
                .children
                .iter()
                .for_each(|&child| visit(child, parent));
        }
    }

    fn link(&self, world: &mut World, source: Handle, target: Handle) {
        if source != target && Bare::contains(world, source) && Bare::contains(world, target) {
            self.unlink(world, source);
            world.things.entry(source).or_default().parent = Some(target);
            world
                .things
                .entry(target)
                .or_default()
                .children
                .push(source);
        }
    }

    fn unlink(&self, world: &mut World, source: Handle) {
        let thing = world.things.get_mut(&source);
        if let Some(parent) = thing.and_then(|thing| thing.parent.take())
            && let Some(parent) = world.things.get_mut(&parent)
        {
            parent.children.retain(|&child| child != source);
        }
    }

    fn target_owns_sources(&self) -> bool {
        true
    }
}

struct OnBare;

impl Harness for OnBare {
    type Engine = Bare;
    type Component<T: Data> = Wrapper<T>;

    fn world() -> World {
        World::default()
    }

    fn spawn_unsaved(world: &mut World) -> Handle {
        world.spawn(None)
    }

    fn hierarchy() -> impl Relation<Bare> {
        Family
    }
}

savestone::conformance_tests!(OnBare);
