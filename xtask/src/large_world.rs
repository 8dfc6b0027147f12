//! `cargo xtask large-world [GB]`: makes and saves a world of 10 GB, then loads, plays, walks and checks
//! it in a second process. Neither may take more than 1 GB of memory. It needs Linux.

use std::{env, process::Command};

use crate::{Result, cargo};

const REGIONS_PER_GB: u64 = 20_000;
/// In KiB. It bounds the heap and the stacks.
const CAP: &str = "976562";

pub(crate) fn run() -> Result {
    let size: u64 = (env::args().nth(2).map_or(Ok(10), |size| size.parse()))
        .map_err(|_| "usage: cargo xtask large-world [GB]")?;
    let program = cargo::binary(
        "build --release -p savestone-bench --bin bench-large",
        "bench-large",
    )?;
    // Beside the build, since the system's temp folder may be in memory.
    let folder = tempfile::tempdir_in(program.parent().ok_or("the program has no folder")?)?;
    for step in ["make", "play"] {
        println!("{step}:");
        let mut command = Command::new("sh");
        command
            .args(["-c", r#"ulimit -d "$0" && exec "$@""#, CAP])
            .arg(&program);
        command
            .arg(step)
            .arg(folder.path())
            .arg((size * REGIONS_PER_GB).to_string());
        if !command.status()?.success() {
            return Err(format!("the step `{step}` failed").into());
        }
    }
    Ok(())
}
