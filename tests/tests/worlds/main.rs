//! The engine conformance suite, on hecs and on the least that an adapter can be.
#![allow(clippy::unwrap_used, clippy::panic)]

mod bare;
mod forged_files;
mod many_regions;
#[cfg(debug_assertions)]
mod wrapped_entities;

use hecs::{Entity, World};
use savestone::{
    conformance::{Data, Harness},
    hecs::{Hecs, Hierarchy},
    runtime::Relation,
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Wrapper<T>(T);

impl<T> From<T> for Wrapper<T> {
    fn from(value: T) -> Self {
        Self(value)
    }
}

impl<T> AsRef<T> for Wrapper<T> {
    fn as_ref(&self) -> &T {
        &self.0
    }
}

struct OnHecs;

impl Harness for OnHecs {
    type Engine = Hecs;
    type Component<T: Data> = Wrapper<T>;

    fn world() -> World {
        World::new()
    }

    fn spawn_unsaved(world: &mut World) -> Entity {
        world.spawn(())
    }

    fn hierarchy() -> impl Relation<Hecs> {
        Hierarchy
    }
}

savestone::conformance_tests!(OnHecs);

/// The suite above plays the first few.
#[test]
#[ignore = "takes minutes: see docs/worlds.md"]
fn many_random_games_match_the_model() {
    savestone::conformance::play_randomly::<OnHecs>(1_000..3_000);
}
