//! The command line.

mod play;
mod recover;
mod soak;
mod tour;

use std::{io::ErrorKind, path::PathBuf, process::ExitCode};

use clap::{Parser, Subcommand};
use savestone::Slots;

use crate::{Error, Game, Line, Tone, terminal::Screen};

/// The Ferry: a small game that saves with Savestone. Start with `tour`.
#[derive(Parser)]
#[command(name = "savestone-demo", version)]
struct Arguments {
    /// The folder for saves [default: savestone-demo in your data folder]
    #[arg(long, global = true, value_name = "DIR")]
    dir: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Play a few moves, save, load in a second process, and load an old save
    Tour,
    /// Play, with commands from standard input
    Play {
        /// Make each new game one that ends for good when you die
        #[arg(long)]
        permadeath: bool,
    },
    /// List the saves that can be brought back, or put one back in its slot
    Recover {
        /// Its number in the list
        number: Option<String>,
    },
    /// Change and save a large world over and over, in the slot `soak`
    Soak {
        /// The size of the world, if there is none to resume. It has at least 5
        #[arg(long, value_name = "N", default_value_t = 1000)]
        #[arg(value_parser = clap::value_parser!(u32).range(..=5_000_000))]
        entities: u32,
        /// How often to change and save it
        #[arg(long, value_name = "K", default_value_t = 3)]
        saves: u64,
        /// Also play in many small regions, and keep those in packs
        #[arg(long)]
        packs: bool,
    },
    /// Load a slot into a fresh world, and print its save count and digest
    Load {
        /// The slot to load
        #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
        slot: String,
        /// Print what the player sees too
        #[arg(long)]
        look: bool,
    },
}

/// Runs the command that this process was started with. It gives 1 if that fails, and 2 for a wrong call.
pub fn run() -> ExitCode {
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(wrong_call) if wrong_call.use_stderr() => {
            // The message quotes the arguments, so it is escaped like any other text.
            let message = wrong_call.to_string();
            Screen::stderr()
                .show(message.lines().map(|line| Tone::Plain.line(line)))
                .ok();
            return ExitCode::from(2);
        }
        Err(help) => help.exit(),
    };
    // A reader that has seen enough is no failure, but `soak` then leaves saves unmade.
    let may_be_cut_off = !matches!(arguments.command, Command::Soak { .. });
    match execute(arguments) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Error::Output(error)) if may_be_cut_off && error.kind() == ErrorKind::BrokenPipe => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            Screen::stderr().show([Line::error(error)]).ok();
            ExitCode::FAILURE
        }
    }
}

fn execute(Arguments { dir, command }: Arguments) -> Result<(), Error> {
    let slots = match &dir {
        Some(dir) => Slots::in_dir(dir),
        None => Slots::open("savestone-demo")?,
    };
    let (game, screen) = (&mut Game::new(slots.clone())?, &mut Screen::stdout());
    match command {
        Command::Tour => tour::run(game, slots, dir.as_deref(), screen),
        Command::Play { permadeath } => {
            game.wants_permadeath = permadeath;
            play::run(game, screen)
        }
        Command::Recover { number } => screen.show(recover::run(game, number.as_deref())?),
        Command::Soak {
            entities,
            saves,
            packs,
        } => {
            if packs {
                game.use_packs();
            }
            soak::run(game, entities, saves, screen)
        }
        Command::Load { slot, look } => {
            game.load(slot)?;
            game.check_warrens()?;
            screen.show([receipt("loaded", game)?])?;
            screen.show(if look { game.look()? } else { Vec::new() })
        }
    }
}

/// `<verb> <count> <digest>`, for a script or another process to compare.
fn receipt(verb: &str, game: &Game) -> Result<Line, Error> {
    Ok(Tone::Plain.line(format!("{verb} {} {}", game.save_count()?, game.digest()?)))
}
