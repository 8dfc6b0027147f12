use savestone_contributor::*;

use crate::probe::*;

#[test]
fn capture_goes_by_contributor_id_whatever_the_factories_and_priorities() {
    let calls = Calls::default();
    let mut game = Contributors::default();
    let _kept = [("1", "c", -5), ("3", "a", 9), ("2", "b", 0)].map(|(factory, id, priority)| {
        register(
            game.registry(),
            factory,
            calls.probe(required(id).with_restore_priority(priority)),
        )
    });
    assert_eq!(captured_ids(&mut game), ["a", "b", "c"]);
    assert_eq!(calls.take(), ["capture a", "capture b", "capture c"]);
}

#[test]
fn a_record_says_who_wrote_it() {
    let descriptor = Descriptor::new("a", 4)
        .with_provider("storms")
        .with_requirement(Requirement::Optional)
        .with_exposure(Exposure::Sensitive);
    let record = Calls::default()
        .game([descriptor])
        .capture(&())
        .unwrap()
        .records
        .remove(0);
    assert_eq!(
        (&*record.id, record.schema, &*record.provider),
        ("a", 4, "storms")
    );
    assert_eq!(
        (record.requirement, record.exposure),
        (Requirement::Optional, Exposure::Sensitive)
    );
    assert_eq!(record.payload, b"a");
}

#[test]
fn an_empty_payload_is_a_record_that_its_contributor_judges() {
    let calls = Calls::default();
    let mut game = calls.game([required("a")]);
    game.get_mut::<Probe>("a").unwrap().payload.clear();
    let records = game.capture(&()).unwrap().records;
    let mut plan = strict(&mut game, records.clone()).unwrap();
    finish(&mut game, &mut plan);
    assert_eq!(calls.take(), ["capture a", "validate a", "restore a"]);

    let mut picky = game_of([calls.probe(required("a")).with("validate", Fault::Fail)]);
    assert!(strict(&mut picky, records).is_err());
}

#[test]
fn a_failed_capture_fails_the_save_even_for_an_optional_contributor() {
    let probe = Calls::default().probe(optional("a").with_provider("storms"));
    let error = game_of([probe.with("capture", Fault::Fail)])
        .capture(&())
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "contributor `a` (from storms): capture failed: bad a"
    );
    assert_eq!(
        std::error::Error::source(&error).unwrap().to_string(),
        "bad a"
    );
    assert!(!error.is_not_ready());
}

#[test]
fn a_contributor_that_is_not_ready_gives_its_reason_before_anyone_is_captured() {
    let calls = Calls::default();
    let busy = calls.probe(required("b")).with("readiness", Fault::Fail);
    let mut game = game_of([calls.probe(required("a")), busy]);
    assert!(game.readiness(&()).unwrap_err().is_not_ready());
    let error = game.capture(&()).unwrap_err();
    assert_eq!(
        error.to_string(),
        "contributor `b`: it cannot be saved right now: bad moment"
    );
    assert!(calls.take().is_empty());

    *game.get_mut("b").unwrap() = calls.probe(required("b"));
    game.readiness(&()).unwrap();
    assert!(calls.take().is_empty());
}

#[test]
fn a_panic_while_saving_is_an_error_that_names_the_contributor() {
    for (name, expected) in [
        ("readiness", Callback::Readiness),
        ("capture", Callback::Capture),
    ] {
        let mut game = game_of([Calls::default()
            .probe(required("a"))
            .with(name, Fault::Panic)]);
        let error = game.capture(&()).unwrap_err();
        assert_eq!(error.id, "a");
        assert!(matches!(error.kind, ErrorKind::Panicked { callback, .. } if callback == expected));
    }
}

#[test]
fn capture_hands_back_warnings() {
    let mut game = game_of([Calls::default()
        .probe(required("a"))
        .with("capture", Fault::Warn)]);
    assert_eq!(
        game.capture(&()).unwrap().warnings[0].to_string(),
        "contributor `a`: bad a"
    );
}
