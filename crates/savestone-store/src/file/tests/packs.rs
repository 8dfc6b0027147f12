//! Saves with packs: a save, a compaction and a collection, on a disk that fails at every step.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use savestone_format::packs::{PackedWorld, Piece};
use savestone_format::{IdList, Limits, PlaythroughId, Record, Region, SaveGame, Section};

use super::fake_disk::{FakeDisk, Op};
use super::image::{EVERY_OS, Os};
use crate::{Durability, LoadOptions, SaveOptions, Slots, StoreError};

/// Each save writes a region of its own and replaces the first, so the eighth merges the small packs.
const COMPACTING: u8 = 8;

fn slots(disk: &FakeDisk) -> Slots {
    disk.slots().with_backups(1).with_packs()
}

fn content(region: u8, save: u8) -> Region {
    let mut content = Region::new(IdList::default(), Vec::new());
    content
        .data
        .push(Record::opaque("tiles", 1, vec![region, save]));
    content
}

/// Loads the slot as a new program would, changes two regions, and saves.
fn play(disk: &FakeDisk) -> Result<Durability, StoreError> {
    let slots = slots(disk);
    let mut game = match slots.load("a", LoadOptions::default()).wait() {
        Err(StoreError::Missing { .. }) => SaveGame::default(),
        loaded => loaded?.game,
    };
    let save = game.header.title.parse().unwrap_or(0) + 1;
    (game.header.title, game.header.playthrough) = (save.to_string(), PlaythroughId::new(7));
    let regions = Arc::make_mut(&mut game.packed.get_or_insert_with(PackedWorld::default).regions);
    for region in [0, save] {
        let piece = Piece::new(IdList::default(), Section::new(content(region, save)));
        regions.insert(region.to_string().into(), piece.into());
    }
    let saved = slots.with_kept(0).save("a", game, SaveOptions::default());
    Ok(saved.wait()?.durability)
}

/// The number of a save, if every region of it is right.
fn checked(game: SaveGame) -> Option<u8> {
    let (save, limits) = (game.header.title.parse().ok()?, &Limits::default());
    let found = game.into_whole(limits).ok()?.regions.into_iter();
    let found = found.map(|(name, it)| Some((name.as_str().parse().ok()?, it.open(limits).ok()?)));
    let found: BTreeMap<u8, _> = found.collect::<Option<_>>()?;
    let wanted = (0..=save).map(|it| (it, Arc::new(content(it, if it == 0 { save } else { it }))));
    found.into_iter().eq(wanted).then_some(save)
}

/// The save in the slot: 0 if there is none, and `None` unless it and all its backups are whole.
fn newest(disk: &FakeDisk) -> Option<u8> {
    let disk = FakeDisk::holding(disk.state().image.clone());
    let slots = slots(&disk);
    let open = |path: &str| {
        let key = disk
            .state()
            .image
            .os
            .key(format!("{}/{path}", super::fake_disk::FOLDER).as_ref());
        let file = disk.files().remove(&key)?;
        checked(slots.open_file("a", file.into()).wait().ok()?.0)
    };
    // Windows may bring back the backup that was removed last, and its packs with it.
    for backup in slots.backups("a").wait().unwrap() {
        open(backup.path().as_str())?;
    }
    if slots.exists("a").wait().unwrap() {
        open("a.sav")
    } else {
        Some(0)
    }
}

fn packs(disk: &FakeDisk) -> usize {
    let is_pack =
        |path: &&std::path::PathBuf| path.to_string_lossy().to_lowercase().ends_with(".pack");
    disk.files().keys().filter(is_pack).count()
}

fn after(saves: u8, os: Os, can_link: bool) -> FakeDisk {
    let disk = FakeDisk::new(os);
    disk.state().can_link = can_link;
    (0..saves).for_each(|_| _ = play(&disk).unwrap());
    disk
}

/// The first save, a plain one, a compaction, and the collection of what that left.
const STARTS: [u8; 4] = [0, 2, COMPACTING - 1, COMPACTING];

#[test]
fn the_saves_of_these_tests_compact_and_collect() {
    let counts =
        [COMPACTING - 1, COMPACTING, COMPACTING + 1].map(|it| packs(&after(it, Os::Unix, true)));
    assert_eq!(counts, [7, 8, 2]);
}

