//! The history section: its bytes, and what it says of two saves.

use std::time::Duration;

use savestone_format::{
    Branch, Bytes, FormatError, Header, History, Part, PlaythroughId, ReadOptions, SaveGame,
    Timestamp, UnknownSection, WriteOptions,
};

use crate::forge::{edited, split};

fn header(minutes: u64) -> Header {
    let mut header = Header::default();
    header.playthrough = PlaythroughId::new(7);
    header.saved_at = Timestamp::from_unix_millis(minutes);
    header.play_time = Duration::from_mins(minutes);
    header
}

fn file_with(change: impl FnOnce(&mut SaveGame)) -> Vec<u8> {
    let mut game = SaveGame::default();
    game.header = header(1);
    change(&mut game);
    game.to_bytes(&WriteOptions::default()).unwrap()
}

fn read(file: Vec<u8>) -> Result<SaveGame, FormatError> {
    SaveGame::from_bytes(file.into(), &ReadOptions::default())
}

#[rustfmt::skip]
const PINNED: &[u8] = &[
    7, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, // playthrough
    1, 9, 1, 2, 0, 0, // time, order, won a conflict, whole from, unlisted until
    2, // runs
    0xbb, 0, 0, 0, 0, 0, 0, 0, 5, 60, 0,
    0xaa, 0, 0, 0, 0, 0, 0, 0, 3, 20, 1,
];

#[test]
fn its_bytes_are_pinned_and_its_section_is_skippable() {
    let history = History::from_bytes(&Bytes::from_static(PINNED)).unwrap();
    assert_eq!((history.order(), history.is_resolution()), (9, true));
    assert_eq!(history.play_time_beyond(&History::default()).as_secs(), 60);

    let file = file_with(|game| game.stored_history = Some(history.clone()));
    let section = split(&file).pop().unwrap();
    assert_eq!((section.kind, section.skippable), (9, true));
    assert_eq!(section.body, PINNED);
    assert_eq!(read(file).unwrap().history(), history);
}

#[test]
fn one_that_is_carried_as_an_unknown_section_makes_the_same_file() {
    let bytes = Bytes::from_static(PINNED);
    let history = History::from_bytes(&bytes).unwrap();
    let unknown = UnknownSection {
        kind: 9,
        name: String::new(),
        compression: 0,
        raw_len: bytes.len() as u64,
        stored: bytes,
    };
    assert_eq!(
        file_with(|game| game.unknown.push(unknown)),
        file_with(|game| game.stored_history = Some(history))
    );
}

#[test]
fn one_that_breaks_a_rule_is_damage() {
    let file = file_with(|game| game.stored_history = Some(Branch::default().add(&header(1))));
    let endless = [&PINNED[..22], &[0xff, 0xff, 0xff, 0x7f]].concat();
    for body in [&PINNED[..30], &[PINNED, &[0]].concat(), &endless] {
        let file = edited(&file, 9, |section| {
            (section.body, section.raw_len) = (body.to_vec(), body.len() as u64);
        });
        let error = read(file).unwrap_err();
        assert!(
            matches!(
                error,
                FormatError::Damaged {
                    part: Part::History,
                    ..
                }
            ),
            "{error}"
        );
    }
}

#[test]
fn a_stale_one_lists_ancestors_and_supersedes_none() {
    let original = Branch::default().add(&header(10));
    let [carried, sibling] = [20, 30].map(|minutes| History::of(&header(minutes), Some(&original)));
    assert!(carried.came_from(&original) && !carried.descends_from(&original));
    assert!(!sibling.came_from(&carried));
    assert!(
        Branch::from(carried.clone())
            .add(&header(40))
            .descends_from(&carried)
    );

    let mut other_game = header(20);
    other_game.playthrough = PlaythroughId::new(8);
    assert!(!History::of(&other_game, Some(&original)).came_from(&original));
}

#[test]
fn play_time_is_shared_up_to_the_last_whole_ancestor() {
    let mut game = Branch::default();
    game.add(&header(10));
    let (mut other, mut lossy) = (game.fork(), game.fork());
    lossy.note_loss();
    let ours = game.add(&header(25));
    let beyond = |other: &mut Branch| ours.play_time_beyond(&other.add(&header(99)));
    assert_eq!(beyond(&mut other), Duration::from_mins(15));
    assert_eq!(beyond(&mut lossy), Duration::from_mins(25));
    assert_eq!(beyond(&mut game), Duration::ZERO);
}

#[test]
fn after_many_loads_it_stays_small_and_forgets_only_the_oldest() {
    let first = Branch::default().add(&header(0));
    let mut saves = vec![first];
    for minutes in 1..300 {
        let next = Branch::from(saves[saves.len() - 1].clone()).add(&header(minutes));
        saves.push(next);
    }
    let last = &saves[299];
    assert!(last.to_bytes().unwrap().len() < 4096);
    assert!(last.descends_from(&saves[44]) && !last.came_from(&saves[43]));
}
