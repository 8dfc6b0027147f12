//! `cargo xtask test-bevy-game`: plays the example game with real key presses, in three launches.

use std::fs;

use super::display::{Display, Running};
use crate::{
    Result, cargo,
    workspace::{HEAVY_FEATURE, Workspace},
};

pub(crate) const GAME: &str = "examples/bevy-game";

const MOST_LINES_OF_SAVING: usize = 59;

/// The autosave of an exit gets a picture from the first frames of play.
const SPARE_PICTURE: &str = "a screenshot was taken";

/// The colours of the first two rooms' floors, and of a button.
const HALL: &str = "#3C5A82";
const GARDEN: &str = "#3C7850";
const BUTTON: &str = "#383846";

pub(crate) fn game() -> Result {
    Display::check_tools()?;
    let folder = cargo::root().join(GAME);
    let lines = fs::read_to_string(folder.join("src/saving.rs"))?
        .lines()
        .count();
    if lines > MOST_LINES_OF_SAVING {
        return Err(format!("the game's saving code has grown to {lines} lines").into());
    }
    // The manual's other examples are doc tests, which cannot afford to build `bevy`.
    let small = fs::read_to_string(folder.join("examples/small.rs"))?;
    if !fs::read_to_string(cargo::root().join("docs/bevy.md"))?.contains(&small) {
        return Err(format!("docs/bevy.md must open with {GAME}/examples/small.rs").into());
    }
    cargo::run(&mut cargo::command(&folder, "build --examples"))?;
    let program = cargo::built(&mut cargo::command(&folder, "build"), "savestone-bevy-game")?;
    let pictures = Workspace::ours()?.target_directory.join("bevy-game");
    fs::create_dir_all(&pictures)?;

    let (display, home) = (Display::start()?, tempfile::tempdir()?);
    let launch = |saves: usize| -> Result<Player<'_>> {
        let game = display.launch(&program, home.path())?;
        game.expect(&format!("The menu lists {saves} save(s)"))?;
        display.photograph(&pictures.join("start.png"), BUTTON)?;
        display.xdotool("search --sync --name Three.rooms windowfocus --sync")?;
        Ok(Player {
            display: &display,
            game,
        })
    };

    // The first room's coins are worth 1, the second's 10 and the third's 100.
    let player = launch(0)?;
    player.press("n", "Step 0, 0 gold")?;
    player.walk(
        "Right",
        [(1, 1), (2, 1), (3, 2), (4, 2), (5, 2), (6, 12), (7, 12)],
    )?;
    display.photograph(&pictures.join("game.png"), GARDEN)?;
    player.press("Escape", "Paused")?;
    display.photograph(&pictures.join("pause.png"), BUTTON)?;
    player.press("s", "The menu lists 1 save(s)")?;
    // Only the thumbnail has this colour now.
    display.photograph(&pictures.join("saved.png"), GARDEN)?;
    player.press("c", "Step 7, 12 gold")?;
    player.game.expect(SPARE_PICTURE)?;
    player.walk("Left", [(6, 12)])?;
    player.exit_from_game()?;

    // "Continue" takes the autosave of the exit. Collected coins stay gone, in a room that was unloaded too.
    let player = launch(2)?;
    display.photograph(&pictures.join("menu.png"), GARDEN)?;
    player.press("c", "Step 6, 12 gold")?;
    // These frames show the hall, which no earlier thumbnail does.
    player.game.expect(SPARE_PICTURE)?;
    player.walk(
        "Left",
        [(5, 12), (4, 12), (3, 12), (2, 12), (1, 12), (0, 12)],
    )?;
    player.walk("Right", (1..8).map(|step| (step, 12)))?;
    player.walk("Right", [(8, 22), (9, 22), (10, 22), (11, 122)])?;
    player.exit_from_game()?;

    // The oldest slot is still the first save.
    let player = launch(3)?;
    display.photograph(&pictures.join("slots.png"), HALL)?;
    player.press("3", "Step 7, 12 gold")?;
    player.walk("Right", [(8, 22)])?;
    player.press("Escape", "Paused")?;
    player.press("s", "The menu lists 3 save(s)")?;
    display.photograph(&pictures.join("last.png"), GARDEN)?;
    display.xdotool("key x")?;
    player.game.expect_exit()?;

    // The game runs on Bevy 0.19, so this is the only build of that feature for 0.20. Its renderer
    // asks for a newer Rust than ours.
    let check = format!(
        "clippy --package savestone-bevy --features {HEAVY_FEATURE} --ignore-rust-version -- -D warnings"
    );
    cargo::run(&mut cargo::command(&cargo::root(), &check))?;
    println!(
        "The game passed. Its screenshots are in {}.",
        pictures.display()
    );
    Ok(())
}

struct Player<'a> {
    display: &'a Display,
    game: Running,
}

impl Player<'_> {
    fn press(&self, key: &str, logged: &str) -> Result {
        self.display.xdotool(&format!("key {key}"))?;
        self.game.expect(logged)
    }

    /// Each pair is a step, and the gold after it.
    fn walk(&self, key: &str, steps: impl IntoIterator<Item = (u32, u32)>) -> Result {
        let mut steps = steps.into_iter();
        steps.try_for_each(|(step, gold)| self.press(key, &format!("Step {step}, {gold} gold")))
    }

    fn exit_from_game(self) -> Result {
        self.press("Escape", "Paused")?;
        self.display.xdotool("key x")?;
        self.game.expect_exit()
    }
}
