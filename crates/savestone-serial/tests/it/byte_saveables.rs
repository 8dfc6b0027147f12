use std::thread;

use savestone_serial::{
    Actor, BoxError, ByteFailure, ByteSaveable, Code, Done, ImportReport, SaveKey, SaveTiming,
};

struct Stash(Vec<u8>);

impl ByteSaveable for Stash {
    fn save_to_bytes(&self) -> Result<Vec<u8>, BoxError> {
        Ok(self.0.clone())
    }

    fn load_from_bytes(&mut self, bytes: &[u8], report: &mut ImportReport) -> Result<(), BoxError> {
        if bytes.is_empty() {
            report.add_error(Code::CORRUPT, "stash", "no bytes");
            return Err("empty".into());
        }
        report.count_imported(bytes.len() as u64);
        self.0 = bytes.to_vec();
        Ok(())
    }
}

fn stash() -> Box<dyn ByteSaveable> {
    Box::new(Stash(vec![1, 2]))
}

#[test]
fn two_methods_are_enough_and_the_rest_have_defaults() {
    let stash = stash();
    assert_eq!((stash.save_version(), stash.load_priority()), (1, 0));
    assert_eq!(
        (stash.should_save_bytes(), stash.save_timing()),
        (true, SaveTiming::Synchronous)
    );
    assert_eq!(stash.save_identity(), None);
}

#[test]
fn the_default_key_comes_from_the_hosts_names_and_never_from_the_type() {
    let stash = stash();
    let object = stash.describe();
    assert!(object.type_name.ends_with("::Stash"));
    assert_eq!(stash.save_key(&object), None);
    let object = object.with_actor(Actor::placed("Chest")).with_name("Loot");
    assert_eq!(stash.save_key(&object), Some(SaveKey::new("Chest.Loot")));
}

#[test]
fn the_asynchronous_defaults_answer_at_once() {
    let mut stash = stash();
    let (done, mut loaded) = Done::channel();
    stash.begin_load_from_bytes(&[7, 8, 9], done);
    let outcome = loaded.poll().unwrap();
    assert_eq!(
        (outcome.result.is_ok(), outcome.report.imported()),
        (true, 3)
    );

    let (done, mut saved) = Done::channel();
    stash.begin_save_to_bytes(done);
    assert_eq!(saved.poll().unwrap().result.unwrap(), [7, 8, 9]);
    assert!(saved.poll().is_none());
}

#[test]
fn a_failed_load_keeps_its_error_and_its_report() {
    let (done, mut loaded) = Done::channel();
    stash().begin_load_from_bytes(&[], done);
    let outcome = loaded.poll().unwrap();
    assert_eq!(outcome.result.unwrap_err().to_string(), "empty");
    assert_eq!(outcome.report.count_code(Code::CORRUPT), 1);
}

#[test]
fn an_answer_can_come_later_from_another_thread() {
    let (done, mut saved) = Done::channel();
    assert!(saved.poll().is_none());
    thread::spawn(move || stash().begin_save_to_bytes(done))
        .join()
        .unwrap();
    assert_eq!(saved.poll().unwrap().result.unwrap(), [1, 2]);
}

#[test]
fn a_handle_lost_in_a_panic_is_a_failure() {
    let (mut done, mut loaded) = Done::<()>::channel();
    let worker = thread::spawn(move || {
        done.report().count_imported(4);
        panic!("half way");
    });
    assert!(worker.join().is_err());
    let outcome = loaded.poll().unwrap();
    assert!(matches!(outcome.result, Err(ByteFailure::Abandoned)));
    assert_eq!(outcome.report.imported(), 4);
}

#[test]
fn a_worker_can_tell_that_nobody_waits_any_more() {
    let (done, awaited) = Done::channel();
    assert!(done.is_awaited());
    drop(awaited);
    assert!(!done.is_awaited());
    done.finish(Ok(()));
}
