//! `cargo xtask check-targets`: the code for platforms that the tests do not run on.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::{Result, cargo, layers::PUBLISHED_LIBRARIES, test_web, tools};

pub(crate) const WASM: &str = "wasm32-unknown-unknown";
const WINDOWS: &str = "x86_64-pc-windows-msvc";

/// Its TLS library is C, which even a type check compiles.
const NEEDS_C: &str = "s3";

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    features: BTreeMap<String, Vec<String>>,
}

fn members() -> Result<Vec<Package>> {
    let mut metadata = cargo::command(&cargo::root(), "metadata --no-deps --format-version 1");
    Ok(serde_json::from_str::<Metadata>(&cargo::output(&mut metadata)?)?.packages)
}

pub(crate) fn run() -> Result {
    windows()?;
    wasm()
}

pub(crate) fn windows() -> Result {
    let mut check = tools::cross_cargo(WINDOWS, "check --workspace --all-targets")?;
    for Package { name, features } in members()? {
        for feature in features.keys().filter(|feature| *feature != NEEDS_C) {
            check.arg(format!("--features={name}/{feature}"));
        }
    }
    // Bevy's assets bring in blake3, whose build script then needs no Windows assembler.
    check.env("CARGO_FEATURE_PURE", "1");
    println!("Not checked for Windows: the `{NEEDS_C}` feature, which needs a C cross compiler.");
    cargo::run(&mut check)
}

pub(crate) fn wasm() -> Result {
    let members = members()?.into_iter().map(|package| package.name);
    let libraries: Vec<_> = members
        .filter(|name| PUBLISHED_LIBRARIES.contains(&name.as_str()))
        .map(|name| format!("--package={name}"))
        .collect();
    cargo::run(tools::cross_cargo(WASM, "check")?.args(&libraries))?;

    // The browser's code is compiled only here, so it is linted here.
    let mut clippy = tools::cross_cargo(WASM, "clippy --all-features")?;
    clippy
        .args(&libraries)
        .args(["--package", test_web::PACKAGE]);
    cargo::run(clippy.args(["--", "-D", "warnings"]))
}
