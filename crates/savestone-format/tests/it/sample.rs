//! A small game with every kind of section, and shorthands.

use std::{collections::BTreeMap, ops::Range, sync::Arc, time::Duration};

use proptest::test_runner::{Config, RngSeed};
use savestone_format::*;

pub(crate) fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}

pub(crate) fn id(number: u64) -> PersistentId {
    PersistentId::new(number).unwrap()
}

pub(crate) fn ids(numbers: impl IntoIterator<Item = u64>) -> IdList {
    numbers.into_iter().map(id).collect()
}

/// Bytes that do not compress.
pub(crate) fn noise(len: usize) -> Vec<u8> {
    let mut state = 0x9e37_79b9_7f4a_7c15_u64;
    let next = || {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        (state >> 32) as u8
    };
    std::iter::repeat_with(next).take(len).collect()
}

pub(crate) fn block(type_name: &str, ids: IdList, bytes: impl Into<Bytes>) -> Block {
    Block::new(ids, Record::opaque(type_name, 2, bytes))
}

pub(crate) fn region_part(name: &str) -> Part {
    Part::Region(name.into())
}

pub(crate) fn game() -> SaveGame {
    let mut header = Header::default();
    header.title = "Gate ✓".into();
    header.saved_at = Timestamp::from_unix_millis(1_700_000_000_000);
    header.play_time = Duration::from_millis(61_500);
    header.level = "keep".into();
    header.kind = SaveKind::Quick;
    header.content = vec![Content::new("dlc", "1.1")];
    header.playthrough = PlaythroughId::new(0xabcd);
    header.lineage = "3 00000000000000aa:2 00000000000000bb:1".parse().unwrap();
    header.game_version = "0.9".into();
    header.versions.data = 4;
    header.versions.types = [("hp".into(), 2)].into();
    header.versions.contributors = [("quests".into(), 3)].into();

    let mut quests = ContributorRecord::new(3, "hunter2");
    quests.required = true;
    quests.sensitive = true;
    quests.provider = "core".into();
    let mut lamp = ObjectRecord::new(Record::opaque("lamp", 1, "lit"));
    lamp.load_priority = -2;
    lamp.persistent = true;
    lamp.owner = Some(id(1));
    let placed =
        |key: &str, number, home: &str| (SaveKey::new(key), PlacedActor::new(id(number), home));
    let mut directory = Directory::new(id(300));
    directory.placed = Arc::new([placed("chest", 1, "cave"), placed("coin", 4, "town")].into());
    directory.tombstones = [id(4)].into();
    directory.members = [
        ("cave".into(), ids(1..=3)),
        ("town".into(), ids([5, 7, 9, 200])),
    ]
    .into();
    directory.live = ["town".into()].into();
    let mut cave = Region::new(ids(1..=3), vec![block("hp", ids([1, 3]), vec![10, 30])]);
    cave.registered = vec!["hp".into()];
    cave.data = vec![Record::opaque("tiles", 1, vec![7; 200])];
    let town = Region::new(
        ids([5, 7, 9, 200]),
        vec![block("hp", ids([7, 200]), vec![70, 20])],
    );
    let mut game = SaveGame::default();
    game.header = header;
    game.thumbnail = Some(Thumbnail::new("image/png", "pixels"));
    game.statics = BTreeMap::from([
        (
            "clock".into(),
            Section::new(Record::values("time", 1, "noon")),
        ),
        (
            "purse".into(),
            Section::new(Record::opaque("gold", 5, "1234")),
        ),
    ]);
    game.contributors = [("quests".into(), quests)].into();
    game.objects = Section::new(Objects::new([(SaveKey::new("lamp.1"), lamp)].into()));
    game.directory = Section::new(directory);
    game.regions = [
        ("cave".into(), Section::new(cave)),
        ("town".into(), Section::new(town)),
    ]
    .into();
    game.unknown = vec![UnknownSection {
        kind: 200,
        name: "replay".into(),
        compression: 9,
        raw_len: 77,
        stored: "future".into(),
    }];
    game
}

pub(crate) fn write(game: &SaveGame) -> Vec<u8> {
    game.to_bytes(&WriteOptions::default()).unwrap()
}

pub(crate) fn file() -> Vec<u8> {
    write(&game())
}

pub(crate) fn read(file: &[u8]) -> Result<SaveGame, FormatError> {
    SaveGame::from_bytes(Bytes::copy_from_slice(file), &ReadOptions::default())
}

pub(crate) fn sections(file: &[u8]) -> Vec<(Part, Range<usize>)> {
    let index = Index::read(file, &ReadOptions::default()).unwrap();
    let place = |info: &SectionInfo| {
        (
            info.part().clone(),
            info.range().start as usize..info.range().end as usize,
        )
    };
    index.sections().iter().map(place).collect()
}

pub(crate) fn range_of(file: &[u8], part: &Part) -> Range<usize> {
    sections(file)
        .into_iter()
        .find(|(found, _)| found == part)
        .unwrap()
        .1
}

pub(crate) fn fetch(file: &[u8], range: Range<u64>) -> Bytes {
    Bytes::copy_from_slice(&file[range.start as usize..range.end as usize])
}

pub(crate) fn damaged(part: Part, damage: Damage) -> FormatError {
    FormatError::Damaged { part, damage }
}
