//! The resource that holds the saves, and the commands that wait for them.

use std::{
    collections::VecDeque,
    fmt,
    sync::{Mutex, MutexGuard, PoisonError},
};

use bevy_app::App;
use bevy_ecs::prelude::*;
use savestone::{
    BoxError, Error, Pending, RegionName, Registry, RequestId, RuntimeError, SavedType, Saves,
    Session, SlotInfo, Slots,
};

use crate::{Bevy, moments::MomentHistory};

type SaveCommand = Box<dyn FnOnce(&mut Session<'_, Bevy>) + Send>;

/// What [`Savestone`] holds.
#[derive(Default)]
pub(crate) struct PluginState {
    /// `None` while they work on the world.
    pub(crate) saves: Option<Box<Saves<Bevy>>>,
    /// The commands that have yet to be handed to the saves, oldest first.
    pub(crate) inbox: VecDeque<SaveCommand>,
    pub(crate) moments: MomentHistory,
    /// The answers to `list_saves` that storage has yet to give, oldest first.
    pub(crate) listings: VecDeque<Pending<Result<Vec<SlotInfo>, Error>>>,
    /// Types may be registered before the plugin is added.
    pub(crate) has_plugin: bool,
    /// A save may have been asked for since the commands were last handed over.
    pub(crate) may_have_new_save: bool,
    /// Set while `OnExit` runs, after which the world may be gone.
    pub(crate) exiting: Option<Exiting>,
    /// The saves that could not capture the world before that, since they wait for a model or a hold.
    pub(crate) uncaptured: Vec<RequestId>,
    pub(crate) autosaves_on_exit: bool,
    /// The app is exiting or being suspended.
    pub(crate) is_last_frame: bool,
    /// The event of a load or a region waits for its level.
    pub(crate) awaits_level: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Exiting {
    /// How many actors a save must find to be whole.
    pub(crate) actors: usize,
}

impl PluginState {
    /// Inserts the resource if the world lacks it.
    pub(crate) fn of(world: &mut World) -> &mut Self {
        let savestone = world.get_resource_or_insert_with(|| {
            Savestone(Mutex::new(Self {
                saves: Some(Box::new(Saves::new(Slots::in_memory()))),
                ..Self::default()
            }))
        });
        savestone.into_inner().state()
    }

    /// # Panics
    /// Without the plugin, since saves would otherwise go nowhere.
    pub(crate) fn installed(world: &mut World) -> &mut Self {
        let state = Self::of(world);
        assert!(
            state.has_plugin,
            "add `SavestonePlugin` to the app before saving or loading"
        );
        state
    }

    /// The saves, for the game's code. That may switch the profile or hold autosaves, so this first
    /// records the moment that the commands issued so far belong to.
    pub(crate) fn saves_for_game(&mut self) -> Option<&mut Saves<Bevy>> {
        let saves = self.saves.as_deref_mut()?;
        self.moments.record(saves.moment());
        self.may_have_new_save |= self.inbox.is_empty();
        Some(saves)
    }
}

/// Sets the saves up while the app is built.
#[track_caller]
pub(crate) fn configure_saves(
    app: &mut App,
    configure: impl FnOnce(&mut Saves<Bevy>) -> Result<(), BoxError>,
) {
    let saves = PluginState::of(app.world_mut()).saves_for_game();
    or_stop(saves.map_or_else(|| Err(RuntimeError::Restoring.into()), configure));
}

#[track_caller]
#[expect(clippy::panic, reason = "a mistake in the program, not in its data")]
pub(crate) fn or_stop(set_up: Result<(), BoxError>) {
    if let Err(error) = set_up {
        panic!("Savestone cannot be set up: {error}");
    }
}

pub(crate) fn read_resource<R: Resource>(world: &World, save: &mut dyn FnMut(&R)) {
    if let Some(resource) = world.get_resource() {
        save(resource);
    }
}

/// Saves a resource that a new game resets.
pub(crate) fn add_resource<R: Resource + FromWorld>(
    registry: &mut Registry<Bevy>,
    saved: SavedType<Bevy, R>,
) -> Result<&mut Registry<Bevy>, RuntimeError> {
    registry.resource(saved, read_resource, |world, stored| {
        let resource = stored.unwrap_or_else(|| R::from_world(world));
        world.insert_resource(resource);
    })
}

#[track_caller]
pub(crate) fn register(
    app: &mut App,
    add: impl FnOnce(&mut Registry<Bevy>) -> Result<&mut Registry<Bevy>, RuntimeError>,
) -> &mut App {
    configure_saves(app, |saves| Ok(add(saves.register()).map(drop)?));
    app
}

/// The game's [`Saves`], for menus, settings, static models and contributors.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use savestone_bevy::prelude::*;
/// fn name_the_saves(mut savestone: ResMut<Savestone>) {
///     if let Some(saves) = savestone.saves() {
///         saves.info_mut().title = "The old mill".to_owned();
///     }
/// }
/// # bevy_ecs::system::assert_is_system(name_the_saves);
/// ```
#[derive(Resource)]
pub struct Savestone(
    // The game's callbacks need not be `Sync`.
    Mutex<PluginState>,
);

impl Savestone {
    /// The saves. It is `None` only for code that a save or a load itself runs, such as a hook on a
    /// restored component, which can use [commands](crate::SaveCommandsExt) instead.
    pub fn saves(&mut self) -> Option<&mut Saves<Bevy>> {
        self.state().saves_for_game()
    }

    /// Whether a command or an autosave has yet to end.
    pub fn is_busy(&self) -> bool {
        let state = self.lock();
        !state.inbox.is_empty()
            || state.awaits_level
            || !state.listings.is_empty()
            || state.saves.as_ref().is_none_or(|saves| saves.is_busy())
    }

    /// The regions that are loaded, apart from the global one. It is empty where [`Self::saves`] is
    /// `None`.
    pub fn live_regions(&self) -> Vec<RegionName> {
        let state = self.lock();
        let saves = state.saves.iter();
        saves
            .flat_map(|saves| saves.manager().live_regions().cloned())
            .collect()
    }

    fn state(&mut self) -> &mut PluginState {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, PluginState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Savestone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Savestone")
            .field(&self.lock().saves)
            .finish()
    }
}
