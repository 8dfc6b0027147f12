//! A build loads what it saves, and no mistake of a game stops all saving with no way on.
#![allow(clippy::unwrap_used, clippy::panic)]

mod best_effort;
mod cleared_worlds;
mod limits;
mod puts;
mod reading_back;
mod support;
