//! Has rustdoc describe the API of each library as JSON.
//!
//! That output is unstable, so rustdoc needs `RUSTC_BOOTSTRAP`. Build scripts watch that variable,
//! and setting it for cargo would rebuild most third-party crates, now and in the next build. So
//! cargo runs this program as its rustdoc, which sets the variable for the real one alone.

use std::{env, process::Command};

use crate::{Result, cargo};

/// The real rustdoc. It is set only while this program stands in for that.
const REAL: &str = "SAVESTONE_REAL_RUSTDOC";

/// What cargo-semver-checks gives rustdoc when it runs that itself.
const FLAGS: &str = "-Z unstable-options --output-format=json --cap-lints=allow \
                     --document-private-items --document-hidden-items";

/// Runs a `cargo doc` command, which then writes a JSON file for each library in place of its pages.
pub(super) fn write_json(mut doc: Command) -> Result {
    doc.env(REAL, env::var_os("RUSTDOC").unwrap_or("rustdoc".into()))
        .env("RUSTDOC", env::current_exe()?)
        .env("RUSTDOCFLAGS", FLAGS);
    cargo::run(doc.arg("--quiet"))
}

/// Runs rustdoc with this program's arguments, if cargo started it as that.
pub(crate) fn stand_in_for_rustdoc() -> Option<Result> {
    let mut rustdoc = Command::new(env::var_os(REAL)?);
    rustdoc.args(env::args_os().skip(1));
    Some(cargo::run(rustdoc.env("RUSTC_BOOTSTRAP", "1")))
}
