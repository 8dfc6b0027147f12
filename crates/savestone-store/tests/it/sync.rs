use std::time::{Duration, SystemTime};

use savestone_format::Timestamp;
use savestone_store::*;

use crate::support::*;

/// What a sync did with the slot `a`, in short.
pub(crate) fn sync(local: &Slots, remote: &Slots) -> String {
    match local.sync(remote).wait().unwrap().slots.get("a") {
        Some(SyncOutcome::Diverged(_)) => "Diverged".into(),
        Some(SyncOutcome::Skipped(_)) => "Skipped".into(),
        Some(outcome) => format!("{outcome:?}"),
        None => "Nothing".into(),
    }
}

pub(crate) fn divergence(local: &Slots, remote: &Slots) -> Divergence {
    let report = local.sync(remote).wait().unwrap();
    report.divergences().next().unwrap().clone()
}

/// Two devices and a cloud, all with the save `1` in the slot `a`.
fn in_step() -> [Slots; 3] {
    let [desk, laptop, cloud] = [(); 3].map(|()| Slots::in_memory());
    save(&desk, "a", &["1"]);
    assert_eq!(
        [sync(&desk, &cloud), sync(&laptop, &cloud)],
        ["Pushed", "Pulled"]
    );
    [desk, laptop, cloud]
}

#[test]
fn progress_goes_to_whichever_side_is_behind() {
    let [desk, laptop, cloud] = in_step();
    assert_eq!(sync(&desk, &cloud), "InStep");
    save(&laptop, "a", &["2", "3", "4"]);
    assert_eq!(
        [sync(&laptop, &cloud), sync(&desk, &cloud)],
        ["Pushed", "Pulled"]
    );
    assert_eq!(title(&desk, "a"), "4");
    assert_eq!(backups(&desk, "a"), ["1"]);
}

#[test]
fn copies_that_both_played_on_are_diverged_whatever_their_times() {
    let (desk, laptop) = (Folder::new(), Folder::new());
    save(&desk, "a", &["1"]);
    laptop.write("a.sav", &desk.read("a.sav"));
    save(&desk, "a", &["desk"]);
    let mut future = game("laptop");
    future.header.saved_at = Timestamp::from_unix_millis(u64::MAX);
    laptop.save("a", future, plain()).wait().unwrap();
    let file = std::fs::File::options()
        .write(true)
        .open(desk.path("a.sav"));
    let tomorrow = SystemTime::now() + Duration::from_secs(86_400);
    file.unwrap().set_modified(tomorrow).unwrap();

    let before = (desk.files(), laptop.files());
    let shown = divergence(&desk, &laptop);
    assert_eq!(
        [&shown.local.title, &shown.remote.title],
        ["desk", "laptop"]
    );
    assert_eq!((desk.files(), laptop.files()), before);

    // Keeping both.
    desk.copy("a", "a (desk)", plain()).wait().unwrap();
    desk.resolve(&laptop, &shown, Side::Remote).wait().unwrap();
    assert_eq!(sync(&desk, &laptop), "InStep");
    assert_eq!(
        [title(&laptop, "a"), title(&laptop, "a (desk)")],
        ["laptop", "desk"]
    );
}

#[test]
fn resolving_keeps_the_loser_and_other_devices_follow() {
    for (winner, won, lost) in [
        (Side::Local, "laptop", "desk*"),
        (Side::Remote, "desk", "laptop*"),
    ] {
        let [desk, laptop, cloud] = in_step();
        save(&desk, "a", &["desk"]);
        save(&laptop, "a", &["laptop"]);
        sync(&desk, &cloud);
        let shown = divergence(&laptop, &cloud);
        laptop.resolve(&cloud, &shown, winner).wait().unwrap();

        assert_eq!(
            [sync(&laptop, &cloud), sync(&desk, &cloud)],
            ["InStep", "Pulled"]
        );
        assert_eq!(
            [&desk, &laptop, &cloud].map(|side| title(side, "a")),
            [won; 3]
        );
        let loser = if winner == Side::Local { cloud } else { laptop };
        save(&loser, "a", &["5", "6", "7", "8"]);
        assert_eq!(backups(&loser, "a"), ["7", "6", "5", lost]);
    }
}

