use std::time::Duration;

use savestone_runtime::*;
use savestone_serial::Key;

use crate::rig::*;

#[derive(Default, serde::Serialize, serde::Deserialize)]
struct Meta {
    deaths: u32,
    #[serde(skip)]
    hooks: Vec<&'static str>,
}

impl StaticModel for Meta {
    fn init_new(&mut self) {
        self.hooks.push("new");
    }
    fn init_from_record(&mut self) {
        self.hooks.push("record");
    }
    fn pre_load(&mut self) {
        self.hooks.push("pre_load");
    }
    fn post_load(&mut self) {
        self.hooks.push("post_load");
    }
    fn pre_save(&mut self) {
        self.hooks.push("pre_save");
    }
    fn post_save(&mut self) {
        self.hooks.push("post_save");
    }
}

const META: Key<Meta> = Key::new("a");

fn played(key: Key<Meta>) -> (Rig, Shared<Meta>) {
    let mut rig = Rig::new();
    let meta = rig.manager.static_model(key).unwrap();
    meta.lock().deaths = 3;
    (rig, meta)
}

#[test]
fn it_is_written_refreshed_in_place_and_reset_beside_an_object_of_its_name() {
    let (mut rig, meta) = played(META);
    let _a = rig.add("a", 9);
    assert!(rig.manager.static_model(META).unwrap().ptr_eq(&meta));
    let game = rig.save().0;
    assert_eq!(meta.lock().hooks, ["new", "pre_save", "post_save"]);
    meta.lock().deaths = 4;
    let report = rig.load(&game);
    assert_eq!(
        (report.static_models, report.processed, meta.lock().deaths),
        (1, 1, 3)
    );
    assert_eq!(meta.lock().hooks, ["record", "pre_load", "post_load"]);
    rig.load(&saved(&[]));
    assert_eq!(meta.lock().hooks, ["new"]);
    assert_eq!(meta.lock().deaths, 0);
}

#[test]
fn it_is_saved_on_request_and_carried_when_not_requested() {
    let ((mut rig, _meta), mut other) = (played(META), Rig::new());
    rig.manager.save_static_model(META).unwrap();
    assert_eq!(
        other.load(&rig.manager.save_game().unwrap()).static_models,
        0
    );
    let mut third = Rig::new();
    third.load(&other.save().0);
    assert_eq!(third.manager.get(META, None).unwrap().deaths, 3);
}

#[test]
fn they_take_one_tick_whatever_the_budget_and_are_not_counted_as_collected() {
    let mut rig = Rig::new();
    let settings = rig.manager.settings_mut();
    (settings.budget, settings.timeout, settings.chunk_size) = (Duration::ZERO, Duration::ZERO, 1);
    let _models = ["a", "b", "c"].map(|name| rig.manager.static_model(Key::<Meta>::new(name)));
    rig.manager.start_save(None);
    let (game, saved) = unpack(rig.frame().unwrap());
    rig.start_restore(&game, Tolerance::Strict).unwrap();
    for report in [saved, rig.frame().unwrap().report] {
        assert!(report.is_complete());
        assert_eq!(
            (report.static_models, report.collected, report.processed),
            (3, 0, 0)
        );
    }
}

#[test]
fn put_and_get_see_the_live_model() {
    let (mut rig, meta) = played(META);
    let mut copy = rig.manager.get(META, None).unwrap();
    copy.deaths += 1;
    rig.manager.put(META, &copy).unwrap();
    assert_eq!(meta.lock().deaths, 4);
}

#[test]
fn a_record_that_does_not_fit_names_its_type_once() {
    let mut rig = Rig::new();
    rig.manager.put(Key::new("gold"), &300).unwrap();
    let error = rig.manager.get(Key::<u8>::new("gold"), None).unwrap_err();
    let start = "\"gold\" could not be read as version 1: the saved number 300";
    assert!(error.to_string().starts_with(start), "{error}");

    let mut patched = Rig::with_key(Key::new("chest").with_version(2));
    let error = patched.try_load(&saved(&[("a", 1)]), Tolerance::Strict);
    let message = error.unwrap_err().to_string();
    let start = "the record \"a\", a \"chest\", could not be read: no migration";
    assert!(message.starts_with(start), "{message}");
}

#[test]
fn a_held_lock_is_an_error_and_not_a_deadlock() {
    let (mut rig, meta) = played(META);
    let _guard = meta.lock();
    assert_eq!(rig.save().1.failed[0].record_type, RecordType::Static);
    assert!(matches!(
        rig.try_load(&saved(&[]), Tolerance::Strict),
        Err(RuntimeError::Locked { .. })
    ));
}

#[test]
fn one_that_a_load_of_models_could_not_refresh_keeps_its_record() {
    let ((mut newer, _newer), (mut rig, _meta)) = (played(META.with_version(2)), played(META));
    rig.manager
        .set_save_game(&newer.save().0, Retention::KeepAll)
        .unwrap();
    let id = rig
        .manager
        .start_load(Selection::all_models(), None)
        .unwrap();
    assert_eq!(kinds(&rig.run(id).unwrap().report), [FailureKind::Record]);
    assert!(rig.save().1.notes.has_warnings());
    assert!(rig.manager.get(META, None).err().unwrap().is_too_new());
}

