//! Checks a graph file, or the built-in one, and plays each of its dialogues by taking the first
//! choice on offer.
#![allow(clippy::print_stderr)]

mod common;

use common::{Fallible, GRAPHS, Game};
use savestone_dialogue::{Director, Graphs, Participant, Status};

/// A dialogue may rightly go round for as long as the player keeps giving the same answer.
const MAX_LINES: usize = 50;

fn main() -> std::process::ExitCode {
    common::run(play)
}

fn play(file: Option<Vec<u8>>) -> Fallible<String> {
    let graphs = Graphs::from_json(file.unwrap_or_else(|| GRAPHS.into()))?;
    let mut transcript = Vec::new();
    for dialogue in graphs.ids() {
        transcript.push(format!("[{dialogue}]"));
        let (mut director, mut game) = (Director::new(graphs.clone()), Game::default());
        let roles = graphs.roles(dialogue.as_str());
        let cast = roles.zip(1..).map(|(r, n)| (r.as_str(), Participant(n)));
        director.start(dialogue.as_str(), "example", cast, &mut game)?;
        for _ in 0..MAX_LINES {
            if director.status() == Status::Idle {
                break;
            }
            let prompt = director.prompt(&game)?;
            let role = prompt.role.map_or("narrator", |role| role.as_str());
            transcript.push(format!("{role}: {}", printable(prompt.text)));
            match prompt.choices.first() {
                Some(choice) => {
                    transcript.push(format!("> {}", printable(choice.text())));
                    let id = choice.id().clone();
                    director.choose(id.as_str(), &mut game)?
                }
                None => director.advance(&mut game)?,
            };
        }
        if director.status() != Status::Idle {
            transcript.push(format!("(stopped after {MAX_LINES} lines)"));
        }
    }
    Ok(transcript.join("\n"))
}

/// Keeps a file's control characters from acting on the terminal.
fn printable(text: &str) -> String {
    let mut shown = String::new();
    for character in text.chars() {
        if character.is_control() {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}
