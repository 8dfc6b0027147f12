//! The three tests that tell, before a patch ships, whether it would lose a player's progress.

use std::collections::BTreeSet;

use savestone::{
    BoxError, Error, Session, Slots,
    hecs::Hecs,
    testing::{Failure, OldSaves, SchemaLock, Testable, check_round_trip},
};

use super::{Game, digest};

impl Testable<Hecs> for Game {
    fn with_session<R>(
        &mut self,
        work: impl FnOnce(&mut Session<'_, Hecs>) -> R,
    ) -> Result<R, Error> {
        Ok(work(&mut self.session()))
    }
}

fn setup() -> Result<Game, BoxError> {
    Ok(Game::new(Slots::in_memory())?)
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
    let play = |game: &mut Game| {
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
        Ok(())
    };
    check_round_trip(setup, play, |game| {
        let entities = BTreeSet::from_iter(digest::entities(&game.world));
        (entities, game.sky, game.director.capture())
    })
}
