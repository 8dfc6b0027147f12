//! Tests of the public API that need no engine.

#![cfg(not(target_arch = "wasm32"))]
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[cfg(feature = "testing")]
mod described;
#[cfg(all(feature = "testing", feature = "dialogue"))]
mod dialogue_patches;
#[cfg(feature = "testing")]
mod grouped_failures;
#[cfg(feature = "testing")]
mod locked;
#[cfg(feature = "testing")]
mod random_changes;
#[cfg(feature = "testing")]
mod subtle_changes;
