use std::sync::atomic::Ordering::Relaxed;

use savestone::{
    Error, FormatError, LoadRequest, SaveRequest, Saves, Slots, StoreError,
    format::{Encryption, EncryptionKey, Limit, ReadOptions, SaveGame, WriteOptions},
    store::{LoadOptions, SaveOptions},
};

use crate::{
    land::{Land, TILE_BYTES, cell, encrypted, files},
    watched::Watched,
};

const TILES: u64 = TILE_BYTES as u64;

#[test]
fn a_save_writes_what_changed_and_a_load_reads_no_region() {
    let (store, slots) = Watched::new();
    let mut land = Land::new(slots.clone());
    land.saves.manager_mut().settings_mut().region_memory = u64::MAX;
    (0..300).for_each(|number| land.dig(number));
    land.save("a");
    assert!(store.written() > 300 * TILES);
    land.dig(7);
    land.save("a");
    assert!(store.written() < 6 * TILES);
    land.save("a");
    assert!(store.written() < TILES);

    store.read_from_packs();
    let mut land = Land::loaded(slots, "a");
    assert!(store.read_from_packs() < 6 * TILES);
    assert_eq!(land.check(), 301);
}

#[test]
fn many_saves_take_little_more_room_than_one_and_few_files() {
    for is_plain in [false, true] {
        let (store, slots) = Watched::new();
        store.is_plain.store(is_plain, Relaxed);
        let (mut land, mut random) = (
            Land::explored(slots.clone(), 400),
            fastrand::Rng::with_seed(1),
        );
        land.saves.manager_mut().settings_mut().region_memory = u64::MAX;
        for _ in 0..150 {
            (0..4).for_each(|_| land.dig(random.u32(..400)));
            land.save("a");
        }
        let packs = store.packs();
        assert!(packs.len() < 50, "{packs:?}");
        assert!(
            packs.iter().sum::<u64>() < 400 * TILES * 17 / 10,
            "{packs:?}"
        );
        for backup in slots.backups("a").wait().unwrap() {
            slots
                .restore(&backup, "b", SaveOptions::default())
                .wait()
                .unwrap();
            assert!((988..1000).contains(&Land::loaded(slots.clone(), "b").check()));
        }
        assert_eq!(Land::loaded(slots, "a").check(), 1000);
    }
}

#[test]
fn a_game_that_saves_once_in_each_sitting_does_not_pile_up_files() {
    let folder = tempfile::tempdir().unwrap();
    Land::explored(Slots::in_dir(&folder).with_packs(), 60).save("a");
    for number in 0..60 {
        let mut land = Land::loaded(Slots::in_dir(&folder).with_packs(), "a");
        land.dig(number);
        land.save("a");
    }
    assert!(files(&folder, "pack").len() < 25);
    assert_eq!(files(&folder, "pin").len(), 1);
    assert_eq!(Land::loaded(Slots::in_dir(&folder), "a").check(), 120);
}

#[test]
fn a_checkpoint_keeps_its_packs_while_every_slot_moves_on() {
    let mut land = Land::explored(Slots::in_memory().with_packs(), 20);
    land.save("a");
    land.save(SaveRequest::checkpoint("door"));
    for _ in 0..6 {
        (0..20).for_each(|number| land.dig(number));
        land.save("a");
    }
    land.load(LoadRequest::checkpoint("door")).unwrap();
    land.save("b");
    assert_eq!(Land::loaded(land.saves.slots(), "b").check(), 20);
}

#[test]
fn either_kind_of_save_loads_with_the_setting_on_or_off() {
    let folder = tempfile::tempdir().unwrap();
    let size = || folder.path().join("a.sav").metadata().unwrap().len();
    Land::explored(Slots::in_dir(&folder), 30).save("a");
    assert!(!folder.path().join("packs").exists());

    let mut land = Land::in_dir(&folder);
    land.load("a").unwrap();
    land.dig(0);
    land.save("a");
    assert!(size() < 2 * TILES && !files(&folder, "pack").is_empty());
    drop(land);

    let mut land = Land::loaded(Slots::in_dir(&folder), "a");
    land.dig(1);
    land.save("a");
    assert!(size() > 30 * TILES);
    land.load("a").unwrap();
    (0..=Slots::DEFAULT_BACKUPS).for_each(|_| drop(land.save("a")));
    assert_eq!((land.check(), files(&folder, "pack").len()), (32, 0));
}

#[test]
fn an_export_and_a_save_to_bytes_are_one_whole_file() {
    let slots = Slots::in_memory().with_packs();
    let mut land = Land::explored(slots.clone(), 20);
    land.send_chest(19, 0);
    land.save("a");
    let loaded = slots.load("a", LoadOptions::default()).wait().unwrap().game;
    let whole = [
        slots.export("a").wait().unwrap(),
        land.save(SaveRequest::bytes()).bytes.into(),
        loaded.to_bytes(&WriteOptions::default()).unwrap().into(),
    ];
    for file in whole {
        let game = SaveGame::from_bytes(file.clone(), &ReadOptions::default()).unwrap();
        game.verify(&Default::default()).unwrap();
        assert_eq!(game.regions.len(), 21);
        let mut land = Land::loaded(Slots::in_memory(), LoadRequest::bytes(file));
        assert_eq!(land.check(), 20);
        land.session().enter_region(cell(0)).unwrap();
        assert_eq!(land.chest("cell 19/2").unwrap().1, 99);
    }
}

