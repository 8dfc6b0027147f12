//! Carrying out the orders, and delivering the events.

use bevy_ecs::{event::GlobalTrigger, prelude::*};
use savestone::{Error, Event as Told, Moment, Pending, RuntimeError, Saves, Session};

use crate::{
    Bevy, LoadFinished, PlaythroughErased, RecordsArrived, RegionEntered, RegionLeft,
    RequestProgress, Restored, SaveFinished, SavesListed, Savestone,
    moments::Issued,
    resource::{Desk, Order},
};

/// An observer that answers each save with another must not keep a frame or an exit from ending.
const MOST_ROUNDS: usize = 32;

/// The saves, out of their resource. They go back even if a callback panics.
struct Borrowed<'w> {
    world: &'w mut World,
    saves: Option<Box<Saves<Bevy>>>,
}

impl Drop for Borrowed<'_> {
    fn drop(&mut self) {
        if let Some(saves) = self.saves.take() {
            Savestone::desk_in(self.world).saves = Some(saves);
        }
    }
}

/// Runs `work` with the saves and the world. The resource stays, so hooks can still leave orders.
pub(crate) fn lend<R>(
    world: &mut World,
    work: impl FnOnce(&mut Session<'_, Bevy>) -> R,
) -> Result<R, Error> {
    // Entities that commands have only reserved so far belong to this instant.
    world.flush();
    installed(world).access();
    let saves = installed(world).saves.take();
    let mut borrowed = Borrowed { world, saves };
    let saves = borrowed.saves.as_mut().ok_or(RuntimeError::Restoring)?;
    let outcome = work(&mut saves.with(borrowed.world));
    drop(borrowed);
    world.flush();
    while let Some(deliver) = Savestone::desk_in(world).outbox.pop_front() {
        deliver(world);
    }
    Ok(outcome)
}

/// # Panics
/// Without the plugin, since saves would otherwise go nowhere.
pub(crate) fn installed(world: &mut World) -> &mut Desk {
    let desk = Savestone::desk_in(world);
    assert!(
        desk.has_plugin,
        "add `SavestonePlugin` to the app before saving or loading"
    );
    desk
}

fn desk<'a>(session: &'a mut Session<'_, Bevy>) -> &'a mut Desk {
    Savestone::desk_in(session.host().world_mut())
}

/// One frame's work.
pub(crate) fn tick(world: &mut World) {
    // If the saves are at work already, the orders wait for the next frame.
    let _ = lend(world, |session| {
        carry_out(session);
        let told = session.tick();
        post_all(session, told);
        carry_out(session);
        post_listings(desk(session));
    });
}

/// Carries out everything, including what observers then ask for, and waits for storage.
#[cfg(not(target_arch = "wasm32"))]
pub(crate) fn finish(world: &mut World) {
    for _ in 0..MOST_ROUNDS {
        let finished = lend(world, |session| {
            catch_up(session);
            let told = session.finish();
            post_all(session, told);
            let desk = desk(session);
            while let Some(result) = desk.listings.pop_front().map(Pending::wait) {
                post(desk, SavesListed { result });
            }
        });
        if finished.is_err() || Savestone::desk_in(world).orders.is_empty() {
            return;
        }
    }
    tracing::error!("observers keep asking for saves or loads; the last of them were not made");
}

/// A browser cannot wait, so this only starts what it can.
#[cfg(target_arch = "wasm32")]
pub(crate) fn finish(world: &mut World) {
    for _ in 0..MOST_ROUNDS {
        if world.get_resource().is_some_and(Savestone::is_busy) {
            tick(world);
        }
    }
}

/// Hands every order to the saves, so that a blocking call comes after them.
#[cfg(not(target_arch = "wasm32"))]
pub(crate) fn catch_up(session: &mut Session<'_, Bevy>) {
    for _ in 0..desk(session).orders.len() {
        carry_out(session);
        if desk(session).orders.is_empty() {
            return;
        }
        let told = session.finish();
        post_all(session, told);
    }
    carry_out(session);
}

/// Takes the orders in turn, up to the first that has to wait for an earlier one.
fn carry_out(session: &mut Session<'_, Bevy>) {
    let mut has_requested = false;
    // Those that hooks add meanwhile wait for the next call.
    for _ in 0..desk(session).orders.len() {
        let Some(order) = desk(session).orders.pop_front() else {
            return;
        };
        let must_wait =
            has_requested || session.saves().is_restoring() || !desk(session).loads.is_empty();
        match order {
            Order::Save(request, issued) => {
                let moment = moment_of(issued, session);
                session.saves().request_save(request.made_at(moment));
                has_requested = true;
            }
            Order::Load(request, issued) => {
                let moment = moment_of(issued, session);
                let id = session.saves().request_load(request.made_at(moment));
                desk(session).loads.insert(id);
            }
            Order::Erase(request, issued) => {
                let moment = moment_of(issued, session);
                session.saves().request_erase(request.made_at(moment));
                has_requested = true;
            }
            Order::Cancel(request) => _ = session.cancel(request),
            order if must_wait => return desk(session).orders.push_front(order),
            Order::List => {
                let listing = session.saves().list();
                desk(session).listings.push_back(listing);
            }
            Order::Enter(region) => {
                let result = session.enter_region(region.clone());
                post(desk(session), RegionEntered { region, result });
            }
            Order::Leave(region) => {
                let result = session.leave_region(region.clone());
                post(desk(session), RegionLeft { region, result });
            }
            Order::Call(call) => {
                let before = session.saves().moment();
                call(session);
                if session.saves().moment() != before {
                    desk(session).moments.clear();
                }
            }
        }
    }
}

fn moment_of(issued: Issued, session: &mut Session<'_, Bevy>) -> Moment {
    let earlier = desk(session).moments.at(issued);
    earlier.unwrap_or_else(|| session.saves().moment())
}

/// Files an order. A cancellation goes ahead of those that wait, or withdraws one of them.
pub(crate) fn file(world: &mut World, order: Order) {
    let desk = installed(world);
    let Order::Cancel(request) = order else {
        return desk.orders.push_back(order);
    };
    let position = desk.orders.iter().position(|order| match order {
        Order::Save(save, _) => save.id() == request,
        Order::Load(load, _) => load.id() == request,
        _ => false,
    });
    match position.and_then(|position| desk.orders.remove(position)) {
        Some(Order::Save(..)) => {
            let result = Err(Error::Cancelled);
            post(desk, SaveFinished { request, result });
        }
        Some(_) => {
            let result = Err(Error::Cancelled);
            post(desk, LoadFinished { request, result });
        }
        None => desk.orders.push_front(order),
    }
}

fn post_all(session: &mut Session<'_, Bevy>, told: Vec<Told>) {
    let desk = desk(session);
    for event in told {
        match event {
            Told::Progress(request, fraction) => post(desk, RequestProgress { request, fraction }),
            Told::Saved(request, result) => post(desk, SaveFinished { request, result }),
            Told::Loaded(request, result) => {
                desk.loads.remove(&request);
                post(desk, LoadFinished { request, result });
            }
            Told::Erased(request, result) => post(desk, PlaythroughErased { request, result }),
            Told::Arrived(report) => post(desk, RecordsArrived { report }),
            _ => {}
        }
    }
}

/// In order, so that a menu is never left with the older of two listings.
fn post_listings(desk: &mut Desk) {
    while let Some(result) = desk.listings.front_mut().and_then(Pending::poll) {
        desk.listings.pop_front();
        post(desk, SavesListed { result });
    }
}

/// Posts [`Restored`], in a world that has the plugin.
pub(crate) fn announce(world: &mut World, restored: &[Entity]) {
    if restored.is_empty() || !world.contains_resource::<Savestone>() {
        return;
    }
    let mut entities = restored.to_vec();
    let outbox = &mut Savestone::desk_in(world).outbox;
    outbox.push_back(Box::new(|world| {
        // A later order of the same frame may have unloaded some.
        entities.retain(|&entity| world.entities().contains_spawned(entity));
        if !entities.is_empty() {
            deliver(world, Restored { entities });
        }
    }));
}

fn post<E: Message + for<'a> Event<Trigger<'a> = GlobalTrigger>>(desk: &mut Desk, event: E) {
    desk.outbox
        .push_back(Box::new(|world| deliver(world, event)));
}

fn deliver<E: Message + for<'a> Event<Trigger<'a> = GlobalTrigger>>(
    world: &mut World,
    mut event: E,
) {
    world.trigger_ref(&mut event);
    world.write_message(event);
    world.flush();
}
