use savestone_format::*;

use crate::{forge, salvage::lost, sample::*};

fn key(byte: u8) -> Encryption {
    Encryption::new(EncryptionKey::new([byte; 32]))
}

fn with(encryption: Encryption) -> ReadOptions {
    let mut options = ReadOptions::default();
    options.encryption = Some(encryption);
    options
}

fn encrypt(game: &SaveGame, encryption: Encryption) -> Vec<u8> {
    let mut options = WriteOptions::default();
    options.encryption = Some(encryption);
    game.to_bytes(&options).unwrap()
}

fn decrypt(file: &[u8], encryption: Encryption) -> Result<SaveGame, FormatError> {
    SaveGame::from_bytes(Bytes::copy_from_slice(file), &with(encryption))
}

fn shows(file: &[u8], text: &str) -> bool {
    file.windows(text.len())
        .any(|bytes| bytes == text.as_bytes())
}

/// What someone without the key can do: change sections, and make every checksum and the index fit.
fn tampered(file: &[u8], edit: impl FnOnce(&mut Vec<forge::Raw>)) -> Vec<u8> {
    let mut sections = forge::split(file);
    edit(&mut sections);
    let mut index = forge::Raw::parse(&file[range_of(file, &Part::Index)]);
    let listing = forge::listing(&sections);
    index.raw_len = listing.len() as u64;
    index.body.splice(48.., listing);
    forge::join_with(
        &sections,
        &index,
        u64::from_le_bytes(file[32..40].try_into().unwrap()),
    )
}

#[test]
fn the_game_comes_back_and_its_data_does_not_show() {
    for encryption in [key(1), key(1).seal_header()] {
        let file = encrypt(&game(), encryption);
        assert_eq!(decrypt(&file, key(1)).unwrap(), game());
        for text in ["hunter2", "noon", "lamp.1", "chest", "tiles", "future"] {
            assert!(
                shows(&crate::sample::file(), text) && !shows(&file, text),
                "{text}"
            );
        }
    }
}

#[test]
fn a_missing_key_a_wrong_key_and_damage_are_different_errors() {
    let mut file = encrypt(&game(), key(1));
    assert_eq!(read(&file), Err(FormatError::KeyNeeded));
    assert_eq!(decrypt(&file, key(2)), Err(FormatError::WrongKey));
    assert_eq!(
        verify_checksums(&file.clone().into(), &Limits::default()),
        Ok(())
    );
    for at in 0..file.len() {
        file[at] ^= 1;
        assert!(
            verify_checksums(&file.clone().into(), &Limits::default())
                .unwrap_err()
                .is_damaged()
        );
        if at % 16 == 0 {
            assert!(decrypt(&file, key(1)).unwrap_err().is_damaged());
        }
        file[at] ^= 1;
    }
}

#[test]
fn old_keys_are_read_and_the_next_save_needs_only_the_new_one() {
    let rotated = || key(2).with_old_key(EncryptionKey::new([1; 32]));
    let loaded = decrypt(&encrypt(&game(), key(1)), rotated()).unwrap();
    let file = encrypt(&loaded, rotated());
    assert_eq!(decrypt(&file, key(2)).unwrap(), game());
    assert_eq!(decrypt(&file, key(1)), Err(FormatError::WrongKey));
}

#[test]
fn no_nonce_is_used_twice() {
    let game = game();
    let sections = [(); 2]
        .map(|()| forge::split(&encrypt(&game, key(1))))
        .concat();
    let nonces: std::collections::BTreeSet<_> = sections.iter().map(|it| &it.body[8..32]).collect();
    assert_eq!(nonces.len(), sections.len());
}

#[test]
fn a_plain_file_is_refused_unless_the_game_accepts_it() {
    let (file, options) = (file(), with(key(1)));
    assert_eq!(decrypt(&file, key(1)), Err(FormatError::NotEncrypted));
    assert_eq!(
        salvage(file.clone().into(), &options).unwrap_err(),
        FormatError::NotEncrypted
    );
    let index = Index::read(&file, &options).unwrap();
    let bytes = fetch(&file, index.static_range("purse").unwrap());
    assert_eq!(
        index.read_static("purse", bytes, &options),
        Err(FormatError::NotEncrypted)
    );
    assert_eq!(decrypt(&file, key(1).accept_plain()).unwrap(), game());
}

#[test]
fn the_menu_is_readable_without_the_key_by_default() {
    let (file, options) = (encrypt(&game(), key(1)), ReadOptions::default());
    let summary = Summary::read(&file, &options).unwrap();
    assert_eq!(*summary.header(), game().header);
    assert!(summary.is_encrypted() && !summary.is_sealed());
    assert_eq!(summary.check_key(), Err(FormatError::KeyNeeded));
    let bytes = fetch(&file, summary.thumbnail_range().unwrap());
    assert_eq!(
        summary.read_thumbnail(bytes, &options).ok(),
        game().thumbnail
    );
}

