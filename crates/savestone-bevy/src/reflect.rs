//! Storing a type through `Reflect`.

use std::{
    any::{TypeId, type_name},
    collections::BTreeMap,
    fmt,
    sync::{Arc, Mutex, PoisonError},
};

use bevy_ecs::prelude::*;
use bevy_reflect::{
    FromReflect, GetTypeRegistration, TypeRegistry,
    serde::{TypedReflectDeserializer, TypedReflectSerializer},
};
use savestone::{Key, SavedType};
use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, DeserializeSeed},
    ser,
};

use crate::{Bevy, engine::mapping::map_entities};

/// Stores a component or a resource that has `Reflect` and no serde, and maps its `#[entities]`.
///
/// It is far slower than serde, and less tolerant: an added field needs `#[reflect(default)]`, and a
/// dropped one a migration step.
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
    SavedType::stand_in(
        key,
        |live: &C, context| {
            let mut copy = C::from_reflect(live);
            if let Some(copy) = &mut copy {
                map_entities(copy, &mut |entity| context.entity(entity));
            }
            Reflected(copy)
        },
        |stored, context| {
            let mut value = stored.0?;
            map_entities(&mut value, &mut |entity| context.entity(entity));
            Some(value)
        },
    )
}

/// What [`reflected`] stores, and so what a migration step to `C` returns.
pub struct Reflected<C>(
    /// `None` if the live value could not be copied, which fails the save.
    Option<C>,
);

impl<C> From<C> for Reflected<C> {
    fn from(value: C) -> Self {
        Self(Some(value))
    }
}

impl<C> fmt::Debug for Reflected<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(type_name::<Self>())
    }
}

/// `C` and the types inside it. Decoding runs on a worker, which cannot see the app's registry.
fn types_of<C: GetTypeRegistration>() -> Arc<TypeRegistry> {
    static KNOWN: Mutex<BTreeMap<TypeId, Arc<TypeRegistry>>> = Mutex::new(BTreeMap::new());
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    Arc::clone(known.entry(TypeId::of::<C>()).or_insert_with(|| {
        let mut types = TypeRegistry::new();
        types.register::<C>();
        Arc::new(types)
    }))
}

impl<C: FromReflect + GetTypeRegistration> Serialize for Reflected<C> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let value = self.0.as_ref().ok_or_else(|| {
            ser::Error::custom("its `FromReflect` refuses a value of its own type")
        })?;
        TypedReflectSerializer::new(value, &types_of::<C>()).serialize(serializer)
    }
}

impl<'de, C: FromReflect + GetTypeRegistration> Deserialize<'de> for Reflected<C> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let types = types_of::<C>();
        let registration = types
            .get(TypeId::of::<C>())
            .ok_or_else(|| de::Error::custom("its `GetTypeRegistration` describes another type"))?;
        let value =
            TypedReflectDeserializer::new(registration, &types).deserialize(deserializer)?;
        C::from_reflect(&*value).map(Self::from).ok_or_else(|| {
            de::Error::custom("a field is not in the save; give it `#[reflect(default)]`")
        })
    }
}
