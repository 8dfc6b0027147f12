//! Settings and unlocks get the care that saves get.

use savestone::{
    DataFile, Key, Migrations, Saves, Slots,
    store::{LoadOptions, SaveOptions},
};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::{storage::Disk, support::*};

const SKINS: Key<Vec<u32>> = Key::new("skins");

fn unlocks(saves: &Saves) -> DataFile<Vec<u32>> {
    saves.data_file("unlocks", SKINS)
}

fn read(file: &DataFile<Vec<u32>>) -> Vec<u32> {
    file.read().wait().unwrap().unwrap().value
}

fn with_forty_skins() -> TempDir {
    let dir = folder();
    unlocks(&open(&dir))
        .write(&(0..40).collect())
        .wait()
        .unwrap();
    dir
}

fn write_often(file: &DataFile<Vec<u32>>) {
    (0..5).for_each(|skin| file.write(&vec![skin]).wait().unwrap());
}

/// How many skins each kept file has.
fn kept_skins(dir: &TempDir) -> Vec<usize> {
    let mut backups = Slots::in_dir(dir).data().recoverable().wait().unwrap();
    backups.retain(|backup| backup.is_kept());
    let skins = |backup: &savestone::store::Backup| {
        let file = std::fs::read(dir.path().join(backup.path().as_str())).unwrap();
        let mut saves = Saves::new(Slots::in_memory());
        saves
            .slots()
            .data()
            .import("unlocks", file, SaveOptions::default())
            .wait()
            .unwrap();
        read(&unlocks(&saves)).len()
    };
    backups.iter().map(skins).collect()
}

fn build(dir: &TempDir, data_version: u32) -> Saves {
    let mut saves = open(dir);
    saves.info_mut().data_version = data_version;
    saves.tick();
    saves
}

#[test]
fn an_older_build_does_not_write_the_file_of_a_newer_data_version() {
    let dir = folder();
    unlocks(&build(&dir, 2))
        .write(&(0..40).collect())
        .wait()
        .unwrap();
    let before = files(&dir);
    for older in [0, 1] {
        let file = unlocks(&build(&dir, older));
        assert!(file.write(&Vec::new()).wait().unwrap_err().is_too_new());
        assert!(file.update(|_| Vec::new()).wait().unwrap_err().is_too_new());
    }
    assert!(
        unlocks(&build(&dir, 1))
            .read()
            .wait()
            .unwrap_err()
            .is_too_new()
    );
    assert_eq!(files(&dir), before);
}

#[test]
fn a_file_can_be_used_before_the_data_version_is_set_and_what_it_held_is_kept() {
    let dir = folder();
    unlocks(&build(&dir, 2)).write(&vec![1, 2]).wait().unwrap();
    let bare = DataFile::new(&Slots::in_dir(&dir), "unlocks", SKINS, &Migrations::new());
    let mut saves = open(&dir);
    let early = unlocks(&saves);
    assert_eq!([read(&early), read(&bare)], [[1, 2], [1, 2]]);
    saves.info_mut().data_version = 2;
    write_often(&early);
    assert_eq!(kept_skins(&dir), [2]);

    saves.tick();
    early.write(&vec![2]).wait().unwrap();
    assert!(unlocks(&build(&dir, 1)).read().wait().is_err());
}

#[test]
fn a_build_that_knows_no_data_version_in_data_files_still_reads_them() {
    let dir = folder();
    unlocks(&build(&dir, 2)).write(&vec![1]).wait().unwrap();
    let options = LoadOptions::default().with_versions(Default::default());
    Slots::in_dir(&dir)
        .data()
        .load("unlocks", options)
        .wait()
        .unwrap();
}

#[test]
fn reading_and_writing_keeps_nothing_whichever_handle_does_it() {
    let dir = with_forty_skins();
    for _ in 0..2 {
        let saves = open(&dir);
        read(&unlocks(&saves));
        write_often(&unlocks(&saves));
        unlocks(&saves)
            .update(Option::unwrap_or_default)
            .wait()
            .unwrap();
        write_often(&unlocks(&saves));
    }
    assert!(kept_skins(&dir).is_empty());
}

#[test]
fn defaults_that_are_written_after_a_failed_read_or_none_do_not_cost_the_file() {
    for reads in [true, false] {
        let dir = with_forty_skins();
        let (disk, saves) = Disk::open(&dir);
        if reads {
            read(&unlocks(&saves));
            disk.fail_reads_of("data/unlocks.sav");
            unlocks(&saves).read().wait().unwrap_err();
            disk.fail_reads_of("nothing");
        }
        write_often(&unlocks(&saves));
        assert_eq!(kept_skins(&dir), [40]);
    }
}

