//! Telling the game when the assets of restored values have loaded.

use std::{collections::HashSet, sync::Arc};

use bevy_app::{App, PreUpdate};
use bevy_asset::{
    AssetLoadError, AssetPath, AssetServer, RecursiveDependencyLoadState as State, UntypedHandle,
};
use bevy_ecs::prelude::*;

use crate::{
    Restores,
    outbox::{Outbox, deliver_all, post},
};

/// Every asset that a restore asked for by its path has loaded or failed, with its dependencies.
///
/// It follows each load, entered region and late actor, even one that needed no asset, so a loading
/// screen can always wait for it. Restores that overlap share one.
#[derive(Event, Message, Clone, Debug)]
#[non_exhaustive]
pub struct AssetsLoaded {
    /// Those that failed, each with the cause.
    pub failed: Vec<(AssetPath<'static>, Arc<AssetLoadError>)>,
}

#[derive(Resource, Default)]
pub(super) struct Loading {
    pub(super) handles: HashSet<UntypedHandle>,
    failed: Vec<(AssetPath<'static>, Arc<AssetLoadError>)>,
}

pub(crate) fn install(app: &mut App, after: impl SystemSet) {
    app.init_resource::<Loading>()
        .add_message::<AssetsLoaded>()
        .add_systems(PreUpdate, report.after(after));
}

fn report(world: &mut World) {
    let tracker = Restores::tracker(world);
    let is_waiting = world.get_resource().is_some_and(Restores::in_progress)
        || world.get_resource().is_some_and(Outbox::has_events);
    if !tracker.lock().has_ended || is_waiting {
        return;
    }
    let server = world.get_resource::<AssetServer>().cloned();
    let Loading { handles, failed } = world.get_resource_or_init::<Loading>().into_inner();
    handles.retain(|handle| {
        match (server.as_ref()).and_then(|it| it.get_recursive_dependency_load_state(handle)) {
            Some(State::NotLoaded | State::Loading) => return true,
            Some(State::Failed(cause)) => {
                failed.extend(handle.path().map(|it| (it.clone(), cause)))
            }
            Some(State::Loaded) | None => {}
        }
        false
    });
    if handles.is_empty() {
        tracker.lock().has_ended = false;
        let failed = std::mem::take(failed);
        post(world, AssetsLoaded { failed });
        deliver_all(world);
    }
}
