use bevy_ecs::prelude::*;
use savestone::{EraseRequest, LoadRequest, RegionName, RequestId, SaveRequest, Saves, Session};

use crate::{
    Bevy, RegionEntered, RegionLeft, driver,
    moments::Issued,
    outbox::{Wait, post, post_after},
    resource::PluginState,
    sealed::Sealed,
};

/// Saves, loads and streams regions without blocking.
///
/// The commands are carried out in order, starting at the next
/// [`SavestoneSystems::Work`](crate::SavestoneSystems::Work). A save starts sooner: at the end of its
/// frame, or before a state transition can tear the world down. Hooks and observers may use them at
/// any time, also in the middle of a load.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use savestone_bevy::prelude::*;
/// fn quick_save(mut commands: Commands) {
///     commands.save_game(SaveRequest::quick());
/// }
///
/// fn report(saved: On<SaveFinished>) {
///     if let Err(error) = &saved.result {
///         eprintln!("{error}");
///     }
/// }
/// # bevy_app::App::new().add_systems(bevy_app::Update, quick_save).add_observer(report);
/// ```
///
/// # Panics
/// When a command is applied to a world without [`SavestonePlugin`](crate::SavestonePlugin).
pub trait SaveCommandsExt: Sealed {
    /// Saves to a slot, or as a [`SaveRequest`] says. [`SaveFinished`](crate::SaveFinished) follows.
    fn save_game(&mut self, request: impl Into<SaveRequest<Bevy>>) -> RequestId;

    /// Loads a slot, or as a [`LoadRequest`] says. [`LoadFinished`](crate::LoadFinished) follows.
    fn load_game(&mut self, request: impl Into<LoadRequest<Bevy>>) -> RequestId;

    /// Ends a playthrough for good, as [`Saves::request_erase`](crate::Saves::request_erase) does.
    /// [`PlaythroughErased`](crate::PlaythroughErased) follows.
    fn erase_playthrough(&mut self, request: impl Into<EraseRequest>) -> RequestId;

    /// Withdraws a save that has not captured the world, or a load that has not touched it. Its event
    /// then has the error `Cancelled`.
    fn cancel_request(&mut self, request: RequestId);

    /// Reads what a load menu shows. [`SavesListed`](crate::SavesListed) follows.
    ///
    /// It does not wait for files that are being written, so ask again after `SaveFinished`.
    ///
    /// ```
    /// # use bevy_ecs::prelude::*;
    /// # use savestone_bevy::prelude::*;
    /// fn open_menu(mut commands: Commands) {
    ///     commands.list_saves();
    /// }
    ///
    /// fn fill_menu(listed: On<SavesListed>) {
    ///     for slot in listed.result.iter().flatten() {
    ///         let title = slot.header.as_ref().map_or("(unreadable)", |header| &header.title);
    ///         println!("{title}: load {:?}", slot.name);
    ///     }
    /// }
    /// # bevy_app::App::new().add_systems(bevy_app::Update, open_menu).add_observer(fill_menu);
    /// ```
    fn list_saves(&mut self);

    /// Builds a region and applies what is stored for it. [`RegionEntered`](crate::RegionEntered)
    /// follows. With packs, it is first read in the background if it is not in memory, and later commands
    /// wait for that.
    fn enter_region(&mut self, region: impl Into<RegionName>);

    /// Starts to read a region from its pack, so that entering it later takes no extra frames.
    fn prefetch_region(&mut self, region: impl Into<RegionName>);

    /// Captures a region, then despawns its actors. [`RegionLeft`](crate::RegionLeft) follows.
    fn leave_region(&mut self, region: impl Into<RegionName>);

    /// Runs `call` with the saves and the world, for the rarer jobs of a [`Session`]. It should not
    /// tick or finish the session, whose events would then be lost.
    fn with_saves(&mut self, call: impl FnOnce(&mut Session<'_, Bevy>) + Send + 'static);
}

/// Puts `command` in the inbox when Bevy applies it.
fn queue(
    commands: &mut Commands<'_, '_>,
    command: impl FnOnce(&mut Session<'_, Bevy>) + Send + 'static,
) {
    let command = Box::new(command);
    commands.queue(|world: &mut World| PluginState::installed(world).inbox.push_back(command));
}

/// Queues the making of a request, which belongs to the moment of this call.
fn queue_request(
    commands: &mut Commands<'_, '_>,
    id: RequestId,
    make: impl FnOnce(&mut Saves<Bevy>) -> RequestId + Send + 'static,
) -> RequestId {
    let issued = Issued::now();
    queue(commands, move |session| {
        make(session.saves());
        if let Some(moment) = driver::state(session).moments.at(issued) {
            session.saves().backdate(id, moment);
        }
    });
    id
}

impl SaveCommandsExt for Commands<'_, '_> {
    fn save_game(&mut self, request: impl Into<SaveRequest<Bevy>>) -> RequestId {
        let request = request.into();
        let id = queue_request(self, request.id(), |saves| saves.request_save(request));
        self.queue(|world: &mut World| {
            PluginState::of(world).may_have_new_save = true;
            driver::hurry_if_exiting_state(world);
        });
        id
    }

    fn load_game(&mut self, request: impl Into<LoadRequest<Bevy>>) -> RequestId {
        let request = request.into();
        queue_request(self, request.id(), |saves| saves.request_load(request))
    }

    fn erase_playthrough(&mut self, request: impl Into<EraseRequest>) -> RequestId {
        let request = request.into();
        queue_request(self, request.id(), |saves| saves.request_erase(request))
    }

    fn cancel_request(&mut self, request: RequestId) {
        queue(self, move |session| _ = session.cancel(request));
    }

    fn list_saves(&mut self) {
        self.with_saves(|session| {
            let listing = session.saves().list();
            driver::state(session).listings.push_back(listing);
        });
    }

    fn enter_region(&mut self, region: impl Into<RegionName>) {
        let region = region.into();
        queue(self, |session| {
            session.call_with_region(region.clone(), |session, fetched| {
                driver::post_events(session, Session::take_events);
                let fetched = fetched
                    .inspect_err(|error| tracing::error!(%error, "entering a region failed"));
                let result = fetched.and_then(|()| session.enter_region(region.clone()));
                let (world, wait) = (session.host().world_mut(), Wait::LevelOf(region.clone()));
                post_after(world, wait, RegionEntered { region, result });
            });
        });
    }

    fn prefetch_region(&mut self, region: impl Into<RegionName>) {
        let region = region.into();
        queue(self, |session| session.saves().prefetch_region(region));
    }

    fn leave_region(&mut self, region: impl Into<RegionName>) {
        let region = region.into();
        self.with_saves(|session| {
            let result = session.leave_region(region.clone());
            post(session.host().world_mut(), RegionLeft { region, result });
        });
        self.queue(driver::hurry_if_exiting_state);
    }

    fn with_saves(&mut self, call: impl FnOnce(&mut Session<'_, Bevy>) + Send + 'static) {
        let call = |session: &mut Session<'_, Bevy>| {
            // The events of earlier commands come before any of this one.
            driver::post_events(session, Session::take_events);
            let before = session.saves().moment();
            call(session);
            if session.saves().moment() != before {
                driver::state(session).moments.clear();
            }
        };
        queue(self, |session| session.call_in_turn(call));
    }
}
