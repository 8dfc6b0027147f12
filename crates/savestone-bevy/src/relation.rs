use std::{any::type_name, fmt, marker::PhantomData};

use bevy_ecs::{change_detection::Tick, prelude::*, relationship::Relationship};
use savestone::runtime::Relation;

use crate::{Bevy, attachment::can_be_found, hierarchy, scan, ticks::add_changed};

/// A Bevy relationship, as the runtime's [`Relation`].
///
/// [`save_relationship`](crate::SaveAppExt::save_relationship) registers one, and panics if its name
/// is taken. Register it yourself to get an error instead, as for a relationship that a mod adds.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// use savestone_bevy::{Bevy, Related, Saves, Slots};
///
/// let mut saves = Saves::<Bevy>::new(Slots::in_memory());
/// saves.register().relation("parent", Related::<ChildOf>::default())?;
/// # Ok::<(), savestone_bevy::Error>(())
/// ```
pub struct Related<R>(PhantomData<R>);

impl<R> Default for Related<R> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<R> fmt::Debug for Related<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(type_name::<Self>())
    }
}

impl<R: Relationship> Relation<Bevy> for Related<R> {
    fn for_each(&self, world: &World, visit: &mut dyn FnMut(Entity, Entity)) {
        scan::with_all::<R::RelationshipTarget, _>(world, |targets| {
            for (target, sources) in targets {
                sources.iter().for_each(|source| visit(source, target));
            }
        });
    }

    fn link(&self, world: &mut World, source: Entity, target: Entity) {
        if let Ok(mut source) = world.get_entity_mut(source) {
            source.insert(R::from(target));
        }
    }

    fn unlink(&self, world: &mut World, source: Entity) {
        if let Ok(mut source) = world.get_entity_mut(source)
            && source.contains::<R>()
        {
            source.remove::<R>();
        }
    }

    fn target_owns_sources(&self) -> bool {
        R::RelationshipTarget::LINKED_SPAWN
    }

    fn target_of(&self, world: &World, source: Entity) -> Option<Entity> {
        world.get(source).map(R::get)
    }

    fn sources_of(&self, world: &World, target: Entity) -> Option<Vec<Entity>> {
        let sources = world.get::<R::RelationshipTarget>(target);
        Some(sources.map(|it| it.iter().collect()).unwrap_or_default())
    }

    fn linked_since(&self, world: &World, since: u64) -> Option<Vec<Entity>> {
        let mut linked = Vec::new();
        add_changed::<R>(world, Tick::new(since as u32), &mut linked);
        Some(linked)
    }
}

/// `ChildOf`, whose links to unsaved parents are stored as attachments.
#[derive(Default)]
pub(crate) struct Hierarchy(Related<ChildOf>);

impl Relation<Bevy> for Hierarchy {
    fn for_each(&self, world: &World, visit: &mut dyn FnMut(Entity, Entity)) {
        self.0.for_each(world, visit);
    }

    fn link(&self, world: &mut World, source: Entity, target: Entity) {
        self.0.link(world, source, target);
    }

    fn unlink(&self, world: &mut World, source: Entity) {
        self.0.unlink(world, source);
    }

    fn target_owns_sources(&self) -> bool {
        true
    }

    fn target_of(&self, world: &World, source: Entity) -> Option<Entity> {
        self.0.target_of(world, source)
    }

    fn sources_of(&self, world: &World, target: Entity) -> Option<Vec<Entity>> {
        self.0.sources_of(world, target)
    }

    fn linked_since(&self, world: &World, since: u64) -> Option<Vec<Entity>> {
        self.0.linked_since(world, since)
    }

    fn unsaved_target_warning(&self, world: &World, source: Entity) -> Option<&'static str> {
        let parent = hierarchy::parent(world, source)?;
        (!can_be_found(world, parent)).then_some(
            "is a child of an entity that is not saved, and that a load cannot find; give that \
             parent a `Name` or a `LevelRoot`",
        )
    }
}
