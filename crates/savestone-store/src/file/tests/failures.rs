use std::io::{self, ErrorKind};
use std::time::Duration;

use super::fake_disk::{FOLDER, FakeDisk, Op, sharing_violation};
use super::image::{EVERY_OS, Os};
use super::scenarios::{SCENARIOS, Scenario, game, save, summary, title, titles};
use crate::file::disk::Disk;
use crate::{Durability, Health, LoadOptions, SaveOptions, StoreError};

const ROTATION: &Scenario = &SCENARIOS[3];

fn copy_of(start: &FakeDisk) -> FakeDisk {
    let disk = FakeDisk::holding(start.state().image.clone());
    disk.state().can_link = start.state().can_link;
    disk
}

fn operations(scenario: &Scenario, start: &FakeDisk) -> usize {
    let disk = copy_of(start);
    (scenario.act)(&disk.slots()).unwrap();
    disk.state().operations
}

/// Fails operation `first` alone, or with `for_good` that one and all after it.
fn fail_from(scenario: &Scenario, start: &FakeDisk, first: usize, for_good: bool) {
    let disk = copy_of(start);
    disk.fail(move |n, _, _| {
        (n == first || (for_good && n > first)).then(|| io::Error::other("the disk failed"))
    });
    let result = (scenario.act)(&disk.slots());
    disk.mend();

    let seen = summary(&disk.slots());
    let case = format!("{}, operation {first}: {result:?}, {seen}", scenario.name);
    let one_step = !matches!(scenario.name, "rename" | "erase");
    match result {
        Ok(_) => assert_eq!(titles(&seen), titles(scenario.after()), "{case}"),
        Err(StoreError::Io { .. }) if one_step && !for_good => {
            assert_eq!(disk.files(), start.files(), "{case}");
        }
        Err(StoreError::Io { .. }) if one_step => {
            assert_eq!(titles(&seen), titles(scenario.summaries[0]), "{case}");
        }
        Err(StoreError::Io { .. }) => {}
        Err(_) => panic!("{case}"),
    }
    // A rename that cannot be confirmed keeps its source, and a backup that cannot be read does
    // not count towards the limit. Neither loses anything.
    let extra = ["-[21] 2[x]", "2[21] 2[x]"];
    assert!(
        scenario.summaries.contains(&&*seen) || extra.contains(&&*seen),
        "{case}"
    );
}

#[test]
fn any_operation_may_fail_and_the_result_tells_the_truth() {
    let mut cases = 0;
    // Failures are handled alike on Unix and macOS.
    for (os, can_link) in [
        (Os::Unix, true),
        (Os::Windows, true),
        (Os::Unix, false),
        (Os::Windows, false),
    ] {
        for scenario in SCENARIOS {
            let start = scenario.set_up(os);
            start.state().can_link = can_link;
            for first in 0..operations(scenario, &start) {
                fail_from(scenario, &start, first, false);
                fail_from(scenario, &start, first, true);
                cases += 2;
            }
        }
    }
    println!("{cases} failures");
}

#[test]
fn a_disk_that_fills_after_any_number_of_bytes_leaves_everything_as_it_was() {
    [true, false].into_iter().for_each(fill_after_each_byte);
}

fn fill_after_each_byte(can_link: bool) {
    let start = ROTATION.set_up(Os::Unix);
    let mut room = 0;
    loop {
        let disk = FakeDisk::holding(start.state().image.clone());
        disk.state().can_link = can_link;
        disk.state().capacity = start.state().image.used() + room;
        match (ROTATION.act)(&disk.slots()) {
            Err(StoreError::Full { .. }) => assert_eq!(disk.files(), start.files(), "{room}"),
            result => break assert_eq!(result.unwrap(), Durability::Durable),
        }
        room += 1;
    }
    println!("{room} sizes of full disk");
    assert!(room > game("4").to_bytes(&Default::default()).unwrap().len());
}

#[test]
fn erasing_frees_room_on_a_full_disk() {
    let disk = ROTATION.set_up(Os::Unix);
    disk.state().capacity = 0;
    disk.slots().erase("a").wait().unwrap();
    assert!(disk.files().is_empty());
}

#[test]
fn a_replace_whose_last_sync_fails_is_reported_as_unconfirmed() {
    for os in EVERY_OS {
        let disk = ROTATION.set_up(os);
        disk.fail(|_, op, path| {
            let of_name = op == Op::SyncFolder || (op == Op::SyncFile && path.ends_with("a.sav"));
            of_name.then(|| io::Error::other("the disk failed"))
        });
        let slots = disk.slots();
        assert_eq!(save(&slots, "a", "4").unwrap(), Durability::Unconfirmed);
        assert_eq!(title(&slots, "a"), "4");
    }
}

