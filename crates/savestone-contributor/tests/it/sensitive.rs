use std::{error::Error, fs::File, sync::Arc};

use savestone_contributor::*;

use crate::probe::*;

const SECRET: &str = "hunter2";

fn secret(descriptor: Descriptor) -> Record {
    Record::new(
        &descriptor.with_exposure(Exposure::Sensitive),
        SECRET.into(),
    )
}

fn assert_hidden(shown: &str) {
    assert!(
        !shown.contains(SECRET) && !shown.contains("104, 117"),
        "{shown}"
    );
}

fn assert_withheld(error: &ContributorError) {
    assert_hidden(&format!("{error} {error:?} {:?}", error.source()));
    let (ErrorKind::Failed { cause, .. } | ErrorKind::Panicked { cause, .. }) = &error.kind else {
        panic!("{error}")
    };
    assert!(cause.reveal().to_string().contains(SECRET));
}

#[test]
fn debug_output_has_no_payload() {
    let mut game = Calls::default().game([required("a").with_exposure(Exposure::Sensitive)]);
    let mut plan = strict(&mut game, [secret(required("a")), secret(optional("mod"))]).unwrap();
    assert_hidden(&format!("{plan:?}"));
    finish(&mut game, &mut plan);
    let captured = game.capture(&()).unwrap();
    assert_hidden(&format!("{captured:?} {game:?}"));
    // Not encryption: the record holds the plain bytes.
    assert_eq!(captured.records[0].payload, SECRET.as_bytes());
}

#[test]
fn errors_and_panics_that_quote_the_payload_are_withheld_until_revealed() {
    for fault in [Fault::Fail, Fault::Panic] {
        let faulty = |callback| {
            let mut probe =
                Calls::default().probe(required("a").with_exposure(Exposure::Sensitive));
            probe.payload = SECRET.into();
            game_of([probe.with(callback, fault)])
        };
        assert_withheld(&faulty("capture").capture(&()).unwrap_err());

        let saved_as_normal = Record::new(&required("a"), SECRET.into());
        assert_withheld(&strict(&mut faulty("validate"), [saved_as_normal]).unwrap_err());

        let mut game = faulty("restore");
        let mut plan = strict(&mut game, [secret(required("a"))]).unwrap();
        assert_withheld(
            &game
                .restore(&mut plan, Phase::FinalPostRestore, &mut ())
                .failures[0],
        );
    }
}

#[test]
fn a_record_saved_as_sensitive_stays_so_through_an_upgrade() {
    let mut game = Calls::default().game([Descriptor::new("a", 2)]);
    let quoting = Upgrade::from_schema(1, |old| Err(String::from_utf8_lossy(old).into()));
    game.add_upgrade("a", quoting).unwrap();
    assert_withheld(&strict(&mut game, [secret(required("a"))]).unwrap_err());
}

#[test]
fn an_error_that_cannot_quote_the_payload_is_still_shown() {
    let mut game = Calls::default().game([Descriptor::new("a", 2)]);
    let step = Upgrade::from_schema(1, |old| Ok(vec![decode_payload::<u8>(old)?]));
    game.add_upgrade("a", step).unwrap();
    let error = strict(&mut game, [secret(required("a"))]).unwrap_err();
    assert!(error.to_string().contains("6 byte(s) left over"), "{error}");
}

#[test]
fn warnings_and_logs_name_the_contributor_but_not_the_payload() {
    // Global, since a scoped subscriber misses call sites that another test's thread reaches first.
    let file = tempfile::NamedTempFile::new().unwrap();
    tracing_subscriber::fmt()
        .with_writer(Arc::<File>::new(file.reopen().unwrap()))
        .init();

    let probe = Calls::default().probe(required("vault"));
    let mut game = game_of([probe
        .with("validate", Fault::Warn)
        .with("validate", Fault::Fail)]);
    let plan = best_effort(
        &mut game,
        [secret(required("vault")), secret(optional("wallet"))],
    );
    assert_eq!(plan.warnings.len(), 2);
    assert_hidden(&format!("{plan:?} {}", plan.warnings[1]));

    let log = std::fs::read_to_string(file.path()).unwrap();
    assert_eq!(log.matches("contributor `vault`").count(), 2, "{log}");
    assert_eq!(log.matches("contributor `wallet`").count(), 1, "{log}");
    assert_hidden(&log);
}
