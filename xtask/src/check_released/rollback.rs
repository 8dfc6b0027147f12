//! A player rolls back to the released game, plays on, and updates again.
//!
//! Both games are the released demo: one as it was built then, and one on today's libraries. So any
//! difference in what they load comes from Savestone.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    io::{Seek, Write},
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
};

use super::{mixed::Mixed, tree::Trees};
use crate::{Result, cargo};

const DEMO: &str = "savestone-demo";

/// Fills the folder with autosaves and backups. It saves over another playthrough and over a later
/// save, and ends inside a conversation.
const FIRST_SITTING: &str = "\
    open, go forest, save game, wait, save game, \
    new, open, save early, go forest, open stump, save game, attack wolf, save game, \
    load early, go forest, open stump, go village, talk, 1, save game";

/// Saves often enough to rotate the slot's backups.
const LATER_SITTING: &str = "\
    load early, go forest, save game, wait, save game, go village, save game, \
    wait, save game, talk, 1, save game";

pub(super) fn run() -> Result {
    let (trees, folder) = (Trees::open()?, tempfile::tempdir()?);
    let game = |name, mut build| -> Result<Game<'_>> {
        let program = cargo::built(&mut build, DEMO)?;
        let saves = folder.path();
        Ok(Game {
            name,
            program,
            saves,
        })
    };
    // With examples, cargo uses the features that the tests do, and so the same builds.
    let on_today = Mixed::write(&trees)?.cargo("build --bins --examples");
    let today = game("today's build", on_today)?;
    let as_released = trees.released_cargo("target", &format!("build --package {DEMO}"));
    let released = game("the released build", as_released)?;

    today.hand_over(FIRST_SITTING, &released)?;
    // A game rotates saves and backups away as it saves.
    let mut lasting = contents(folder.path())?;
    lasting.retain(|file, _| !file.ends_with(".sav") && !file.ends_with(".bak"));
    released.hand_over(&format!("load game, save game, {LATER_SITTING}"), &today)?;
    if let Some(file) = lasting.keys().find(|file| !Path::new(file).exists()) {
        return Err(format!("the released build removed {file}").into());
    }
    // This save descends from one whose new sections the released build carried, unread.
    today.hand_over("load game, save game", &released)?;

    let with_packs = cargo::command(&cargo::root(), &format!("build --package {DEMO}"));
    update_to_packs(&released, &game("today's demo", with_packs)?)
}

/// The game turns packs on, which the released demo cannot, and then the player rolls back.
fn update_to_packs(released: &Game<'_>, today: &Game<'_>) -> Result {
    released.run(&["soak", "--entities", "50", "--saves", "2"], "")?;
    let saved = today.run(&["soak", "--packs", "--saves", "1"], "")?;
    let has_packs = |files: &Contents| files.keys().any(|it| it.ends_with(".pack"));
    let before = contents(today.saves)?;
    if !saved.starts_with("saved 3 ") || !has_packs(&before) {
        return Err(format!("the released save did not go on in packs:\n{saved}").into());
    }

    let menu = released.play("slots")?;
    if !(menu.lines()).any(|line| line.contains("\"soak\"") && line.contains("too new")) {
        return Err(format!("a save with packs is not listed as too new:\n{menu}").into());
    }
    released.output(&["play"], "load soak\nnew\nsave soak\nsave soak")?;
    if released.output(&["soak"], "")?.status.success() || contents(today.saves)? != before {
        return Err("the released build did not leave a save with packs alone".into());
    }
    if today.run(&["load", "--slot", "soak"], "")? != saved.replace("saved", "loaded") {
        return Err("the save with packs no longer loads as it was saved".into());
    }
    println!("The released build leaves a save with packs alone.");
    Ok(())
}

struct Game<'a> {
    name: &'static str,
    program: PathBuf,
    saves: &'a Path,
}

impl Game<'_> {
    /// Plays `moves`, which end with `save game`. The `other` game must find all as it was left.
    fn hand_over(&self, moves: &str, other: &Self) -> Result {
        let played = self.play(&format!("{moves}, look"))?;
        let loaded = other.run(&["load", "--slot", "game", "--look"], "")?;
        // The first line has the count of saves and the digest, which `play` does not show.
        let (_, view) = loaded.split_once('\n').unwrap_or_default();
        if view.is_empty() || !played.ends_with(view) {
            let (saver, loader) = (self.name, other.name);
            return Err(format!("{saver} saved:\n{played}\nbut {loader} loads:\n{loaded}").into());
        }
        other.play("continue")?;

        let (ours, theirs) = (self.load_every_slot()?, other.load_every_slot()?);
        if ours != theirs {
            let (saver, loader) = (self.name, other.name);
            return Err(format!("{saver} loads:\n{ours}\nbut {loader} loads:\n{theirs}").into());
        }
        println!("What {} saved, {} loads.", self.name, other.name);
        Ok(())
    }

    /// The name, the digest and the view of each save in the game's menu.
    fn load_every_slot(&self) -> Result<String> {
        let menu = self.play("slots")?;
        let slots: BTreeSet<_> = menu.lines().filter_map(|it| it.split('"').nth(1)).collect();
        if !slots.contains("game") {
            return Err(format!("{} does not list the save:\n{menu}", self.name).into());
        }
        let load = |slot| {
            let loaded = self.run(&["load", "--slot", slot, "--look"], "")?;
            Ok(format!("{slot}: {loaded}"))
        };
        slots.into_iter().map(load).collect()
    }

    fn play(&self, moves: &str) -> Result<String> {
        self.run(&["play"], &moves.replace(", ", "\n"))
    }

    fn output(&self, arguments: &[&str], typed: &str) -> Result<Output> {
        let mut input = tempfile::tempfile()?;
        input.write_all(typed.as_bytes())?;
        input.rewind()?;
        Ok(Command::new(&self.program)
            .args(arguments)
            .arg("--dir")
            .arg(self.saves)
            .env_remove("CLICOLOR_FORCE")
            .stdin(Stdio::from(input))
            .output()?)
    }

    fn run(&self, arguments: &[&str], typed: &str) -> Result<String> {
        let output = self.output(arguments, typed)?;
        // `play` prints the error of a move, and goes on.
        if !output.status.success() || !output.stderr.is_empty() {
            let (command, errors) = (arguments.join(" "), String::from_utf8_lossy(&output.stderr));
            return Err(format!("`{command}` failed in {}:\n{errors}", self.name).into());
        }
        Ok(String::from_utf8(output.stdout)?)
    }
}

/// The bytes of files, by their path.
type Contents = BTreeMap<String, Vec<u8>>;

fn contents(folder: &Path) -> Result<Contents> {
    let mut files = Contents::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(contents(&path)?);
        } else {
            files.insert(path.display().to_string(), fs::read(path)?);
        }
    }
    Ok(files)
}