#[test]
fn a_share_that_can_neither_sync_nor_lock_still_saves() {
    let disk = FakeDisk::new(Os::Mac);
    disk.state().can_lock = false;
    disk.fail(|_, op, _| {
        matches!(op, Op::SyncFile | Op::SyncFolder).then(|| ErrorKind::Unsupported.into())
    });
    let slots = disk.slots();
    assert_eq!(save(&slots, "a", "1").unwrap(), Durability::Unconfirmed);

    // With no lock, a temp file may be another process's save in progress.
    let temp = format!("{FOLDER}/.savestone-0.tmp");
    drop(disk.create(temp.as_ref()).unwrap());
    save(&slots, "a", "2").unwrap();
    assert_eq!(summary(&slots), "2[1] -[]");
    assert!(disk.open(temp.as_ref()).is_ok());
}

fn block(disk: &FakeDisk, blocked: Op, mut times: usize) {
    disk.fail(move |_, op, path| {
        let hit = op == blocked && path.ends_with("a.sav") && times > 0;
        times -= usize::from(hit);
        hit.then(sharing_violation)
    });
}

#[test]
fn a_scanner_that_holds_the_file_twice_is_waited_for() {
    for op in [Op::Rename, Op::Open, Op::Read] {
        let disk = ROTATION.set_up(Os::Windows);
        block(&disk, op, 2);
        assert_eq!((ROTATION.act)(&disk.slots()).unwrap(), Durability::Durable);
        assert_eq!(summary(&disk.slots()), ROTATION.after());
        assert!(disk.state().paused > Duration::ZERO);
    }
}

#[test]
fn a_scanner_that_never_lets_go_is_busy_after_a_bounded_wait() {
    let disk = ROTATION.set_up(Os::Windows);
    let before = disk.files();
    block(&disk, Op::Rename, usize::MAX);
    let result = (ROTATION.act)(&disk.slots());
    assert!(matches!(result, Err(StoreError::Busy { .. })), "{result:?}");
    assert_eq!(disk.state().paused.as_secs(), 2);
    assert_eq!(disk.files(), before);
}

#[test]
fn a_lock_that_is_never_released_is_busy_after_a_bounded_wait() {
    let disk = SCENARIOS[1].set_up(Os::Unix);
    let _held = disk.try_lock(format!("{FOLDER}/.savestone.lock").as_ref());
    let result = save(&disk.slots(), "a", "2");
    assert!(matches!(result, Err(StoreError::Busy { .. })), "{result:?}");
    assert_eq!(disk.state().paused.as_secs(), 10);
    assert_eq!(summary(&disk.slots()), "1[] -[]");
}

#[test]
fn a_folder_that_may_not_be_written_is_unwritable_at_once() {
    let refusals: [(Os, fn() -> io::Error); 3] = [
        (Os::Unix, || ErrorKind::PermissionDenied.into()),
        (Os::Mac, || ErrorKind::ReadOnlyFilesystem.into()),
        (Os::Windows, || io::Error::from_raw_os_error(5)),
    ];
    for (os, refusal) in refusals {
        for refused in [Op::CreateFolder, Op::Lock, Op::Create] {
            let disk = SCENARIOS[1].set_up(os);
            disk.fail(move |_, op, _| (op == refused).then(refusal));
            let error = save(&disk.slots(), "a", "2").unwrap_err();
            assert!(matches!(error, StoreError::Unwritable { .. }), "{error}");
            assert_eq!(disk.state().paused, Duration::ZERO);
            assert_eq!(summary(&disk.slots()), "1[] -[]");
        }
    }
}

#[test]
fn a_bad_sector_is_listed_falls_back_and_is_replaced_only_by_force() {
    let disk = ROTATION.set_up(Os::Unix);
    disk.fail(|_, op, path| {
        (op == Op::Read && path.ends_with("a.sav")).then(|| io::Error::other("bad sector"))
    });
    let slots = disk.slots();
    let listed = slots.list().wait().unwrap();
    assert!(matches!(listed[0].health, Health::Unreadable(_)));

    let options = LoadOptions::default().fall_back();
    let loaded = slots.load("a", options).wait().unwrap();
    assert_eq!(loaded.game.header.title, "2");
    assert!(matches!(
        loaded.fallback.unwrap().cause,
        StoreError::Io { .. }
    ));

    assert!(matches!(save(&slots, "a", "4"), Err(StoreError::Io { .. })));
    let force = SaveOptions::default().force();
    slots.save("a", game("4"), force).wait().unwrap();
    disk.mend();
    assert_eq!(summary(&slots), "4[21] -[]");
}
