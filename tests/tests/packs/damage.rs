use std::{fs, path::PathBuf};

use savestone::{
    Error, Event, LoadRequest, SaveRequest, Slots, StoreError,
    format::{Encryption, EncryptionKey, PackFault, PackProblem, Part},
    store::UsableSave,
};
use tempfile::TempDir;

use crate::land::{Land, cell, encrypted, files, mark_of, name_of, remove_pack};

/// The slot `old` needs only the first pack, which has ten cells. `new` also needs the second, with
/// the cells 2 and 3, and the third, with cell 4.
fn three_packs() -> (TempDir, [PathBuf; 3]) {
    let folder = tempfile::tempdir().unwrap();
    let mut land = Land::in_dir(&folder);
    land.saves.manager_mut().settings_mut().region_memory = u64::MAX;
    for (slot, cells) in [("old", 0..10), ("new", 2..4), ("new", 4..5)] {
        cells.for_each(|number| land.dig(number));
        land.save(slot);
    }
    let packs = files(&folder, "pack").try_into().unwrap();
    (folder, packs)
}

#[track_caller]
fn faults(error: &Error) -> (&[PackFault], Option<&UsableSave>) {
    match error {
        Error::Store(StoreError::Packs { faults, usable, .. }) => (faults, usable.as_deref()),
        error => panic!("{error}"),
    }
}

#[test]
fn any_4_kib_of_a_pack_heals() {
    let (folder, [pack, ..]) = three_packs();
    let whole = fs::read(&pack).unwrap();
    // Aligned, as a sector is, and not.
    for start in (0..whole.len())
        .step_by(4096)
        .chain((100..whole.len()).step_by(9001))
    {
        let mut damaged = whole.clone();
        damaged[start..whole.len().min(start + 4096)]
            .iter_mut()
            .for_each(|byte| *byte ^= 0xa5);
        fs::write(&pack, &damaged).unwrap();
        let mut land = Land::new(Slots::in_dir(&folder));
        land.load("old").unwrap();
        assert_eq!(land.check(), 10, "at {start}");
        let is_in_parity = start >= whole.len() - 4 * 4104;
        assert!(
            is_in_parity || fs::read(&pack).unwrap() == whole,
            "the file is mended, at {start}"
        );
    }
}

#[test]
fn a_pack_of_several_stripes_heals_in_each() {
    let folder = tempfile::tempdir().unwrap();
    let mut land = Land::in_dir(&folder);
    land.saves.manager_mut().settings_mut().region_memory = u64::MAX;
    (0..250).for_each(|number| land.dig(number));
    land.save("a");
    let [pack] = files(&folder, "pack").try_into().unwrap();
    let whole = fs::read(&pack).unwrap();
    let mut damaged = whole.clone();
    for start in (0..whole.len() - 4096).step_by(600_001) {
        damaged[start..start + 4096].fill(0);
    }
    fs::write(&pack, damaged).unwrap();
    assert_eq!(Land::loaded(Slots::in_dir(&folder), "a").check(), 250);
    assert!(fs::read(&pack).unwrap() == whole && fs::read(mark_of(&pack)).unwrap() == whole);
}

#[test]
fn a_missing_cut_or_foreign_pack_is_named_with_its_regions_and_a_save_without_it() {
    for problem in [
        PackProblem::Missing,
        PackProblem::CutShort,
        PackProblem::Foreign,
    ] {
        for (index, held) in [(1, vec![cell(2), cell(3)]), (2, vec![cell(4)])] {
            let (folder, packs) = three_packs();
            let pack = &packs[index];
            match problem {
                PackProblem::Missing => remove_pack(pack),
                PackProblem::CutShort => fs::write(pack, &fs::read(pack).unwrap()[..9000]).unwrap(),
                _ => fs::write(pack, fs::read(&packs[0]).unwrap()).unwrap(),
            }
            let mut land = Land::in_dir(&folder);
            let error = land.load("new").unwrap_err();
            let ([fault], Some(usable)) = faults(&error) else {
                panic!("{error}");
            };
            assert_eq!(
                (&fault.file, &fault.problem, &fault.regions),
                (&name_of(pack), &problem, &held)
            );
            match index {
                1 => assert_eq!(*usable, UsableSave::Slot("old".into())),
                _ => assert!(matches!(usable, UsableSave::Backup(it) if it.slot == "new")),
            }
            let text = error.to_string();
            assert!(
                text.contains(&fault.file) && text.contains(held[0].as_str()),
                "{text}"
            );
            assert_eq!(error.is_damaged(), problem != PackProblem::Missing);
            assert!(!error.touched_game());
        }
    }
}

