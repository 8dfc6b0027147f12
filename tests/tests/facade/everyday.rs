//! Values, static models, headers, new games, bytes and checkpoints.

use std::time::Duration;

use savestone::{
    Error, Key, LoadRequest, SaveKind, SaveRequest, Saves, StaticModel, contributor::Exposure,
    runtime::RuntimeError, store::Durability,
};
use serde::{Deserialize, Serialize};

use crate::{storage::Disk, support::*};

#[derive(Debug, Default, Serialize, Deserialize)]
struct Stats {
    kills: u32,
}

impl StaticModel for Stats {}

const STATS: Key<Stats> = Key::new("stats");

#[test]
fn a_fresh_process_loads_and_only_then_asks_for_values() {
    let dir = folder();
    let mut saves = open(&dir);
    saves.static_model(STATS).unwrap().lock().kills = 4;
    saves.put(GOLD, &250).unwrap();
    let report = saves.save("quick").unwrap();
    assert_eq!(report.durability, Some(Durability::Durable));
    assert_eq!(
        report.size,
        std::fs::metadata(dir.path().join("quick.sav"))
            .unwrap()
            .len()
    );

    let mut saves = open(&dir);
    assert!(saves.load("quick").unwrap().notes().is_clean());
    assert_eq!(saves.get(GOLD).unwrap(), 250);
    assert_eq!(saves.static_model(STATS).unwrap().lock().kills, 4);
}

#[test]
fn a_value_that_the_save_lacks_is_not_left_over_nor_taken_for_a_missing_save() {
    let dir = folder();
    let mut saves = open(&dir);
    saves.save("empty").unwrap();
    saves.put(GOLD, &1).unwrap();
    saves.load("empty").unwrap();
    assert!(!saves.contains(GOLD));
    assert_eq!(saves.get_optional(GOLD).unwrap(), None);
    let error = saves.get(GOLD).unwrap_err();
    assert!(matches!(error, Error::NoValue { .. }) && !error.is_missing());
    assert_says(error, &["gold", "get_optional"]);
    assert!(!saves.is_partly_loaded());
}

#[test]
fn an_optional_value_that_cannot_be_read_is_an_error() {
    let dir = folder();
    save_gold(&mut open(&dir), "quick", 250);
    let mut saves = open(&dir);
    saves.load("quick").unwrap();
    assert_eq!(saves.get_optional(GOLD).unwrap(), Some(250));
    assert!(saves.get_optional(Key::<i8>::new("gold")).is_err());
    assert!(saves.is_partly_loaded());
}

#[test]
fn a_menu_lists_the_newest_first_and_the_unreadable_last() {
    let dir = folder();
    let mut saves = open(&dir);
    for slot in ["c", "b", "d", "a"] {
        save_gold(&mut saves, slot, 1);
    }
    edit(&dir, "a.sav", Vec::clear);
    let listed = saves.list().wait().unwrap();
    let names: Vec<_> = listed.iter().map(|slot| slot.name.as_str()).collect();
    assert_eq!(names, ["d", "b", "c", "a"]);
}

#[test]
fn an_error_that_main_returns_prints_its_message() {
    let error = open(folder()).load("quick").unwrap_err();
    assert_eq!(format!("{error:?}"), error.to_string());
    assert_says(format!("{error:#?}"), &["Store(", "Missing {"]);
}

#[test]
fn every_error_of_a_set_up_converts_with_the_question_mark() {
    fn set_up(profile: &str, name: &'static str, id: &str) -> Result<(), Error> {
        let mut saves: Saves = Saves::new(savestone::Slots::in_memory().profile(profile)?);
        saves.register().value(Key::<u8>::new(name))?;
        let contributor = Plugin(optional(id), savestone::Shared::new(PluginState::default()));
        saves.contributors().add(contributor)?;
        Ok(())
    }
    assert!(matches!(set_up("", "a", "a"), Err(Error::Store(_))));
    assert!(matches!(set_up("a", "", "a"), Err(Error::Runtime(_))));
    assert!(matches!(set_up("a", "a", ""), Err(Error::Contributor(_))));
}

#[test]
fn a_save_report_prints_as_a_line() {
    let dir = folder();
    let mut saves = with_heroes(open(&dir));
    let _ada = join(&mut saves, "ada", 1);
    let report = saves.save("quick").unwrap();
    let line = format!(
        "saved \"quick\": {} bytes, 0 actor(s), 1 model(s)",
        report.size
    );
    assert_eq!(report.to_string(), line);
    let plain = open(&dir).save("plain").unwrap();
    assert!(plain.to_string().ends_with(" bytes"));
}

