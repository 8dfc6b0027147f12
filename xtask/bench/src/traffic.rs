//! The bytes that an overwrite of the continent writes and reads.

use std::sync::Arc;

use savestone::Slots;

use crate::{
    Result,
    continent::{CHANGED_REGIONS, Continent, Size},
    counting::Counting,
    measure::Figures,
};

const REGIONS: usize = 2_000;
const SAVES: usize = 5;

pub fn run(figures: &mut Figures) -> Result {
    let folder = tempfile::tempdir()?;
    let store = Counting::new(folder.path());
    let mut game = Continent::explored(Slots::new(Arc::clone(&store)), Size::FULL, REGIONS)?;
    let mut rng = fastrand::Rng::with_seed(5);
    let mut play_and_save = |saves: usize| -> Result<[f64; 2]> {
        for _ in 0..saves {
            (0..CHANGED_REGIONS).try_for_each(|_| game.play_in(rng.usize(..REGIONS)))?;
            game.saves.with(&mut game.world).save("slot")?;
        }
        Ok(store.take().map(|bytes| bytes / saves as f64))
    };
    // The backups are full after these.
    play_and_save(1 + Slots::DEFAULT_BACKUPS)?;
    let [written, read] = play_and_save(SAVES)?;
    let size = std::fs::metadata(folder.path().join("slot.sav"))?.len() as f64;
    figures.set("single_written_share", written / size);
    figures.set("single_read_share", read / size);
    figures.set("single_mb", size / 1e6);
    Ok(())
}
