//! `cargo xtask ci`: every check that a change must pass, the quickest first.
//!
//! A check whose programs are not installed is left out, unless `SAVESTONE_CI_COMPLETE` is set.

use std::{env, time::Instant};

use crate::{
    Result, cargo, check_targets, exports, layers, packages, test_s3, test_web, tools::Missing,
    torture,
};

pub(crate) fn run() -> Result {
    let root = cargo::root();
    let cargo = |arguments| cargo::command(&root, arguments);
    // The tests' own build of the binaries: any other has other features, and compiles all again.
    let binary = |name| cargo::binary("test --workspace --all-features --test it --no-run", name);
    let checks: &[(&str, &dyn Fn() -> Result)] = &[
        ("rustfmt", &|| {
            cargo::run(&mut cargo("fmt --all --check"))?;
            // These are workspaces of their own, too heavy to build here.
            cargo::run(&mut cargo(
                "fmt --check --manifest-path tests/fuzz/Cargo.toml",
            ))?;
            cargo::run(&mut cargo(
                "fmt --check --manifest-path xtask/peers/Cargo.toml",
            ))
        }),
        ("crate layers", &layers::run),
        ("package contents", &packages::run),
        ("clippy", &|| {
            cargo::run(&mut cargo(
                "clippy --workspace --all-targets --all-features -- -D warnings",
            ))
        }),
        // Without a choice of targets, this builds the examples and runs the doc tests too.
        ("tests and doc tests", &|| {
            cargo::run(&mut cargo("test --workspace --all-features --no-fail-fast"))
        }),
        ("a short torture round", &|| {
            torture::short_round(&binary("savestone-demo")?)
        }),
        ("an edited save", &|| {
            exports::edited(&binary("savestone-demo")?, &binary("savestone")?)
        }),
        ("a pinned export", &|| {
            exports::pinned(&binary("savestone")?)
        }),
        // Libraries only: the `savestone` binary's page would overwrite the facade's.
        ("rustdoc", &|| {
            let mut doc = cargo("doc --workspace --all-features --no-deps --lib");
            cargo::run(doc.env("RUSTDOCFLAGS", "-D warnings"))
        }),
        // Any dependency of a game can switch these on for us too.
        ("dialogue with serde_json's other modes", &|| {
            cargo::run(&mut cargo(
                "test --package savestone-dialogue --test it \
                 --features serde_json/arbitrary_precision,serde_json/preserve_order",
            ))
        }),
        ("S3 server", &|| test_s3::run_for("--workspace")),
        ("Windows type check", &check_targets::windows),
        ("wasm32 type check", &check_targets::wasm),
        ("browser", &test_web::run),
    ];

    // A failure does not stop the rest, so that one run shows all there is to mend.
    let may_leave_out = env::var_os("SAVESTONE_CI_COMPLETE").is_none();
    let (mut failures, mut left_out) = (Vec::new(), Vec::new());
    for (name, check) in checks {
        println!("==> {name}");
        let start = Instant::now();
        let verdict = match check() {
            Ok(()) => "passed",
            Err(error) if may_leave_out && error.is::<Missing>() => {
                left_out.push(format!("{name}: {error}"));
                "LEFT OUT"
            }
            Err(error) => {
                failures.push(format!("{name}: {error}"));
                "FAILED"
            }
        };
        println!("==> {name} {verdict} in {:.1?}", start.elapsed());
    }
    for reason in &left_out {
        println!("Left out: {reason}");
    }
    if !failures.is_empty() {
        return Err(failures.join("\nerror: ").into());
    }
    match (checks.len(), left_out.len()) {
        (all, 0) => println!("All {all} checks passed."),
        (all, left_out) => println!("{} checks passed, {left_out} left out.", all - left_out),
    }
    Ok(())
}
