//! The plugin, in real apps.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[cfg(feature = "asset")]
mod assets;
mod background;
mod bad_input;
mod commands;
mod components;
mod conformance;
mod extensions;
mod game;
mod hooks;
mod moments;
mod order;
mod references;
#[cfg(feature = "reflect")]
mod reflection;
mod resources;
#[cfg(feature = "testing")]
mod test_kit;
