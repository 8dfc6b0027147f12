//! The pinned saves hold every kind of thing that the manual says a save can hold.
//!
//! The kinds are read from the manual's tables, so one that is added there must be pinned too.

mod block;
mod file;
mod manual;

use std::collections::BTreeSet;

use savestone::format::{ReadOptions, SaveGame, UnknownSection, WriteOptions};

use self::{block::InBlock, file::InFile};
use crate::{SETS, files};

#[derive(Default)]
struct Found {
    in_files: BTreeSet<InFile>,
    in_blocks: BTreeSet<InBlock>,
}

fn pinned_files() -> impl Iterator<Item = (String, Vec<u8>)> {
    SETS.iter()
        .flat_map(|(set, _)| files::under(&files::pinned(set)))
}

fn found() -> Found {
    let mut found = Found::default();
    for (_, bytes) in pinned_files().filter(|(name, _)| name.ends_with(".sav")) {
        file::survey(&bytes, &mut found);
    }
    found
}

#[track_caller]
fn assert_has<T: Ord + std::fmt::Debug>(found: &BTreeSet<T>, wanted: impl IntoIterator<Item = T>) {
    let missing: Vec<_> = wanted
        .into_iter()
        .filter(|it| !found.contains(it))
        .collect();
    assert!(missing.is_empty(), "no pinned save has {missing:02x?}");
}

/// Whether this build keeps a kind of section for itself.
fn is_known(kind: u32) -> bool {
    let mut game = SaveGame::default();
    game.unknown.push(UnknownSection {
        kind,
        name: String::new(),
        compression: 0,
        raw_len: 0,
        stored: Default::default(),
    });
    let file = game.to_bytes(&WriteOptions::default());
    file.and_then(|file| SaveGame::from_bytes(file.into(), &ReadOptions::default()))
        .is_err()
}

#[test]
fn every_kind_of_section_is_pinned() {
    let kinds = manual::first_cells("format.md", "| Kind | Section |");
    let kinds: Vec<u32> = kinds.iter().map(|kind| kind.parse().unwrap()).collect();
    let mut known: Vec<_> = (1..=255).filter(|&kind| is_known(kind)).collect();
    // The list of packs is not skippable, and a skippable section of its kind stays a program's own.
    known.push(12);
    assert_eq!(kinds, known, "the manual and the code differ");

    let found = found().in_files;
    assert_has(&found, kinds.into_iter().map(InFile::Kind));
    assert_has(&found, (0..=2).map(InFile::Protection));
    assert_has(&found, (0..=1).map(InFile::Compression));
    let reserved = manual::first_cells("worlds.md", "| Block |").into_iter();
    assert_has(
        &found,
        reserved.map(|name| InFile::Block(name.replace('`', ""))),
    );
    assert_has(&found, InFile::OTHERS);
}

#[test]
fn every_kind_of_value_is_pinned() {
    let found = found().in_blocks;
    let tags = manual::bytes("values.md", "| Tag (hex) |");
    assert_has(&found, tags.into_iter().map(InBlock::tag));
    // The top bit is reserved.
    let parts = manual::bytes("values.md", "| Bit | Part |").into_iter();
    assert_has(&found, parts.filter(|&bit| bit != 0x80).map(InBlock::Part));
    assert_has(&found, (0x05..=0x10).chain([0x13]).map(InBlock::RunOf));
    assert_has(&found, (0..=2).map(InBlock::Shape));
    assert_has(&found, (1..=9).map(InBlock::VarintOfLength));
    assert_has(
        &found,
        [InBlock::RepeatedName, InBlock::FloatOutsidePalette],
    );
}

#[test]
fn every_kind_of_file_in_a_save_folder_is_pinned() {
    let endings = pinned_files().filter_map(|(name, _)| Some(name.rsplit_once('.')?.1.to_owned()));
    let wanted = ["sav", "bak", "kept", "deleted", "erased", "run", "pack"];
    assert_has(&endings.collect(), wanted.map(str::to_owned));
}
