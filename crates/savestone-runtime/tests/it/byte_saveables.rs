use savestone_runtime::*;
use savestone_serial::{BoxError, ByteSaveable, Done, ImportReport, SaveIdentity, SaveTiming};

use crate::rig::*;

#[derive(Default)]
struct Stash {
    items: Vec<u8>,
    version: u32,
    opts_out: bool,
    timing: SaveTiming,
    priority: i32,
    saving: Option<Done<Vec<u8>>>,
    loading: Option<Done<()>>,
    holds_loads: bool,
}

impl ByteSaveable for Stash {
    fn save_to_bytes(&self) -> Result<Vec<u8>, BoxError> {
        Ok(self.items.clone())
    }
    fn load_from_bytes(&mut self, bytes: &[u8], report: &mut ImportReport) -> Result<(), BoxError> {
        self.items = bytes.to_vec();
        report.count_skipped(1);
        Ok(())
    }
    fn save_identity(&self) -> Option<SaveIdentity> {
        Some(SaveIdentity::new("Stash"))
    }
    fn save_version(&self) -> u32 {
        self.version
    }
    fn should_save_bytes(&self) -> bool {
        !self.opts_out
    }
    fn save_timing(&self) -> SaveTiming {
        self.timing
    }
    fn begin_save_to_bytes(&mut self, done: Done<Vec<u8>>) {
        self.saving = Some(done);
    }
    fn begin_load_from_bytes(&mut self, bytes: &[u8], done: Done<()>) {
        self.items = bytes.to_vec();
        if self.holds_loads {
            self.loading = Some(done);
        } else {
            done.finish(Ok(()));
        }
    }
    fn load_priority(&self) -> i32 {
        self.priority
    }
}

fn rig_with(stash: Stash) -> (Rig, Shared<Stash>) {
    let (mut rig, stash) = (Rig::new(), Shared::new(stash));
    rig.register(&stash, RegisterOptions::default());
    (rig, stash)
}

#[test]
fn it_needs_no_model_and_may_opt_out() {
    let (mut rig, stash) = rig_with(Stash {
        items: vec![1],
        ..Stash::default()
    });
    let game = rig.save().0;
    stash.lock().items.clear();
    assert_eq!(rig.load(&game).notes.skipped(), 1);
    assert_eq!(stash.lock().items, [1]);
    assert!(rig.manager.has_record(RecordType::Collected, "World.Stash"));
    stash.lock().opts_out = true;
    rig.save();
    assert!(!rig.manager.has_record(RecordType::Collected, "World.Stash"));
}

#[test]
fn an_asynchronous_one_is_awaited_until_it_answers_or_is_given_up() {
    let (mut rig, stash) = rig_with(Stash {
        timing: SaveTiming::Asynchronous,
        ..Stash::default()
    });
    assert_eq!(kinds(&rig.save().1), [FailureKind::NeedsFrame]);
    assert!(!stash.lock().saving.take().unwrap().is_awaited());
    rig.manager.start_save(None);
    assert!(rig.frame().is_none());
    stash.lock().saving.take().unwrap().finish(Ok(vec![4]));
    let game = unpack(rig.frame().unwrap()).0;
    rig.load(&game);
    assert_eq!(stash.lock().items, [4]);
}

#[test]
fn a_newer_record_is_neither_loaded_nor_overwritten() {
    let (mut rig, stash) = rig_with(Stash {
        version: 2,
        ..Stash::default()
    });
    let game = rig.save().0;
    stash.lock().version = 1;
    assert!(
        rig.try_load(&game, Tolerance::Strict)
            .unwrap_err()
            .is_too_new()
    );
    let mut report = rig.save().1;
    assert_eq!(kinds(&report), [FailureKind::Record]);
    assert!(RuntimeError::Model(Box::new(report.failed.remove(0))).is_too_new());
}

#[test]
fn an_asynchronous_load_holds_up_lower_priorities_and_may_fail() {
    for (priority, loaded_meanwhile) in [(1, 0), (-1, 1)] {
        let (mut rig, stash) = rig_with(Stash {
            priority,
            holds_loads: true,
            ..Stash::default()
        });
        let a = rig.add("a", 1);
        let game = rig.save().0;
        stash.lock().timing = SaveTiming::Asynchronous;
        rig.start_restore(&game, Tolerance::Strict).unwrap();
        assert!(rig.frame().is_none());
        assert_eq!(a.lock().loads, loaded_meanwhile);
        let done = stash.lock().loading.take().unwrap();
        done.finish(Err("mouldy".into()));
        let report = rig.frame().unwrap().report;
        assert_eq!(kinds(&report), [FailureKind::Hook]);
        assert!(report.failed[0].to_string().contains("mouldy"));
        assert_eq!(a.lock().loads, 1);
    }
}
