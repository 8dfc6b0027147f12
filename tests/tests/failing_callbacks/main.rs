//! A game whose callbacks panic, at every point of a load, a region's streaming and an arrival.
#![allow(clippy::unwrap_used, clippy::panic)]

mod engines;
mod fault;
mod game;
mod loads;
mod parts;
mod plugin;
mod regions;
