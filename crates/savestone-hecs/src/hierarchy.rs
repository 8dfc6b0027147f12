//! Parents and children, which hecs leaves to the game.

use std::cell::Cell;

use hecs::{Entity, EntityBuilder, World};
use savestone_runtime::Relation;

use crate::{Hecs, engine::set};

/// The entity that this one is a child of. [`Hierarchy::attach`] sets it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Parent(Entity);

impl Parent {
    /// The parent.
    pub fn entity(&self) -> Entity {
        self.0
    }
}

/// The children of an entity. [`Hierarchy::attach`] keeps it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Children(Vec<Entity>);

impl Children {
    /// The children, in the order in which they were attached.
    pub fn entities(&self) -> &[Entity] {
        &self.0
    }
}

/// An optional hierarchy. Register it with `relation("parent", Hierarchy)`: children then keep
/// their order, are always in their parent's region, and are removed with it.
///
/// A game that has a hierarchy of its own implements [`Relation`] for that.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hierarchy;

impl Hierarchy {
    /// Makes `child` the last child of `parent`. Nothing happens unless they are two live
    /// entities.
    pub fn attach(world: &mut World, child: Entity, parent: Entity) {
        if child == parent || !world.contains(child) || !world.contains(parent) {
            return;
        }
        Self::detach(world, child);
        set(world, child, Some(Parent(parent)));
        match world.query_one_mut::<&mut Children>(parent) {
            Ok(children) => children.0.push(child),
            Err(_) => set(world, parent, Some(Children(vec![child]))),
        }
    }

    /// Takes `child` from its parent, if it has one.
    pub fn detach(world: &mut World, child: Entity) {
        if let Ok(Parent(parent)) = world.remove_one::<Parent>(child)
            && let Ok(children) = world.query_one_mut::<&mut Children>(parent)
            && let Some(index) = children.0.iter().position(|&other| other == child)
        {
            children.0.remove(index);
        }
    }

    /// Despawns an entity and all its descendants.
    pub fn despawn(world: &mut World, entity: Entity) {
        if world.satisfies::<&Parent>(entity) {
            Self::detach(world, entity);
        }
        let (mut next, mut descendants) = (Some(entity), Vec::new());
        while let Some(entity) = next {
            if let Ok(children) = world.query_one_mut::<&mut Children>(entity) {
                descendants.append(&mut children.0);
            }
            despawn_one(world, entity);
            next = descendants.pop();
        }
    }
}

/// Drops the components only once they are out of the world. `World::despawn` loses track of another
/// entity if a `Drop` panics, and a load goes on after a panic.
fn despawn_one(world: &mut World, entity: Entity) {
    thread_local! {
        /// Kept for its buffers.
        static COMPONENTS: Cell<EntityBuilder> = Cell::default();
    }
    // An entity that is gone already needs nothing.
    if let Ok(taken) = world.take(entity) {
        let mut components = COMPONENTS.try_with(Cell::take).unwrap_or_default();
        components.add_bundle(taken).clear();
        let _ = COMPONENTS.try_with(|kept| kept.set(components));
    }
}

impl Relation<Hecs> for Hierarchy {
    fn for_each(&self, world: &World, visit: &mut dyn FnMut(Entity, Entity)) {
        for (parent, children) in &mut world.query::<(Entity, &Children)>() {
            // `World::despawn` leaves a child in its parent's list.
            children
                .0
                .iter()
                .filter(|&&child| world.contains(child))
                .for_each(|&child| visit(child, parent));
        }
    }

    fn link(&self, world: &mut World, source: Entity, target: Entity) {
        Self::attach(world, source, target);
    }

    fn unlink(&self, world: &mut World, source: Entity) {
        Self::detach(world, source);
    }

    fn target_owns_sources(&self) -> bool {
        true
    }

    fn target_of(&self, world: &World, source: Entity) -> Option<Entity> {
        let parent = world.get::<&Parent>(source).ok()?.0;
        world.contains(parent).then_some(parent)
    }

    fn sources_of(&self, world: &World, target: Entity) -> Option<Vec<Entity>> {
        let children = world.get::<&Children>(target);
        let children = children.iter().flat_map(|children| &children.0);
        Some(
            children
                .copied()
                .filter(|&one| world.contains(one))
                .collect(),
        )
    }
}