#[test]
fn the_bytes_of_a_save_stay_out_of_debug_output() {
    let mut saves = open(folder());
    let secret = optional("login").with_exposure(Exposure::Sensitive);
    plug_in(&mut saves, secret, b"hunter2");
    let report = saves.save(SaveRequest::bytes()).unwrap();
    assert!(report.bytes.windows(7).any(|part| part == b"hunter2"));
    let shown = format!(
        "{report:?} {:?}",
        <LoadRequest>::bytes(report.bytes.clone())
    );
    assert!(!shown.contains("hunter2") && !shown.contains("104, 117, 110"));
}

#[test]
fn a_static_model_is_kept_alive_refreshed_in_place_and_reset() {
    let dir = folder();
    let mut saves = open(&dir);
    saves.save("without").unwrap();
    saves.static_model(STATS).unwrap().lock().kills = 4;
    saves.save("with").unwrap();

    let stats = saves.static_model(STATS).unwrap();
    stats.lock().kills = 9;
    saves.load("with").unwrap();
    assert_eq!(stats.lock().kills, 4);
    saves.load("without").unwrap();
    assert_eq!(stats.lock().kills, 0);
    assert!(stats.ptr_eq(&saves.static_model(STATS).unwrap()));
}

#[test]
fn a_locked_static_model_is_an_error_and_no_deadlock() {
    let dir = folder();
    let mut saves = open(&dir);
    let stats = saves.static_model(STATS).unwrap();
    save_gold(&mut saves, "quick", 1);
    saves.put(GOLD, &2).unwrap();

    let _guard = stats.lock();
    assert_says(saves.save("quick").unwrap_err(), &["stats", "locked"]);
    assert!(matches!(
        saves.load("quick"),
        Err(Error::Runtime(RuntimeError::Locked { .. }))
    ));
    assert_eq!((saves.get(GOLD).unwrap(), gold_in(&dir, "quick")), (2, 1));
}

#[test]
fn a_value_is_read_from_a_slot_without_the_rest_of_the_file() {
    let dir = folder();
    let mut saves = open(&dir);
    let noise: Vec<u64> = (0..20_000_u64)
        .map(|n| n.wrapping_mul(0x9e37_79b9_7f4a_7c15))
        .collect();
    for name in ["before", "zafter"] {
        saves.put(Key::new(name), &noise).unwrap();
    }
    saves.static_model(STATS).unwrap().lock().kills = 4;
    assert!(saves.save("quick").unwrap().size > 300_000);

    let (disk, mut saves) = Disk::open(&dir);
    assert_eq!(
        saves
            .peek("quick", STATS)
            .wait()
            .unwrap()
            .unwrap()
            .value
            .kills,
        4
    );
    let asked: u64 = disk
        .reads()
        .iter()
        .map(|range| range.end - range.start)
        .sum();
    assert!(asked < 5_000, "{:?}", disk.reads());
    assert!(!saves.contains(STATS));

    assert!(saves.peek("quick", GOLD).wait().unwrap().is_none());
    assert!(saves.peek("other", GOLD).wait().unwrap_err().is_missing());
    const RENAMED: Key<Stats> = Key::new("tally");
    saves.register().migrations().rename_type("stats", "tally");
    assert_eq!(
        saves
            .peek("quick", RENAMED)
            .wait()
            .unwrap()
            .unwrap()
            .value
            .kills,
        4
    );
}

#[test]
fn the_header_has_what_a_menu_shows_and_a_load_goes_on_from_it() {
    let dir = folder();
    let mut saves = open(&dir);
    let pass = stop_clock(&mut saves);
    let info = saves.info_mut();
    (info.title, info.level, info.game_version) = ("Act 1".into(), "mill".into(), "1.2".into());
    pass(90);
    saves.save(SaveRequest::quick()).unwrap();
    saves
        .save(SaveRequest::slot("named").with_title("Before the boss"))
        .unwrap();
    let playthrough = saves.playthrough();

    let mut saves = open(&dir);
    let pass = stop_clock(&mut saves);
    let listed = saves.slots().list().wait().unwrap();
    let shown: Vec<_> = listed
        .iter()
        .flat_map(|slot| &slot.header)
        .map(|it| (&*it.title, it.kind, &*it.game_version))
        .collect();
    assert_eq!(
        shown,
        [
            ("Before the boss", SaveKind::Manual, "1.2"),
            ("Act 1", SaveKind::Quick, "1.2")
        ]
    );

    pass(500);
    saves.load(LoadRequest::quick()).unwrap();
    pass(10);
    assert_eq!(saves.play_time(), Duration::from_secs(100));
    assert_eq!(
        (saves.playthrough(), &*saves.info().level),
        (playthrough, "mill")
    );
}

