//! Events wait here while the saves are out of their resource, so that observers can use the saves.

use std::collections::VecDeque;

use bevy_ecs::{event::GlobalTrigger, prelude::*};

use crate::Restored;

/// An event that is triggered for observers, and then written as a message.
pub(crate) trait PluginEvent: Message + for<'a> Event<Trigger<'a> = GlobalTrigger> {}
impl<E: Message + for<'a> Event<Trigger<'a> = GlobalTrigger>> PluginEvent for E {}

type Delivery = Box<dyn FnOnce(&mut World) + Send + Sync>;

#[derive(Resource, Default)]
pub(crate) struct Outbox(VecDeque<Delivery>);

/// It does nothing in a world without the plugin.
fn push(world: &mut World, delivery: impl FnOnce(&mut World) + Send + Sync + 'static) {
    if let Some(mut outbox) = world.get_resource_mut::<Outbox>() {
        outbox.0.push_back(Box::new(delivery));
    }
}

pub(crate) fn post(world: &mut World, event: impl PluginEvent) {
    push(world, |world| deliver(world, event));
}

pub(crate) fn post_restored(world: &mut World, mut entities: Vec<Entity>) {
    push(world, |world| {
        // A later command of the same frame may have unloaded some.
        entities.retain(|&entity| world.entities().contains_spawned(entity));
        if !entities.is_empty() {
            deliver(world, Restored { entities });
        }
    });
}

pub(crate) fn deliver_all(world: &mut World) {
    while let Some(delivery) =
        (world.get_resource_mut::<Outbox>()).and_then(|mut it| it.0.pop_front())
    {
        delivery(world);
    }
}

fn deliver(world: &mut World, mut event: impl PluginEvent) {
    world.trigger_ref(&mut event);
    world.write_message(event);
    world.flush();
}