#[test]
fn the_last_good_version_of_a_damaged_file_stays_and_no_update_starts_from_nothing() {
    let dir = with_forty_skins();
    let file = unlocks(&open(&dir));
    file.update(Option::unwrap_or_default).wait().unwrap();
    damage(&dir, "data/unlocks.sav", "skins");
    assert!(
        file.update(|_| panic!("it must not run"))
            .wait()
            .unwrap_err()
            .is_damaged()
    );
    file.read().wait().unwrap_err();
    write_often(&file);
    assert_eq!(kept_skins(&dir), [40]);

    damage(&dir, "data/unlocks.sav", "skins");
    assert_eq!(file.fall_back().update(Option::unwrap).wait().unwrap(), [3]);
}

#[test]
fn a_hundred_blank_launches_do_not_push_out_a_full_file() {
    let dir = with_forty_skins();
    for _ in 0..100 {
        unlocks(&open(&dir)).write(&Vec::new()).wait().unwrap();
    }
    assert!(kept_skins(&dir).contains(&40));
}

#[test]
fn neither_blank_values_of_the_same_size_nor_other_files_push_one_out() {
    let slots = Slots::in_memory();
    for launch in 0..30 {
        let saves = Saves::<savestone::NoWorld>::new(slots.clone());
        let gold = if launch == 0 { 40 } else { 0 };
        saves.data_file("bank", GOLD).write(&gold).wait().unwrap();
        saves
            .data_file("window", SKINS)
            .write(&(0..500).collect())
            .wait()
            .unwrap();
    }
    let oldest = slots.data().backups("bank").wait().unwrap().pop().unwrap();
    slots
        .data()
        .restore(&oldest, "bank", SaveOptions::default())
        .wait()
        .unwrap();
    let bank = Saves::<savestone::NoWorld>::new(slots).data_file("bank", GOLD);
    assert_eq!(bank.read().wait().unwrap().unwrap().value, 40);
}

#[test]
fn an_update_applies_to_what_a_sync_brought_and_a_plain_write_keeps_it() {
    let (dir, cloud) = (with_forty_skins(), Slots::in_memory());
    let (mut saves, elsewhere) = (open(&dir), Saves::new(cloud.clone()));
    let file = unlocks(&saves);
    let add = |skin| move |skins: Option<Vec<u32>>| [skins.unwrap(), vec![skin]].concat();
    let mut unlock_elsewhere = |skin| {
        saves.slots().data().sync(&cloud.data()).wait().unwrap();
        unlocks(&elsewhere).update(add(skin)).wait().unwrap();
        saves.slots().data().sync(&cloud.data()).wait().unwrap();
    };
    read(&file);
    unlock_elsewhere(40);
    assert_eq!(file.update(add(41)).wait().unwrap().len(), 42);
    assert!(kept_skins(&dir).is_empty());

    unlock_elsewhere(42);
    // Another part of the game reads the news, which this handle has not seen.
    read(&unlocks(&saves));
    write_often(&file);
    assert_eq!(kept_skins(&dir), [43]);
}

#[test]
fn copies_of_a_game_that_update_at_once_lose_nothing_and_exiting_waits() {
    let dir = folder();
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                let saves = open(&dir);
                let file = saves.data_file("bank", GOLD);
                (0..15).for_each(|_| drop(file.update(|gold| gold.unwrap_or(0) + 1)));
            });
        }
    });
    let bank = open(&dir).data_file("bank", GOLD).read().wait().unwrap();
    assert_eq!(bank.unwrap().value, 30);
}

#[test]
fn a_read_that_dropped_a_field_keeps_the_file_that_had_it() {
    #[derive(Serialize, Deserialize)]
    struct Settings {
        volume: u8,
        subtitles: bool,
    }
    #[derive(Serialize, Deserialize)]
    struct Older {
        volume: u8,
    }
    let dir = folder();
    let settings = Settings {
        volume: 1,
        subtitles: true,
    };
    open(&dir)
        .data_file("settings", Key::new("settings"))
        .write(&settings)
        .wait()
        .unwrap();
    let file = open(&dir).data_file("settings", Key::<Older>::new("settings"));
    (0..5).for_each(|_| _ = file.update(Option::unwrap).wait().unwrap());
    assert!(Slots::in_dir(&dir).data().recoverable().wait().unwrap()[0].is_kept());
}

#[test]
fn a_value_that_could_not_be_read_back_is_not_written() {
    #[derive(Serialize, Deserialize)]
    struct Generator {
        state: u128,
    }
    #[derive(Serialize, Deserialize)]
    struct Daily {
        #[serde(flatten)]
        generator: Generator,
    }
    let daily = || Daily {
        generator: Generator { state: u128::MAX },
    };
    let dir = folder();
    let saves = open(&dir);
    let file = || saves.data_file("daily", Key::<Daily>::new("daily"));
    assert!(file().read().wait().unwrap().is_none());
    assert_says(
        file().write(&daily()).wait().unwrap_err(),
        &["daily", "read it back"],
    );
    assert!(file().update(move |_| daily()).wait().is_err());
    assert!(files(&dir).is_empty());
}
