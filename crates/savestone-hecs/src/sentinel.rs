//! Detecting that a world was cleared or replaced, with nothing in it that a query could find.
//!
//! hecs counts a generation for each entity index, which only `World::clear` sets back. So one index
//! is given a high generation. It is the sentinel: the world is the same for as long as that index is
//! at that generation or a later one.

use hecs::{Entity, World};

/// More than a fresh index soon reaches, and low enough that a handle's bits still fit an `f64`.
const HIGH_GENERATION: u64 = 1 << 20;
/// How many generations are tried before the whole world is searched.
const NEAR: u64 = 16;

/// Raises the generation of the index that the next spawn takes, and returns its next handle.
pub(crate) fn create(world: &mut World) -> Entity {
    let entity = world.spawn(());
    let raised = with_generation(entity, generation(entity).max(HIGH_GENERATION));
    world.spawn_at(raised, ());
    // It was spawned just now.
    world.despawn(raised).unwrap_or(());
    with_generation(raised, generation(raised) + 1)
}

/// The handle that the index of `sentinel` has now, unless its generation was set back.
pub(crate) fn find(world: &mut World, sentinel: Entity) -> Option<Entity> {
    let mut near = (0..NEAR).map(|step| with_generation(sentinel, generation(sentinel) + step));
    near.find(|&entity| world.contains(entity)).or_else(|| {
        // A reserved entity is in neither list until then.
        world.flush();
        let live = world.iter().map(|entity| entity.entity());
        let mut all = world.freelist().chain(live);
        let found = all.find(|entity| entity.id() == sentinel.id())?;
        (generation(found) >= generation(sentinel)).then_some(found)
    })
}

fn generation(entity: Entity) -> u64 {
    entity.to_bits().get() >> 32
}

fn with_generation(entity: Entity, generation: u64) -> Entity {
    Entity::from_bits(generation << 32 | u64::from(entity.id())).unwrap_or(entity)
}
