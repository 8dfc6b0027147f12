//! `cargo xtask ci`: every check that a change must pass, the quickest first.

use std::time::Instant;

use crate::{Result, cargo, layers};

pub(crate) fn run() -> Result {
    let root = cargo::root();
    let cargo = |arguments| cargo::command(&root, arguments);
    let checks: &[(&str, &dyn Fn() -> Result)] = &[
        ("rustfmt", &|| cargo::run(&mut cargo("fmt --all --check"))),
        ("crate layers", &layers::run),
        ("clippy", &|| {
            cargo::run(&mut cargo(
                "clippy --workspace --all-targets --all-features -- -D warnings",
            ))
        }),
        // Without a choice of targets, this builds the examples and runs the doc tests too.
        ("tests and doc tests", &|| {
            cargo::run(&mut cargo("test --workspace --all-features --no-fail-fast"))
        }),
        // Libraries only: the `savestone` binary's page would overwrite the facade's.
        ("rustdoc", &|| {
            let mut doc = cargo("doc --workspace --all-features --no-deps --lib");
            cargo::run(doc.env("RUSTDOCFLAGS", "-D warnings"))
        }),
    ];

    // A failure does not stop the rest, so that one run shows all there is to mend.
    let mut failures = Vec::new();
    for (name, check) in checks {
        println!("==> {name}");
        let start = Instant::now();
        let result = check();
        let verdict = if result.is_ok() { "passed" } else { "FAILED" };
        println!("==> {name} {verdict} in {:.1?}", start.elapsed());
        failures.extend(result.err().map(|error| format!("{name}: {error}")));
    }
    if !failures.is_empty() {
        return Err(failures.join("\nerror: ").into());
    }
    println!("All {} checks passed.", checks.len());
    Ok(())
}
