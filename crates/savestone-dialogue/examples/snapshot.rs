//! Plays into a sub-dialogue and prints the snapshot. Given a file, restores that instead and
//! prints it captured again.
#![allow(clippy::print_stderr)]

mod common;

use common::{Fallible, GRAPHS, Game};
use savestone_dialogue::{Director, Graphs, OnMismatch, Participant, Snapshot};

fn main() -> std::process::ExitCode {
    common::run(snapshot)
}

fn snapshot(file: Option<Vec<u8>>) -> Fallible<String> {
    let mut director = Director::new(Graphs::from_json(GRAPHS)?);
    if let Some(bytes) = file {
        let report = director.restore(&Snapshot::decode(bytes)?, OnMismatch::Refuse)?;
        for warning in report.warnings {
            eprintln!("warning: {warning}");
        }
    } else {
        let mut game = Game::default();
        let cast = [("guard", Participant(1)), ("player", Participant(2))];
        director.start("gate", "north", cast, &mut game)?;
        director.choose("ask", &mut game)?;
        director.choose("haggle", &mut game)?;
    }
    Ok(String::from_utf8(director.capture()?.encode()?)?)
}