#[test]
fn continue_waits_for_a_pack_that_may_be_late_and_passes_over_a_damaged_one() {
    let (folder, [_, pack, _]) = three_packs();
    let whole = fs::read(&pack).unwrap();
    remove_pack(&pack);
    let mut land = Land::in_dir(&folder);
    faults(&land.load(LoadRequest::latest().fall_back()).unwrap_err());

    fs::write(&pack, &whole[..5000]).unwrap();
    let report = land.load(LoadRequest::latest()).unwrap();
    assert!(report.slot.as_deref() == Some("old") && report.notes().has_warnings());

    fs::write(&pack, whole).unwrap();
    land.load(LoadRequest::latest()).unwrap();
    assert_eq!(land.check(), 13);
}

#[test]
fn a_fall_back_takes_the_newest_backup_whose_packs_are_whole() {
    let (folder, [.., pack]) = three_packs();
    fs::write(pack, [1; 20_000]).unwrap();
    let mut land = Land::in_dir(&folder);
    assert!(
        land.load(LoadRequest::slot("new").fall_back())
            .unwrap()
            .fallback
            .is_some()
    );
    assert_eq!(land.check(), 12);
}

#[test]
fn a_salvage_lists_the_regions_of_a_lost_pack_and_keeps_their_tombstones() {
    let (folder, [_, pack, _]) = three_packs();
    remove_pack(&pack);
    let mut land = Land::in_dir(&folder);
    let report = land
        .load(LoadRequest::slot("new").salvage().best_effort())
        .unwrap();
    let lost: Vec<_> = report.lost.iter().map(|loss| loss.part.clone()).collect();
    assert_eq!(lost, [2, 3].map(|number| Part::Region(cell(number))));
    assert!(land.saves.is_partly_loaded());
    land.save("rescued");

    let mut land = Land::loaded(Slots::in_dir(&folder), "rescued");
    land.enter(&[2, 4]);
    assert!(land.chest("cell 2/0").is_none() && land.chest("cell 2/1").unwrap().1 == 0);
    land.check_cell(4, 2);
}

/// Ruins the first cells of a pack, and leaves its table.
fn ruin(pack: &std::path::Path) {
    let mut bytes = fs::read(pack).unwrap();
    bytes[..6 * 4104].fill(0);
    fs::write(pack, bytes).unwrap();
}

#[test]
fn a_region_that_is_beyond_repair_fails_a_dry_run_and_its_entry_but_stops_no_save() {
    let (folder, [pack, ..]) = three_packs();
    ruin(&pack);
    let mut land = Land::in_dir(&folder);
    let error = land.load(LoadRequest::slot("new").dry_run()).unwrap_err();
    assert!(
        error.is_damaged() && error.to_string().contains(&name_of(&pack)),
        "{error}"
    );

    land.load("new").unwrap();
    let error = land.session().enter_region(cell(0)).unwrap_err();
    assert_eq!(faults(&error).0[0].regions, [cell(0)]);
    assert_eq!(
        land.saves.manager().live_regions().count(),
        0,
        "nothing is made anew"
    );
    land.send_chest(9, 0);
    land.saves.purge("a removed mod").unwrap();
    // These leave the pack small enough to be merged, which its ruined cells cannot be.
    for number in (5..10).cycle().take(30) {
        land.dig(number);
        land.dig(100 + number + land.digs().len() as u32);
        land.save("new");
    }
    assert!(land.session().enter_region(cell(0)).is_err());
    land.session().forget_region(cell(0)).unwrap();
    land.session().enter_region(cell(0)).unwrap();
    land.check_cell(0, 0);
}

#[test]
fn a_save_is_refused_if_a_pack_of_the_running_game_is_gone_until_it_is_forced() {
    let (folder, [_, pack, _]) = three_packs();
    let whole = fs::read(&pack).unwrap();
    let mut land = Land::in_dir(&folder);
    land.load("new").unwrap();
    remove_pack(&pack);
    let error = land.session().save("later").unwrap_err();
    assert_eq!(faults(&error).0[0].regions, [cell(2), cell(3)]);
    assert!(!folder.path().join("later.sav").exists());

    land.save(SaveRequest::slot("later").force());
    fs::write(&pack, whole).unwrap();
    assert_eq!(Land::loaded(Slots::in_dir(&folder), "later").check(), 13);
}

#[test]
fn a_pack_that_is_gone_costs_nothing_if_its_regions_are_still_in_memory() {
    let folder = tempfile::tempdir().unwrap();
    let mut land = Land::explored(Slots::in_dir(&folder).with_packs(), 3);
    land.save("a");
    fs::remove_dir_all(folder.path().join("packs")).unwrap();
    land.save("a");
    assert_eq!(Land::loaded(Slots::in_dir(&folder), "a").check(), 3);
}

