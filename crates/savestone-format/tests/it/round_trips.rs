use std::{sync::Arc, time::Duration};

use proptest::{collection, prelude::*};
use savestone_format::*;

use crate::{id_lists::id_sets, sample::*};

fn names() -> impl Strategy<Value = String> {
    collection::vec(any::<char>(), 0..6).prop_map(String::from_iter)
}

fn records() -> impl Strategy<Value = Record> {
    let bytes = prop_oneof![
        collection::vec(any::<u8>(), 0..40),
        collection::vec(0..2u8, 0..300)
    ];
    (names(), any::<u32>(), bytes)
        .prop_map(|(name, version, bytes)| Record::values(name, version, bytes))
}

fn regions() -> impl Strategy<Value = Region> {
    (
        id_sets(),
        collection::vec(records(), 0..3),
        collection::vec(names(), 0..3),
    )
        .prop_map(|(members, data, registered)| {
            let mut region = Region::new(
                ids(members.iter().copied()),
                (data.iter().zip(1..))
                    .map(|(it, step)| {
                        block(
                            &it.type_name,
                            ids(members.iter().copied().step_by(step)),
                            it.bytes.clone(),
                        )
                    })
                    .collect(),
            );
            region.registered = registered;
            region.data = data;
            region
        })
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn any_game_comes_back_and_is_written_again_to_the_same_bytes(
        (title, seconds, saved_at, compress) in (names(), any::<u64>(), any::<u64>(), any::<bool>()),
        statics in collection::btree_map(names(), records(), 0..4),
        objects in collection::btree_map(names(), (records(), any::<i32>(), any::<u64>()), 0..4),
        regions in collection::btree_map(names(), regions(), 0..4),
        tombstones in id_sets(),
    ) {
        let objects = Objects::new((objects.into_iter())
                .map(|(key, (record, load_priority, owner))| {
                    let owner = PersistentId::new(owner);
                    let mut object = ObjectRecord::new(record);
                    (object.load_priority, object.persistent, object.owner) = (load_priority, compress, owner);
                    (SaveKey::new(key), object)
                })
                .collect());
        let mut directory = Directory::new(id(5000));
        directory.tombstones = tombstones.into_iter().map(id).collect();
        directory.members = regions.iter().map(|(name, it)| (name.as_str().into(), it.members.clone())).collect();
        // Writing packs a game's sections, so the one to compare with is never written.
        let build = || {
            let mut game = SaveGame::default();
            game.header.title = title.clone();
            game.header.play_time = Duration::new(seconds, 999_999_999);
            game.header.saved_at = Timestamp::from_unix_millis(saved_at);
            game.statics = statics.iter().map(|(name, it)| (name.clone(), Section::new(it.clone()))).collect();
            game.objects = Section::new(objects.clone());
            game.directory = Section::new(directory.clone());
            game.regions = regions.iter().map(|(name, it)| (name.as_str().into(), Section::new(it.clone()))).collect();
            game
        };
        let mut options = WriteOptions::default();
        options.compression = if compress { Compression::Lz4 } else { Compression::None };
        let file = build().to_bytes(&options).unwrap();
        let loaded = read(&file).unwrap();
        prop_assert_eq!(&loaded, &build());
        prop_assert_eq!(write(&loaded), file);
    }
}

#[test]
fn a_region_of_many_chunks_comes_back_before_and_after_a_file() {
    let sizes = [0, 1, (16 << 10) - 1, 16 << 10, 256 << 10, (256 << 10) + 1];
    let payloads = sizes
        .map(|len| vec![len as u8; len])
        .into_iter()
        .chain([noise(300_000)]);
    let region = Region::new(
        ids(1..=7),
        payloads
            .zip(1..)
            .map(|(bytes, n)| block("b", ids([n]), bytes))
            .collect(),
    );
    let mut game = SaveGame::default();
    game.regions
        .insert("big".into(), Section::new(region.clone()));
    let file = write(&game);
    assert!(file.len() < 310_000);
    for game in [game, read(&file).unwrap()] {
        assert!(*game.regions["big"].open(&Limits::default()).unwrap() == region);
    }
}

#[test]
fn writing_packs_a_section_for_all_its_clones_and_lets_the_value_go() {
    let value = Arc::new(Region::default());
    let section = Section::from(value.clone());
    assert!(Arc::ptr_eq(
        &section.open(&Limits::default()).unwrap(),
        &value
    ));
    assert_eq!(section.packed_len(), None);

    let mut game = SaveGame::default();
    game.regions = [("r".into(), section.clone())].into();
    write(&game);
    drop(game);
    assert_eq!(section.packed_len(), Some(4));
    assert_eq!(Arc::strong_count(&value), 1);
}

#[test]
fn a_section_that_fails_to_pack_keeps_its_value() {
    let record = Record::opaque("big", 1, vec![0; 100]);
    let section = Section::new(record.clone());
    let mut options = WriteOptions::default();
    options.limits.max_section_bytes = 10;
    assert!(section.pack(&options).is_err());
    assert_eq!(*section.open(&options.limits).unwrap(), record);
}

#[test]
fn a_region_that_does_not_open_is_still_carried_byte_for_byte() {
    let file = crate::forge::edited(&file(), 8, |region| region.set_content(b"nonsense"));
    let game = read(&file).unwrap();
    assert!(game.regions["cave"].open(&Limits::default()).is_err());
    assert_eq!(write(&game), file);
}

#[test]
fn debug_hides_a_sensitive_payload_and_only_that() {
    let mut game = game();
    assert!(!format!("{game:?}").contains("hunter2"));
    game.contributors.get_mut("quests").unwrap().sensitive = false;
    assert!(format!("{game:?}").contains("hunter2"));
}

#[test]
fn any_time_that_a_file_holds_can_be_shown() {
    for (millis, shown) in [
        (0, "1970-01-01T00:00:00Z"),
        (253_402_300_799_999, "9999-12-31T23:59:59Z"),
        (253_402_300_800_000, "253402300800000 ms"),
        (u64::MAX, "18446744073709551615 ms"),
    ] {
        let mut game = SaveGame::default();
        game.header.saved_at = Timestamp::from_unix_millis(millis);
        let saved_at = read(&write(&game)).unwrap().header.saved_at;
        assert_eq!(saved_at.to_string(), shown);
    }
}
