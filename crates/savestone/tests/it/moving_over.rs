//! Importing data of an earlier version, with the time that it was saved at.

use std::{
    collections::BTreeMap,
    time::{Duration, SystemTime},
};

use savestone::{Code, Error, Key, LoadReport, LoadRequest, SaveRequest, Saves, Slots, Timestamp};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
struct HeroV1 {
    gold: u64,
}

#[derive(Serialize, Deserialize)]
struct HeroV2 {
    silver: u64,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Hero {
    copper: u64,
}

const HERO: Key<Hero> = Key::new("hero").with_version(3);

fn game() -> Saves {
    let mut saves = Saves::new(Slots::in_memory());
    let steps = saves.register().value(HERO).unwrap().migrations();
    steps.step("hero", 1, |old: HeroV1| HeroV2 {
        silver: old.gold * 10,
    });
    steps.step("hero", 2, |old: HeroV2| Hero {
        copper: old.silver * 10,
    });
    saves
}

fn import(saves: &mut Saves, version: u32, old: &impl Serialize) -> Result<LoadReport, Error> {
    saves.session().import("main", |session| {
        let hero = session.saves().migrate(HERO, version, old)?;
        Ok(session.saves().put(HERO, &hero)?)
    })
}

fn import_at(saves: &mut Saves, slot: &str, millis: u64) -> LoadReport {
    let imported = saves.session().import(slot, |session| {
        let time = SystemTime::UNIX_EPOCH + Duration::from_millis(millis);
        session.saves().set_saved_at(time);
        Ok(())
    });
    imported.unwrap()
}

fn continued(saves: &mut Saves) -> String {
    saves.load(LoadRequest::latest()).unwrap().slot.unwrap()
}

#[test]
fn old_data_goes_through_the_steps_from_its_version() {
    let (mut first, mut second, mut third) = (game(), game(), game());
    let reports = [
        import(&mut first, 1, &HeroV1 { gold: 9 }),
        import(&mut second, 2, &HeroV2 { silver: 90 }),
        import(&mut third, 3, &Hero { copper: 900 }),
    ];
    let versions = reports.map(|report| report.unwrap().notes().data_version());
    assert_eq!(versions, [Some(1), Some(2), None]);
    for mut saves in [first, second, third] {
        saves.load("main").unwrap();
        assert_eq!(saves.get(HERO).unwrap(), Hero { copper: 900 });
    }
}

#[test]
fn untyped_data_is_read_by_name_and_what_it_drops_is_reported() {
    let mut saves = game();
    let old = BTreeMap::from([("gold", 9), ("luck", 1)]);
    let report = import(&mut saves, 1, &old).unwrap();
    assert_eq!(
        report.notes().count_code(Code::DROPPED_FIELD),
        1,
        "{report}"
    );
    assert_eq!(saves.get(HERO).unwrap().copper, 900);
}

#[test]
fn data_that_no_steps_lead_from_is_not_imported() {
    for version in [0, 2, 4] {
        let mut saves = game();
        let error = import(&mut saves, version, &HeroV1 { gold: 9 }).unwrap_err();
        assert!(matches!(error, Error::Import(_)));
        assert!(error.to_string().contains("hero"), "{error}");
        assert!(saves.list().wait().unwrap().is_empty());
    }
}

#[test]
fn continue_goes_by_the_old_times_whatever_the_order_of_the_imports() {
    let mut saves = game();
    for (slot, millis) in [("middle", 2000), ("newest", 3000), ("oldest", 1000)] {
        let header = import_at(&mut saves, slot, millis).header;
        assert_eq!(header.saved_at, Timestamp::from_unix_millis(millis));
    }
    assert_eq!(continued(&mut saves), "newest");

    saves.save("played").unwrap();
    import_at(&mut saves, "found later", 4000);
    assert_eq!(continued(&mut saves), "played");
}

#[test]
fn later_saves_have_their_own_time_and_descend_from_the_import() {
    for loads_first in [false, true] {
        let mut saves = game();
        import_at(&mut saves, "main", 1000);
        if loads_first {
            saves.load("main").unwrap();
        }
        assert!(saves.save("main").unwrap().kept.is_empty());
        assert!(saves.load("main").unwrap().header.saved_at.unix_millis() > 1001);
    }
}

#[test]
fn the_time_of_a_failed_import_does_not_reach_the_next_save() {
    let mut saves = game();
    let failed = saves.session().import("main", |session| {
        session
            .saves()
            .set_saved_at(Timestamp::from_unix_millis(1000));
        Err("cut short".into())
    });
    failed.unwrap_err();
    saves.save("played").unwrap();
    assert!(saves.load("played").unwrap().header.saved_at.unix_millis() > 1001);
}

#[test]
fn requests_can_take_the_same_steps() {
    let mut saves = game();
    for (slot, millis) in [("newest", 3000), ("oldest", 1000)] {
        saves.load(LoadRequest::new_game()).unwrap();
        saves.set_saved_at(Timestamp::from_unix_millis(millis));
        saves.request_save(SaveRequest::checkpoint("start"));
        saves.request_save(slot);
        saves.finish();
    }
    let report = saves.load(LoadRequest::latest()).unwrap();
    assert_eq!(report.header.saved_at.unix_millis(), 3000);
}
