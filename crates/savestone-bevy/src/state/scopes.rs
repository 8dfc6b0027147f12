//! Saving the scopes of actors, such as `DespawnOnExit`, so that loaded ones leave with their state.

use std::{
    collections::HashMap,
    sync::{Mutex, PoisonError},
};

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_state::{
    state::States,
    state_scoped::{
        DespawnOnEnter, DespawnOnExit, DisableOnEnter, DisableOnExit, EnableOnEnter, EnableOnExit,
    },
};
use savestone::{Code, Key, SavedType, serial::to_bytes};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{Bevy, resource::register};

/// A value of a state, as its own record would hold it. It is read under the state's name, so one
/// migration step or redirect serves the state and its scopes.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct StoredState {
    version: u32,
    bytes: Vec<u8>,
}

/// Saves the scopes of a state that is saved itself.
#[track_caller]
pub(super) fn save_values<S: States + Serialize + DeserializeOwned>(app: &mut App, key: &Key<S>) {
    register(app, |registry| {
        registry
            .component(scope(
                "despawn_on_exit",
                key,
                |it: &DespawnOnExit<S>| &it.0,
                DespawnOnExit,
            ))?
            .component(scope(
                "despawn_on_enter",
                key,
                |it: &DespawnOnEnter<S>| &it.0,
                DespawnOnEnter,
            ))?
            .component(scope(
                "disable_on_exit",
                key,
                |it: &DisableOnExit<S>| &it.0,
                DisableOnExit,
            ))?
            .component(scope(
                "disable_on_enter",
                key,
                |it: &DisableOnEnter<S>| &it.0,
                DisableOnEnter,
            ))?
            .component(scope(
                "enable_on_exit",
                key,
                |it: &EnableOnExit<S>| &it.0,
                EnableOnExit,
            ))?
            .component(scope(
                "enable_on_enter",
                key,
                |it: &EnableOnEnter<S>| &it.0,
                EnableOnEnter,
            ))
    });
}

fn scope<S: States + Serialize + DeserializeOwned, C: Component>(
    kind: &str,
    key: &Key<S>,
    state_of: fn(&C) -> &S,
    make: fn(S) -> C,
) -> SavedType<Bevy, C> {
    let name = format!("bevy.{kind}.{}", key.name());
    let (key, version) = (key.clone(), key.version());
    // Many actors share few values, and encoding each alone would be slow.
    let encoded = Mutex::new(HashMap::<S, Vec<u8>>::new());
    SavedType::stand_in(
        Key::named(name),
        move |scope, _| {
            let mut encoded = encoded.lock().unwrap_or_else(PoisonError::into_inner);
            let bytes = encoded.entry(state_of(scope).clone());
            // A value that cannot be written leaves no bytes, which the load reports.
            let bytes = bytes.or_insert_with_key(|state| to_bytes(state).unwrap_or_default());
            StoredState {
                version,
                bytes: bytes.clone(),
            }
        },
        move |stored, context| {
            let (migrations, notes) = (context.migrations(), &mut Default::default());
            let state = migrations.read(&key, stored.version, &stored.bytes, notes);
            let warn = |error: &_| {
                let text = format!("is the state scope of an actor, and cannot be read: {error}");
                context
                    .report()
                    .add_warning(Code::UNREADABLE, key.name(), text);
            };
            state.inspect_err(warn).ok().map(make)
        },
    )
    .built_in()
}
