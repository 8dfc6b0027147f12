//! Every test runs the binary on real files.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod comparing;
mod damage;
mod editing;
mod exact_values;
mod looking;
mod mistakes;
mod packs;
mod reports;
mod secrets;
mod support;
