//! Bevy's states: saving them, and keeping their transitions from costing progress.

mod game_states;
mod in_game;
mod reentry;
mod saved;
mod scopes;
mod teardown;
mod transition;

pub(crate) use self::{in_game::play_in, saved::save, transition::install};
