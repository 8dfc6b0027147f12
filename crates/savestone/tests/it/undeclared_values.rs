//! An older build replaces a value that it never declared, and that has a field it does not know.

use savestone::{
    Code, Key, LoadRequest, Migrations, SaveReport, SaveRequest, Saves, Shared, Slots, StaticModel,
    read_from_slot, runtime::Selection,
};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
struct NewBag {
    coins: u32,
    charm: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct OldBag {
    coins: u32,
}

impl StaticModel for OldBag {}

const NEW_BAG: Key<NewBag> = Key::new("bag");
const OLD_BAG: Key<OldBag> = Key::new("bag");

/// The older build, beside a slot and a data file of the newer one.
fn rolled_back() -> Saves {
    let slots = Slots::in_memory();
    let mut newer = Saves::new(slots.clone());
    let (coins, charm) = (7, true);
    newer.put(NEW_BAG, &NewBag { coins, charm }).unwrap();
    newer.save("quick").unwrap();
    newer.save(part()).unwrap();
    Saves::new(slots)
}

fn part() -> SaveRequest {
    SaveRequest::part("hero", Selection::all_models())
}

fn load(saves: &mut Saves) {
    assert!(saves.load("quick").unwrap().notes().is_clean());
}

fn put(saves: &mut Saves) {
    saves.put(OLD_BAG, &OldBag { coins: 8 }).unwrap();
}

#[track_caller]
fn assert_reports_the_charm(report: &SaveReport) {
    assert_eq!(
        report.notes().count_code(Code::DROPPED_FIELD),
        1,
        "{report}"
    );
    assert!(report.to_string().contains("charm"), "{report}");
    assert!(report.process.is_complete());
}

/// Saves past the rotation of backups, and gives back the one save that is kept.
fn recover(saves: &mut Saves) {
    for _ in 0..=Slots::DEFAULT_BACKUPS {
        let report = saves.save("quick").unwrap();
        assert!(
            report.notes().is_clean() && report.kept.is_empty(),
            "{report}"
        );
    }
    let slots = saves.slots();
    let kept = slots.recoverable().wait().unwrap();
    let restored = slots.restore(&kept[0], "back", Default::default());
    restored.wait().unwrap();
}

fn has_charm(saves: &mut Saves, slot: &str) -> bool {
    let bag = read_from_slot(&saves.slots(), slot, NEW_BAG, &Migrations::new());
    bag.wait().unwrap().unwrap().value.charm
}

#[test]
fn the_loss_is_reported_and_the_earlier_save_is_kept() {
    let ways: [fn(&mut Saves); 8] = [
        |saves| {
            let bag = saves.get(OLD_BAG).unwrap();
            saves.put(OLD_BAG, &bag).unwrap();
        },
        put,
        |saves| (0..3).for_each(|_| put(saves)),
        |saves| {
            saves.register().value(OLD_BAG).unwrap();
            put(saves);
        },
        |saves| drop(saves.static_model(OLD_BAG).unwrap()),
        |saves| {
            let registry = saves.register();
            (registry.resource::<OldBag>("bag", |_, save| save(&OldBag::default()), |_, _| ()))
                .unwrap();
        },
        |saves| (saves.manager_mut().put(OLD_BAG, &OldBag::default())).unwrap(),
        |saves| {
            // Saves that only carry the value lose nothing.
            assert!(saves.save("quick").unwrap().kept.is_empty());
            put(saves);
        },
    ];
    for (way, replace) in ways.into_iter().enumerate() {
        let mut saves = rolled_back();
        load(&mut saves);
        replace(&mut saves);
        let report = saves.save("quick").unwrap();
        assert_reports_the_charm(&report);
        assert_eq!(report.kept.len(), 1, "{way}");
        recover(&mut saves);
        assert!(has_charm(&mut saves, "back"), "{way}");
    }
}

#[test]
fn a_model_that_is_requested_during_the_load_is_no_exception() {
    let mut saves = rolled_back();
    saves.request_load("quick");
    // The level callback is first asked once the save is decoded.
    let is_asked = Shared::new(false);
    let asked = is_asked.clone();
    saves.on_level(move |_, _| std::mem::replace(&mut *asked.lock(), true));
    while !*is_asked.lock() {
        saves.tick();
    }
    let bag = saves.static_model(OLD_BAG).unwrap();
    saves.finish();
    assert_eq!(bag.lock().coins, 7);
    let report = saves.save("quick").unwrap();
    assert_reports_the_charm(&report);
    assert_eq!(report.kept.len(), 1);
}

#[test]
fn a_value_that_cannot_be_read_at_all_is_kept_too() {
    let mut saves = rolled_back();
    load(&mut saves);
    saves.put(Key::new("bag"), &3_u8).unwrap();
    let report = saves.save("quick").unwrap();
    assert!(report.to_string().contains("cannot read"), "{report}");
    recover(&mut saves);
    assert!(has_charm(&mut saves, "back"));
}

#[test]
fn the_save_is_kept_when_another_slot_or_a_checkpoint_had_the_report() {
    for first in [SaveRequest::slot("other"), SaveRequest::checkpoint("door")] {
        let mut saves = rolled_back();
        load(&mut saves);
        put(&mut saves);
        assert_reports_the_charm(&saves.save(first).unwrap());
        assert_eq!(saves.save("quick").unwrap().kept.len(), 1);
    }
}

#[test]
fn a_save_that_is_refused_leaves_the_report_to_the_next() {
    let mut saves = rolled_back();
    load(&mut saves);
    put(&mut saves);
    let other = saves.static_model(Key::<OldBag>::new("other")).unwrap();
    let locked = other.lock();
    saves.save("quick").unwrap_err();
    drop(locked);
    assert_reports_the_charm(&saves.save("quick").unwrap());
}

#[test]
fn nothing_is_reported_when_nothing_is_lost() {
    let ways: [fn(&mut Saves); 3] = [
        |_| (),
        |saves| saves.put(NEW_BAG, &NewBag::default()).unwrap(),
        |saves| saves.purge("bag").map(|()| put(saves)).unwrap(),
    ];
    for play in ways {
        let mut saves = rolled_back();
        load(&mut saves);
        play(&mut saves);
        let report = saves.save("quick").unwrap();
        assert!(
            report.notes().is_clean() && report.kept.is_empty(),
            "{report}"
        );
    }
}

#[test]
fn a_loss_ends_with_its_game() {
    let mut saves = rolled_back();
    load(&mut saves);
    put(&mut saves);
    saves.load(LoadRequest::new_game()).unwrap();
    assert!(saves.save("new").unwrap().notes().is_clean());
}

#[test]
fn a_file_of_models_is_reported_and_kept_as_a_slot_is() {
    let mut saves = rolled_back();
    let all = Selection::all_models();
    saves.load(LoadRequest::part("hero", all)).unwrap();
    put(&mut saves);
    let report = saves.save(part()).unwrap();
    assert_reports_the_charm(&report);
    assert_eq!(report.kept.len(), 1);
    assert!(saves.save(part()).unwrap().kept.is_empty());
}

#[test]
fn a_data_file_is_kept_however_it_is_replaced() {
    for way in 0..3 {
        let mut saves = rolled_back();
        let newer = saves.data_file("bag", NEW_BAG);
        newer.write(&NewBag::default()).wait().unwrap();
        let older: Saves = Saves::new(saves.slots());
        let file = older.data_file("bag", OLD_BAG);
        match way {
            0 => drop(file.update(Option::unwrap_or_default).wait().unwrap()),
            1 => file.write(&OldBag::default()).wait().unwrap(),
            _ => {
                let read = file.read().wait().unwrap().unwrap();
                assert_eq!(read.notes.count_code(Code::DROPPED_FIELD), 1);
                file.write(&read.value).wait().unwrap();
            }
        }
        let backups = saves.slots().data().backups("bag").wait().unwrap();
        assert!(backups[0].is_kept(), "{way}");
    }
}
