//! The demo, run as its users run it.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod bad_files;
mod command_line;
mod playing;
mod recovering;
mod soaking;
mod support;
mod touring;
mod typed_input;
