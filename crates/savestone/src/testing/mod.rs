//! Checks for a game's own tests, which tell before a patch ships whether it loses progress.
//!
//! | Check | Fails when |
//! |---|---|
//! | [`OldSaves`] | A save that was kept from a release would be refused, or would lose something |
//! | [`SchemaLock`] | A change to a saved type would break any save that a release could have written |
//! | [`check_round_trip`] | A save and a load do not bring the game's state back |
//!
//! Each takes a function that sets up a [`Testable`] game as the real one is at startup.

mod causes;
mod debug_diff;
mod failure;
mod game;
mod literal;
mod lock;
mod old_saves;
mod round_trip;

pub use self::{
    failure::Failure,
    game::{TestGame, Testable},
    lock::SchemaLock,
    old_saves::OldSaves,
    round_trip::check_round_trip,
};
