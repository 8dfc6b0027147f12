use savestone_runtime::*;
use savestone_serial::{KeyProblem, KeyTrust};

use crate::rig::*;

#[test]
fn an_object_that_comes_late_or_replaces_another_gets_the_record_once() {
    let mut rig = Rig::new();
    rig.load(&saved(&[("a", 7)]));
    rig.save();
    for expected in [7, 8] {
        let a = rig.add("a", 0);
        rig.frame();
        assert_eq!(a.lock().gold, expected);
        a.lock().gold += 1;
        assert_eq!(gold_in(&rig.save().0, "a"), Some(expected + 1));
        assert_eq!(a.lock().loads, 1);
    }
}

#[test]
fn a_blocking_save_keeps_the_record_of_an_object_that_is_still_loading() {
    let mut rig = Rig::new();
    rig.load(&saved(&[("a", 7)]));
    let a = rig.add("a", 0);
    a.lock().busy = true;
    rig.frame();
    assert_eq!(gold_in(&rig.save().0, "a"), Some(7));
    a.lock().busy = false;
    rig.frame();
    assert_eq!(a.lock().gold, 7);
}

#[test]
fn a_save_over_frames_holds_the_objects_of_its_last_one() {
    let mut rig = Rig::new();
    let (slow, gone, lapsing) = (
        rig.add("slow", 1),
        rig.add("gone", 1),
        rig.add("lapsing", 1),
    );
    slow.lock().busy = true;
    rig.manager.start_save(None);
    rig.frame();
    drop(gone);
    let new = rig.add("new", 3);
    (slow.lock().busy, new.lock().busy, lapsing.lock().busy) = (false, true, true);
    assert!(rig.frame().is_none());
    new.lock().busy = false;
    assert!(rig.frame().is_none());
    lapsing.lock().busy = false;
    lapsing.lock().gold = 2;
    let (game, report) = unpack(rig.frame().unwrap());
    assert!(report.is_complete());
    assert_eq!(
        ["gone", "lapsing", "new"].map(|name| gold_in(&game, name)),
        [None, Some(2), Some(3)]
    );
}

#[test]
fn registering_loads_once_and_reports_it() {
    let (mut rig, a, told) = (Rig::new(), chest("a", 0), Shared::new(0));
    rig.load(&saved(&[("a", 7)]));
    let tell = told.clone();
    rig.register(
        &a,
        RegisterOptions::default().on_loaded(move |report| *tell.lock() += report.processed),
    );
    assert_eq!((*told.lock(), a.lock().gold), (1, 7));
    rig.register(&a, RegisterOptions::default());
    assert_eq!(a.lock().loads, 1);
    assert!(rig.manager.unregister_object(&Object::shared(&a)));
    a.lock().gold = 9;
    assert_eq!(gold_in(&rig.save().0, "a"), Some(7));
}

#[test]
fn on_loaded_waits_for_a_slow_load_and_hears_of_a_failed_one() {
    let (mut rig, a, told) = (Rig::new(), chest("a", 0), Shared::new(None));
    rig.load(&saved(&[("a", 7)]));
    a.lock().busy = true;
    let tell = told.clone();
    rig.register(
        &a,
        RegisterOptions::default().on_loaded(move |report| *tell.lock() = Some(kinds(report))),
    );
    rig.frame();
    assert_eq!(*told.lock(), None);
    *rig.now.lock() = rig.manager.settings().timeout;
    rig.frame();
    assert_eq!(*told.lock(), Some(vec![FailureKind::TimedOut]));
}

#[test]
fn an_object_registered_during_a_restore_or_while_locked_is_loaded_once() {
    let (mut rig, a, b) = (Rig::new(), chest("a", 0), chest("b", 0));
    let id = rig
        .start_restore(&saved(&[("a", 7), ("b", 8)]), Tolerance::Strict)
        .unwrap();
    for _ in 0..2 {
        rig.manager.tick(&mut Host::default(), Pace::Frame);
    }
    rig.register(&a, RegisterOptions::default());
    rig.run(id).unwrap();
    let guard = b.lock();
    rig.register(&b, RegisterOptions::default());
    drop(guard);
    rig.frame();
    assert_eq!((a.lock().loads, b.lock().loads), (1, 1));
}