#[test]
fn a_save_that_cannot_be_read_keeps_the_packs_that_could_be_its_own_and_no_later_ones() {
    let (folder, packs) = three_packs();
    let path = folder.path().join("old.sav");
    let whole = fs::read(&path).unwrap();
    fs::write(&path, &whole[..40]).unwrap();
    for _ in 0..15 {
        let mut land = Land::loaded(Slots::in_dir(&folder).with_packs(), "new");
        land.saves.manager_mut().settings_mut().region_memory = u64::MAX;
        (0..10).for_each(|number| land.dig(number));
        land.save("new");
    }
    assert!(packs.iter().all(|pack| pack.exists()));
    // The first save after the damage made two before it met that, and four saves need one each.
    assert_eq!(files(&folder, "pack").len(), 3 + 2 + 4);

    fs::write(&path, whole).unwrap();
    let mut land = Land::loaded(Slots::in_dir(&folder).with_packs(), "old");
    assert_eq!(land.check(), 10);
    land.save("old");
    assert!(!packs[1].exists() && files(&folder, "needs").is_empty());
}

#[test]
fn other_files_among_the_packs_are_left_alone() {
    let (folder, _) = three_packs();
    let others = ["notes.pack", "steam_autocloud.vdf", "~$x.held", "~$x.pin"];
    let others = others.map(|name| folder.path().join("packs").join(name));
    others
        .iter()
        .for_each(|path| fs::write(path, "mine").unwrap());
    let slots = Slots::in_dir(&folder);
    for slot in ["old", "new"] {
        slots.erase(slot).wait().unwrap();
    }
    assert!(others.iter().all(|path| path.exists()));
    assert_eq!(files(&folder, "pack").len(), 1);
}

#[test]
fn a_region_that_is_beyond_repair_stops_no_save_under_a_new_key() {
    let (folder, [pack, ..]) = three_packs();
    ruin(&pack);
    let encryption = Encryption::new(EncryptionKey::new([1; 32])).accept_plain();
    let slots = encrypted(folder.path(), encryption);
    let mut land = Land::loaded(slots.clone(), "new");
    land.dig(9);
    land.save("new");
    Land::loaded(slots, "new").dig(9);
}

#[test]
fn a_request_to_enter_after_a_load_does_not_fail_for_the_game_before() {
    let (folder, [_, pack, _]) = three_packs();
    let mut land = Land::loaded(Slots::in_dir(&folder).with_packs(), "new");
    remove_pack(&pack);
    land.saves.request_load("old");
    land.saves.request_enter_region(cell(2));
    let events = land.run_frames();
    assert!(matches!(events.last(), Some(Event::Entered(_, Ok(_)))));
    land.check_cell(2, 1);
}

#[test]
fn the_last_backup_without_a_lost_pack_does_not_rotate_away() {
    let (folder, [.., pack]) = three_packs();
    let slots = Slots::in_dir(&folder).with_packs();
    let mut land = Land::loaded(slots.clone(), "new");
    remove_pack(&pack);
    for _ in 0..8 {
        land.dig(9);
        land.save(SaveRequest::slot("new").force());
    }
    let backups = slots.backups("new").wait().unwrap();
    assert_eq!(backups.iter().filter(|it| it.is_kept()).count(), 1);
    let error = land.load("new").unwrap_err();
    assert!(matches!(faults(&error).1, Some(UsableSave::Backup(it)) if it.is_kept()));
}

#[test]
fn a_backup_whose_pack_only_this_device_still_has_is_offered() {
    let (folder, [_, second, third]) = three_packs();
    fs::remove_file(second).unwrap();
    remove_pack(&third);
    let error = Land::in_dir(&folder).load("new").unwrap_err();
    assert!(matches!(faults(&error).1, Some(UsableSave::Backup(_))));
}

#[test]
fn a_sync_replaces_a_pack_that_was_found_to_be_beyond_repair() {
    let (folder, [pack, ..]) = three_packs();
    let (slots, cloud) = (Slots::in_dir(&folder).with_packs(), Slots::in_memory());
    slots.sync(&cloud).wait().unwrap();
    ruin(&pack);
    let mut land = Land::loaded(slots.clone(), "new");
    assert!(land.session().enter_region(cell(0)).is_err());
    slots.sync(&cloud).wait().unwrap();
    assert_eq!(land.check(), 13);
}

#[test]
fn a_link_that_could_not_be_made_is_made_by_a_later_save() {
    let (folder, [pack, ..]) = three_packs();
    fs::remove_file(mark_of(&pack)).unwrap();
    fs::write(mark_of(&pack).with_extension("seen"), "").unwrap();
    Land::loaded(Slots::in_dir(&folder).with_packs(), "new").save("new");
    fs::remove_file(pack).unwrap();
    assert_eq!(Land::loaded(Slots::in_dir(&folder), "old").check(), 10);
}
