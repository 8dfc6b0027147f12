use bevy_ecs::prelude::*;
use savestone::{LoadRequest, RegionName, SaveRequest, Session};

use crate::{Bevy, Ticket, driver, resource::Order};

/// Saves, loads and streams regions without blocking.
///
/// The commands are carried out in order, starting at the next
/// [`SavestoneSystems::Work`](crate::SavestoneSystems::Work). Hooks and observers may use them at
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
pub trait SaveCommandsExt {
    /// Saves to a slot, or as a [`SaveRequest`] says. [`SaveFinished`](crate::SaveFinished) follows.
    fn save_game(&mut self, request: impl Into<SaveRequest<Bevy>>) -> Ticket;

    /// Loads a slot, or as a [`LoadRequest`] says. [`LoadFinished`](crate::LoadFinished) follows.
    fn load_game(&mut self, request: impl Into<LoadRequest<Bevy>>) -> Ticket;

    /// Withdraws a save that has not captured the world, or a load that has not touched it. Its event
    /// then has the error `Cancelled`.
    fn cancel_request(&mut self, ticket: Ticket);

    /// Builds a region and applies what is stored for it. [`RegionEntered`](crate::RegionEntered)
    /// follows.
    fn enter_region(&mut self, region: impl Into<RegionName>);

    /// Captures a region, then despawns its actors. [`RegionLeft`](crate::RegionLeft) follows.
    fn leave_region(&mut self, region: impl Into<RegionName>);

    /// Runs `call` with the saves and the world, for the rarer jobs of a [`Session`]. It should not
    /// tick or finish the session, whose events would then be lost.
    fn with_saves(&mut self, call: impl FnOnce(&mut Session<'_, Bevy>) + Send + 'static);
}

fn order(commands: &mut Commands<'_, '_>, order: Order) {
    commands.queue(|world: &mut World| driver::file(world, order));
}

impl SaveCommandsExt for Commands<'_, '_> {
    fn save_game(&mut self, request: impl Into<SaveRequest<Bevy>>) -> Ticket {
        let ticket = Ticket::new();
        order(self, Order::Save(ticket, request.into()));
        ticket
    }

    fn load_game(&mut self, request: impl Into<LoadRequest<Bevy>>) -> Ticket {
        let ticket = Ticket::new();
        order(self, Order::Load(ticket, request.into()));
        ticket
    }

    fn cancel_request(&mut self, ticket: Ticket) {
        order(self, Order::Cancel(ticket));
    }

    fn enter_region(&mut self, region: impl Into<RegionName>) {
        order(self, Order::Enter(region.into()));
    }

    fn leave_region(&mut self, region: impl Into<RegionName>) {
        order(self, Order::Leave(region.into()));
    }

    fn with_saves(&mut self, call: impl FnOnce(&mut Session<'_, Bevy>) + Send + 'static) {
        order(self, Order::Call(Box::new(call)));
    }
}
