//! The game. `saving.rs` is where it meets Savestone.

mod actions;
mod components;
mod conversation;
mod digest;
pub(crate) mod first_release;
mod level;
#[cfg(test)]
mod save_checks;
mod saving;
mod swarm;
mod view;
mod warrens;
mod weather;

use hecs::{Entity, World};
use savestone::{Saves, dialogue::Director, hecs::Hecs};

use self::{
    components::{Health, Player},
    weather::Sky,
};
pub use self::{digest::Digest, saving::DATA_VERSION};
use crate::Error;

/// A running game. It owns its state, and lends it to `saves` for one call at a time.
pub struct Game {
    world: World,
    sky: Sky,
    director: Director,
    saves: Saves<Hecs>,
    /// Whether new games are permadeath ones.
    pub(crate) wants_permadeath: bool,
}

impl Game {
    /// The player's entity, which is another one after each load, with a copy of its components.
    fn player(&self) -> Result<(Entity, Player, Health), Error> {
        let mut players = self.world.query::<(Entity, &Player, &Health)>();
        let (entity, player, health) = players.iter().next().ok_or(Error::NoPlayer)?;
        Ok((entity, *player, *health))
    }

    fn player_mut(&mut self) -> Result<(&mut Player, &mut Health), Error> {
        let players = self.world.query_mut::<(&mut Player, &mut Health)>();
        players.into_iter().next().ok_or(Error::NoPlayer)
    }
}

impl std::fmt::Debug for Game {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Game")
            .field("sky", &self.sky)
            .finish_non_exhaustive()
    }
}
