use bevy_ecs::world::World;
use savestone::{Error, Session};
#[cfg(not(target_arch = "wasm32"))]
use savestone::{LoadReport, LoadRequest, SaveReport, SaveRequest};

use crate::{Bevy, driver, sealed::Sealed};

/// The calls that return their result at once, for start-up, exit, tools and tests.
///
/// They fail with `RuntimeError::Restoring` in code that a save or a load itself runs. Use
/// [commands](crate::SaveCommandsExt) there.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use savestone_bevy::prelude::*;
/// fn continue_or_begin(world: &mut World) -> Result {
///     match world.load_game(LoadRequest::latest()) {
///         Err(error) if error.is_missing() => world.load_game(LoadRequest::new_game())?,
///         loaded => loaded?,
///     };
///     Ok(())
/// }
/// # bevy_app::App::new()
/// #     .add_plugins(SavestonePlugin::with_slots(savestone::Slots::in_memory()))
/// #     .add_systems(bevy_app::Startup, continue_or_begin)
/// #     .update();
/// ```
///
/// # Panics
/// In a world without [`SavestonePlugin`](crate::SavestonePlugin).
pub trait SaveWorldExt: Sealed {
    /// Saves, after any earlier commands. A save to a slot is durable when this returns.
    #[cfg(not(target_arch = "wasm32"))]
    fn save_game(&mut self, request: impl Into<SaveRequest<Bevy>>) -> Result<SaveReport, Error>;

    /// Loads, after any earlier commands.
    #[cfg(not(target_arch = "wasm32"))]
    fn load_game(&mut self, request: impl Into<LoadRequest<Bevy>>) -> Result<LoadReport, Error>;

    /// Carries out every command and waits for storage, as the plugin does on `AppExit`.
    #[cfg(not(target_arch = "wasm32"))]
    fn finish_saves(&mut self);

    /// Runs `call` now with the saves and the world, as to enter a region without a command. It
    /// should not tick or finish the session, whose events would then be lost.
    fn with_saves<R>(
        &mut self,
        call: impl FnOnce(&mut Session<'_, Bevy>) -> Result<R, Error>,
    ) -> Result<R, Error>;
}

impl SaveWorldExt for World {
    #[cfg(not(target_arch = "wasm32"))]
    fn save_game(&mut self, request: impl Into<SaveRequest<Bevy>>) -> Result<SaveReport, Error> {
        self.with_saves(|session| {
            driver::hand_over_commands(session);
            session.save(request)
        })
    }

    #[cfg(not(target_arch = "wasm32"))]
    fn load_game(&mut self, request: impl Into<LoadRequest<Bevy>>) -> Result<LoadReport, Error> {
        self.with_saves(|session| {
            driver::hand_over_commands(session);
            let report = session.load(request)?;
            let world = session.host().world_mut();
            crate::Restores::tracker(world).lock().note_load();
            crate::outbox::await_levels(world);
            Ok(report)
        })
    }

    #[cfg(not(target_arch = "wasm32"))]
    fn finish_saves(&mut self) {
        driver::finish(self);
    }

    fn with_saves<R>(
        &mut self,
        call: impl FnOnce(&mut Session<'_, Bevy>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        driver::with_session(self, call)?
    }
}