#[test]
fn a_part_of_all_models_brings_it_back() {
    let (mut rig, meta) = played(META);
    let part = rig.save_part(Some(Selection::all_models())).0;
    meta.lock().deaths = 9;
    let id = rig
        .manager
        .start_load(Selection::all_models(), Some(&part))
        .unwrap();
    rig.run(id).unwrap();
    assert_eq!(meta.lock().deaths, 3);
}

#[test]
fn retention_decides_which_models_outlast_their_save_game() {
    for (retention, expected) in [
        (Retention::default(), [false; 3]),
        (Retention::RemoveMissing, [true, false, false]),
        (Retention::KeepAll, [true; 3]),
    ] {
        let (mut rig, meta) = played(META);
        let _chests = (rig.add("a", 1), rig.add("b", 1));
        rig.save();
        rig.manager
            .set_save_game(&saved(&[("a", 2)]), retention)
            .unwrap();
        let [a, b] = ["a", "b"].map(|key| rig.manager.has_cached_model(&key.into()));
        assert_eq!(
            [a, b, rig.manager.static_model(META).unwrap().ptr_eq(&meta)],
            expected
        );
        rig.manager.clear_save_game(retention).unwrap();
        assert!(!rig.manager.has_record(RecordType::Collected, "a"));
    }
}

/// Collects one chest for each death, and notes the hooks that have run when a save asks.
struct Graves(Shared<Meta>, [Shared<Chest>; 3]);

impl Collector<NoWorld> for Graves {
    fn collect(
        &mut self,
        purpose: Purpose,
        _: &Host<'_, NoWorld>,
        objects: &mut Vec<Object<NoWorld>>,
    ) {
        let mut meta = self.0.lock();
        meta.hooks
            .extend((purpose == Purpose::Save).then_some("collect"));
        objects.extend(self.1[..meta.deaths as usize].iter().map(Object::shared));
    }
}

#[test]
fn it_is_written_and_refreshed_before_collectors_run() {
    for is_whole in [true, false] {
        let (mut rig, meta) = played(META);
        let graves = ["x", "y", "z"].map(|name| chest(name, 1));
        rig.manager.add_collector(Graves(meta.clone(), graves));
        let game = rig.save().0;
        assert_eq!(
            meta.lock().hooks,
            ["new", "pre_save", "post_save", "collect"]
        );
        meta.lock().deaths = 0;
        let load = if is_whole {
            rig.start_restore(&game, Tolerance::Strict)
        } else {
            rig.manager.start_load(Selection::all_models(), None)
        };
        let report = rig.run(load.unwrap()).unwrap().report;
        assert_eq!(
            (report.collected, report.processed),
            (3, 3),
            "whole: {is_whole}"
        );
    }
}

#[test]
fn the_manager_does_not_own_it_and_a_new_request_reads_its_record() {
    let (mut rig, meta) = played(META);
    rig.save();
    meta.lock().deaths = 4;
    drop(meta);
    assert_eq!(rig.save().1.static_models, 0);
    let meta = rig.manager.static_model(META).unwrap();
    assert_eq!(meta.lock().deaths, 3);
    assert_eq!(meta.lock().hooks, ["record", "pre_load", "post_load"]);
}

#[test]
fn a_record_of_another_name_and_version_is_migrated() {
    let (mut old, mut rig) = (Rig::new(), Rig::new());
    old.manager.put(Key::<u32>::new("deaths"), &5).unwrap();
    let migrations = rig.manager.register().migrations();
    migrations.rename_type("deaths", "a");
    migrations.step("a", 1, |deaths: u32| Meta {
        deaths,
        hooks: Vec::new(),
    });
    let meta = rig.manager.static_model(META.with_version(2)).unwrap();
    rig.load(&old.save().0);
    assert_eq!(meta.lock().deaths, 5);
}

#[test]
fn one_that_retention_drops_stays_valid_but_is_no_longer_loaded() {
    for (retention, deaths) in [(Retention::Reset, 4), (Retention::RemoveMissing, 3)] {
        let (mut rig, meta) = played(META);
        let game = rig.save().0;
        meta.lock().deaths = 4;
        rig.manager.set_save_game(&game, retention).unwrap();
        rig.load(&game);
        assert_eq!(meta.lock().deaths, deaths);
    }
}

#[test]
fn one_that_retention_drops_is_no_longer_saved() {
    for (retention, deaths) in [(Retention::Reset, 3), (Retention::KeepAll, 4)] {
        let ((mut rig, meta), mut other) = (played(META), Rig::new());
        let game = rig.save().0;
        rig.manager.set_save_game(&game, retention).unwrap();
        meta.lock().deaths = 4;
        other.load(&rig.save().0);
        assert_eq!(other.manager.get(META, None).unwrap().deaths, deaths);
    }
}

#[test]
fn clearing_the_save_game_keeps_models_only_with_keep_all() {
    for retention in [
        Retention::Reset,
        Retention::RemoveMissing,
        Retention::KeepAll,
    ] {
        let (mut rig, meta) = played(META);
        let _a = rig.add("a", 1);
        rig.save();
        rig.manager.clear_save_game(retention).unwrap();
        assert!(!rig.manager.has_record(RecordType::Static, "a"));
        let kept = [
            rig.manager.has_cached_model(&"a".into()),
            rig.manager.static_model(META).unwrap().ptr_eq(&meta),
        ];
        assert_eq!(kept, [retention == Retention::KeepAll; 2]);
    }
}
