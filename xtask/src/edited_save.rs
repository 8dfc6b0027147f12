//! Edits the gold in an export of the demo's save, imports it, and loads it in the demo.
//!
//! It needs the binaries of two packages, which no single package's tests can reach.

use std::{fs, path::Path, process::Command};

use crate::{Result, cargo};

pub(crate) fn run(demo: &Path, tool: &Path) -> Result {
    let folder = tempfile::tempdir()?;
    let run = |program, arguments: &str| {
        let mut command = Command::new(program);
        command.current_dir(&folder).env_remove("CLICOLOR_FORCE");
        cargo::output(command.args(arguments.split(' ')))
    };
    let look = || run(demo, "--dir . load --slot soak --look");

    run(demo, "--dir . soak --entities 5 --saves 1")?;
    let before = look()?;
    run(tool, "export soak.sav -o soak.json")?;
    let export = folder.path().join("soak.json");
    let edited = replace_one(
        &fs::read_to_string(&export)?,
        r#""gold": 6"#,
        r#""gold": 999"#,
    )?;
    fs::write(export, edited)?;
    run(tool, "import soak.json -o soak.sav --force")?;
    let after = look()?;

    // The first line has the world's digest, which the gold is a part of.
    let expected = replace_one(&before, " 6 gold,", " 999 gold,")?;
    if after.lines().skip(1).ne(expected.lines().skip(1)) {
        return Err(format!("the demo shows:\n{after}\ninstead of:\n{expected}").into());
    }
    Ok(())
}

fn replace_one(text: &str, old: &str, new: &str) -> Result<String> {
    match text.matches(old).count() {
        1 => Ok(text.replace(old, new)),
        count => Err(format!("`{old}` is there {count} times, not once, in:\n{text}").into()),
    }
}
