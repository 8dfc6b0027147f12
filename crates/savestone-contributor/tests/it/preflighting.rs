use savestone_contributor::*;

use crate::probe::*;

#[test]
fn a_required_contributor_without_a_record_fails_before_any_callback() {
    let calls = Calls::default();
    let mut game = calls.game([required("a"), required("b")]);
    let error = strict(&mut game, [record(required("a"))]).unwrap_err();
    assert_eq!(error.id, "b");
    assert!(matches!(error.kind, ErrorKind::RequiredContributorMissing));
    assert!(calls.take().is_empty());
}

#[test]
fn an_optional_contributor_without_a_record_is_reset_with_no_payload_or_warning() {
    let calls = Calls::default();
    let mut game = calls.game([optional("a")]);
    let mut plan = strict(&mut game, []).unwrap();
    assert!(plan.warnings.is_empty() && plan.skipped.is_empty() && plan.upgraded.is_empty());
    assert!(calls.take().is_empty());
    finish(&mut game, &mut plan);
    assert_eq!(calls.take(), ["reset a"]);
}

#[test]
fn an_unknown_optional_record_is_warned_about_and_carried_unchanged() {
    let unknown = record(optional("mod").with_provider("storms"));
    let plan = strict(&mut Contributors::default(), [unknown.clone()]).unwrap();
    let [warning] = &plan.warnings[..] else {
        panic!("{plan:?}")
    };
    assert!(matches!(warning.kind, WarningKind::UnknownOptionalRecord));
    assert_eq!((&*warning.id, &*warning.provider), ("mod", "storms"));
    assert_eq!(plan.carried, [unknown]);
    assert!(plan.is_finished());
}

#[test]
fn an_unknown_required_record_fails_and_names_its_provider() {
    let unknown = record(required("mod").with_provider("storms"));
    let error = strict(&mut Contributors::default(), [unknown]).unwrap_err();
    assert!(matches!(error.kind, ErrorKind::UnknownRequiredRecord));
    assert!(
        error
            .to_string()
            .starts_with("contributor `mod` (from storms): the save needs it")
    );
}

#[test]
fn another_schema_fails_without_validation_even_when_optional() {
    for requirement in [Requirement::Required, Requirement::Optional] {
        let at = |schema| Descriptor::new("a", schema).with_requirement(requirement);
        let calls = Calls::default();
        let mut game = calls.game([at(2)]);

        let older = strict(&mut game, [record(at(1))]).unwrap_err();
        assert!(matches!(
            older.kind,
            ErrorKind::SchemaTooOld {
                stored: 1,
                current: 2,
                ..
            }
        ));
        let newer = strict(&mut game, [record(at(3))]).unwrap_err();
        assert!(matches!(
            newer.kind,
            ErrorKind::SchemaTooNew {
                stored: 3,
                current: 2,
                ..
            }
        ));
        assert!(newer.is_too_new() && !older.is_too_new());
        assert!(strict(&mut game, [record(at(0))]).is_err());
        assert!(calls.take().is_empty());
    }
}

#[test]
fn a_matching_record_is_validated_and_only_later_restored() {
    let calls = Calls::default();
    let mut game = calls.game([required("a")]);
    let mut plan = strict(&mut game, [record(required("a"))]).unwrap();
    assert_eq!(calls.take(), ["validate a"]);
    assert_eq!(payload_of(&mut game, "a"), "a");
    finish(&mut game, &mut plan);
    assert_eq!(payload_of(&mut game, "a"), "saved");
}

#[test]
fn records_match_by_id_alone() {
    let mut game = Calls::default().game([required("a").with_provider("new name")]);
    let mut plan = strict(&mut game, [record(optional("a").with_provider("old name"))]).unwrap();
    finish(&mut game, &mut plan);
    assert_eq!(payload_of(&mut game, "a"), "saved");
}

#[test]
fn a_failed_or_panicking_validation_refuses_the_load_and_restores_nobody() {
    for (fault, verb) in [(Fault::Fail, "failed"), (Fault::Panic, "panicked")] {
        let calls = Calls::default();
        let bad = calls.probe(optional("b")).with("validate", fault);
        let mut game = game_of([bad, calls.probe(required("a"))]);
        let error = strict(&mut game, [record(optional("b")), record(required("a"))]).unwrap_err();
        assert_eq!(
            error.to_string(),
            format!("contributor `b`: validation {verb}: bad saved")
        );
        assert_eq!(calls.take(), ["validate a", "validate b"]);
    }
}

#[test]
fn two_records_with_one_id_are_refused() {
    let mut game = Calls::default().game([required("a")]);
    let error = strict(&mut game, [record(required("a")), record(required("a"))]).unwrap_err();
    assert!(matches!(error.kind, ErrorKind::DuplicateRecord));
}

#[test]
fn best_effort_lists_every_failure_resets_those_contributors_and_loads_the_rest() {
    let calls = Calls::default();
    let mut game = calls.game(["good", "missing", "newer"].map(required));
    game.add(
        calls
            .probe(required("invalid"))
            .with("validate", Fault::Fail),
    )
    .unwrap();
    let saved = [
        required("unknown"),
        Descriptor::new("newer", 2),
        required("invalid"),
        required("good"),
    ];
    let mut plan = best_effort(&mut game, saved.map(record));

    let skipped: Vec<_> = plan.skipped.iter().map(|error| &error.id).collect();
    assert_eq!(skipped, ["invalid", "missing", "newer", "unknown"]);
    assert_eq!(plan.carried, [record(required("unknown"))]);
    assert!(plan.upgraded.is_empty());
    calls.take();
    finish(&mut game, &mut plan);
    assert_eq!(
        calls.take(),
        [
            "restore good",
            "reset invalid",
            "reset missing",
            "reset newer"
        ]
    );
}

#[test]
fn a_carried_record_reaches_a_latecomer_without_disturbing_the_others() {
    let calls = Calls::default();
    let mut game = calls.game([required("a")]);
    let carried = strict(&mut game, [required("a"), optional("mod")].map(record))
        .unwrap()
        .carried;
    game.add(calls.probe(optional("mod"))).unwrap();
    calls.take();

    let options = PreflightOptions::default().partial();
    let mut plan = game.preflight(carried, &(), options).unwrap();
    finish(&mut game, &mut plan);
    assert_eq!(calls.take(), ["validate mod", "restore mod"]);
}

#[test]
fn text_from_a_save_cannot_steer_a_terminal() {
    let unknown = record(required("a\x1b[2J").with_provider("b\nc"));
    let error = strict(&mut Contributors::default(), [unknown])
        .unwrap_err()
        .to_string();
    assert!(
        error.starts_with(r"contributor `a\u{1b}[2J` (from b\nc)"),
        "{error}"
    );
}

#[test]
fn text_from_a_save_cannot_break_or_reorder_a_line() {
    let unknown = record(optional("a\u{202e}é\u{2066}").with_provider("b\u{2028}c"));
    let plan = strict(&mut Contributors::default(), [unknown]).unwrap();
    let warning = plan.warnings[0].to_string();
    assert!(
        warning.starts_with(r"contributor `a\u{202e}é\u{2066}` (from b\u{2028}c)"),
        "{warning}"
    );
}
