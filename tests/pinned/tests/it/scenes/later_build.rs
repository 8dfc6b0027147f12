//! A save with a skippable section of a kind that no release will ever know.

use std::{fs, path::Path};

use savestone::{
    Key, SaveRequest, Saves, Slots,
    format::{ReadOptions, SaveGame, UnknownSection, WriteOptions},
};

use super::whole;

const GOLD: Key<u64> = Key::new("gold");

fn section() -> UnknownSection {
    UnknownSection {
        kind: u32::MAX,
        name: "replay".into(),
        compression: u8::MAX,
        raw_len: 9,
        stored: b"later".to_vec().into(),
    }
}

fn parsed(saves: &mut Saves) -> SaveGame {
    let file = saves.save(SaveRequest::bytes()).unwrap().bytes;
    SaveGame::from_bytes(file.into(), &ReadOptions::default()).unwrap()
}

pub(super) fn write(folder: &Path) {
    let mut saves = Saves::new(Slots::in_memory());
    saves.put(GOLD, &250).unwrap();
    let mut game = parsed(&mut saves);
    game.unknown.push(section());
    let file = game.to_bytes(&WriteOptions::default()).unwrap();
    fs::write(folder.join("later.sav"), file).unwrap();
}

pub(super) fn check(folder: &Path) {
    let mut saves = Saves::in_dir(folder);
    whole(saves.load("later"));
    assert_eq!(saves.get(GOLD).unwrap(), 250);
    assert_eq!(parsed(&mut saves).unknown, [section()]);
}
