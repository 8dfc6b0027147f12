use hecs::{Component, Entity, Or, With, Without, World};
use savestone_runtime::{Engine, Marks, Mutates, PersistentId, Stores};

use crate::{Class, Hierarchy, InRegion, Placed, Saved, sentinel};

/// hecs has no handle of generation 0, so a stored reference is an id plus this.
const FIRST_GENERATION: u64 = 1 << 32;

/// hecs has no required components, so the markers that only an actor can have stand for `Saved`.
type IsActor<'a> = Or<&'a Saved, Or<&'a Placed, &'a Class>>;

type Marked<'a> = (
    Entity,
    Option<&'a Placed>,
    Option<&'a InRegion>,
    Option<&'a Class>,
);

/// Puts an actor in an archetype that the search for new ones skips, for the rest of a load. hecs has no
/// other way to tell what was spawned.
struct Known;

/// The engine type for hecs, as in `Saves<Hecs>`.
#[derive(Clone, Copy, Debug)]
pub enum Hecs {}

impl Engine for Hecs {
    type World = World;
    type Entity = Entity;

    const NOWHERE: Entity = Entity::DANGLING;

    #[inline]
    fn index(entity: Entity) -> usize {
        entity.id() as usize
    }

    fn stored_reference(id: Option<PersistentId>) -> Entity {
        let bits = FIRST_GENERATION.saturating_add(id.map_or(0, PersistentId::get));
        Entity::from_bits(bits).unwrap_or(Entity::DANGLING)
    }

    fn referenced_id(stored: Entity) -> Option<PersistentId> {
        PersistentId::new(stored.to_bits().get() - FIRST_GENERATION)
    }

    fn contains(world: &World, entity: Entity) -> bool {
        world.contains(entity)
    }

    fn for_each_actor(world: &World, mut visit: impl FnMut(Entity, Marks<'_>)) {
        for (entity, placed, region, class) in &mut world.query::<With<Marked<'_>, IsActor<'_>>>() {
            visit(entity, marks(placed, region, class));
        }
    }

    fn for_each_new_actor(
        world: &mut World,
        known: &[Entity],
        mut visit: impl FnMut(Entity, Marks<'_>),
    ) {
        known.iter().for_each(|&one| set(world, one, Some(Known)));
        type New<'a> = Without<With<Marked<'a>, IsActor<'a>>, &'a Known>;
        for (entity, placed, region, class) in world.query_mut::<New<'_>>() {
            visit(entity, marks(placed, region, class));
        }
    }

    fn end_restore(world: &mut World, _: &[Entity]) {
        let known = world.query_mut::<With<Entity, &Known>>();
        for entity in known.into_iter().collect::<Vec<_>>() {
            set::<Known>(world, entity, None);
        }
    }

    fn has_actors(world: &World) -> bool {
        let mut archetypes = world.archetypes();
        archetypes.any(|archetype| !archetype.is_empty() && archetype.satisfies::<IsActor<'_>>())
    }

    fn for_each_placed(world: &World, mut visit: impl FnMut(Entity, Marks<'_>)) {
        type Query<'a> = (Entity, &'a Placed, Option<&'a InRegion>, Option<&'a Class>);
        for (entity, placed, region, class) in &mut world.query::<Query<'_>>() {
            visit(entity, marks(Some(placed), region, class));
        }
    }

    fn spawn(world: &mut World, count: usize) -> Vec<Entity> {
        world.spawn_batch((0..count).map(|_| (Saved,))).collect()
    }

    fn mark(world: &mut World, entity: Entity, marks: Marks<'_>) {
        // It stays an actor, whichever markers it loses.
        if !world.satisfies::<&Saved>(entity) {
            set(world, entity, Some(Saved));
        }
        set(world, entity, marks.placed.cloned().map(Placed));
        set(world, entity, marks.region.cloned().map(InRegion));
        set(
            world,
            entity,
            marks.class.map(|class| Class::new(class.to_owned())),
        );
    }

    fn despawn(world: &mut World, entity: Entity) {
        Hierarchy::despawn(world, entity);
    }

    fn dead_handle(world: &mut World) -> Entity {
        let entity = world.spawn(());
        Hierarchy::despawn(world, entity);
        entity
    }

    fn was_cleared(world: &mut World, sentinel: &mut Option<Entity>) -> bool {
        let found = sentinel.and_then(|last| sentinel::find(world, last));
        let last = sentinel.replace(found.unwrap_or_else(|| sentinel::create(world)));
        last.is_some() && found.is_none()
    }
}

fn marks<'a>(
    placed: Option<&'a Placed>,
    region: Option<&'a InRegion>,
    class: Option<&'a Class>,
) -> Marks<'a> {
    Marks::new(
        placed.map(|placed| &placed.0),
        region.map(|region| &region.0),
        class.map(|class| &*class.0),
    )
}

/// Inserts or removes a component. The only errors say that there is nothing to do.
pub(crate) fn set<C: Component>(world: &mut World, entity: Entity, component: Option<C>) {
    match component {
        Some(component) => world.insert_one(entity, component).unwrap_or(()),
        None => drop(world.remove_one::<C>(entity)),
    }
}

impl<C: Component> Stores<C> for Hecs {
    fn with_all<R>(
        world: &World,
        read: impl for<'w> FnOnce(&mut dyn Iterator<Item = (Entity, &'w C)>) -> R,
    ) -> R {
        read(&mut world.query::<(Entity, &C)>().iter())
    }

    fn with_some<R>(
        world: &World,
        entities: &[Entity],
        read: impl for<'w> FnOnce(&mut dyn Iterator<Item = (Entity, &'w C)>) -> R,
    ) -> R {
        let values = world.view::<&C>();
        read(&mut (entities.iter()).filter_map(|&one| Some((one, values.get(one)?))))
    }

    fn with<R>(world: &World, entity: Entity, read: impl FnOnce(&C) -> R) -> Option<R> {
        world
            .get::<&C>(entity)
            .ok()
            .map(|component| read(&component))
    }

    fn insert(world: &mut World, values: Vec<(Entity, C)>) {
        for (entity, value) in values {
            set(world, entity, Some(value));
        }
    }

    fn remove(world: &mut World, entity: Entity) {
        set::<C>(world, entity, None);
    }
}

impl<C: Component> Mutates<C> for Hecs {
    fn with_mut<R>(
        world: &mut World,
        entity: Entity,
        change: impl FnOnce(&mut C) -> R,
    ) -> Option<R> {
        world.query_one_mut::<&mut C>(entity).ok().map(change)
    }
}
