//! Registering what is saved.

use std::any::Any;

use bevy_app::App;
use bevy_ecs::{component::Mutable, prelude::*, relationship::Relationship};
use savestone::{BoxError, RegionName, Registry, RuntimeError, Saves, Visit};

use crate::{Bevy, IntoSaved, Related, lent::LentResources, resource::PluginState, sealed::Sealed};

/// Declares what an app saves. The calls may come before or after the plugin.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use savestone_bevy::prelude::*;
/// # use serde::{Deserialize, Serialize};
/// #[derive(Component, Serialize, Deserialize)]
/// struct Target(#[entities] Entity);
///
/// #[derive(Resource, Default, Serialize, Deserialize)]
/// struct Clock { day: u32 }
///
/// bevy_app::App::new()
///     .save_component::<Target>("target")
///     .save_resource::<Clock>("clock");
/// ```
///
/// # Panics
/// Like a plugin that is added twice, a name that is registered twice stops the app as it is built.
/// The message has the name. For types that mods add, [`Saves::register`] returns the error instead.
pub trait SaveAppExt: Sealed {
    /// Saves the `C` of every [`Saved`](crate::Saved) entity, and maps its `#[entities]`.
    ///
    /// A load gives each actor its components one by one, in the order of these calls.
    fn save_component<C: Component>(&mut self, saved: impl IntoSaved<Bevy, C>) -> &mut Self;

    /// Saves a resource, and maps the `#[entities]` that `derive(MapEntities)` allows on it. A new
    /// game, or a save without it, resets it to its default.
    fn save_resource<R: Resource + FromWorld>(
        &mut self,
        saved: impl IntoSaved<Bevy, R>,
    ) -> &mut Self;

    /// Saves a resource that comes and goes. A new game, or a save without it, removes it.
    fn save_optional_resource<R: Resource>(&mut self, saved: impl IntoSaved<Bevy, R>) -> &mut Self;

    /// Saves the links of a relationship, and the order of each target's sources. With
    /// `linked_spawn`, a source is always in its target's region.
    ///
    /// Any other fields of `R` get their defaults. `ChildOf` is saved without this call.
    fn save_relationship<R: Relationship>(&mut self, name: impl Into<String>) -> &mut Self;

    /// Saves the current value of a state.
    ///
    /// A load that changes it runs `OnExit` and `OnEnter` first, so what those set up gives way to
    /// the saved resources and actors. A new game, or a save without it, leaves it alone.
    #[cfg(feature = "state")]
    fn save_state<S>(&mut self, key: impl Into<savestone::Key<S>>) -> &mut Self
    where
        S: bevy_state::state::FreelyMutableState + serde::Serialize + serde::de::DeserializeOwned;

    /// Saves the conversation of the [`DialogueDirector`](crate::DialogueDirector) resource, which the
    /// game inserts.
    #[cfg(feature = "dialogue")]
    fn save_dialogue(&mut self, contributor: savestone::dialogue::DialogueContributor)
    -> &mut Self;

    /// Sets what adds the unsaved parts to a restored actor of this [`Class`](crate::Class). It runs
    /// before the saved components are inserted.
    fn add_spawner(
        &mut self,
        class: impl Into<String>,
        spawn: impl Fn(EntityWorldMut<'_>) + Send + Sync + 'static,
    ) -> &mut Self;

    /// Sets the level callback, which spawns a region as its level data describes it. See
    /// [`Registry::on_build_region`].
    fn on_build_region(
        &mut self,
        build: impl Fn(&mut World, &RegionName, Visit) -> Result<(), BoxError> + Send + Sync + 'static,
    ) -> &mut Self;

    /// Lets contributors and models find the resource `R` by its type.
    fn lend_resource<R: Resource<Mutability = Mutable>>(&mut self) -> &mut Self;

    /// Sets up whatever else the saves offer: migrations, autosave, contributors, models and region
    /// data. An error stops the app, with its message.
    fn configure_saves(
        &mut self,
        configure: impl FnOnce(&mut Saves<Bevy>) -> Result<(), BoxError>,
    ) -> &mut Self;
}

#[track_caller]
pub(crate) fn register(
    app: &mut App,
    add: impl FnOnce(&mut Registry<Bevy>) -> Result<&mut Registry<Bevy>, RuntimeError>,
) -> &mut App {
    app.configure_saves(|saves| Ok(add(saves.register()).map(drop)?))
}

fn read_resource<R: Resource>(world: &World, save: &mut dyn FnMut(&R)) {
    if let Some(resource) = world.get_resource() {
        save(resource);
    }
}

impl SaveAppExt for App {
    #[track_caller]
    fn save_component<C: Component>(&mut self, saved: impl IntoSaved<Bevy, C>) -> &mut Self {
        register(self, |registry| registry.component(saved))
    }

