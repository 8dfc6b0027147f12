use savestone_contributor::*;

use crate::probe::*;

fn appending(from: u32) -> Upgrade {
    Upgrade::from_schema(from, move |old| {
        Ok([old, format!(" +{from}").as_bytes()].concat())
    })
}

fn game_at(schema: u32, steps: impl IntoIterator<Item = Upgrade>) -> Contributors {
    let mut game = Contributors::default();
    for step in steps {
        game.add_upgrade("a", step).unwrap();
    }
    game.add(Calls::default().probe(Descriptor::new("a", schema)))
        .unwrap();
    game
}

fn loaded(game: &mut Contributors, schema: Option<u32>) -> Result<String, ContributorError> {
    let mut plan = strict(
        game,
        schema.map(|schema| record(Descriptor::new("a", schema))),
    )?;
    finish(game, &mut plan);
    Ok(payload_of(game, "a"))
}

#[test]
fn steps_run_in_order_from_the_saved_schema() {
    let mut game = game_at(3, [appending(2), appending(1), appending(3)]);
    assert_eq!(loaded(&mut game, Some(1)).unwrap(), "saved +1 +2");
    assert_eq!(loaded(&mut game, Some(2)).unwrap(), "saved +2");
    assert_eq!(loaded(&mut game, Some(3)).unwrap(), "saved");
}

#[test]
fn the_plan_says_what_was_upgraded_and_holds_the_new_record() {
    let plan = strict(&mut game_at(2, [appending(1)]), [record(required("a"))]).unwrap();
    let [
        Upgraded {
            id,
            from: Some(1),
            to: 2,
            ..
        },
    ] = &plan.upgraded[..]
    else {
        panic!("{plan:?}")
    };
    assert_eq!(id, "a");
    let upgraded = Record::new(&Descriptor::new("a", 2), b"saved +1".to_vec());
    assert_eq!(plan.records().collect::<Vec<_>>(), [upgraded]);
}

#[test]
fn validation_sees_the_upgraded_payload() {
    let probe = Calls::default()
        .probe(Descriptor::new("a", 2))
        .with("validate", Fault::Fail);
    let mut game = game_of([probe]);
    game.add_upgrade("a", appending(1)).unwrap();
    assert!(
        loaded(&mut game, Some(1))
            .unwrap_err()
            .to_string()
            .ends_with("bad saved +1")
    );
}

#[test]
fn a_gap_names_the_missing_step() {
    let error = loaded(&mut game_at(4, [appending(1), appending(3)]), Some(1)).unwrap_err();
    assert_eq!(
        error.to_string(),
        "contributor `a`: its record has schema 1, but this build reads 4; \
         add `Upgrade::from_schema(2, ..)`"
    );
}

#[test]
fn a_required_contributor_added_in_a_patch_starts_from_no_record() {
    let mut game = game_at(
        2,
        [
            Upgrade::from_no_record(1, || Ok(b"new".to_vec())),
            appending(1),
        ],
    );
    assert_eq!(loaded(&mut game, None).unwrap(), "new +1");
    assert_eq!(loaded(&mut game, Some(2)).unwrap(), "saved");
}

#[test]
fn a_failing_or_panicking_step_refuses_the_load() {
    let mut failing = game_at(2, [Upgrade::from_schema(1, |_| Err("odd".into()))]);
    let error = loaded(&mut failing, Some(1)).unwrap_err();
    assert_eq!(
        error.to_string(),
        "contributor `a`: the upgrade from schema 1 failed: odd"
    );

    let mut panicking = game_at(1, [Upgrade::from_no_record(1, || panic!("odd"))]);
    let error = loaded(&mut panicking, None).unwrap_err();
    assert_eq!(
        error.to_string(),
        "contributor `a`: the upgrade from no record panicked: odd"
    );
}

#[test]
fn a_second_step_from_one_place_and_schema_zero_are_refused() {
    let mut game = game_at(2, [appending(1)]);
    let twice = game.add_upgrade("a", appending(1)).unwrap_err();
    assert!(matches!(
        twice.kind,
        ErrorKind::DuplicateUpgrade { from: Some(1), .. }
    ));
    assert!(matches!(
        game.add_upgrade("a", appending(0)).unwrap_err().kind,
        ErrorKind::ZeroSchema
    ));
}

#[test]
fn a_game_can_replace_a_step_that_the_contributor_brings() {
    struct WithSteps;
    impl Contributor for WithSteps {
        fn describe(&self) -> Descriptor {
            Descriptor::new("a", 3)
        }
        fn capture(&mut self, _: &Context) -> Result<Vec<u8>, BoxError> {
            Ok(Vec::new())
        }
        fn validate(&self, _: &[u8], _: &Context) -> Result<(), BoxError> {
            Ok(())
        }
        fn restore(&mut self, _: &[u8], _: &mut Context) -> Result<(), BoxError> {
            Ok(())
        }
        fn upgrades(&self) -> Vec<Upgrade> {
            vec![appending(1), appending(2)]
        }
    }
    let mut game = Contributors::default();
    game.add(WithSteps).unwrap();
    game.add_upgrade("a", Upgrade::from_schema(1, |_| Ok(b"mended".to_vec())))
        .unwrap();
    let plan = strict(&mut game, [record(required("a"))]).unwrap();
    assert_eq!(plan.records().next().unwrap().payload, b"mended +2");
}

#[test]
fn the_listing_agrees_with_preflight_for_every_set_of_steps() {
    for mask in 0..32_u32 {
        let mut game = game_at(
            4,
            (1..4).filter(|from| mask & (1 << from) != 0).map(appending),
        );
        if mask & 1 != 0 {
            game.add_upgrade("a", Upgrade::from_no_record(2, || Ok(Vec::new())))
                .unwrap();
        }
        if mask & 16 != 0 {
            game.add_upgrade("someone else", appending(3)).unwrap();
        }
        let listing = game.listing().unwrap().remove(0);
        for saved in (0..6).map(Some).chain([None]) {
            assert_eq!(
                listing.accepts(saved),
                loaded(&mut game, saved).is_ok(),
                "{mask} {saved:?}"
            );
        }
    }
    assert!(Calls::default().game([optional("a")]).listing().unwrap()[0].accepts(None));
}