#[test]
fn a_choice_made_about_saves_that_have_since_changed_is_refused() {
    let [desk, _, cloud] = in_step();
    save(&desk, "a", &["desk"]);
    save(&cloud, "a", &["cloud"]);
    let shown = divergence(&desk, &cloud);
    save(&cloud, "a", &["later"]);
    fails!(
        desk.resolve(&cloud, &shown, Side::Local).wait(),
        StoreError::Conflict { .. }
    );
    assert_eq!([title(&desk, "a"), title(&cloud, "a")], ["desk", "later"]);
}

#[test]
fn a_deleted_slot_goes_everywhere_stays_gone_and_can_be_restored() {
    let [desk, laptop, cloud] = in_step();
    desk.delete("a").wait().unwrap();
    assert_eq!(sync(&desk, &cloud), "Removed(Remote)");
    assert_eq!(sync(&laptop, &cloud), "Removed(Local)");
    assert_eq!([sync(&desk, &cloud), sync(&laptop, &cloud)], ["Nothing"; 2]);

    let backup = laptop.backups("a").wait().unwrap().remove(0);
    laptop.restore(&backup, "a", plain()).wait().unwrap();
    assert_eq!(
        [sync(&laptop, &cloud), sync(&desk, &cloud)],
        ["Pushed", "Pulled"]
    );
    assert_eq!(title(&desk, "a"), "1");
}

#[test]
fn neither_a_delete_nor_an_erase_destroys_newer_progress() {
    for remove in [Slots::delete, Slots::erase] {
        let [desk, laptop, cloud] = in_step();
        remove(&desk, "a").wait().unwrap();
        save(&laptop, "a", &["2"]);
        let outcomes = [&desk, &laptop, &desk].map(|device| sync(device, &cloud));
        assert_eq!(outcomes, ["Removed(Remote)", "Pushed", "Pulled"]);
        assert_eq!(title(&desk, "a"), "2");
    }
}

#[test]
fn an_erase_reaches_every_device_and_its_backups() {
    for delete_first in [false, true] {
        let [desk, laptop, cloud] = in_step();
        let sync_all = || [&desk, &laptop].map(|device| sync(device, &cloud));
        save(&desk, "a", &["2"]);
        sync_all();
        if delete_first {
            desk.delete("a").wait().unwrap();
            sync_all();
        }
        desk.erase("a").wait().unwrap();
        sync_all();
        for side in [&desk, &laptop, &cloud] {
            assert!(names(side).is_empty() && backups(side, "a").is_empty());
        }
    }
}

#[test]
fn a_restored_older_save_is_not_undone_by_the_next_sync() {
    let [desk, _, cloud] = in_step();
    save(&desk, "a", &["2"]);
    sync(&desk, &cloud);
    let backup = desk.backups("a").wait().unwrap().remove(0);
    desk.restore(&backup, "a", plain()).wait().unwrap();
    assert_eq!(sync(&desk, &cloud), "Pushed");
    assert_eq!(title(&cloud, "a"), "1");
}

#[test]
fn a_renamed_slot_is_renamed_on_the_other_side() {
    let [desk, _, cloud] = in_step();
    desk.rename("a", "A", plain()).wait().unwrap();
    sync(&desk, &cloud);
    assert_eq!([names(&desk), names(&cloud)], [["A"], ["A"]]);
}

#[test]
fn a_wiped_device_gets_its_saves_back_and_deletes_nothing() {
    let [_, _, cloud] = in_step();
    assert_eq!(sync(&Slots::in_memory(), &cloud), "Pulled");
}

#[test]
fn syncs_in_opposite_directions_and_with_itself_all_finish() {
    let [desk, _, cloud] = in_step();
    drop(cloud.save("a", game("2"), plain()));
    for pending in [desk.sync(&cloud), cloud.sync(&desk), desk.sync(&desk)] {
        pending.wait().unwrap();
    }
    assert_eq!(title(&desk, "a"), "2");
}
