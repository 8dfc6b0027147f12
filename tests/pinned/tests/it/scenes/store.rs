//! A save folder with every kind of file, and a second folder that it was once in step with.

use std::{fs, path::Path};

use savestone::{
    Key, LoadRequest, SaveKind, SaveRequest, Saves, Slots,
    store::{BackupKind, SaveOptions, SyncOutcome},
};

use super::whole;

const NOTE: Key<String> = Key::new("note");
const VOLUME: Key<f32> = Key::new("volume");

/// Each is escaped in its own way.
const ODD_NAMES: [&str; 5] = ["Act 1: Home", "CON", "e\u{301}", "Save", "save"];
const PROFILES: [&str; 2] = ["Ann", "ann"];

fn save(slots: &Slots, request: impl Into<SaveRequest>, note: &str) {
    let mut saves = Saves::new(slots.clone());
    saves.put(NOTE, &note.into()).unwrap();
    saves.save(request).unwrap();
}

#[track_caller]
fn note_in(slots: &Slots, request: impl Into<LoadRequest>) -> String {
    let mut saves = Saves::new(slots.clone());
    whole(saves.load(request));
    saves.get(NOTE).unwrap()
}

fn open(folder: &Path) -> [Slots; 3] {
    ["saves", "laptop", "cloud"].map(|name| Slots::in_dir(folder.join(name)))
}

pub(super) fn write(folder: &Path) {
    let [slots, laptop, cloud] = open(folder);
    for name in ODD_NAMES {
        save(&slots, name, name);
    }
    for name in PROFILES {
        save(&slots.profile(name).unwrap(), "own", name);
    }
    save(&slots, SaveRequest::autosave(), "auto");
    fs::write(folder.join("saves/quick.sav"), "not a save").unwrap();
    for note in ["first", "second"] {
        save(&slots, SaveRequest::quick(), note);
    }
    let saves: Saves = Saves::new(slots);
    saves
        .data_file("settings", VOLUME)
        .write(&0.25)
        .wait()
        .unwrap();

    for slot in ["ahead", "behind", "deleted", "erased", "forked", "same"] {
        save(&laptop, slot, "shared");
    }
    laptop.sync(&cloud).wait().unwrap();
    let [laptop, cloud] = [laptop, cloud].map(|side| side.with_backups(0));
    for (side, slot) in [(&laptop, "ahead"), (&cloud, "behind")] {
        save(side, slot, slot);
        save(side, "forked", slot);
    }
    let laptop = laptop.with_backups(1);
    laptop.delete("deleted").wait().unwrap();
    laptop.erase("erased").wait().unwrap();
}

pub(super) fn check(folder: &Path) {
    let [slots, laptop, cloud] = open(folder);
    check_slots(&slots);
    check_backups(&slots, &laptop);
    check_sync(&laptop, &cloud);
}

fn check_slots(slots: &Slots) {
    let listed = slots.list().wait().unwrap();
    let of_kind = |kind| {
        let slots = listed
            .iter()
            .filter(|slot| slot.header.as_ref().unwrap().kind == kind);
        let mut names: Vec<_> = slots.map(|slot| slot.name.as_str()).collect();
        names.sort_unstable();
        names
    };
    let mut odd_names = ODD_NAMES;
    odd_names.sort_unstable();
    assert_eq!(of_kind(SaveKind::Manual), odd_names);
    for name in ODD_NAMES {
        assert_eq!(note_in(slots, name), name);
    }
    assert_eq!(of_kind(SaveKind::Quick), ["quick"]);
    assert_eq!(note_in(slots, LoadRequest::quick()), "second");
    let [autosave] = of_kind(SaveKind::Auto)[..] else {
        panic!("{listed:?}")
    };
    assert_eq!(note_in(slots, autosave), "auto");

    let mut profiles = slots.profiles().wait().unwrap();
    profiles.sort();
    assert_eq!(profiles, PROFILES);
    for name in PROFILES {
        assert_eq!(note_in(&slots.profile(name).unwrap(), "own"), name);
    }
    let saves: Saves = Saves::new(slots.clone());
    let settings = saves.data_file("settings", VOLUME).read().wait().unwrap();
    assert_eq!(settings.unwrap().value, 0.25);
}

fn check_backups(slots: &Slots, laptop: &Slots) {
    let restored = |slots: &Slots, backup| {
        slots
            .restore(backup, "restored", SaveOptions::default())
            .wait()
            .unwrap();
        note_in(slots, "restored")
    };
    let backups = slots.backups("quick").wait().unwrap();
    let kinds: Vec<_> = backups.iter().map(|backup| backup.kind).collect();
    assert_eq!(kinds, [BackupKind::Earlier, BackupKind::SetAside]);
    assert_eq!(restored(slots, &backups[0]), "first");

    assert_eq!(laptop.deleted().wait().unwrap(), ["deleted"]);
    let backups = laptop.backups("deleted").wait().unwrap();
    assert_eq!(restored(laptop, &backups[0]), "shared");
}

fn check_sync(laptop: &Slots, cloud: &Slots) {
    let report = laptop.sync(cloud).wait().unwrap();
    let outcome = |slot: &str| &report.slots[slot];
    assert!(matches!(outcome("same"), SyncOutcome::InStep), "{report:?}");
    assert!(report.divergences().map(|it| &it.slot).eq(["forked"]));
    assert_eq!(note_in(cloud, "ahead"), "ahead");
    assert_eq!(note_in(laptop, "behind"), "behind");
    for (slot, backups) in [("deleted", 1), ("erased", 0)] {
        assert!(!cloud.exists(slot).wait().unwrap());
        assert_eq!(cloud.backups(slot).wait().unwrap().len(), backups);
    }
}
