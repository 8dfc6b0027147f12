//! Carrying out the orders, and delivering the events.

use bevy_ecs::{event::GlobalTrigger, prelude::*};
use savestone::{Error, Event as Told, RequestId, Saves, Session, runtime::RuntimeError};

use crate::{
    Bevy, LoadFinished, RecordsArrived, RegionEntered, RegionLeft, Restored, SaveFinished,
    SaveProgress, Savestone, Ticket,
    resource::{Desk, Order, Underway},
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
        let must_wait = has_requested
            || session.saves().is_restoring()
            || desk(session).underway.values().any(|job| job.is_load);
        match order {
            Order::Save(ticket, request) => {
                let id = session.saves().request_save(request);
                take_on(session, id, ticket, false);
                has_requested = true;
            }
            Order::Load(ticket, request) => {
                let id = session.saves().request_load(request);
                take_on(session, id, ticket, true);
            }
            Order::Cancel(ticket) => cancel(session, ticket),
            order if must_wait => return desk(session).orders.push_front(order),
            Order::Enter(region) => {
                let result = session.enter_region(region.clone());
                log_failure("entering a region", &result);
                post(desk(session), RegionEntered { region, result });
            }
            Order::Leave(region) => {
                let result = session.leave_region(region.clone());
                log_failure("leaving a region", &result);
                post(desk(session), RegionLeft { region, result });
            }
            Order::Call(call) => call(session),
        }
    }
}

fn take_on(session: &mut Session<'_, Bevy>, id: RequestId, ticket: Ticket, is_load: bool) {
    let job = Underway { ticket, is_load };
    desk(session).underway.insert(id, job);
}

fn cancel(session: &mut Session<'_, Bevy>, ticket: Ticket) {
    let mut underway = desk(session).underway.iter();
    if let Some((&id, _)) = underway.find(|(_, job)| job.ticket == ticket) {
        session.cancel(id);
    }
}

/// Files an order. A cancellation goes ahead of those that wait, or withdraws one of them.
pub(crate) fn file(world: &mut World, order: Order) {
    let desk = installed(world);
    let Order::Cancel(ticket) = order else {
        return desk.orders.push_back(order);
    };
    let position = desk.orders.iter().position(
        |order| matches!(order, Order::Save(own, _) | Order::Load(own, _) if *own == ticket),
    );
    match position.and_then(|position| desk.orders.remove(position)) {
        Some(Order::Save(..)) => {
            let result = Err(Error::Cancelled);
            post(desk, SaveFinished { ticket, result });
        }
        Some(_) => {
            let result = Err(Error::Cancelled);
            post(desk, LoadFinished { ticket, result });
        }
        None => desk.orders.push_front(order),
    }
}

fn post_all(session: &mut Session<'_, Bevy>, told: Vec<Told>) {
    let desk = desk(session);
    for event in told {
        let mut end = |id| {
            desk.underway
                .remove(&id)
                .map_or_else(Ticket::new, |job| job.ticket)
        };
        match event {
            Told::Progress(id, fraction) => {
                let job = desk.underway.entry(id).or_insert_with(|| Underway {
                    ticket: Ticket::new(),
                    is_load: false,
                });
                let ticket = job.ticket;
                post(desk, SaveProgress { ticket, fraction });
            }
            Told::Saved(id, result) => {
                let ticket = end(id);
                log_failure("a save", &result);
                post(desk, SaveFinished { ticket, result });
            }
            Told::Loaded(id, result) => {
                let ticket = end(id);
                log_failure("a load", &result);
                post(desk, LoadFinished { ticket, result });
            }
            Told::Arrived(report) => post(desk, RecordsArrived { report }),
            _ => {}
        }
    }
}

/// A game that reads no events should still hear of a failure.
fn log_failure<T>(what: &str, result: &Result<T, Error>) {
    match result {
        Ok(_) | Err(Error::Cancelled) => {}
        Err(error) => tracing::error!("{what} failed: {error}"),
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
