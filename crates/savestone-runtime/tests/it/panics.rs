//! A panic in the game's code is reported, and costs no record.

use savestone_runtime::*;
use savestone_serial::{Code, Key, ObjectDescription};

use crate::rig::*;

/// Collects its chest until it is broken.
struct Brittle(Shared<Chest>, Shared<bool>);

impl Collector<NoWorld> for Brittle {
    fn collect(&mut self, _: Purpose, _: &Host<'_, NoWorld>, objects: &mut Vec<Object<NoWorld>>) {
        let is_broken = *self.1.lock();
        assert!(!is_broken, "snapped");
        objects.push(Object::shared(&self.0));
    }
    fn has_new_objects(&mut self, _: &Host<'_, NoWorld>) -> bool {
        panic!("snapped")
    }
}

/// Collects its chest, but not for a load while it is broken, and never has news.
struct BrittleInLoads(Shared<Chest>, Shared<bool>);

impl Collector<NoWorld> for BrittleInLoads {
    fn collect(
        &mut self,
        purpose: Purpose,
        _: &Host<'_, NoWorld>,
        objects: &mut Vec<Object<NoWorld>>,
    ) {
        let is_broken = *self.1.lock();
        assert!(purpose == Purpose::Save || !is_broken, "snapped");
        objects.push(Object::shared(&self.0));
    }
    fn has_new_objects(&mut self, _: &Host<'_, NoWorld>) -> bool {
        false
    }
}

fn is_panic(cause: &RuntimeError) -> bool {
    matches!(cause, RuntimeError::Panicked { message, .. } if message == "snapped")
}

fn assert_one_panic(report: &ProcessReport, kind: FailureKind) {
    assert_eq!(kinds(report), [kind]);
    assert!(is_panic(&report.failed[0].cause), "{report:?}");
}

#[test]
fn a_collector_that_panics_is_reported_and_its_records_are_kept_for_later() {
    let (mut rig, b, is_broken) = (Rig::new(), chest("b", 0), Shared::new(true));
    let a = rig.add("a", 0);
    rig.manager
        .add_collector(Brittle(b.clone(), is_broken.clone()));
    let report = rig.load(&saved(&[("a", 7), ("b", 8)]));
    assert_one_panic(&report, FailureKind::Collection);
    a.lock().gold += 2;
    let (game, report) = rig.save();
    assert_one_panic(&report, FailureKind::Collection);
    assert_eq!(
        ["a", "b"].map(|key| gold_in(&game, key)),
        [Some(9), Some(8)]
    );
    assert!(is_panic(
        &rig.manager.check_keys(&mut Host::default()).unwrap_err()
    ));
    *is_broken.lock() = false;
    rig.frame();
    assert_eq!(b.lock().gold, 8);
}

#[test]
fn a_collector_that_panics_only_in_loads_lets_no_save_replace_its_records() {
    let (mut rig, b, is_broken) = (Rig::new(), chest("b", 0), Shared::new(true));
    let _a = rig.add("a", 0);
    let brittle = rig
        .manager
        .add_collector(BrittleInLoads(b.clone(), is_broken.clone()));
    rig.load(&saved(&[("a", 7), ("b", 8)]));
    for part in [
        None,
        Some(Selection::collector(brittle)),
        Some(Selection::objects([Object::shared(&b)])),
    ] {
        let report = rig.save_part(part).1;
        assert_eq!(gold_in(&rig.manager.save_game().unwrap(), "b"), Some(8));
        assert_eq!(kinds(&report), [FailureKind::Collection]);
        let message = report.failed[0].to_string();
        assert!(
            message.contains("\"b\"") && message.contains("snapped"),
            "{message}"
        );
    }
    *is_broken.lock() = false;
    let (game, report) = rig.save();
    assert!(report.is_complete(), "{report:?}");
    assert_eq!((b.lock().gold, gold_in(&game, "b")), (8, Some(8)));
}

#[test]
fn a_collector_that_recovers_gets_its_records_in_the_next_frame() {
    for is_whole in [true, false] {
        let (mut rig, b, is_broken) = (Rig::new(), chest("b", 0), Shared::new(false));
        // The rig's own collector has news in every frame, which would hide a lapse.
        rig.manager = Manager::new();
        let factory = Rig::factory(Key::new("chest"), &rig.log);
        rig.manager.register().model(factory).unwrap();
        rig.manager
            .add_collector(BrittleInLoads(b.clone(), is_broken.clone()));
        rig.save();
        rig.frame();

        *is_broken.lock() = true;
        let game = saved(&[("b", 8)]);
        let load = if is_whole {
            rig.start_restore(&game, Tolerance::Strict)
        } else {
            rig.manager.start_load(Selection::all_models(), Some(&game))
        };
        rig.run(load.unwrap()).unwrap();
        rig.frame();
        *is_broken.lock() = false;
        rig.frame();
        assert_eq!(b.lock().gold, 8, "whole: {is_whole}");
    }
}

#[test]
fn an_object_that_panics_over_its_key_fails_alone() {
    struct Nameless;
    impl Saveable for Nameless {
        fn describe(&self) -> ObjectDescription {
            panic!("snapped")
        }
    }

    let (mut rig, nameless) = (Rig::new(), Shared::new(Nameless));
    let _a = rig.add("a", 1);
    rig.register(&nameless, RegisterOptions::default());
    let (game, report) = rig.save();
    assert_one_panic(&report, FailureKind::Collection);
    assert_eq!(gold_in(&game, "a"), Some(1));
}

#[test]
fn a_panic_in_on_loaded_is_reported_and_the_load_stands() {
    let (mut rig, a) = (Rig::new(), chest("a", 0));
    rig.load(&saved(&[("a", 7)]));
    rig.register(
        &a,
        RegisterOptions::default().on_loaded(|_| panic!("snapped")),
    );
    let report = rig.manager.take_arrivals().unwrap();
    assert_eq!(report.notes.count_code(Code::PANICKED), 1);
    assert_eq!(a.lock().gold, 7);
}

#[test]
fn a_selection_that_panics_fails_its_save_or_load() {
    let (mut rig, broken) = (Rig::new(), || Selection::keys(|_| panic!("snapped")));
    let a = rig.add("a", 1);
    rig.save();
    let save = rig.manager.start_save(Some(broken()));
    assert!(is_panic(&rig.run(save).unwrap_err()));
    let load = rig.manager.start_load(broken(), Some(&saved(&[("a", 7)])));
    assert!(is_panic(&rig.run(load.unwrap()).unwrap_err()));
    assert_eq!(a.lock().gold, 1);
}

#[test]
fn a_static_model_that_panics_keeps_its_previous_record() {
    #[derive(Default, serde::Serialize, serde::Deserialize)]
    struct Fuse(u32);
    impl StaticModel for Fuse {
        fn pre_save(&mut self) {
            assert!(self.0 < 2, "snapped");
        }
    }
    const FUSE: Key<Fuse> = Key::new("fuse");

    let (mut rig, mut other) = (Rig::new(), Rig::new());
    let fuse = rig.manager.static_model(FUSE).unwrap();
    fuse.lock().0 = 1;
    rig.save();
    fuse.lock().0 = 2;
    let (game, report) = rig.save();
    assert_one_panic(&report, FailureKind::Hook);
    other.load(&game);
    assert_eq!(other.manager.get(FUSE, None).unwrap().0, 1);
}
