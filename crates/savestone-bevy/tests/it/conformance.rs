//! The suite that every engine passes.

use bevy_ecs::prelude::*;
use savestone::{
    conformance::{Data, Harness},
    runtime::Relation,
};
use savestone_bevy::{Bevy, Related};
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Serialize, Deserialize)]
struct Holder<T>(T);

impl<T> From<T> for Holder<T> {
    fn from(value: T) -> Self {
        Self(value)
    }
}

impl<T> AsRef<T> for Holder<T> {
    fn as_ref(&self) -> &T {
        &self.0
    }
}

struct OnBevy;

impl Harness for OnBevy {
    type Engine = Bevy;
    type Component<T: Data> = Holder<T>;

    fn world() -> World {
        World::new()
    }

    fn spawn_unsaved(world: &mut World) -> Entity {
        world.spawn_empty().id()
    }

    fn hierarchy() -> impl Relation<Bevy> {
        Related::<ChildOf>::default()
    }
}

savestone::conformance_tests!(OnBevy);
