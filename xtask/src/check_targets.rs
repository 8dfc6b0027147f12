//! `cargo xtask check-targets`: the code for platforms that the tests do not run on.

use crate::{
    Result, cargo, test_web, tools,
    workspace::{Workspace, all_features},
};

pub(crate) const WASM: &str = "wasm32-unknown-unknown";
const WINDOWS: &str = "x86_64-pc-windows-msvc";

/// Its TLS library is C, which even a type check compiles.
const NEEDS_C: &str = "s3";

pub(crate) fn run() -> Result {
    windows()?;
    wasm()
}

pub(crate) fn windows() -> Result {
    let mut check = tools::cross_cargo(WINDOWS, "check --workspace --all-targets")?;
    // It builds SQLite, which is C too.
    check.args(["--exclude", "savestone-bench"]);
    for member in Workspace::ours()?.members {
        for feature in member
            .light_features()
            .filter(|&feature| feature != NEEDS_C)
        {
            check.arg(format!("--features={}/{feature}", member.name));
        }
    }
    // Bevy's assets bring in blake3, whose build script then needs no Windows assembler.
    check.env("CARGO_FEATURE_PURE", "1");
    println!("Not checked for Windows: the `{NEEDS_C}` feature, which needs a C cross compiler.");
    cargo::run(&mut check)
}

pub(crate) fn wasm() -> Result {
    let workspace = Workspace::ours()?;
    let libraries: Vec<_> = workspace
        .published_libraries()
        .map(|member| format!("--package={}", member.name))
        .collect();
    cargo::run(tools::cross_cargo(WASM, "check")?.args(&libraries))?;

    // The browser's code is compiled only here, so it is linted here.
    let mut clippy = tools::cross_cargo(WASM, "clippy")?;
    let members = workspace
        .published_libraries()
        .chain(workspace.member(test_web::PACKAGE));
    clippy
        .arg(all_features(members))
        .args(&libraries)
        .args(["--package", test_web::PACKAGE]);
    cargo::run(clippy.args(["--", "-D", "warnings"]))
}