#[test]
fn each_register_option_can_be_turned_off() {
    let (mut rig, on) = (Rig::new(), RegisterOptions::default);
    let game = saved(&[("a", 7), ("b", 7)]);
    rig.load(&game);
    let [a, b, kept, removed] = ["a", "b", "c", "d"].map(|name| chest(name, 0));
    rig.register(&a, on().skip_load_on_register().skip_saves());
    rig.register(&b, on().skip_loads());
    rig.register(&kept, on().keep_if_destroyed());
    rig.register(&removed, on());
    let objects = [kept, removed].map(|chest| Object::shared(&chest));
    assert_eq!(gold_in(&rig.save().0, "a"), Some(7));
    assert_eq!(
        objects.map(|object| rig.manager.is_registered(&object)),
        [true, false]
    );
    assert_eq!((a.lock().loads, b.lock().loads), (0, 1));
    rig.load(&game);
    assert_eq!((a.lock().loads, b.lock().loads), (1, 1));
}

#[test]
fn a_part_is_saved_and_loaded_without_the_rest() {
    let mut rig = Rig::new();
    let (a, b) = (rig.add("a", 1), chest("b", 2));
    rig.register(&b, RegisterOptions::default());
    let parts = [
        Selection::collector(rig.collector),
        Selection::objects([Object::shared(&a)]),
        Selection::keys(|key| key.as_str() == "a"),
    ];
    for part in parts {
        let game = rig.save_part(Some(part)).0;
        assert_eq!((gold_in(&game, "a"), gold_in(&game, "b")), (Some(1), None));
    }
    let source = saved(&[("a", 8), ("b", 9)]);
    let id = rig
        .manager
        .start_load(Selection::collector(CollectorId::REGISTERED), Some(&source));
    rig.run(id.unwrap()).unwrap();
    assert_eq!((a.lock().gold, b.lock().gold), (1, 9));
}

#[test]
fn two_objects_with_one_key_fail_and_the_key_check_lists_them() {
    let mut rig = Rig::new();
    let _chests = (rig.add("a", 1), rig.add("a", 2));
    let (game, report) = rig.save();
    assert!(
        matches!(&report.failed[0].cause, RuntimeError::DuplicateKey { first, second, .. } if first != second)
    );
    assert_eq!(gold_in(&game, "a"), None);
    let issues = rig.manager.check_keys(&mut Host::default()).unwrap();
    assert_eq!(
        issues[0].problem,
        KeyProblem::Untrusted(KeyTrust::NameBased)
    );
    assert!(matches!(issues[2].problem, KeyProblem::SameKeyAs(_)));
}

#[test]
fn a_key_that_is_shared_only_in_loads_lets_no_save_replace_its_record() {
    let (mut rig, twin) = (Rig::new(), chest("a", 0));
    let a = rig.add("a", 0);
    rig.register(&twin, RegisterOptions::default().skip_saves());
    rig.load(&saved(&[("a", 7)]));
    let (game, report) = rig.save();
    assert_eq!(gold_in(&game, "a"), Some(7));
    assert_eq!(kinds(&report), [FailureKind::Collection]);
    drop(twin);
    assert!(rig.save().1.is_complete());
    assert_eq!(a.lock().gold, 7);
}

#[test]
fn an_object_that_loads_leave_out_on_purpose_is_saved_over_its_record() {
    let (mut rig, a) = (Rig::new(), chest("a", 1));
    rig.register(&a, RegisterOptions::default().skip_loads());
    rig.load(&saved(&[("a", 7)]));
    let (game, report) = rig.save();
    assert!(report.is_complete());
    assert_eq!(gold_in(&game, "a"), Some(1));
}

/// Registers, saves, loads and fails `count` models. Returns the most that one was asked for its key.
fn register_load_and_fail(count: usize) -> u32 {
    let mut rig = Rig::new();
    let all = || (0..count).map(|index| chest(&index.to_string(), 1));
    let first: Vec<_> = all().collect();
    first
        .iter()
        .for_each(|chest| rig.register(chest, RegisterOptions::default()));
    let game = rig.save().0;
    drop(first);
    assert_eq!(rig.load(&game).deferred, count);
    let second: Vec<_> = all().collect();
    second
        .iter()
        .for_each(|chest| rig.register(chest, RegisterOptions::default()));
    assert_eq!(rig.manager.take_arrivals().unwrap().processed, count);
    second.iter().for_each(|chest| chest.lock().name.clear());
    rig.manager.settings_mut().budget = std::time::Duration::ZERO;
    assert_eq!(rig.save().1.failed.len(), count);
    let asked = second.iter().map(|chest| chest.lock().described.get());
    asked.max().unwrap()
}

#[test]
fn the_work_on_one_model_does_not_grow_with_their_number() {
    assert_eq!(register_load_and_fail(500), register_load_and_fail(5));
}

/// With a quadratic step of any kind, this would not end in any useful time.
#[test]
#[ignore = "is slow in a debug build: see docs/models.md"]
fn a_hundred_thousand_models_register_load_and_fail() {
    assert_eq!(register_load_and_fail(100_000), register_load_and_fail(5));
}
