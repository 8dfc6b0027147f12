//! Files whose checksums are right and whose content is not.

use std::sync::Arc;

use proptest::prelude::*;
use savestone_format::*;

use crate::{
    forge::{self, varint},
    sample::*,
};

fn verify(file: &[u8]) -> Result<(), FormatError> {
    read(file)?.verify(&Limits::default())
}

#[track_caller]
fn assert_malformed(result: Result<(), FormatError>, expected: &Part, words: &str) {
    match result {
        Err(FormatError::Damaged {
            part,
            damage: Damage::Malformed(rule),
        }) => {
            assert!(part == *expected && rule.contains(words), "{part}: {rule}");
        }
        other => panic!("{other:?}"),
    }
}

#[test]
fn malformed_regions_are_refused_when_opened() {
    let huge = varint(u64::MAX);
    let cases: [(&[u8], &str); 9] = [
        (&[1, 0, 0, 0, 0], "does not ascend"),
        (
            &[&[11][..], &huge, &[1, 0, 0, 0]].concat(),
            "does not ascend",
        ),
        (
            &[&[12, 2, 0][..], &huge, &[0, 0, 0]].concat(),
            "does not ascend",
        ),
        (&[1, 1, 0, 0, 1, 0, 1, 0, 1, 2, 0], "not in the region"),
        (&[&[0, 0, 0][..], &huge].concat(), "ends early"),
        (&[0, 1, 1, 0xff, 0, 0], "not UTF-8"),
        (&[0, 0, 1, 0, 1, 2, 0, 0], "unknown value"),
        (&[0x80, 0, 0, 0, 0], "number"),
        (&[0, 0, 0, 0, 0], "bytes follow"),
    ];
    for (content, words) in cases {
        let file = forge::edited(&file(), 8, |region| region.set_content(content));
        assert_malformed(verify(&file), &region_part("cave"), words);
    }
}

#[test]
fn malformed_directories_are_refused_when_opened() {
    let cases: [(&[u8], &str); 6] = [
        (&[0, 0, 0, 0, 0], "zero"),
        (&[2, 1, 0, 2, 0, 0, 0, 0], "never given out"),
        (&[2, 0, 1, 2, 0, 0], "never given out"),
        (&[2, 0, 0, 1, 0, 1, 2, 0], "never given out"),
        (&[9, 0, 2, 1, 0, 0, 0], "zero"),
        (
            &[9, 0, 0, 0, 2, 1, b'a', 1, b'a'],
            "repeated or out of order",
        ),
    ];
    for (content, words) in cases {
        let file = forge::edited(&file(), 7, |directory| directory.set_content(content));
        assert_malformed(verify(&file), &Part::Directory, words);
    }
}

#[test]
fn a_size_that_the_compressed_bytes_cannot_reach_is_refused() {
    let chunk = [varint(200_000), vec![2, 0, 0]].concat();
    for (raw_len, body) in [
        (1 << 29, vec![1, 1, 0]),
        (200_000 * 4000, chunk.repeat(4000)),
    ] {
        let file = forge::edited(&file(), 8, |region| {
            (region.compression, region.raw_len, region.body) = (1, raw_len, body);
        });
        assert_malformed(verify(&file), &region_part("cave"), "compressed data");
    }
}

#[test]
fn an_index_with_missing_repeated_or_unordered_sections_is_refused() {
    let edits: [fn(&mut Vec<forge::Raw>); 3] = [
        |sections| sections.retain(|section| section.kind != 7),
        |sections| sections.insert(2, sections[2].clone()),
        |sections| sections.swap(2, 3),
    ];
    for edit in edits {
        let mut sections = forge::split(&file());
        edit(&mut sections);
        assert_malformed(
            verify(&forge::join(&sections)),
            &Part::Index,
            "missing, repeated",
        );
    }
}

#[test]
fn a_game_that_would_not_read_back_is_not_written() {
    let refused = |change: &dyn Fn(&mut SaveGame)| {
        let mut game = game();
        change(&mut game);
        match game.to_bytes(&WriteOptions::default()) {
            Err(FormatError::Invalid { part, .. }) => part,
            other => panic!("{other:?}"),
        }
    };
    let stray = Region::new(IdList::default(), vec![block("hp", ids([8]), "x")]);
    let part = refused(&|game| drop(game.regions.insert("r".into(), Section::new(stray.clone()))));
    assert_eq!(part, region_part("r"));
    let mut early = Directory::default();
    early.tombstones = [id(1)].into();
    assert_eq!(
        refused(&|game| game.directory = Section::new(early.clone())),
        Part::Directory
    );
    assert_eq!(refused(&|game| game.unknown[0].kind = 8).kind(), "unknown");
    assert_eq!(
        refused(&|game| game.unknown.push(game.unknown[0].clone())).name(),
        "replay"
    );
}

#[test]
fn verifying_finds_regions_that_disagree_with_the_directory() {
    let limits = Limits::default();
    game().verify(&limits).unwrap();

    let mut missing = game();
    missing.regions.remove("cave");
    assert_eq!(
        missing.verify(&limits),
        Err(damaged(region_part("cave"), Damage::Missing))
    );

    let mut early = game();
    early.regions.insert(
        "r".into(),
        Section::new(Region::new(ids([300]), Vec::new())),
    );
    assert_malformed(early.verify(&limits), &region_part("r"), "never given out");

    let mut twice = game();
    let mut directory = Arc::unwrap_or_clone(twice.directory.open(&limits).unwrap());
    directory
        .members
        .insert("cave".into(), ids([1, 6, 8, 10, 200]));
    twice.directory = Section::new(directory);
    assert_malformed(twice.verify(&limits), &Part::Directory, "two regions");
}

#[test]
fn mending_checksums_changes_only_a_mutated_file() {
    let mut file = file();
    assert_eq!(mend_checksums(&file), file);
    let end = range_of(&file, &Part::Static("purse".into())).end;
    file[end - 1] = b'9';
    let game = read(&mend_checksums(&file)).unwrap();
    assert_eq!(
        game.statics["purse"]
            .open(&Limits::default())
            .unwrap()
            .bytes,
        "1239"
    );
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn mutations_behind_right_checksums_are_refused_or_write_back(
        edits in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..4),
    ) {
        let mut file = file();
        for (at, byte) in edits {
            *at.get_mut(&mut file) = byte;
        }
        let file = mend_checksums(&file);
        if verify(&file).is_ok() {
            let game = read(&file).unwrap();
            prop_assert_eq!(read(&write(&game)).unwrap(), game);
        }
        if let Ok(rescued) = salvage(file.into(), &ReadOptions::default()) {
            prop_assert_eq!(read(&write(&rescued.game)).unwrap(), rescued.game);
        }
    }
}
