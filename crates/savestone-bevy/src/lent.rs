//! The resources that contributors and models can look up by type.

use std::{
    any::{Any, TypeId},
    collections::HashMap,
};

use bevy_ecs::prelude::*;

type Get = fn(&World) -> Option<&dyn Any>;
type GetMut = fn(&mut World) -> Option<&mut dyn Any>;

/// Bevy gives only an untyped pointer for a `TypeId`, so each type brings its own accessors.
#[derive(Resource, Default)]
pub(crate) struct LentResources(HashMap<TypeId, (Get, GetMut)>);

impl LentResources {
    pub(crate) fn add<T: Any>(world: &mut World, get: Get, get_mut: GetMut) {
        let mut lent = world.get_resource_or_init::<Self>();
        lent.0.insert(TypeId::of::<T>(), (get, get_mut));
    }

    pub(crate) fn get(world: &World, id: TypeId) -> Option<&dyn Any> {
        let (get, _) = world.get_resource::<Self>()?.0.get(&id)?;
        get(world)
    }

    pub(crate) fn get_mut(world: &mut World, id: TypeId) -> Option<&mut dyn Any> {
        let (_, get_mut) = *world.get_resource::<Self>()?.0.get(&id)?;
        get_mut(world)
    }
}