    #[track_caller]
    fn save_resource<R: Resource + FromWorld>(
        &mut self,
        saved: impl IntoSaved<Bevy, R>,
    ) -> &mut Self {
        register(self, |registry| {
            registry.resource(saved.into_saved(), read_resource, |world, stored| {
                let resource = stored.unwrap_or_else(|| R::from_world(world));
                world.insert_resource(resource);
            })
        })
    }

    #[track_caller]
    fn save_optional_resource<R: Resource>(&mut self, saved: impl IntoSaved<Bevy, R>) -> &mut Self {
        register(self, |registry| {
            registry.resource(
                saved.into_saved(),
                read_resource,
                |world, stored| match stored {
                    Some(resource) => world.insert_resource(resource),
                    None => drop(world.remove_resource::<R>()),
                },
            )
        })
    }

    #[track_caller]
    fn save_relationship<R: Relationship>(&mut self, name: impl Into<String>) -> &mut Self {
        register(self, |registry| {
            registry.relation(name, Related::<R>::default())
        })
    }

    #[cfg(feature = "state")]
    #[track_caller]
    fn save_state<S>(&mut self, key: impl Into<savestone::Key<S>>) -> &mut Self
    where
        S: bevy_state::state::FreelyMutableState + serde::Serialize + serde::de::DeserializeOwned,
    {
        let saved = savestone::SavedType::new(key).restored_first();
        register(self, |registry| {
            registry.resource(saved, crate::state::read, crate::state::write)
        })
    }

    #[cfg(feature = "dialogue")]
    #[track_caller]
    fn save_dialogue(
        &mut self,
        contributor: savestone::dialogue::DialogueContributor,
    ) -> &mut Self {
        crate::DialogueDirector::lend(self.world_mut());
        self.configure_saves(|saves| Ok(saves.contributors().add(contributor).map(drop)?))
    }

    #[track_caller]
    fn add_spawner(
        &mut self,
        class: impl Into<String>,
        spawn: impl Fn(EntityWorldMut<'_>) + Send + Sync + 'static,
    ) -> &mut Self {
        register(self, |registry| {
            registry.spawner(class, move |world, entity| {
                if let Ok(entity) = world.get_entity_mut(entity) {
                    spawn(entity);
                }
                world.flush();
            })
        })
    }

    fn on_build_region(
        &mut self,
        build: impl Fn(&mut World, &RegionName, Visit) -> Result<(), BoxError> + Send + Sync + 'static,
    ) -> &mut Self {
        register(self, |registry| {
            Ok(registry.on_build_region(move |world, region, visit| {
                let built = build(world, region, visit);
                // What it spawned through commands is part of the level.
                world.flush();
                built
            }))
        })
    }

    fn lend_resource<R: Resource<Mutability = Mutable>>(&mut self) -> &mut Self {
        LentResources::add::<R>(
            self.world_mut(),
            |world| Some(world.get_resource::<R>()? as &dyn Any),
            |world| Some(world.get_resource_mut::<R>()?.into_inner() as &mut dyn Any),
        );
        self
    }

    #[track_caller]
    #[expect(clippy::panic, reason = "a mistake in the program, not in its data")]
    fn configure_saves(
        &mut self,
        configure: impl FnOnce(&mut Saves<Bevy>) -> Result<(), BoxError>,
    ) -> &mut Self {
        let saves = PluginState::of(self.world_mut()).saves_for_game();
        if let Err(error) = saves.map_or_else(|| Err(RuntimeError::Restoring.into()), configure) {
            panic!("Savestone cannot be set up: {error}");
        }
        self
    }
}
