//! Ending a playthrough for good.

use savestone::{
    Error, Event, LoadRequest, PlaythroughId, SaveRequest, Saves, Slots,
    store::{Side, SyncOutcome, SyncReport},
};

use crate::{storage::Disk, support::*};

/// The playthrough of each slot and backup, or `None` where the header is lost.
fn held(slots: &Slots) -> Vec<Option<PlaythroughId>> {
    let listed = slots.list().wait().unwrap().into_iter().map(|it| it.header);
    let backups = slots
        .recoverable()
        .wait()
        .unwrap()
        .into_iter()
        .map(|it| it.header);
    listed
        .chain(backups)
        .map(|it| Some(it?.playthrough))
        .collect()
}

/// Leaves slots, autosaves, backups and a kept save.
fn play(saves: &mut Saves) {
    save_gold(saves, "early", 1);
    for gold in 2..6 {
        save_gold(saves, "hero", gold);
        saves.save(SaveRequest::autosave()).unwrap();
    }
    saves.load("early").unwrap();
    save_gold(saves, "hero", 6);
}

fn sync(saves: &mut Saves, cloud: &Slots) -> SyncReport {
    saves.slots().sync(cloud).wait().unwrap()
}

#[test]
fn nothing_of_the_run_is_left_and_nothing_revives_it() {
    let dir = folder();
    let mut saves = open(&dir);
    let pass = stop_clock(&mut saves);
    saves.autosave_mut().interval = Some(std::time::Duration::from_secs(60));
    play(&mut saves);
    saves.save(SaveRequest::checkpoint("door")).unwrap();
    saves.request_save("being written");
    saves.tick();
    let _fight = saves.hold_autosave();
    saves.request_save(SaveRequest::autosave());
    saves.request_save("hero");
    let erase = saves.request_erase(saves.playthrough());
    saves.request_save(SaveRequest::slot("hero").force());
    assert!(!saves.session().cancel(erase));

    pass(600);
    let events = run(&mut saves);
    assert!(
        events
            .iter()
            .any(|it| matches!(it, Event::Erased(id, Ok(())) if *id == erase))
    );
    let refused = |it: &&Event| matches!(it, Event::Saved(_, Err(Error::GameEnded)));
    assert_eq!(events.iter().filter(refused).count(), 3);
    assert!(held(&saves.slots()).is_empty());
    for request in [
        LoadRequest::latest().fall_back(),
        LoadRequest::checkpoint("door"),
    ] {
        assert!(saves.load(request).unwrap_err().is_missing());
    }

    saves.load(LoadRequest::new_game()).unwrap();
    saves.save("hero").unwrap();
}

#[test]
fn other_playthroughs_stay_even_among_the_backups_of_its_slots() {
    let dir = folder();
    let mut saves = open(&dir);
    save_gold(&mut saves, "hero", 250);
    saves.save(SaveRequest::checkpoint("door")).unwrap();
    let other = saves.playthrough();
    saves.load(LoadRequest::new_game()).unwrap();
    play(&mut saves);
    let run = saves.playthrough();

    saves.load(LoadRequest::checkpoint("door")).unwrap();
    saves.erase(run).unwrap();
    assert_eq!(held(&saves.slots()), [Some(other)]);
    assert_eq!(kept_gold(&mut saves), [250]);
    saves.save("hero").unwrap();
    saves.load(LoadRequest::checkpoint("door")).unwrap();
}

#[test]
fn a_load_that_is_asked_for_first_does_not_save_the_run() {
    let dir = folder();
    let mut first = open(&dir);
    play(&mut first);
    let mut saves = open(&dir);
    saves.request_load("hero");
    saves.erase(first.playthrough()).unwrap();
    assert!(matches!(saves.save("hero"), Err(Error::GameEnded)));
}

#[test]
fn damaged_saves_go_too_and_quitting_at_once_does_not_stop_it() {
    let dir = folder();
    let mut saves = open(&dir);
    play(&mut saves);
    damage(&dir, "early.sav", "gold");
    edit(&dir, "hero.sav", |bytes| bytes[..100].fill(0));
    saves.request_erase(saves.playthrough());
    drop(saves);
    assert!(held(&Slots::in_dir(&dir)).is_empty());
}

