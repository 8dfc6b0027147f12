//! Runs the release's tests, examples and doc tests on today's libraries.

use std::{
    path::Path,
    process::{Command, Stdio},
    time::Instant,
};

use super::{
    mixed::{Mixed, RELEASED},
    release::{EXAMPLE_ARGUMENTS, WRONG_TESTS},
    tree::Trees,
    verdict::{self, Outcome, Outcomes},
};
use crate::{
    Result,
    cargo::{self, Program},
    workspace::Workspace,
};

pub(super) fn run() -> Result {
    let trees = Trees::open()?;
    let mixed = Mixed::write(&trees)?;
    let mut programs = cargo::programs(&mut mixed.cargo("build --bins --tests --examples"))?;
    programs.sort_by(|a, b| a.target.src_path.cmp(&b.target.src_path));

    let (workspace, mut outcomes) = (Workspace::at(mixed.root())?, Outcomes::new());
    for program in &programs {
        let (folder, name) = (
            program.manifest_path.with_file_name(""),
            &program.target.name,
        );
        let member = workspace.members.iter().find(|it| it.folder() == folder);
        let Some(package) = member.and_then(|it| it.name.strip_prefix(RELEASED)) else {
            continue;
        };
        let suite = format!("{package}/{name}");
        if program.profile.test {
            outcomes.extend(tests(&suite, &mut test_command(program, &folder))?);
        } else if program.target.is("example") {
            outcomes.insert(format!("{suite} example"), example(&suite, program)?);
        }
    }
    outcomes.extend(tests("doc", &mut mixed.cargo("test --doc --no-fail-fast"))?);

    let faults = verdict::faults(&outcomes, WRONG_TESTS);
    if !faults.is_empty() {
        let hint = "Mend today's code. If the test is what is wrong, see docs/compatibility.md.";
        return Err(format!("\n  {}\n{hint}", faults.join("\n  ")).into());
    }
    for wrong in WRONG_TESTS {
        println!("Failed as listed: {}: {}", wrong.name, wrong.reason);
    }
    let passed = outcomes.values().filter(|it| **it == Outcome::Passed);
    println!("{} released tests and examples passed.", passed.count());
    Ok(())
}

/// Starts a test program as cargo would.
fn test_command(program: &Program, package: &Path) -> Command {
    let mut command = Command::new(&program.executable);
    command
        .current_dir(package)
        .env("CARGO_MANIFEST_DIR", package);
    command
}

fn tests(suite: &str, command: &mut Command) -> Result<Outcomes> {
    let start = Instant::now();
    // These would change the report's form, or have a test rewrite the file that it checks.
    command
        .env_remove("RUST_TEST_NOCAPTURE")
        .env_remove("SAVESTONE_REFRESH");
    let output = command.stderr(Stdio::inherit()).output()?;
    let report = String::from_utf8_lossy(&output.stdout);
    let outcomes = verdict::outcomes(suite, &report);
    let has_failures = outcomes.values().any(|it| *it == Outcome::Failed);
    if !output.status.success() && !has_failures {
        return Err(format!("{suite} did not finish ({}):\n{report}", output.status).into());
    }
    if let Some((_, failures)) = report.split_once("\nfailures:\n") {
        println!("{failures}");
    }
    println!(
        "{suite}: {} tests in {:.1?}",
        outcomes.len(),
        start.elapsed()
    );
    Ok(outcomes)
}

fn example(suite: &str, program: &Program) -> Result<Outcome> {
    let mut listed = EXAMPLE_ARGUMENTS.iter();
    let arguments = listed.find(|(name, _)| *name == program.target.name);
    let folder = tempfile::tempdir()?;
    let status = Command::new(&program.executable)
        .args(arguments.map_or(&[][..], |(_, arguments)| arguments))
        .current_dir(folder.path())
        .stdout(Stdio::null())
        .status()?;
    println!("{suite}: example, {status}");
    Ok(if status.success() {
        Outcome::Passed
    } else {
        Outcome::Failed
    })
}
