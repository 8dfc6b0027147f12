//! Types that ask to be saved where they are declared.

use std::{any::TypeId, collections::HashSet};

use bevy_ecs::prelude::*;
use bevy_reflect::{FromReflect, GetTypeRegistration, Reflect, TypeInfo, TypeRegistration};
use savestone::{BoxError, Key, Registry, RuntimeError};

use super::stored::reflected;
use crate::{
    Bevy,
    resource::{PluginState, add_resource, or_stop},
};

/// The stored name and version of a type that has `SavedComponent` or `SavedResource` in its `reflect`
/// attribute. Such a type is [`reflected`] once Bevy's type registry has it, with no other call.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_reflect::Reflect;
/// use savestone_bevy::prelude::*;
///
/// #[derive(Component, Reflect)]
/// #[reflect(SavedComponent, @SavedAs::new("lamp"))]
/// struct Lamp { lit: bool }
///
/// #[derive(Resource, Reflect, Default)]
/// #[reflect(SavedResource, @SavedAs::new("purse").with_version(2))]
/// struct Purse(u64);
/// ```
///
/// # Panics
/// A name that is missing or taken stops the app as it starts.
#[derive(Reflect, Clone, Debug)]
pub struct SavedAs {
    name: String,
    version: u32,
}

impl SavedAs {
    /// This name, at version 1.
    pub fn new(name: impl Into<String>) -> Self {
        let name = name.into();
        Self { name, version: 1 }
    }

    /// The same name at another version.
    #[must_use]
    pub fn with_version(self, version: u32) -> Self {
        Self { version, ..self }
    }

    fn key<T>(&self) -> Key<T> {
        Key::named(self.name.clone()).with_version(self.version)
    }
}

type Register = fn(&mut Registry<Bevy>, &SavedAs) -> Result<(), RuntimeError>;

/// The type data of `#[reflect(SavedComponent)]`. See [`SavedAs`].
#[derive(Clone, Debug)]
pub struct ReflectSavedComponent(Register);

/// The type data of `#[reflect(SavedResource)]`. See [`SavedAs`]. A new game resets the resource.
#[derive(Clone, Debug)]
pub struct ReflectSavedResource(Register);

macro_rules! type_data {
    ($data:ident for $($bound:path),+ => $register:expr) => {
        #[cfg(bevy_0_19)]
        impl<T: FromReflect + GetTypeRegistration $(+ $bound)+> bevy_reflect::FromType<T> for $data {
            fn from_type() -> Self {
                Self($register)
            }
        }

        #[cfg(not(bevy_0_19))]
        impl<T: FromReflect + GetTypeRegistration $(+ $bound)+> bevy_reflect::CreateTypeData<T> for $data {
            fn create_type_data((): ()) -> Self {
                Self($register)
            }
        }
    };
}

type_data!(ReflectSavedComponent for Component => |registry, name| {
    registry.component(reflected::<T>(name.key())).map(drop)
});
type_data!(ReflectSavedResource for Resource, FromWorld => |registry, name| {
    add_resource(registry, reflected::<T>(name.key())).map(drop)
});

#[derive(Resource, Default)]
struct OptedIn {
    registered: HashSet<TypeId>,
    /// How many types Bevy's registry had when it was last searched.
    searched: usize,
}

/// Registers the types that have opted in since the last call, in the order of their stored names.
pub(crate) fn register_opted_in(world: &mut World) {
    let Some(types) = world.get_resource::<AppTypeRegistry>().cloned() else {
        return;
    };
    let types = types.read();
    let (count, _) = types.iter().size_hint();
    if count == world.get_resource_or_init::<OptedIn>().searched
        || PluginState::of(world).saves.is_none()
    {
        return;
    }
    let opted_in = world.resource_mut::<OptedIn>().into_inner();
    opted_in.searched = count;
    let mut new: Vec<_> = (types.iter())
        .filter(|it| register_of(it).is_some() || name_of(it).is_some())
        .filter(|it| opted_in.registered.insert(it.type_id()))
        .collect();
    new.sort_by_key(|it| name_of(it).map(|name| &name.name));
    if let Some(saves) = &mut PluginState::of(world).saves {
        or_stop(
            new.into_iter()
                .try_for_each(|it| register(saves.register(), it)),
        );
    }
}

fn register(
    registry: &mut Registry<Bevy>,
    registration: &TypeRegistration,
) -> Result<(), BoxError> {
    let (Some(register), Some(name)) = (register_of(registration), name_of(registration)) else {
        let path = registration.type_info().type_path();
        let mend = r#"`SavedComponent` or `SavedResource`, and `@SavedAs::new("name")`"#;
        return Err(format!("the `reflect` attribute of `{path}` needs both {mend}").into());
    };
    Ok(register(registry, name)?)
}

fn register_of(registration: &TypeRegistration) -> Option<Register> {
    let component = registration.data().map(|&ReflectSavedComponent(it)| it);
    component.or(registration.data().map(|&ReflectSavedResource(it)| it))
}

fn name_of(registration: &TypeRegistration) -> Option<&'static SavedAs> {
    match registration.type_info() {
        TypeInfo::Struct(info) => info.get_attribute(),
        TypeInfo::TupleStruct(info) => info.get_attribute(),
        TypeInfo::Enum(info) => info.get_attribute(),
        _ => None,
    }
}
