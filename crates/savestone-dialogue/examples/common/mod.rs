//! What the examples share: a tiny game, and a `main` that reports errors.

use std::{
    error::Error,
    fs::File,
    io::{Read, Write},
    path::Path,
    process::ExitCode,
};

use savestone_dialogue::{
    ActionStatus, ActionTicket, Attempt, CheckOutcome, Provider, Scene, limits::MAX_JSON_BYTES,
};

pub(crate) type Fallible<T> = Result<T, Box<dyn Error>>;

pub(crate) const GRAPHS: &str = include_str!("../gate.json");

#[derive(Default)]
pub(crate) struct Game {
    gold: u32,
}

impl Provider for Game {
    fn condition(&self, condition: &str, _: &Scene<'_>) -> bool {
        condition == "has_gold" && self.gold > 0
    }

    fn check(&mut self, _: &str, attempt: Attempt, _: &Scene<'_>) -> CheckOutcome {
        let d20 = attempt.seed() % 20 + 1;
        (d20 >= 18).into()
    }

    fn action(&mut self, action: &str, _: ActionTicket, _: &Scene<'_>) -> ActionStatus {
        if action == "give_gold" {
            self.gold += 10;
        }
        ActionStatus::Done
    }
}

/// Gives `example` the file named on the command line, if any, and prints what it returns.
pub(crate) fn run(example: fn(Option<Vec<u8>>) -> Fallible<String>) -> ExitCode {
    let result = argument()
        .and_then(example)
        .and_then(|output| Ok(writeln!(std::io::stdout(), "{output}")?));
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn argument() -> Fallible<Option<Vec<u8>>> {
    match &std::env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [] => Ok(None),
        [path] => read(path.as_ref())
            .map(Some)
            .map_err(|error| format!("cannot read {path:?}: {error}").into()),
        _ => Err("give at most one file".into()),
    }
}

fn read(path: &Path) -> Fallible<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut file = File::open(path)?.take(MAX_JSON_BYTES as u64 + 1);
    if file.read_to_end(&mut bytes)? > MAX_JSON_BYTES {
        return Err(format!("it is over the limit of {MAX_JSON_BYTES} bytes").into());
    }
    Ok(bytes)
}
