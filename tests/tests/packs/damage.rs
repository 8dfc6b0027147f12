use std::{fs, path::PathBuf};

use savestone::{
    Error, LoadRequest, SaveRequest, Slots, StoreError,
    format::{PackFault, PackProblem, Part},
    store::UsableSave,
};
use tempfile::TempDir;

use crate::land::{Land, cell, files, mark_of, name_of, remove_pack};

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
