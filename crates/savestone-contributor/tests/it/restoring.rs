use savestone_contributor::*;

use crate::probe::*;

fn planned(game: &mut Contributors) -> Plan {
    let records: Vec<_> = game
        .listing()
        .unwrap()
        .into_iter()
        .map(|it| record(it.descriptor))
        .collect();
    strict(game, records).unwrap()
}

#[test]
fn each_contributor_is_restored_once_in_its_own_phase() {
    let phases = [
        ("d", Phase::BeforeActorRestore),
        ("c", Phase::AfterActorCreationBeforeProperties),
        ("b", Phase::AfterActorPropertyRestore),
        ("a", Phase::FinalPostRestore),
    ];
    assert_eq!(Phase::ALL, phases.map(|(_, phase)| phase));
    let calls = Calls::default();
    let mut game = calls.game(phases.map(|(id, phase)| required(id).with_phase(phase)));
    let mut plan = planned(&mut game);
    calls.take();
    for (id, phase) in phases {
        assert!(!plan.is_finished());
        assert_eq!(game.restore(&mut plan, phase, &mut ()).restored, [id]);
        assert!(game.restore(&mut plan, phase, &mut ()).restored.is_empty());
        assert_eq!(calls.take(), [format!("restore {id}")]);
    }
    assert!(plan.is_finished());
}

#[test]
fn lower_priority_goes_first_then_id_in_any_registration_order() {
    let mut entries = [("a", 5), ("b", 0), ("c", 0), ("d", i32::MIN)];
    for turn in 0..8 {
        entries.rotate_left(1);
        if turn == 4 {
            entries.reverse();
        }
        let calls = Calls::default();
        let mut game = calls.game(entries.map(|(id, n)| required(id).with_restore_priority(n)));
        let mut plan = planned(&mut game);
        let outcome = game.restore(&mut plan, Phase::FinalPostRestore, &mut ());
        assert_eq!(outcome.restored, ["d", "b", "c", "a"]);
    }
}

#[test]
fn a_failure_or_panic_is_listed_with_its_warnings_and_the_others_still_run() {
    let calls = Calls::default();
    let mut game = game_of([
        calls
            .probe(required("a"))
            .with("restore", Fault::Warn)
            .with("restore", Fault::Fail),
        calls.probe(required("b")).with("restore", Fault::Panic),
        calls.probe(required("c")),
    ]);
    let mut plan = planned(&mut game);
    let outcome = game.restore(&mut plan, Phase::FinalPostRestore, &mut ());
    let failures: Vec<_> = outcome.failures.iter().map(ToString::to_string).collect();
    assert_eq!(
        failures,
        [
            "contributor `a`: restore failed: bad saved",
            "contributor `b`: restore panicked: bad saved"
        ]
    );
    assert_eq!(outcome.warnings[0].id, "a");
    assert_eq!(outcome.restored, ["c"]);
}

#[test]
fn a_payload_only_reaches_the_instance_that_validated_it() {
    let calls = Calls::default();
    let mut game = Contributors::default();
    let first = register(game.registry(), "f", calls.probe(required("a")));
    let mut plan = planned(&mut game);
    drop(first);
    let _second = register(game.registry(), "f", calls.probe(Descriptor::new("a", 2)));

    let outcome = game.restore(&mut plan, Phase::FinalPostRestore, &mut ());
    assert!(matches!(outcome.failures[0].kind, ErrorKind::Unregistered));
    assert_eq!(calls.take(), ["validate a"]);
}

#[test]
fn a_plan_can_move_to_another_thread() {
    let mut game = Calls::default().game([required("a")]);
    let plan = planned(&mut game);
    finish(
        &mut game,
        &mut std::thread::spawn(move || plan).join().unwrap(),
    );
    assert_eq!(payload_of(&mut game, "a"), "saved");
}

#[test]
fn a_new_game_resets_everyone_in_restore_order() {
    let calls = Calls::default();
    let mut game = game_of([
        calls.probe(required("a")),
        calls
            .probe(optional("b").with_restore_priority(-1))
            .with("reset", Fault::Panic),
        calls.probe(
            required("c")
                .with_phase(Phase::BeforeActorRestore)
                .with_restore_priority(7),
        ),
    ]);
    let outcome = game.reset(&mut ());
    assert_eq!(calls.take(), ["reset c", "reset b", "reset a"]);
    let [failure] = &outcome.failures[..] else {
        panic!("{outcome:?}")
    };
    assert!(
        failure
            .to_string()
            .starts_with("contributor `b`: reset panicked")
    );
}

#[test]
fn equal_priorities_go_by_contributor_id_and_not_by_factory() {
    let (calls, mut game) = (Calls::default(), Contributors::default());
    let _kept = [("2", "b"), ("1", "c"), ("3", "a")]
        .map(|(factory, id)| register(game.registry(), factory, calls.probe(required(id))));
    let mut plan = planned(&mut game);
    let outcome = game.restore(&mut plan, Phase::FinalPostRestore, &mut ());
    assert_eq!(outcome.restored, ["a", "b", "c"]);
}
