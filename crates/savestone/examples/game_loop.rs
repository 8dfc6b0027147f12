//! A game saves in the background and quits. A patched build continues from that save.
#![allow(clippy::print_stdout, reason = "the example shows what happens")]

use std::{path::Path, thread, time::Duration};

use savestone::{BoxError, Event, Key, LoadRequest, SaveRequest, Saves, StaticModel};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
struct PurseV1 {
    gold: u32,
}

impl StaticModel for PurseV1 {}

#[derive(Default, Serialize, Deserialize)]
struct Purse {
    copper: u64,
}

impl StaticModel for Purse {}

fn main() -> Result<(), BoxError> {
    // A real game would use `Saves::open("my-game")`.
    let folder = tempfile::tempdir()?;
    play_first_release(folder.path())?;
    continue_after_patch(folder.path())
}

fn play_first_release(folder: &Path) -> Result<(), BoxError> {
    let mut saves = Saves::in_dir(folder);
    let purse = saves.static_model(Key::<PurseV1>::new("purse"))?;
    for frame in 1..=30 {
        purse.lock().gold += 1;
        if frame % 10 == 0 {
            saves.request_save(SaveRequest::autosave().with_title(format!("Frame {frame}")));
        }
        show(saves.tick())?;
        thread::sleep(Duration::from_millis(16));
    }
    show(saves.finish())
}

fn continue_after_patch(folder: &Path) -> Result<(), BoxError> {
    let mut saves = Saves::in_dir(folder);
    saves
        .register()
        .migrations()
        .step("purse", 1, |old: PurseV1| Purse {
            copper: u64::from(old.gold) * 100,
        });
    let purse = saves.static_model(Key::<Purse>::new("purse").with_version(2))?;

    let report = saves.load(LoadRequest::latest().fall_back())?;
    println!("continued from {:?}: {report}", report.header.title);
    println!("the purse holds {} copper", purse.lock().copper);
    Ok(())
}

fn show(events: Vec<Event>) -> Result<(), BoxError> {
    for event in events {
        if let Event::Saved(_, result) = event {
            let report = result?;
            println!(
                "saved {} bytes to {}",
                report.size,
                report.slot.unwrap_or_default()
            );
        }
    }
    Ok(())
}
