//! Saves of one build of a game, in another.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod combined;
mod edits;
mod game;
mod level_data;
mod nested;
mod regions;
mod regrouping;
mod releases;
mod roll_backs;
mod test_kit;
