//! The workspace's own checks, run as `cargo xtask <task>`.
#![allow(clippy::print_stdout, clippy::print_stderr)]

mod cargo;
mod ci;
mod layers;

use std::process::ExitCode;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

struct Task {
    name: &'static str,
    about: &'static str,
    run: fn() -> Result,
}

const TASKS: &[Task] = &[
    Task {
        name: "ci",
        about: "Every check that a change must pass",
        run: ci::run,
    },
    Task {
        name: "layers",
        about: "Checks what each crate depends on",
        run: layers::run,
    },
];

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let Some(task) = TASKS.iter().find(|task| arguments == [task.name]) else {
        eprintln!("Usage: cargo xtask <task>\n");
        for task in TASKS {
            eprintln!("  {:10}{}", task.name, task.about);
        }
        let asked = ["help", "--help", "-h"]
            .iter()
            .any(|&help| arguments == [help]);
        return ExitCode::from(if asked { 0 } else { 2 });
    };
    match (task.run)() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
