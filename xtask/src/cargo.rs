//! Runs cargo, and the programs that it builds.

use std::{
    env,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use crate::Result;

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
    let messages = output(build.args(["--message-format", "json-render-diagnostics"]))?;
    let executable = |line| {
        let message: serde_json::Value = serde_json::from_str(line).ok()?;
        let wanted = message["target"]["name"] == name && message["profile"]["test"] == false;
        let path = message["executable"].as_str().filter(|_| wanted);
        path.map(PathBuf::from)
    };
    let found = messages.lines().find_map(executable);
    found.ok_or_else(|| format!("cargo built no `{name}`").into())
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