#[test]
fn a_world_that_is_too_large_for_one_file_is_refused_before_it_is_read() {
    let (store, slots) = Watched::new();
    let mut options = WriteOptions::default();
    options.limits.max_file_bytes = 20 * TILES;
    let slots = slots.with_write_options(options);
    let mut land = Land::new(slots.clone());
    for number in 0..40 {
        land.dig(number);
        land.save("a");
    }
    land.load("a").unwrap();
    store.read_from_packs();
    let error = land.session().save(SaveRequest::bytes()).unwrap_err();
    assert!(error.to_string().contains("max_file_bytes"), "{error}");
    assert_eq!(store.read_from_packs(), 0);
}

#[test]
fn a_world_past_the_limits_of_packs_is_neither_saved_nor_loaded() {
    let slots = Slots::in_memory().with_packs();
    let mut land = Land::explored(slots.clone(), 20);
    land.save("a");
    land.dig(0);
    land.save("a");
    for limit in [Limit::Packs, Limit::PackedEntities] {
        let mut options = WriteOptions::default();
        match limit {
            Limit::Packs => options.limits.max_packs = 1,
            _ => options.limits.max_packed_entities = 30,
        }
        let strict = slots.clone().with_write_options(options);
        let error = Land::new(strict.clone()).load("a").unwrap_err();
        assert!(error.to_string().contains(&limit.to_string()), "{error}");
        let game = slots.load("a", LoadOptions::default()).wait().unwrap().game;
        let error = strict
            .save("b", game, SaveOptions::default())
            .wait()
            .unwrap_err();
        assert!(error.to_string().contains(&limit.to_string()), "{error}");
    }
}

#[test]
fn a_slot_file_without_its_packs_says_so() {
    let (folder, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    Land::explored(Slots::in_dir(&folder).with_packs(), 3).save("a");
    let file = std::fs::read(folder.path().join("a.sav")).unwrap();
    std::fs::write(elsewhere.path().join("a.sav"), &file).unwrap();

    let mut land = Land::in_dir(&elsewhere);
    let error = land.load("a").unwrap_err();
    assert!(
        error.to_string().contains("only with its `packs` folder"),
        "{error}"
    );
    assert!(!error.is_damaged() && !error.is_missing());
    for request in [
        LoadRequest::bytes(file.clone()),
        LoadRequest::bytes(file.clone()).salvage(),
    ] {
        assert!(matches!(
            land.load(request),
            Err(Error::Format(FormatError::NeedsPacks))
        ));
    }
    let imported = land
        .saves
        .slots()
        .import("b", file, SaveOptions::default())
        .wait();
    assert!(matches!(
        imported,
        Err(StoreError::Refused {
            source: FormatError::NeedsPacks,
            ..
        })
    ));
}

#[test]
fn copies_and_renames_share_the_packs_and_another_profile_gets_its_own() {
    let (store, slots) = Watched::new();
    let mut land = Land::new(slots.clone());
    land.saves.manager_mut().settings_mut().region_memory = u64::MAX;
    (0..40).for_each(|number| land.dig(number));
    land.save("a");
    store.written();
    slots.copy("a", "b", SaveOptions::default()).wait().unwrap();
    slots.copy("a", "b", SaveOptions::default()).wait().unwrap();
    slots
        .rename("b", "c", SaveOptions::default())
        .wait()
        .unwrap();
    assert!(store.written() < 4 * TILES);

    let mut land = Land::loaded(slots.clone(), "c");
    let ann = slots.profile("ann").unwrap();
    land.saves.set_slots(ann.clone());
    land.save("a");
    drop(land);
    for slot in ["a", "b", "c"] {
        slots.erase(slot).wait().unwrap();
    }
    assert_eq!(Land::loaded(ann, "a").check(), 40);
}

#[test]
fn one_line_turns_packs_on_for_every_profile() {
    let mut saves: Saves = Saves::new(Slots::in_memory()).with_packs();
    saves.set_slots(Slots::in_memory().profile("ann").unwrap());
    assert!(saves.slots().uses_packs());
}

#[test]
fn erasing_a_playthrough_takes_its_packs_and_no_others() {
    let folder = tempfile::tempdir().unwrap();
    let slots = || Slots::in_dir(&folder).with_packs();
    Land::explored(slots(), 10).save("other");
    let others = files(&folder, "pack");
    let mut land = Land::explored(slots(), 10);
    land.save("doomed");
    let run = land.saves.playthrough();
    land.session().erase(run).unwrap();
    // The game may stream on behind its death screen.
    assert_eq!(land.check(), 10);
    drop(land);
    assert_eq!(files(&folder, "pack"), others);
    assert_eq!(Land::loaded(slots(), "other").check(), 10);
}

#[test]
fn packs_are_encrypted_and_a_new_key_reaches_all_of_them() {
    let folder = tempfile::tempdir().unwrap();
    let key = |byte| EncryptionKey::new([byte; 32]);
    let shows_names = || {
        let all = files(&folder, "pack")
            .into_iter()
            .chain([folder.path().join("a.sav")]);
        all.flat_map(|it| std::fs::read(it).unwrap())
            .collect::<Vec<_>>()
            .windows(5)
            .any(|it| it == b"cell ")
    };
    Land::explored(Slots::in_dir(&folder).with_packs(), 12).save("a");
    assert!(shows_names());
    for encryption in [
        Encryption::new(key(1)).accept_plain(),
        Encryption::new(key(2)).with_old_key(key(1)),
    ] {
        Land::loaded(encrypted(folder.path(), encryption), "a").save("a");
        assert!(!shows_names());
    }
    assert_eq!(
        Land::loaded(encrypted(folder.path(), Encryption::new(key(2))), "a").check(),
        12
    );

    // A build with another key cannot load it, and leaves its packs alone.
    let mut stranger = Land::explored(encrypted(folder.path(), Encryption::new(key(3))), 2);
    stranger.save("b");
    assert!(stranger.load("a").is_err());
    assert_eq!(
        Land::loaded(encrypted(folder.path(), Encryption::new(key(2))), "a").check(),
        12
    );
}
