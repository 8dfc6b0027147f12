use savestone_format::*;

use crate::{forge, sample::*};

#[test]
fn every_flipped_bit_is_damage_that_names_its_part() {
    let file = file();
    let sections = sections(&file);
    for at in 0..file.len() {
        let expected = match sections.iter().find(|(_, range)| range.contains(&at)) {
            Some((part, _)) => part.clone(),
            None if at < 48 => Part::Preamble,
            None => Part::Spares,
        };
        for bit in 0..8 {
            let mut file = file.clone();
            file[at] ^= 1 << bit;
            assert_eq!(
                read(&file),
                Err(damaged(expected.clone(), Damage::Checksum)),
                "byte {at}"
            );
        }
    }
}

#[test]
fn a_cut_at_every_length_is_reported_as_cut_short() {
    let file = file();
    assert_eq!(read(&[]), Err(FormatError::Empty));
    for len in 1..file.len() {
        let expected = if len < 48 { 48 } else { file.len() as u64 };
        assert_eq!(
            read(&file[..len]),
            Err(FormatError::CutShort {
                expected,
                actual: len as u64
            })
        );
    }
}

#[test]
fn bytes_after_the_end_are_damage() {
    let error = read(&[file(), vec![0]].concat()).unwrap_err();
    assert!(matches!(
        error,
        FormatError::Damaged {
            part: Part::File,
            ..
        }
    ));
}

#[test]
fn other_files_are_foreign() {
    let png = [&b"\x89PNG\r\n\x1a\n"[..], &noise(500)].concat();
    let archive = [noise(512), file(), vec![0; 512]].concat();
    for file in [
        &b"x"[..],
        b"{\"gold\": 5}",
        b"GVAS\x02\0\0\0",
        &png,
        &noise(5000),
        &archive,
    ] {
        assert_eq!(read(file), Err(FormatError::Foreign));
    }
    assert!(!FormatError::Foreign.is_damaged());
}

#[test]
fn a_save_whose_start_was_overwritten_is_damaged_and_not_foreign() {
    for len in [8, 48, 512] {
        for filler in [vec![0; len], noise(len)] {
            let mut file = file();
            file[..len].copy_from_slice(&filler);
            assert_eq!(read(&file), Err(damaged(Part::Preamble, Damage::Checksum)));
        }
    }
    assert!(read(&[0; 4096]).unwrap_err().is_damaged());
}

#[test]
fn a_transfer_in_text_mode_is_damage() {
    let mut file = file();
    file.remove(6);
    assert_eq!(read(&file), Err(damaged(Part::Preamble, Damage::Checksum)));
}

#[test]
fn swapped_repeated_and_dropped_sections_are_noticed() {
    let file = file();
    let clock = range_of(&file, &Part::Static("clock".into()));
    let purse = range_of(&file, &Part::Static("purse".into()));
    assert_eq!(clock.len(), purse.len());
    let with = |middle: &[&std::ops::Range<usize>]| {
        let middle: Vec<u8> = middle
            .iter()
            .flat_map(|&range| file[range.clone()].to_vec())
            .collect();
        read(&[&file[..clock.start], &middle, &file[purse.end..]].concat())
    };
    assert!(with(&[&clock, &purse]).is_ok());
    assert_eq!(
        with(&[&purse, &clock]),
        Err(damaged(Part::Static("clock".into()), Damage::Misplaced))
    );
    assert_eq!(
        with(&[&clock, &clock]),
        Err(damaged(Part::Static("purse".into()), Damage::Misplaced))
    );
    assert!(with(&[&clock]).unwrap_err().is_damaged());
    assert!(with(&[&clock, &clock, &purse]).unwrap_err().is_damaged());
}

#[test]
fn any_section_from_another_save_is_noticed() {
    let mut other = game();
    other.statics.insert(
        "purse".into(),
        Section::new(Record::opaque("gold", 5, "9999")),
    );
    let (file, other) = (file(), write(&other));
    for (part, range) in sections(&file) {
        let mut spliced = file.clone();
        spliced[range.clone()].copy_from_slice(&other[range]);
        assert_eq!(read(&spliced), Err(damaged(part, Damage::Misplaced)));
    }
}

#[test]
fn a_section_that_the_index_does_not_vouch_for_is_noticed() {
    let mut file = file();
    let part = Part::Static("purse".into());
    let range = range_of(&file, &part);
    let mut section = forge::Raw::parse(&file[range.clone()]);
    *section.body.last_mut().unwrap() = b'9';
    let file_id = u64::from_le_bytes(file[32..40].try_into().unwrap());
    file[range].copy_from_slice(&section.frame(file_id));
    assert_eq!(read(&file), Err(damaged(part, Damage::Misplaced)));
}

#[test]
fn messages_name_the_region_and_escape_its_name() {
    let mut game = game();
    let name = "bad\x1b[2J\nplace";
    game.regions.insert(name.into(), Section::default());
    let mut file = write(&game);
    let end = range_of(&file, &region_part(name)).end;
    file[end - 1] ^= 1;
    assert_eq!(
        read(&file).unwrap_err().to_string(),
        "the save is damaged in region \"bad\\u{1b}[2J\\nplace\": its bytes do not match their \
         checksum; restore a backup or repair the save"
    );
    assert!(region_part(&"é".repeat(5000)).to_string().len() < 300);
}
