//! `tour`: the game plays itself, to show what a save brings back.

use std::{env, path::Path, process::Command};

use savestone::Slots;

use super::{play, receipt};
use crate::{DATA_VERSION, Error, Game, Line, Tone, game::first_release, terminal::Screen};

const SLOT: &str = "tour";
const OLD_SLOT: &str = "tour-v1";

pub(super) fn run(
    game: &mut Game,
    slots: Slots,
    dir: Option<&Path>,
    screen: &mut Screen,
) -> Result<(), Error> {
    game.start()?;
    screen.show([Tone::Heading.line("A tour of Savestone, in a small game called The Ferry")])?;

    step(
        screen,
        "1. Play. Each place is a region that streams in and out",
    )?;
    type_in(
        game,
        &["open barrel", "go forest", "open stump", "go village"],
        screen,
    )?;

    step(
        screen,
        "2. Save in the middle of a conversation, inside a sub-dialogue",
    )?;
    type_in(game, &["talk", "1", "1", &format!("save {SLOT}")], screen)?;

    step(screen, "3. Load that save in a second process")?;
    compare(game, dir, screen)?;

    step(
        screen,
        &format!(
            "4. Load a save of data version 1 in this build, which has version {DATA_VERSION}"
        ),
    )?;
    let history = "The first release counted coppers, ten to the gold, and had no ferryman.";
    screen.show([Tone::Quiet.line(history).indented()])?;
    first_release::save(slots, OLD_SLOT)?;
    type_in(game, &[&format!("load {OLD_SLOT}")], screen)?;

    let same_dir = if dir.is_some() {
        " with the same --dir"
    } else {
        ""
    };
    screen.show([
        Line::blank(),
        Tone::Plain.line(format!(
            "To play on, run `cargo run -p savestone-demo -- play`{same_dir}"
        )),
        Tone::Plain.line(format!(
            "and type `load {SLOT}`. The code that saves all this is in"
        )),
        Tone::Plain.line("crates/savestone-demo/src/game/saving.rs."),
    ])
}

fn step(screen: &mut Screen, title: &str) -> Result<(), Error> {
    screen.show([Line::blank(), Tone::Heading.line(format!("== {title} =="))])
}

fn type_in(game: &mut Game, commands: &[&str], screen: &mut Screen) -> Result<(), Error> {
    for command in commands {
        screen.show([Tone::Typed.line(format!("> {command}"))])?;
        screen.show(
            play::respond(game, command)?
                .into_iter()
                .map(Line::indented),
        )?;
    }
    Ok(())
}

/// Runs this program again to load the slot. It must see what `game` sees, and have its digest.
fn compare(game: &Game, dir: Option<&Path>, screen: &mut Screen) -> Result<(), Error> {
    let arguments = ["load", "--slot", SLOT, "--look"];
    screen.show([Tone::Typed.line(format!("$ savestone-demo {}", arguments.join(" ")))])?;
    let output = env::current_exe()
        .and_then(|program| {
            let mut load = Command::new(program);
            if let Some(dir) = dir {
                // One word, in case the folder's name starts with a hyphen.
                let mut option = std::ffi::OsString::from("--dir=");
                option.push(dir);
                load.arg(option);
            }
            load.args(arguments).env("NO_COLOR", "1").output()
        })
        .map_err(|error| Error::SecondProcess(format!("did not start: {error}")))?;
    if !output.status.success() {
        let reason = String::from_utf8_lossy(&output.stderr);
        return Err(Error::SecondProcess(format!(
            "failed ({}): {}",
            output.status,
            reason.trim()
        )));
    }
    let theirs = String::from_utf8_lossy(&output.stdout);
    screen.show(theirs.lines().map(|line| Tone::Plain.line(line).indented()))?;

    screen.show([
        Line::blank(),
        Tone::Plain.line(format!("  This process:    {}", receipt("saved ", game)?)),
        Tone::Plain.line(format!(
            "  Second process:  {}",
            theirs.lines().next().unwrap_or_default()
        )),
    ])?;
    let ours = [receipt("loaded", game)?].into_iter().chain(game.look()?);
    if !ours.map(|line| line.to_string()).eq(theirs.lines()) {
        return Err(Error::SecondProcess(
            "loaded another state than the one that was saved".into(),
        ));
    }
    screen.show([
        Tone::Good.line("  Both states match: the world, the weather and the conversation.")
    ])
}
