//! Finds the programs and toolchains that some checks need.

use std::{
    env, fmt,
    path::{Path, PathBuf},
    process::Command,
};

use crate::{Result, cargo};

/// A check cannot run on this machine. `cargo xtask ci` leaves it out, and says so.
#[derive(Debug)]
pub(crate) struct Missing(pub(crate) String);

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "it needs {}", self.0)
    }
}

impl std::error::Error for Missing {}

pub(crate) fn program(name: &str, hint: &str) -> Result<PathBuf> {
    let file = format!("{name}{}", env::consts::EXE_SUFFIX);
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .map(|folder| folder.join(&file))
        .find(|path| path.is_file())
        .ok_or_else(|| Missing(format!("`{name}` on the PATH ({hint})")).into())
}

/// A cargo command for another target. `SAVESTONE_CROSS_RUST` may name a second toolchain's folder,
/// for machines whose own cannot add targets.
pub(crate) fn cross_cargo(target: &str, subcommand: &str) -> Result<Command> {
    let toolchain = env::var_os("SAVESTONE_CROSS_RUST").map(|it| Path::new(&it).join("bin"));
    let tool = |name: &str| Command::new(toolchain.clone().unwrap_or_default().join(name));

    let libraries = ["--print", "target-libdir", "--target", target];
    let libraries = cargo::output(tool("rustc").args(libraries))?;
    if !Path::new(libraries.trim()).is_dir() {
        return Err(Missing(format!("`rustup target add {target}`")).into());
    }
    let mut command = tool("cargo");
    command.current_dir(cargo::root());
    if let Some(bin) = &toolchain {
        let path = env::var_os("PATH").unwrap_or_default();
        let path = [bin.clone()].into_iter().chain(env::split_paths(&path));
        command.env("PATH", env::join_paths(path)?);
        command.env("CARGO", bin.join("cargo"));
        command.env("RUSTC", bin.join("rustc"));
    }
    command
        .args(subcommand.split(' '))
        .args(["--target", target]);
    Ok(command)
}
