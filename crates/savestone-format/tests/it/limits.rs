use savestone_format::*;

use crate::{
    forge::{self, varint},
    sample::*,
};

type Field = fn(&mut Limits) -> &mut u64;

const LIMITS: [(Limit, Field); 9] = [
    (Limit::FileBytes, |limits| &mut limits.max_file_bytes),
    (Limit::HeaderBytes, |limits| &mut limits.max_header_bytes),
    (Limit::SectionBytes, |limits| &mut limits.max_section_bytes),
    (Limit::TotalBytes, |limits| &mut limits.max_total_bytes),
    (Limit::Sections, |limits| &mut limits.max_sections),
    (Limit::Entries, |limits| &mut limits.max_entries),
    (Limit::Entities, |limits| &mut limits.max_entities),
    (Limit::Components, |limits| &mut limits.max_components),
    (Limit::NameBytes, |limits| &mut limits.max_name_bytes),
];

fn broken_limit(result: Result<(), FormatError>) -> Option<(Limit, u64)> {
    match result {
        Ok(()) => None,
        Err(FormatError::OverLimit { limit, found, .. }) => Some((limit, found)),
        Err(other) => panic!("{other:?}"),
    }
}

#[test]
fn writing_and_reading_draw_each_line_in_the_same_place() {
    let game = || {
        let mut game = game();
        game.regions
            .insert("a region with a long name".into(), Section::default());
        game
    };
    let file = Bytes::from(write(&game()));
    for (limit, field) in LIMITS {
        let attempt = |max| {
            let mut options = WriteOptions::default();
            *field(&mut options.limits) = max;
            let loaded = SaveGame::from_bytes(file.clone(), &ReadOptions::from(&options));
            let reading = broken_limit(loaded.and_then(|game| game.verify(&options.limits)));
            let writing = broken_limit(game().to_bytes(&options).map(drop));
            assert_eq!(
                reading.map(|it| it.0),
                writing.map(|it| it.0),
                "{limit} = {max}"
            );
            writing
        };
        // Each refusal says how much was needed, so following them ends at the exact line.
        let mut max = 0;
        while let Some((broken, found)) = attempt(max) {
            assert!(broken == limit && found > max);
            max = found;
        }
        assert!(attempt(max - 1).is_some());
    }
}

#[test]
fn a_file_over_the_limit_is_refused_from_its_first_bytes() {
    let mut file = file();
    file[24..32].copy_from_slice(&(3u64 << 30).to_le_bytes());
    forge::mend_preamble(&mut file);
    assert_eq!(
        Summary::needed_len(&file[..48], &Limits::default())
            .unwrap_err()
            .to_string(),
        "the save is over a limit in the file as a whole: 3221225472 is more than the 2147483648 \
         that `Limits::max_file_bytes` allows; if the save is genuine, the game must raise that limit"
    );
}

#[test]
fn a_few_bytes_cannot_claim_endless_entities() {
    let run = [vec![1, 0], varint(1 << 31)].concat();
    let content = [vec![run.len() as u8], run, vec![0, 0, 0]].concat();
    let game = read(&forge::edited(&file(), 8, |region| {
        region.set_content(&content)
    }))
    .unwrap();
    let opened = game.regions["cave"].open(&Limits::default()).map(drop);
    assert_eq!(broken_limit(opened), Some((Limit::Entities, (1 << 31) + 1)));
}

#[test]
fn carried_sections_count_towards_the_sizes() {
    let loaded = read(&file()).unwrap();
    let mut options = WriteOptions::default();
    options.limits.max_section_bytes = 200;
    let error = loaded.to_bytes(&options).unwrap_err();
    assert!(matches!(error, FormatError::OverLimit { part, .. } if part == region_part("cave")));
}

#[test]
fn a_long_history_is_never_over_a_limit_on_entries() {
    let mut game = SaveGame::default();
    game.header.lineage = "3 a:1 b:1 c:1".parse().unwrap();
    let mut options = WriteOptions::default();
    options.limits.max_entries = 1;
    let file = game.to_bytes(&options).unwrap();
    assert_eq!(
        SaveGame::from_bytes(file.into(), &ReadOptions::from(&options)).unwrap(),
        game
    );
}
