//! Saves twice, damages the file as a bad sector would, and gets the game back.
#![allow(clippy::print_stdout)]

use savestone_store::format::{Record, SaveGame, Section};
use savestone_store::{LoadOptions, SaveOptions, Slots};

fn game(title: &str, gold: u8) -> SaveGame {
    let mut game = SaveGame::default();
    game.header.title = title.into();
    let record = Record::opaque("gold", 1, vec![gold]);
    game.statics.insert("gold".into(), Section::new(record));
    game
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let slots = Slots::in_dir(folder.path());
    for game in [game("The old mill", 10), game("The north gate", 25)] {
        slots.save("quick", game, SaveOptions::default()).wait()?;
    }

    let file = folder.path().join("quick.sav");
    let mut bytes = std::fs::read(&file)?;
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    std::fs::write(&file, bytes)?;

    if let Err(error) = slots.load("quick", LoadOptions::default()).wait() {
        println!("{error}");
    }

    let options = LoadOptions::default().fall_back();
    let loaded = slots.load("quick", options).wait()?;
    if let Some(fallback) = loaded.fallback {
        println!("loaded {} instead", fallback.backup);
        (slots.restore(&fallback.backup, "quick", SaveOptions::default())).wait()?;
    }

    for backup in slots.backups("quick").wait()? {
        println!("{:?}: {backup}", backup.kind);
    }
    Ok(())
}
