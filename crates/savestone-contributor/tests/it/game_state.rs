use savestone_contributor::*;

struct Gold(u32);
struct Cap(u32);

/// Refuses gold above the game's cap, or clamps it on a best-effort load.
struct Purse;

impl Contributor for Purse {
    fn describe(&self) -> Descriptor {
        Descriptor::new("purse", 1)
    }

    fn capture(&mut self, game: &Context) -> Result<Vec<u8>, BoxError> {
        Ok(encode_payload(&game.get::<Gold>()?.0)?)
    }

    fn validate(&self, payload: &[u8], game: &Context) -> Result<(), BoxError> {
        if decode_payload::<u32>(payload)? > game.get::<Cap>()?.0 {
            if !game.is_best_effort() {
                return Err("too much gold".into());
            }
            game.warn("gold will be clamped");
        }
        Ok(())
    }

    fn restore(&mut self, payload: &[u8], game: &mut Context) -> Result<(), BoxError> {
        let cap = if game.is_best_effort() {
            game.get::<Cap>()?.0
        } else {
            u32::MAX
        };
        game.get_mut::<Gold>()?.0 = decode_payload::<u32>(payload)?.min(cap);
        Ok(())
    }
}

fn purse_with(gold: u32) -> (Contributors, Vec<Record>) {
    let mut set = Contributors::default();
    set.add(Purse).unwrap();
    let records = set
        .capture(&StateMap::new().with(Gold(gold)))
        .unwrap()
        .records;
    (set, records)
}

#[test]
fn callbacks_find_state_by_type_and_learn_of_best_effort() {
    let (mut set, records) = purse_with(70);
    let mut game = StateMap::new().with(Gold(1)).with(Cap(50));
    let strict = PreflightOptions::default();
    let error = set.preflight(records.clone(), &game, strict).unwrap_err();
    assert!(error.to_string().ends_with("too much gold"));

    let mut plan = set.preflight(records, &game, strict.best_effort()).unwrap();
    assert_eq!(
        plan.warnings[0].to_string(),
        "contributor `purse`: gold will be clamped"
    );
    assert_eq!(game.get::<Gold>().unwrap().0, 1);
    assert_eq!(
        set.restore(&mut plan, Phase::FinalPostRestore, &mut game)
            .restored,
        ["purse"]
    );
    assert_eq!(game.get::<Gold>().unwrap().0, 50);
}

#[test]
fn missing_state_is_an_error_that_names_the_type() {
    let (mut set, records) = purse_with(1);
    let error = set.capture(&()).unwrap_err().to_string();
    assert!(
        error.contains("no state of type `it::game_state::Gold`"),
        "{error}"
    );

    let mut game = StateMap::new().with(Cap(5));
    let mut plan = set
        .preflight(records, &game, PreflightOptions::default())
        .unwrap();
    let failure = set
        .restore(&mut plan, Phase::FinalPostRestore, &mut game)
        .failures
        .remove(0);
    assert!(
        std::error::Error::source(&failure)
            .unwrap()
            .is::<MissingState>()
    );
}

#[test]
fn the_default_reset_does_nothing() {
    let mut game = StateMap::new().with(Gold(3));
    assert!(purse_with(1).0.reset(&mut game).failures.is_empty());
    assert_eq!(game.insert(Gold(0)).unwrap().0, 3);
}
