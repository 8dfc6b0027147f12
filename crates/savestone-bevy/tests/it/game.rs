//! What the tests share.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use bevy_app::prelude::*;
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use savestone::{Slots, runtime::Clock};
use savestone_bevy::prelude::*;
use serde::{Deserialize, Serialize};

/// Finds an entity again after a load.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Tag(pub(crate) u32);

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Health(pub(crate) u32);

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Target(#[entities] pub(crate) Entity);

/// An app that saves only tags. Its entity ids are shifted by `fillers`.
pub(crate) fn bare_app(slots: &Slots, fillers: usize) -> App {
    let mut app = App::new();
    app.add_plugins(SavestonePlugin::with_slots(slots.clone()))
        .save_component::<Tag>("tag");
    app.world_mut().spawn_batch((0..fillers).map(|_| ()));
    app
}

pub(crate) fn app(slots: &Slots) -> App {
    let mut app = bare_app(slots, 0);
    app.save_component::<Health>("health")
        .save_component::<Target>("target");
    app
}

/// Saves the app that `play` has played in, and loads that into another.
pub(crate) fn round_trip(register: impl Fn(&mut App), play: impl FnOnce(&mut World)) -> App {
    let slots = Slots::in_memory();
    let (mut first, mut second) = (bare_app(&slots, 0), bare_app(&slots, 3));
    register(&mut first);
    register(&mut second);
    play(first.world_mut());
    first.world_mut().save_game("slot").unwrap();
    second.world_mut().load_game("slot").unwrap();
    second
}

pub(crate) fn tags(world: &mut World) -> Vec<(Tag, Entity)> {
    let mut query = world.query_filtered::<(&Tag, Entity), Allow<Disabled>>();
    let mut tags: Vec<_> = query.iter(world).map(|(&tag, at)| (tag, at)).collect();
    tags.sort();
    tags
}

pub(crate) fn find(world: &mut World, tag: u32) -> Entity {
    let found = tags(world).into_iter().filter(|(own, _)| own.0 == tag);
    let [(_, entity)] = found.collect::<Vec<_>>()[..] else {
        panic!("there is not exactly one entity with tag {tag}")
    };
    entity
}

pub(crate) fn of<C: Component>(world: &mut World, tag: u32) -> Option<&C> {
    let entity = find(world, tag);
    world.get(entity)
}

pub(crate) fn take<M: Message>(app: &mut App) -> Vec<M> {
    let mut messages = app.world_mut().resource_mut::<Messages<M>>();
    messages.drain().collect()
}

/// Runs frames until no request is left, and returns the messages of one type.
pub(crate) fn settle<M: Message>(app: &mut App) -> Vec<M> {
    let mut messages = Vec::new();
    for _ in 0..30_000 {
        app.update();
        messages.extend(take::<M>(app));
        if !app.world().resource::<Savestone>().is_busy() {
            return messages;
        }
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    panic!("the requests never ended");
}

/// What hooks, observers and systems have seen.
#[derive(Resource, Default)]
pub(crate) struct Log(pub(crate) Vec<String>);

pub(crate) fn take_log(app: &mut App) -> Vec<String> {
    std::mem::take(&mut app.world_mut().resource_mut::<Log>().0)
}

/// The parameter of an observer, which Bevy 0.19 and 0.20 spell differently.
#[cfg(bevy_0_19)]
macro_rules! on {
    ($event:ident, $component:ty) => { On<$event, $component> };
}
#[cfg(not(bevy_0_19))]
macro_rules! on {
    ($event:ident, $component:ty) => { On<$event<$component>> };
}
pub(crate) use on;

pub(crate) fn frames(app: &mut App, count: usize) {
    (0..count).for_each(|_| app.update());
}

/// The tags and the health of the actors that gameplay can see.
pub(crate) fn healths(app: &mut App) -> Vec<(u32, u32)> {
    let mut query = app.world_mut().query::<(&Tag, &Health)>();
    let mut all: Vec<_> = (query.iter(app.world()).map(|(tag, it)| (tag.0, it.0))).collect();
    all.sort_unstable();
    all
}

/// Gives the saves a clock that moves only when the returned function is called, by that many seconds.
pub(crate) fn manual_clock(app: &mut App) -> impl Fn(u64) + use<> {
    let seconds = Arc::new(AtomicU64::new(0));
    let read = Arc::clone(&seconds);
    app.configure_saves(|saves| {
        saves.manager_mut().settings_mut().clock =
            Clock::new(move || Duration::from_secs(read.load(Relaxed)));
        Ok(())
    });
    move |more| _ = seconds.fetch_add(more, Relaxed)
}

/// Runs `system` once, in the next `Update`.
pub(crate) fn in_update<M>(app: &mut App, system: impl IntoSystem<(), (), M>) {
    app.add_systems(Update, IntoSystem::into_system(system).run_if(run_once));
}