/// The cuts, the disk states, and those in which a save was lost.
fn cut_everywhere(saves: u8, disk: &FakeDisk) -> (usize, usize, Vec<String>) {
    let (os, is_honest) = {
        let state = disk.state();
        (state.image.os, state.ignored.is_none())
    };
    disk.state().history = Some(Vec::new());
    assert_eq!(play(disk).unwrap(), Durability::Durable);
    let mut history = disk.state().history.take().unwrap();
    history.push(disk.state().image.clone());
    let (cuts, mut states, mut losses) = (history.len(), 0, Vec::new());
    history.dedup();
    for (step, image) in history.iter().enumerate() {
        let oldest = saves + u8::from(step == history.len() - 1);
        for (index, survivor) in image.after_power_cut().into_iter().enumerate() {
            states += 1;
            let disk = FakeDisk::holding(survivor);
            match newest(&disk).filter(|found| (oldest..=saves + 1).contains(found)) {
                None => losses.push(format!("{os:?}, after {saves} saves, step {step}")),
                Some(found) if is_honest && index == 0 => {
                    (0..2).for_each(|_| _ = play(&disk).unwrap());
                    assert_eq!(newest(&disk), Some(found + 2));
                    let unbroken = packs(&after_cached(found + 2));
                    assert_eq!(
                        packs(&disk),
                        unbroken,
                        "leftovers on {os:?}, {saves}, step {step}"
                    );
                }
                Some(_) => {}
            }
        }
    }
    (cuts, states, losses)
}

fn after_cached(saves: u8) -> FakeDisk {
    thread_local!(static DISKS: std::cell::RefCell<BTreeMap<u8, FakeDisk>> = Default::default());
    DISKS.with_borrow_mut(|all| {
        all.entry(saves)
            .or_insert_with(|| after(saves, Os::Unix, true))
            .clone()
    })
}

#[test]
fn a_power_cut_at_any_step_leaves_whole_saves_and_no_lasting_garbage() {
    let (mut cuts, mut states) = (0, 0);
    for os in EVERY_OS {
        for (saves, can_link) in STARTS.into_iter().flat_map(|it| [(it, true), (it, false)]) {
            let (own_cuts, own_states, losses) = cut_everywhere(saves, &after(saves, os, can_link));
            assert_eq!(losses, [""; 0]);
            (cuts, states) = (cuts + own_cuts, states + own_states);
        }
    }
    println!("with packs: {cuts} cuts, {states} disk states");
}

#[test]
fn without_either_sync_the_cuts_find_a_save_that_lacks_its_pack() {
    for sync in [Op::SyncFile, Op::SyncFolder] {
        let disk = after(1, Os::Unix, true);
        disk.state().ignored = Some(sync);
        assert!(!cut_everywhere(1, &disk).2.is_empty(), "{sync:?}");
    }
}

#[test]
fn any_operation_may_fail_and_the_result_tells_the_truth() {
    let mut cases = 0;
    for saves in STARTS {
        let start = after(saves, Os::Unix, true);
        let copy = || FakeDisk::holding(start.state().image.clone());
        let whole = copy();
        play(&whole).unwrap();
        let operations = whole.state().operations;
        for (first, for_good) in (0..operations).flat_map(|it| [(it, false), (it, true)]) {
            let disk = copy();
            disk.fail(move |n, _, _| {
                (n == first || (for_good && n > first)).then(|| io::Error::other("the disk failed"))
            });
            let result = play(&disk);
            disk.mend();
            let wanted = saves + u8::from(result.is_ok());
            assert_eq!(
                newest(&disk),
                Some(wanted),
                "{saves} saves, operation {first}: {result:?}"
            );
            cases += 1;
        }
    }
    println!("with packs: {cases} failures");
}

#[test]
fn a_disk_that_fills_in_a_save_or_a_compaction_loses_nothing() {
    let start = after(COMPACTING - 1, Os::Unix, true);
    let used = start.state().image.used();
    let mut outcomes = Vec::new();
    for room in (0..60_000).step_by(500) {
        let disk = FakeDisk::holding(start.state().image.clone());
        disk.state().capacity = used + room;
        let result = play(&disk);
        assert!(
            matches!(result, Ok(_) | Err(StoreError::Full { .. })),
            "{result:?}"
        );
        assert_eq!(
            newest(&disk),
            Some(COMPACTING - u8::from(result.is_err())),
            "room for {room}"
        );
        outcomes.push(result.is_ok());
    }
    // Once there is room for the save itself, the compaction never takes that away.
    assert!(
        outcomes.is_sorted() && outcomes.contains(&false),
        "{outcomes:?}"
    );
    assert!(outcomes[50], "room for one small pack is enough");
}

#[test]
fn a_sector_of_a_pack_that_the_disk_cannot_read_is_made_again() {
    let disk = after(3, Os::Unix, true);
    let mut reads = 0;
    // The ranged read, the read of the whole file, and one of its blocks.
    disk.fail(move |_, op, path| {
        let is_pack = op == Op::Read && path.extension().is_some_and(|it| it == "pack");
        reads += usize::from(is_pack);
        (is_pack && [3, 6, 12].contains(&reads)).then(|| io::Error::other("a bad sector"))
    });
    let game = slots(&disk)
        .load("a", LoadOptions::default())
        .wait()
        .unwrap()
        .game;
    assert_eq!(checked(game), Some(3));
}