#[test]
fn a_full_disk_does_not_keep_the_saves() {
    let dir = folder();
    let (disk, mut saves) = Disk::open(&dir);
    play(&mut saves);
    disk.fill_up();
    assert_says(
        saves.erase(saves.playthrough()).unwrap_err(),
        &["no room", "erased"],
    );
    assert!(files(&dir).is_empty());
}

#[test]
fn a_file_that_cannot_be_read_fails_it_until_it_can() {
    let dir = folder();
    let (disk, mut saves) = Disk::open(&dir);
    play(&mut saves);
    disk.fail_reads_of("early.sav");
    assert_says(
        saves.erase(saves.playthrough()).unwrap_err(),
        &["early.sav"],
    );
    assert_eq!(slot_names(&mut saves), ["early"]);
    disk.fail_reads_of("nothing");
    saves.erase(saves.playthrough()).unwrap();
    assert!(held(&saves.slots()).is_empty());
}

#[test]
fn saves_with_no_history_that_the_erase_never_saw_are_reported_and_stay() {
    let (dir, cloud) = (folder(), Slots::in_memory());
    let run = PlaythroughId::random();
    for (slots, slot, hours) in [
        (&cloud, "earlier", 1),
        (&Slots::in_dir(&dir), "hero", 2),
        (&cloud, "later", 3),
    ] {
        let mut game = savestone::format::SaveGame::default();
        game.header.playthrough = run;
        game.header.play_time = std::time::Duration::from_hours(hours);
        slots.save(slot, game, Default::default()).wait().unwrap();
    }
    let mut saves = open(&dir);
    saves.erase(run).unwrap();
    // Less play time does not make one an ancestor: an older build may have gone back.
    assert_eq!(sync(&mut saves, &cloud).outlived_erase.len(), 2);
    assert_eq!(slot_names(&mut saves), ["earlier", "later"]);

    saves.erase(run).unwrap();
    sync(&mut saves, &cloud);
    assert!(held(&cloud).is_empty());
}

#[test]
fn sync_carries_it_to_every_device_and_spares_other_playthroughs() {
    let (dirs, cloud) = ([folder(), folder()], Slots::in_memory());
    let [mut desk, mut laptop] = dirs.each_ref().map(open);
    save_gold(&mut desk, "hero", 250);
    let other = desk.playthrough();
    for new_game in [false, true] {
        if new_game {
            desk.load(LoadRequest::new_game()).unwrap();
            play(&mut desk);
        }
        sync(&mut desk, &cloud);
        sync(&mut laptop, &cloud);
    }
    let stale_copy = std::fs::read(dirs[1].path().join("early.sav")).unwrap();

    desk.erase(desk.playthrough()).unwrap();
    for (saves, side) in [(&mut desk, Side::Remote), (&mut laptop, Side::Local)] {
        let report = sync(saves, &cloud);
        assert!(matches!(report.slots["hero"], SyncOutcome::Removed(it) if it == side));
        assert!(report.outlived_erase.is_empty());
    }
    // A build that knows no such marker pushes its copy again.
    cloud
        .import("early", stale_copy, Default::default())
        .wait()
        .unwrap();
    sync(&mut desk, &cloud);
    for slots in [desk.slots(), laptop.slots(), cloud] {
        assert_eq!(held(&slots), [Some(other)]);
    }
}

#[test]
fn progress_that_another_device_made_on_the_run_is_reported_and_stays() {
    let (dirs, cloud) = ([folder(), folder()], Slots::in_memory());
    let [mut desk, mut laptop] = dirs.each_ref().map(open);
    play(&mut desk);
    sync(&mut desk, &cloud);
    sync(&mut laptop, &cloud);
    laptop.load("hero").unwrap();
    save_gold(&mut laptop, "hero", 99);

    let run = desk.playthrough();
    desk.erase(run).unwrap();
    sync(&mut desk, &cloud);
    let report = sync(&mut laptop, &cloud);
    let [save] = &report.outlived_erase[..] else {
        panic!("{report:?}")
    };
    assert_eq!(
        (save.side, &*save.slot, save.header.playthrough),
        (Side::Local, "hero", run)
    );
    assert_eq!(
        (held(&laptop.slots()).len(), gold_in(&dirs[1], "hero")),
        (1, 99)
    );

    laptop.erase(run).unwrap();
    sync(&mut laptop, &cloud);
    assert!(held(&cloud).is_empty());
}
