//! `cargo xtask test-web`: the tests in `tests/web`, in headless Chromium.

use std::fs;

use crate::{Result, cargo, check_targets::WASM, tools};

pub(crate) const PACKAGE: &str = "savestone-web-tests";

pub(crate) fn run() -> Result {
    let mut test = tools::cross_cargo(WASM, &format!("test --package {PACKAGE} --lib"))?;
    let driver = tools::program("chromedriver", "with Chromium or Chrome")?;

    let lock = fs::read_to_string(cargo::root().join("Cargo.lock"))?;
    let version = locked_version(&lock, "wasm-bindgen").ok_or("Cargo.lock has no wasm-bindgen")?;
    let install = format!("cargo install wasm-bindgen-cli --version {version}");
    let runner = tools::program("wasm-bindgen-test-runner", &install)?;
    let found = cargo::output(std::process::Command::new(&runner).arg("--version"))?;
    if found.split_whitespace().last() != Some(version) {
        return Err(tools::Missing(format!("the runner's locked version ({install})")).into());
    }

    cargo::run(
        test.env("CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUNNER", runner)
            .env("CHROMEDRIVER", driver)
            .env("NO_PROXY", "127.0.0.1")
            .env("WASM_BINDGEN_TEST_TIMEOUT", "180"),
    )
}

fn locked_version<'a>(lock: &'a str, package: &str) -> Option<&'a str> {
    let name = format!("name = \"{package}\"");
    let version = lock.lines().skip_while(|line| *line != name).nth(1)?;
    version.split('"').nth(1)
}
