//! The crate, through its public API.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod byte_saveables;
mod captured_log;
mod import_reports;
mod save_keys;
