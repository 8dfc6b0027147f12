//! Walking Bevy's hierarchy, hidden entities included.

use bevy_ecs::prelude::*;

#[inline]
pub(crate) fn parent(world: &World, entity: Entity) -> Option<Entity> {
    world.get(entity).map(ChildOf::parent)
}

pub(crate) fn children(world: &World, entity: Entity) -> &[Entity] {
    world
        .get::<Children>(entity)
        .map_or(&[], |children| children)
}

/// `entity` and its ancestors, nearest first. It ends even if they form a cycle.
pub(crate) fn upwards(world: &World, entity: Entity) -> impl Iterator<Item = Entity> {
    std::iter::successors(Some(entity), |&entity| parent(world, entity))
        .take(world.entities().len() as usize)
}

/// The descendants of `root`, parents first.
pub(crate) fn descendants(world: &World, root: Entity) -> Vec<Entity> {
    let (mut found, mut next) = (children(world, root).to_vec(), 0);
    while let Some(&entity) = found.get(next) {
        // Each entity has one parent, so a cycle can only lead back to the root.
        found.extend(children(world, entity).iter().filter(|&&one| one != root));
        next += 1;
    }
    found
}

/// Works out `GlobalTransform` for each tree that holds one of `entities`, ahead of Bevy's systems.
#[cfg(feature = "transform")]
pub(crate) fn propagate_transforms(world: &mut World, entities: &[Entity]) {
    use bevy_ecs::entity::EntityHashSet;
    use bevy_transform::components::{GlobalTransform, Transform};

    if world.component_id::<GlobalTransform>().is_none() {
        return;
    }
    let (mut seen, mut due) = (EntityHashSet::new(), Vec::new());
    for &entity in entities {
        let is_alone = parent(world, entity).is_none() && children(world, entity).is_empty();
        let unseen = upwards(world, entity).take_while(|&one| is_alone || seen.insert(one));
        let top = unseen.last().filter(|&top| parent(world, top).is_none());
        due.extend(top.map(|top| (top, GlobalTransform::IDENTITY)));
        while let Some((entity, above)) = due.pop() {
            let local = world.get::<Transform>(entity);
            let global = local.map_or(above, |&local| above * local);
            if local.is_some()
                && let Some(mut own) = world.get_mut::<GlobalTransform>(entity)
            {
                own.set_if_neq(global);
            }
            due.extend(children(world, entity).iter().map(|&child| (child, global)));
        }
    }
}