#[test]
fn a_sealed_header_shows_only_what_guards_need() {
    let file = encrypt(&game(), key(1).seal_header());
    assert!(
        ["Gate", "keep", "pixels"]
            .iter()
            .all(|text| !shows(&file, text))
    );
    let Header {
        saved_at,
        kind,
        playthrough,
        lineage,
        versions,
        ..
    } = game().header;
    let mut guard = Header::default();
    guard.saved_at = saved_at;
    guard.kind = kind;
    guard.playthrough = playthrough;
    guard.lineage = lineage;
    guard.versions = versions;

    for (options, error) in [
        (ReadOptions::default(), FormatError::KeyNeeded),
        (with(key(2)), FormatError::WrongKey),
    ] {
        let summary = Summary::read(&file, &options).unwrap();
        assert!(summary.is_sealed() && *summary.header() == guard);
        let bytes = fetch(&file, summary.thumbnail_range().unwrap());
        assert_eq!(summary.read_thumbnail(bytes, &options), Err(error));
    }
    assert_eq!(
        *Summary::read(&file, &with(key(1))).unwrap().header(),
        game().header
    );
}

#[test]
fn one_static_is_decrypted_alone() {
    let (file, options) = (encrypt(&game(), key(1)), with(key(1)));
    let index = Index::read(&file, &options).unwrap();
    let bytes = fetch(&file, index.static_range("purse").unwrap());
    assert_eq!(
        index.read_static("purse", bytes, &options).unwrap().bytes,
        "1234"
    );
}

#[test]
fn edits_behind_right_checksums_are_noticed() {
    let file = encrypt(&game(), key(1));
    assert_eq!(tampered(&file, |_| ()), file);
    let altered = |part| Err(damaged(part, Damage::Altered));

    // The byte after the envelope and the list of needed kinds is the data version.
    let lowered = tampered(&file, |sections| sections[0].body[49] = 1);
    assert_eq!(
        Summary::read(&lowered, &ReadOptions::default())
            .unwrap()
            .header()
            .versions
            .data,
        1
    );
    assert_eq!(decrypt(&lowered, key(1)), altered(Part::Header));

    let dropped = tampered(&file, |sections| {
        sections.retain(|section| section.name != "town")
    });
    assert_eq!(decrypt(&dropped, key(1)), altered(Part::Index));
}

#[test]
fn a_section_is_bound_to_its_file_and_its_name() {
    let (file, other) = (encrypt(&game(), key(1)), encrypt(&game(), key(1)));
    let part = Part::Static("purse".into());
    let range = range_of(&file, &part);
    let file_id = u64::from_le_bytes(file[32..40].try_into().unwrap());
    let renamed = forge::Raw {
        name: "purse".into(),
        ..forge::split(&file)[2].clone()
    };
    let plain = forge::split(&crate::sample::file())[3].clone();

    for impostor in [forge::split(&other)[3].clone(), renamed, plain] {
        // Without the index, only the section's own tag stands in the way.
        let (header, frame) = (
            &file[..range_of(&file, &Part::Header).end],
            impostor.frame(file_id),
        );
        let rescued = salvage(
            [header, &frame].concat().into(),
            &with(key(1).accept_plain()),
        )
        .unwrap();
        assert!(
            rescued
                .lost
                .iter()
                .any(|loss| loss.part == part && loss.damage == Damage::Altered)
        );
        assert!(rescued.game.statics.is_empty());

        let spliced = [&file[..range.start], &frame, &file[range.end..]].concat();
        assert!(decrypt(&spliced, key(1)).unwrap_err().is_damaged());
    }
}

#[test]
fn salvage_works_with_the_key_and_asks_for_it_otherwise() {
    let mut file = encrypt(&game(), key(1).seal_header());
    let end = range_of(&file, &region_part("cave")).end;
    file[end - 1] ^= 1;
    file[..100].fill(0);
    let file = Bytes::from(file);
    assert_eq!(
        salvage(file.clone(), &ReadOptions::default()).unwrap_err(),
        FormatError::KeyNeeded
    );
    assert_eq!(
        salvage(file.clone(), &with(key(2))).unwrap_err(),
        FormatError::WrongKey
    );
    let rescued = salvage(file, &with(key(1))).unwrap();
    assert_eq!(lost(&rescued), [region_part("cave")]);
    assert_eq!(
        (rescued.game.header.title, rescued.game.statics),
        (game().header.title, game().statics)
    );
}

#[test]
fn debug_never_shows_a_key() {
    assert_eq!(format!("{:?}", with(key(1))), format!("{:?}", with(key(2))));
}

#[test]
fn an_encrypted_file_of_this_format_version_still_opens() {
    assert_eq!(
        decrypt(&crate::pinned::encrypted(), key(1)).unwrap(),
        game()
    );
}
