//! Runs cargo, and the programs that it builds.

use std::{
    env,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde::Deserialize;

use crate::{Result, workspace::Target};

/// The root of this workspace.
pub(crate) fn root() -> PathBuf {
    // The run-time value stays right when a checkout is moved with its target folder.
    let xtask = env::var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into());
    Path::new(&xtask).join("..")
}

/// A cargo command in `workspace`, with arguments that are separated by spaces.
pub(crate) fn command(workspace: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    command.current_dir(workspace).args(arguments.split(' '));
    command
}

/// Runs a cargo command that builds, and returns the path of its binary of this `name`.
pub(crate) fn binary(build: &str, name: &str) -> Result<PathBuf> {
    built(&mut command(&root(), build), name)
}

/// As [`binary`], for any cargo command.
pub(crate) fn built(build: &mut Command, name: &str) -> Result<PathBuf> {
    let mut programs = programs(build)?.into_iter();
    let found = programs.find(|it| it.target.name == name && !it.profile.test);
    let path = found.map(|program| program.executable);
    path.ok_or_else(|| format!("cargo built no `{name}`").into())
}

/// A binary, an example or a set of tests that cargo has built.
#[derive(Deserialize)]
pub(crate) struct Program {
    pub(crate) executable: PathBuf,
    pub(crate) manifest_path: PathBuf,
    pub(crate) target: Target,
    pub(crate) profile: Profile,
}

#[derive(Deserialize)]
pub(crate) struct Profile {
    /// Whether the program runs the target's tests, and not its `main`.
    pub(crate) test: bool,
}

/// Runs a cargo command that builds, and returns all of its programs.
pub(crate) fn programs(build: &mut Command) -> Result<Vec<Program>> {
    let messages = output(build.args(["--message-format", "json-render-diagnostics"]))?;
    let program = |line| serde_json::from_str(line).ok();
    Ok(messages.lines().filter_map(program).collect())
}

/// Runs a program that was built, in `folder`, and returns its output without colours.
pub(crate) fn run_in(folder: &Path, program: &Path, arguments: &str) -> Result<String> {
    let mut command = Command::new(program);
    command.current_dir(folder).env_remove("CLICOLOR_FORCE");
    output(command.args(arguments.split(' ')))
}

/// Runs a command with its output on ours, and fails if it does.
pub(crate) fn run(command: &mut Command) -> Result {
    output(command.stdout(Stdio::inherit())).map(drop)
}

/// Runs a command and returns its standard output, and fails if it does.
pub(crate) fn output(command: &mut Command) -> Result<String> {
    let arguments: Vec<_> = command
        .get_args()
        .map(|word| word.to_string_lossy())
        .collect();
    let program = Path::new(command.get_program()).file_stem();
    let program = program.unwrap_or_default().display();
    let line = format!("`{program} {}`", arguments.join(" "));
    let output = command
        .stderr(Stdio::inherit())
        .output()
        .map_err(|error| format!("{line} did not start: {error}"))?;
    if !output.status.success() {
        return Err(format!("{line} failed ({})", output.status).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}
