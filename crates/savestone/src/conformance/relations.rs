//! Links whose target does not own its sources, and which may therefore cross regions.

use std::marker::PhantomData;

use savestone_runtime::{Engine, Relation};
use serde::{Deserialize, Serialize};

use super::{
    Harness,
    game::Game,
    play::{Entity, Play, World},
};
use crate::Slots;

/// Holds a leader and a place in its line. It is saved as a relation, not as a component.
#[derive(Clone, Serialize, Deserialize)]
struct Follows<Entity>(Entity, u32);

struct Following<H>(PhantomData<fn() -> H>);

impl<H: Harness> Relation<H::Engine> for Following<H> {
    fn for_each(&self, world: &World<H>, visit: &mut dyn FnMut(Entity<H>, Entity<H>)) {
        let mut links = H::all::<Follows<Entity<H>>>(world);
        links.retain(|(_, Follows(leader, _))| H::Engine::contains(world, *leader));
        links.sort_by_key(|(_, Follows(_, place))| *place);
        for (follower, Follows(leader, _)) in links {
            visit(follower, leader);
        }
    }

    fn link(&self, world: &mut World<H>, follower: Entity<H>, leader: Entity<H>) {
        let links = H::all::<Follows<Entity<H>>>(world).into_iter();
        let place = links.map(|(_, Follows(_, place))| place + 1).max();
        H::set(world, follower, Some(Follows(leader, place.unwrap_or(0))));
    }

    fn unlink(&self, world: &mut World<H>, follower: Entity<H>) {
        H::set::<Follows<Entity<H>>>(world, follower, None);
    }

    fn target_owns_sources(&self) -> bool {
        false
    }
}

fn start<H: Harness>(slots: Slots) -> Game<H> {
    let mut game = Game::on(slots);
    let registry = game.saves.register();
    registry
        .relation("follows", Following::<H>(PhantomData))
        .unwrap();
    game
}

fn follow<H: Harness>(game: &mut Game<H>, follower: &str, leader: &str) {
    let (follower, leader) = (game.entity(follower), game.entity(leader));
    Following::<H>(PhantomData).link(&mut game.world, follower, leader);
}

fn followers<H: Harness>(game: &Game<H>, leader: &str) -> Vec<String> {
    let mut followers = Vec::new();
    Following::<H>(PhantomData).for_each(&game.world, &mut |follower, own| {
        followers.extend(game.name(follower).filter(|_| own == game.entity(leader)));
    });
    followers
}

/// Three dogs follow the guard, who is then unloaded.
fn left_behind<H: Harness>() -> Game<H> {
    let mut game = start::<H>(Slots::in_memory());
    game.enter("town");
    for dog in ["a", "b", "c"] {
        game.spawn(dog);
    }
    for dog in ["c", "a", "b"] {
        follow(&mut game, dog, "guard");
    }
    game.leave("town");
    game
}

pub(super) fn links_into_an_unloaded_region_are_made_again_in_order<H: Harness>() {
    let mut game = left_behind::<H>();
    assert_eq!(game.names(), ["a", "b", "c"]);
    game.save("a");
    let mut resumed = start::<H>(game.saves.slots());
    resumed.load("a");
    resumed.save("b");
    resumed.load("b");

    for mut game in [game, resumed] {
        game.enter("town");
        assert_eq!(followers(&game, "guard"), ["c", "a", "b"]);
    }
}

pub(super) fn a_link_made_meanwhile_replaces_one_into_an_unloaded_region<H: Harness>() {
    let mut game = left_behind::<H>();
    follow(&mut game, "a", "b");
    follow(&mut game, "c", "b");
    game.save("a");
    // The save above has recorded that `c` no longer follows the guard.
    let stray = game.entity("c");
    Following::<H>(PhantomData).unlink(&mut game.world, stray);
    game.enter("town");
    assert_eq!(followers(&game, "guard"), ["b"]);
    assert_eq!(followers(&game, "b"), ["a"]);
}
