//! `soak`: saves without a pause, for whoever wants to measure that or interrupt it.

use savestone::StoreError;

use super::receipt;
use crate::{Error, Game, terminal::Screen};

const SLOT: &str = "soak";

pub(super) fn run(
    game: &mut Game,
    entities: u32,
    saves: u64,
    screen: &mut Screen,
) -> Result<(), Error> {
    match game.load(SLOT) {
        Ok(_) => {}
        // Only a slot that is not there is a reason to start anew. A damaged one is somebody's game.
        Err(Error::Saves(savestone::Error::Store(StoreError::Missing { .. }))) => {
            game.start()?;
            game.infest(entities)?;
        }
        Err(error) => return Err(error),
    }
    for _ in 0..saves {
        game.churn()?;
        if game.uses_packs() {
            game.raid_warrens()?;
        }
        game.save(SLOT)?;
        screen.show([receipt("saved", game)?])?;
    }
    Ok(())
}
