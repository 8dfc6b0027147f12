//! Events wait here while the saves are out of their resource, so that observers can use the saves.

use std::{collections::VecDeque, time::Duration};

use bevy_ecs::{entity::EntityHashMap, event::GlobalTrigger, prelude::*};
use savestone::RegionName;

use crate::{Restored, Restores, markers::LevelOf};

/// An event that is triggered for observers, and then written as a message.
pub(crate) trait PluginEvent: Message + for<'a> Event<Trigger<'a> = GlobalTrigger> {}
impl<E: Message + for<'a> Event<Trigger<'a> = GlobalTrigger>> PluginEvent for E {}

type Delivery = Box<dyn FnOnce(&mut World) + Send + Sync>;

#[derive(Resource, Default)]
pub(crate) struct Outbox {
    events: VecDeque<(Wait, Delivery)>,
    /// How many of them, at the front, an earlier round has left waiting.
    held: usize,
    /// How many deliveries are under way, since an observer may make a blocking call.
    depth: usize,
}

/// The roots of the levels that are not ready, each with the time at which it was first seen.
#[derive(Resource, Default)]
pub(crate) struct LoadingLevels(pub(crate) EntityHashMap<Option<Duration>>);

/// What an event waits for. Later events pass it meanwhile.
#[derive(PartialEq)]
pub(crate) enum Wait {
    Nothing,
    LevelOf(RegionName),
    AllLevels,
}

impl Wait {
    fn is_over(&self, world: &World) -> bool {
        let loading = world.get_resource::<LoadingLevels>();
        let mut roots = loading.iter().flat_map(|loading| loading.0.keys());
        match self {
            Self::Nothing => true,
            Self::LevelOf(region) => {
                !roots.any(|&root| world.get(root).is_some_and(|LevelOf(own, _)| own == region))
            }
            Self::AllLevels => !roots.any(|&root| world.get_entity(root).is_ok()),
        }
    }
}

impl Outbox {
    pub(crate) fn is_delivering(&self) -> bool {
        self.depth > 0
    }

    pub(crate) fn has_events(&self) -> bool {
        !self.events.is_empty()
    }
}

/// It does nothing in a world without the plugin.
fn push(world: &mut World, wait: Wait, delivery: impl FnOnce(&mut World) + Send + Sync + 'static) {
    if let Some(mut outbox) = world.get_resource_mut::<Outbox>() {
        outbox.events.push_back((wait, Box::new(delivery)));
    }
}

pub(crate) fn post(world: &mut World, event: impl PluginEvent) {
    post_after(world, Wait::Nothing, event);
}

pub(crate) fn post_after(world: &mut World, wait: Wait, event: impl PluginEvent) {
    push(world, wait, |world| deliver(world, event));
}

/// Pauses gameplay for the levels of a load that has no event.
#[cfg(not(target_arch = "wasm32"))]
pub(crate) fn await_levels(world: &mut World) {
    push(world, Wait::AllLevels, |_| ());
}

pub(crate) fn post_restored(world: &mut World, mut entities: Vec<Entity>) {
    push(world, Wait::Nothing, |world| {
        // A later command of the same frame may have unloaded some.
        entities.retain(|&entity| world.entities().contains_spawned(entity));
        if !entities.is_empty() {
            deliver(world, Restored { entities });
        }
    });
}

pub(crate) fn deliver_all(world: &mut World) {
    let next = |world: &mut World| {
        let outbox = world.get_resource::<Outbox>()?;
        // Those that have waited come last, after the `Restored` of their level's actors.
        let (count, held) = (outbox.events.len(), outbox.held);
        let mut order = (held..count).chain(0..held);
        let index = order.find(|&index| outbox.events[index].0.is_over(world))?;
        world.resource_mut::<Outbox>().held -= usize::from(index < held);
        world.resource_mut::<Outbox>().events.remove(index)
    };
    while let Some((_, delivery)) = next(world) {
        world.resource_mut::<Outbox>().depth += 1;
        delivery(world);
        if let Some(mut outbox) = world.get_resource_mut::<Outbox>() {
            outbox.depth = outbox.depth.saturating_sub(1);
        }
    }
    let Some(mut outbox) = world.get_resource_mut::<Outbox>() else {
        return;
    };
    outbox.held = outbox.events.len();
    let awaits_level = outbox
        .events
        .iter()
        .any(|(wait, _)| *wait == Wait::AllLevels);
    Restores::tracker(world).lock().awaits_level = awaits_level;
}

fn deliver(world: &mut World, mut event: impl PluginEvent) {
    world.trigger_ref(&mut event);
    world.write_message(event);
    world.flush();
}
