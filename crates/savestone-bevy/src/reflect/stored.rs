//! The stored form of a reflected value.

use std::{any::type_name, cell::RefCell, fmt};

use bevy_ecs::{entity::EntityHashSet, prelude::*};
use bevy_reflect::{FromReflect, GetTypeRegistration, serde::TypedReflectSerializer};
use savestone::{Key, SavedType};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::{handles::Handles, read::read, types::Types, walk::walk};
use crate::{Bevy, engine::mapping::map_entities};

/// Stores a component or a resource through `Reflect`, so that it needs no serde.
///
/// Its fields may change as those of a serde type do, with `#[reflect(default)]` for a new one. Each
/// `Entity` in it is mapped, and with the feature `asset` each `Handle` is stored by its path. It is far
/// slower than serde.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use savestone_bevy::{prelude::*, reflected};
/// #[derive(Component, bevy_reflect::Reflect)]
/// struct Lamp { lit: bool }
///
/// bevy_app::App::new().save_component::<Lamp>(reflected("lamp"));
/// ```
pub fn reflected<C: Component + FromReflect + GetTypeRegistration>(
    key: impl Into<Key<Reflected<C>>>,
) -> SavedType<Bevy, C> {
    let types = Types::of::<C>();
    SavedType::stand_in(
        key,
        move |live: &C, context| {
            let mut value = C::from_reflect(live);
            if let Some(copy) = &mut value {
                map_all(copy, types, &mut |entity| context.entity(entity));
            }
            let handles = Handles::default();
            Reflected { value, handles }
        },
        move |Reflected { value, handles }, context| {
            let (mut value, registry) = (value?, &types.registry);
            map_all(&mut value, types, &mut |entity| context.entity(entity));
            if types.has_handles {
                walk(&mut value, registry, &mut |part| {
                    handles.load(part, registry, context)
                });
            }
            Some(value)
        },
    )
    .mapped_in_place(|value, map| map_all(value, Types::of::<C>(), map))
}

/// Maps the entities that reflection shows, and then those that only `#[entities]` does.
fn map_all<C: Component + FromReflect>(
    value: &mut C,
    types: &Types,
    map: &mut dyn FnMut(Entity) -> Entity,
) {
    let mut mapped = EntityHashSet::new();
    if types.has_entities {
        walk(value, &types.registry, &mut |part| {
            let Some(entity) = part.try_downcast_mut::<Entity>() else {
                return false;
            };
            *entity = map(*entity);
            mapped.insert(*entity);
            true
        });
    }
    map_entities(value, &mut |entity| {
        if mapped.contains(&entity) {
            entity
        } else {
            map(entity)
        }
    });
}

/// What [`reflected`] stores, and so what a migration step to `C` returns. A step from a type that has
/// no serde takes one too, and calls [`map`](Self::map).
pub struct Reflected<C> {
    /// `None` if the live value could not be copied, which fails the save.
    value: Option<C>,
    handles: Handles,
}

impl<C> Reflected<C> {
    /// Turns an old value into a new one. Its handles are not loaded yet: move them, and they will be.
    pub fn map<D>(self, change: impl FnOnce(C) -> D) -> Reflected<D> {
        Reflected {
            value: self.value.map(change),
            handles: self.handles,
        }
    }
}

impl<C> From<C> for Reflected<C> {
    fn from(value: C) -> Self {
        Self {
            value: Some(value),
            handles: Handles::default(),
        }
    }
}

impl<C> fmt::Debug for Reflected<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(type_name::<Self>())
    }
}

impl<C: FromReflect + GetTypeRegistration> Serialize for Reflected<C> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let value = self.value.as_ref().ok_or_else(|| {
            ser::Error::custom("its `FromReflect` refuses a value of its own type")
        })?;
        TypedReflectSerializer::with_processor(value, &Types::of::<C>().registry, &self.handles)
            .serialize(serializer)
    }
}

impl<'de, C: FromReflect + GetTypeRegistration> Deserialize<'de> for Reflected<C> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let handles = RefCell::default();
        let value = C::take_from_reflect(read::<C, D>(&handles, deserializer)?).map_err(|_| {
            de::Error::custom("a field is not in the save; give it `#[reflect(default)]`")
        })?;
        Ok(Self {
            value: Some(value),
            handles: handles.into_inner(),
        })
    }
}