#[test]
fn any_name_is_a_slot_of_its_own_inside_the_folder() {
    let outer = folder();
    let dir = outer.path().join("saves");
    let mut names = ["a:b", "a/b", "..", "CON", "Сохранение", "Save", "save"];
    names.sort_unstable();
    let mut saves = open(&dir);
    for (gold, name) in (0..).zip(names) {
        save_gold(&mut saves, name, gold);
    }
    assert_eq!(slot_names(&mut saves), names);
    assert!(
        (0..)
            .zip(names)
            .all(|(gold, name)| gold_in(&dir, name) == gold)
    );
    assert!(files(&outer).keys().all(|path| path.parent() == Some(&dir)));
}

#[test]
fn a_new_game_keeps_nothing_of_the_game_before() {
    let dir = folder();
    let mut saves = open(&dir);
    plug_in(&mut saves, optional("mod"), b"carried");
    saves.put(GOLD, &7).unwrap();
    saves.static_model(STATS).unwrap().lock().kills = 4;
    saves.save("old").unwrap();

    let mut saves = open(&dir);
    let pass = stop_clock(&mut saves);
    saves.load("old").unwrap();
    let (stats, playthrough) = (saves.static_model(STATS).unwrap(), saves.playthrough());
    let shop = plug_in(&mut saves, optional("shop"), b"stock");
    pass(60);
    saves.load(LoadRequest::new_game()).unwrap();

    assert!(!saves.contains(GOLD) && shop.lock().payload.is_empty());
    assert_eq!((stats.lock().kills, saves.play_time()), (0, Duration::ZERO));
    assert_ne!(saves.playthrough(), playthrough);
    saves.save("new").unwrap();
    let stored = saves.load("new").unwrap().header.versions.contributors;
    assert_eq!(stored.keys().collect::<Vec<_>>(), ["shop"]);
}

#[test]
fn bytes_are_a_save_file_and_need_no_folder() {
    let dir = folder();
    let mut saves = open(&dir);
    saves.put(GOLD, &5).unwrap();
    let bytes = saves.save(SaveRequest::bytes()).unwrap().bytes;
    assert!(files(&dir).is_empty());

    let mut saves = open(&dir);
    assert!(
        saves
            .load(LoadRequest::bytes(bytes[..bytes.len() - 1].to_vec()))
            .unwrap_err()
            .is_damaged()
    );
    saves.load(LoadRequest::bytes(bytes.clone())).unwrap();
    std::fs::write(dir.path().join("copied.sav"), bytes).unwrap();
    assert_eq!((saves.get(GOLD).unwrap(), gold_in(&dir, "copied")), (5, 5));
}

#[test]
fn a_checkpoint_can_be_rolled_back_to_until_it_is_dropped() {
    let dir = folder();
    let mut saves = open(&dir);
    let shop = plug_in(&mut saves, optional("shop"), b"full");
    saves.put(GOLD, &5).unwrap();
    saves.save(SaveRequest::checkpoint("door")).unwrap();
    for _ in 0..2 {
        saves.put(GOLD, &0).unwrap();
        shop.lock().payload.clear();
        saves.load(LoadRequest::checkpoint("door")).unwrap();
        assert_eq!(
            (saves.get(GOLD).unwrap(), &*shop.lock().payload),
            (5, &b"full"[..])
        );
    }
    assert!(files(&dir).is_empty());
    assert!(saves.drop_checkpoint("door"));
    assert!(matches!(
        saves.load(LoadRequest::checkpoint("door")),
        Err(Error::NoCheckpoint { .. })
    ));
}

#[test]
fn a_player_who_joins_after_a_load_and_a_save_gets_their_state_once() {
    let dir = folder();
    let mut saves = with_heroes(open(&dir));
    let _ada = join(&mut saves, "ada", 12);
    saves.save("first").unwrap();

    let mut saves = with_heroes(open(&dir));
    saves.load("first").unwrap();
    saves.save("second").unwrap();

    let mut saves = with_heroes(open(&dir));
    saves.load("second").unwrap();
    let ada = join(&mut saves, "ada", 1);
    assert_eq!(ada.lock().level, 12);
    ada.lock().level = 13;
    saves.tick();
    saves.save("third").unwrap();
    assert_eq!(ada.lock().level, 13);
}

#[test]
fn a_sensitive_payload_stays_sensitive_while_it_is_carried() {
    let dir = folder();
    let mut saves = open(&dir);
    plug_in(
        &mut saves,
        optional("login").with_exposure(Exposure::Sensitive),
        b"token",
    );
    saves.save("quick").unwrap();

    let mut saves = open(&dir);
    saves.load("quick").unwrap();
    saves.save("quick").unwrap();
    // Today's descriptor no longer asks for it.
    plug_in(&mut saves, optional("login"), b"").lock().refuses = true;
    let error = saves.load("quick").unwrap_err();
    assert!(!format!("{error} {error:?}").contains("nonsense"));
    assert_says(error, &["login"]);
}

#[test]
fn saves_can_move_to_another_thread() {
    fn assert_send<T: Send>() {}
    assert_send::<Saves<savestone::hecs::Hecs>>();
}
