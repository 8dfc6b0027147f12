//! The three tests that tell, before a patch ships, whether it would lose a player's progress.

use std::collections::BTreeSet;

use savestone::{
    BoxError, Slots,
    dialogue::Director,
    hecs::Hecs,
    testing::{Failure, OldSaves, SchemaLock, TestGame, check_round_trip},
};

use super::{Game, digest, weather::Sky};

fn for_tests(game: Game) -> TestGame<Hecs> {
    TestGame::new(game.saves, game.world)
        .lend(game.sky)
        .lend(game.director)
}

fn setup() -> Result<TestGame<Hecs>, BoxError> {
    Ok(for_tests(Game::new(Slots::in_memory())?))
}

#[test]
fn the_saves_of_every_release_still_load() -> Result<(), Failure> {
    assert_eq!(OldSaves::new("tests/old_saves").check(setup)?, 3);
    Ok(())
}

#[test]
fn no_change_to_a_saved_type_breaks_a_release() -> Result<(), Failure> {
    SchemaLock::new("tests/saves.lock").check(setup)
}

#[test]
fn a_save_brings_the_whole_game_back() -> Result<(), Failure> {
    let play = |played: &mut TestGame<Hecs>| {
        let mut game = Game::new(Slots::in_memory())?;
        game.start()?;
        for (verb, object) in [
            ("go", "forest"),
            ("open", "stump"),
            ("go", "village"),
            ("attack", "goose"),
            ("attack", "goose"),
            ("talk", ""),
            ("1", ""),
            ("1", ""),
        ] {
            game.act(verb, object)?;
        }
        *played = for_tests(game);
        Ok(())
    };
    check_round_trip(setup, play, |game| {
        let entities = BTreeSet::from_iter(digest::entities(&game.world));
        let conversation = game.state::<Director>().map(Director::capture);
        (entities, game.state::<Sky>().copied(), conversation)
    })
}
