use std::time::Duration;

use savestone_runtime::*;
use savestone_serial::{Code, Key};

use crate::rig::*;

#[test]
fn hooks_run_in_order_and_models_are_cached() {
    let mut rig = Rig::new();
    let _a = rig.add("a", 1);
    let (game, report) = rig.save();
    assert_eq!((report.collected, report.processed), (1, 1));
    assert_eq!(
        rig.hooks(),
        "init_new a, pre_save a, capture a, post_save a"
    );
    rig.save();
    assert_eq!(rig.hooks(), "pre_save a, capture a, post_save a");
    rig.load(&game);
    assert_eq!(
        rig.hooks(),
        "init_from_record a, pre_load a, restore a, post_load a"
    );
    rig.load(&saved(&[]));
    assert_eq!(rig.hooks(), "init_new a, reset a");
}

#[test]
fn a_record_without_an_object_waits_and_is_carried() {
    let mut rig = Rig::new();
    assert_eq!(rig.load(&saved(&[("a", 1)])).deferred, 1);
    assert_eq!(rig.hooks(), "init_from_record a, init_without_object a");
    assert_eq!(gold_in(&rig.save().0, "a"), Some(1));
}

#[test]
fn higher_priorities_load_first_and_detached_models_last() {
    let mut rig = Rig::new();
    rig.listed.lock().push(Object::detached("a", "chest"));
    let chests = [("b", i32::MIN), ("d", 0), ("c", 0), ("e", 5)].map(|(name, priority)| {
        let chest = rig.add(name, 1);
        chest.lock().priority = priority;
        chest
    });
    let game = rig.save().0;
    rig.load(&game);
    let hooks = rig.hooks();
    let order: String = hooks
        .split(", ")
        .filter_map(|hook| hook.strip_prefix("restore "))
        .collect();
    assert_eq!(order, "ecdba");
    drop(chests);
}

#[test]
fn a_record_that_is_not_persistent_stays_in_memory_only() {
    let mut rig = Rig::new();
    let a = rig.add("a", 1);
    a.lock().fleeting = true;
    assert_eq!(gold_in(&rig.save().0, "a"), None);
    assert!(rig.manager.has_record(RecordType::Collected, "a"));
}

#[test]
fn a_model_that_took_a_signal_waits_for_it() {
    let mut rig = Rig::new();
    let a = rig.add("a", 1);
    a.lock().signals = true;
    rig.manager.start_save(None);
    assert!(rig.frame().is_none() && rig.frame().is_none());
    a.lock().signal.take().unwrap().send();
    let game = unpack(rig.frame().unwrap()).0;
    rig.start_restore(&game, Tolerance::Strict).unwrap();
    assert!(rig.frame().is_none());
    a.lock().signal.take().unwrap().send();
    assert_eq!(rig.frame().unwrap().report.processed, 1);
}

#[test]
fn a_model_times_out_by_default_or_by_its_own_limit_and_keeps_its_record() {
    for (own, seconds) in [(None, 10), (Some(Duration::from_secs(30)), 30)] {
        let mut rig = Rig::new();
        let a = rig.add("a", 1);
        rig.save();
        *a.lock() = Chest {
            name: "a".into(),
            gold: 2,
            busy: true,
            timeout: own,
            ..Chest::default()
        };
        rig.manager.start_save(None);
        rig.frame();
        *rig.now.lock() = Duration::from_secs(seconds - 1);
        assert!(rig.frame().is_none());
        *rig.now.lock() = Duration::from_secs(seconds);
        let (game, report) = unpack(rig.frame().unwrap());
        assert_eq!(
            (kinds(&report), gold_in(&game, "a")),
            (vec![FailureKind::TimedOut], Some(1))
        );
        let message = report.failed[0].to_string();
        assert!(
            message.contains("\"a\"") && message.contains("raise its timeout"),
            "{message}"
        );
    }
}

#[test]
fn a_failed_load_tells_the_object_and_the_next_save_warns() {
    let mut rig = Rig::new();
    let a = rig.add("a", 0);
    a.lock().busy = true;
    assert_eq!(
        kinds(&rig.load(&saved(&[("a", 7)]))),
        [FailureKind::NeedsFrame]
    );
    assert_eq!(a.lock().failure, Some(FailureKind::NeedsFrame));
    a.lock().busy = false;
    assert_eq!(rig.save().1.notes.count_code(Code::NOT_LOADED), 1);
    assert!(rig.save().1.notes.is_clean());
}

#[test]
fn a_panic_in_any_hook_fails_only_its_model() {
    for hook in [
        "init_new",
        "pre_save",
        "capture",
        "post_save",
        "init_from_record",
        "pre_load",
        "restore",
        "post_load",
    ] {
        let mut rig = Rig::new();
        let (a, _b) = (rig.add("a", 1), rig.add("b", 1));
        a.lock().panics_in = hook;
        let mut report = rig.save().1;
        report.append(rig.load(&saved(&[("a", 2), ("b", 2)])));
        assert_eq!(
            (kinds(&report), report.processed),
            (vec![FailureKind::Hook], 3),
            "{hook}"
        );
    }
}

#[test]
fn records_migrate_and_a_gap_or_a_newer_version_refuses_the_load() {
    let (old, mut rig) = (
        saved(&[("a", 2)]),
        Rig::with_key(Key::new("chest").with_version(2)),
    );
    let a = rig.add("a", 0);
    assert!(
        rig.try_load(&old, Tolerance::Strict)
            .unwrap_err()
            .to_string()
            .contains("\"a\"")
    );
    rig.manager
        .register()
        .migrations()
        .step("chest", 1, |gold: u32| gold * 100);
    rig.load(&old);
    assert_eq!(a.lock().gold, 200);

    let mut preparation = Rig::new()
        .manager
        .prepare(rig.save().0, Tolerance::Strict, Depth::Live);
    preparation.advance(0).unwrap();
    assert!(preparation.advance(9).unwrap_err().is_too_new());
    assert!(preparation.finish().is_err());
}

#[test]
fn a_spent_budget_does_one_chunk_in_each_tick() {
    let mut rig = Rig::new();
    (
        rig.manager.settings_mut().budget,
        rig.manager.settings_mut().chunk_size,
    ) = (Duration::ZERO, 2);
    let _chests = ["a", "b", "c", "d", "e"].map(|name| rig.add(name, 1));
    rig.manager.start_save(None);
    let mut done = Vec::new();
    while let Step::Working(_, progress) = rig.manager.tick(&mut Host::default(), Pace::Frame) {
        done.push(progress.done);
    }
    assert_eq!(done, [2, 4]);
}

#[test]
fn cancelling_a_save_writes_nothing_and_a_load_lists_what_was_left() {
    let mut rig = Rig::new();
    let a = rig.add("a", 1);
    a.lock().busy = true;
    let save = rig.manager.start_save(None);
    rig.frame();
    assert!(rig.manager.cancel(&mut Host::default(), save));
    assert!(matches!(rig.run(save), Err(RuntimeError::Cancelled)));
    assert!(!rig.manager.has_record(RecordType::Collected, "a"));

    let game = saved(&[("a", 5)]);
    let load = rig
        .manager
        .start_load(Selection::all_models(), Some(&game))
        .unwrap();
    rig.frame();
    assert!(rig.manager.cancel(&mut Host::default(), load));
    assert_eq!(
        kinds(&rig.run(load).unwrap().report),
        [FailureKind::Cancelled]
    );

    let restore = rig.start_restore(&game, Tolerance::Strict).unwrap();
    rig.frame();
    assert!(!rig.manager.cancel(&mut Host::default(), restore));
}
