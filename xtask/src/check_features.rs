//! `cargo xtask check-features`: each published crate builds bare, and with each feature alone.
//!
//! A build of the workspace cannot show that, since cargo merges the features of its members.

use crate::{Result, cargo, workspace::Workspace};

pub(crate) fn run() -> Result {
    let (mut builds, mut failures) = (0, Vec::new());
    for member in Workspace::ours()?.published() {
        // `default` only lists others, but it is what most users build.
        for feature in [""].into_iter().chain(member.light_features()) {
            let build = format!("{} [{feature}]", member.name);
            println!("==> {build}");
            // With lints, since code that only another feature uses is a warning.
            let mut clippy = cargo::command(&cargo::root(), "clippy --quiet --no-default-features");
            clippy.args(["--package", &member.name, "--features", feature]);
            if cargo::run(clippy.args(["--", "-D", "warnings"])).is_err() {
                failures.push(build);
            }
            builds += 1;
        }
    }
    if !failures.is_empty() {
        return Err(format!("these do not build cleanly: {}", failures.join(", ")).into());
    }
    println!("All {builds} builds passed.");
    Ok(())
}
