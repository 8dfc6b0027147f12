use savestone_format::*;

use crate::{forge, sample::*};

fn assert_too_new(file: &[u8], expected: TooNew) {
    let expected = FormatError::TooNew(expected);
    assert_eq!(read(file).unwrap_err(), expected);
    assert_eq!(
        salvage(file.to_vec().into(), &ReadOptions::default()).unwrap_err(),
        expected
    );
    assert!(!expected.is_damaged());
}

#[test]
fn a_higher_format_version_is_too_new_whatever_follows_it() {
    let mut file = [&file()[..8], &2u32.to_le_bytes(), &noise(100)].concat();
    forge::mend_preamble(&mut file);
    assert_too_new(
        &file,
        TooNew::Format {
            stored: 2,
            current: FORMAT_VERSION,
        },
    );
}

#[test]
fn a_section_that_must_be_understood_is_too_new() {
    let file = forge::edited(&file(), 200, |section| section.skippable = false);
    assert_too_new(&file, TooNew::SectionKind { kind: 200 });
}

#[test]
fn the_header_alone_tells_of_a_section_that_must_be_understood() {
    let file = forge::edited(&file(), 1, |header| {
        header.set_content(&[&[1, 9][..], &header.body[1..]].concat());
    });
    let error = Summary::read(&file, &ReadOptions::default()).unwrap_err();
    assert_eq!(error, TooNew::SectionKind { kind: 9 }.into());
}

#[test]
fn nested_versions_and_level_data_are_needed_kinds() {
    let nested = Versions::nested_name("item", "hp");
    for (name, kind) in [(nested.as_str(), 10), (Versions::LEVEL_DATA, 11)] {
        let mut game = game();
        game.header.versions.types.insert(name.into(), 2);
        let file = write(&game);
        assert_eq!(forge::split(&file)[0].body[..2], [1, kind]);
        assert_eq!(read(&file).unwrap().header.versions, game.header.versions);
    }
}

#[test]
fn a_needed_kind_is_too_new_whatever_follows_it_in_the_header() {
    let needs = |rest: &[u8]| [&[1, 9][..], rest].concat();
    let ours = forge::split(&file()).remove(0).body;
    for content in [
        needs(&[&ours[1..], b"new field"].concat()),
        needs(&noise(50)),
        needs(&[]),
    ] {
        let file = forge::edited(&file(), 1, |header| header.set_content(&content));
        assert_too_new(&file, TooNew::SectionKind { kind: 9 });
    }
}

#[test]
fn an_unknown_compression_of_a_known_section_is_too_new() {
    let file = forge::edited(&file(), 8, |region| region.compression = 2);
    assert_too_new(&file, TooNew::Compression { method: 2 });
}

#[test]
fn skippable_sections_are_carried_into_the_next_save() {
    let mut loaded = read(&file()).unwrap();
    loaded.regions.clear();
    assert_eq!(read(&write(&loaded)).unwrap().unknown, game().unknown);
}

#[test]
fn only_a_higher_number_for_a_name_that_we_know_is_too_new() {
    let stored = game().header.versions;
    let ours = |change: fn(&mut Versions)| {
        let mut ours = stored.clone();
        change(&mut ours);
        stored.newer_than(&ours)
    };
    assert_eq!(ours(|_| ()), None);
    assert_eq!(ours(|ours| ours.data = 5), None);
    assert_eq!(
        ours(|ours| (ours.types, ours.contributors) = Default::default()),
        None
    );
    assert_eq!(
        ours(|ours| ours.data = 3),
        Some(TooNew::Data {
            stored: 4,
            current: 3
        })
    );
    assert_eq!(
        ours(|ours| ours.types = [("hp".into(), 1)].into()),
        Some(TooNew::Type {
            name: "hp".into(),
            stored: 2,
            current: 1
        })
    );
    assert_eq!(
        ours(|ours| ours.contributors = [("quests".into(), 2)].into()),
        Some(TooNew::Contributor {
            id: "quests".into(),
            stored: 3,
            current: 2
        })
    );
}
