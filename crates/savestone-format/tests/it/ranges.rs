use savestone_format::*;

use crate::sample::*;

#[test]
fn the_header_needs_only_the_prefix_that_the_first_bytes_ask_for() {
    let (file, options) = (file(), ReadOptions::default());
    let needed = Summary::needed_len(&file[..48], &options.limits).unwrap() as usize;
    let summary = Summary::read(&file[..needed], &options).unwrap();
    assert_eq!(*summary.header(), game().header);
    assert!(!summary.is_encrypted() && !summary.is_sealed() && summary.check_key().is_ok());
    let error = Summary::read(&file[..needed - 1], &options).unwrap_err();
    assert!(matches!(error, FormatError::CutShort { .. }));
}

#[test]
fn a_listing_sees_a_cut_short_file_from_its_size() {
    let file = file();
    let len = file.len() as u64;
    let summary = Summary::read(&file[..300], &ReadOptions::default()).unwrap();
    assert_eq!((summary.file_len(), summary.check_len(len)), (len, Ok(())));
    assert_eq!(
        summary.check_len(300),
        Err(FormatError::CutShort {
            expected: len,
            actual: 300
        })
    );
}

#[test]
fn the_thumbnail_and_one_static_are_read_alone() {
    let (mut file, options) = (file(), ReadOptions::default());
    let others = range_of(&file, &Part::Contributor("quests".into())).start;
    file.truncate(others);

    let summary = Summary::read(&file, &options).unwrap();
    let thumbnail =
        summary.read_thumbnail(fetch(&file, summary.thumbnail_range().unwrap()), &options);
    assert_eq!(thumbnail.ok(), game().thumbnail);

    let index = summary
        .read_index(fetch(&file, summary.index_range()), &options)
        .unwrap();
    let bytes = fetch(&file, index.static_range("purse").unwrap());
    assert_eq!(
        index.read_static("purse", bytes, &options),
        Ok(Record::opaque("gold", 5, "1234"))
    );
    assert_eq!(index.static_range("absent"), None);
}

#[test]
fn a_save_without_a_thumbnail_has_no_range_for_one() {
    let summary = Summary::read(&write(&SaveGame::default()), &ReadOptions::default()).unwrap();
    assert_eq!(summary.thumbnail_range(), None);
}

#[test]
fn a_range_that_is_damaged_short_or_from_a_later_save_is_refused() {
    let (file, options) = (file(), ReadOptions::default());
    let index = Index::read(&file, &options).unwrap();
    let (part, range) = (
        Part::Static("clock".into()),
        index.static_range("clock").unwrap(),
    );
    let attempt = |bytes| index.read_static("clock", bytes, &options).unwrap_err();

    let mut flipped = file.clone();
    flipped[range.end as usize - 1] ^= 1;
    assert_eq!(
        attempt(fetch(&flipped, range.clone())),
        damaged(part.clone(), Damage::Checksum)
    );
    let short = attempt(fetch(&file, range.start..range.end - 1));
    assert!(matches!(short, FormatError::CutShort { .. }));
    let mut later = game();
    later.header.kind = SaveKind::Auto;
    assert_eq!(
        attempt(fetch(&write(&later), range)),
        damaged(part, Damage::Misplaced)
    );
}

#[test]
fn the_index_gives_each_sections_kind_name_and_sizes() {
    let index = Index::read(&file(), &ReadOptions::default()).unwrap();
    let name = |info: &SectionInfo| format!("{}:{}", info.part().kind(), info.part().name());
    assert_eq!(
        index
            .sections()
            .iter()
            .map(name)
            .collect::<Vec<_>>()
            .join(" "),
        "header: thumbnail: index: static:clock static:purse contributor:quests objects: \
         directory: region:cave region:town unknown:replay"
    );
    let [.., cave, town, unknown] = index.sections() else {
        panic!()
    };
    assert!(cave.compression() == Some(Compression::Lz4) && cave.stored_len() < cave.raw_len() / 3);
    assert!(town.compression() == Some(Compression::None) && town.stored_len() == town.raw_len());
    assert_eq!(
        (
            unknown.compression(),
            unknown.stored_len(),
            unknown.raw_len()
        ),
        (None, 6, 77)
    );
}
