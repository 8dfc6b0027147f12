//! The continent with packs: what its saves cost, over enough of them to include compaction.

use std::{fs, path::Path};

use fastrand::Rng;
use rusqlite::Connection;
use savestone::{LoadRequest, SaveRequest, Slots};

use crate::{
    Result,
    continent::{CHANGED_REGIONS, Continent, Size, region, tiles_of},
    counting::Counting,
    measure::{Figures, median, timed},
};

pub const REGIONS: usize = 20_000;
pub const SAVES: usize = 2_000;

/// The size of a world: that of its tiles alone, so that no share is too low.
pub fn world_bytes(regions: usize) -> f64 {
    (regions * Size::FULL.tile_bytes) as f64
}

/// A continent that is played, and how often each of its regions has been.
pub struct Played {
    game: Continent,
    plays: Vec<usize>,
    rng: Rng,
}

impl Played {
    /// Plays in every region once, and saves.
    pub fn make(slots: Slots, regions: usize) -> Result {
        let mut game = Continent::explored(slots.with_packs(), Size::FULL, regions)?;
        game.saves
            .with(&mut game.world)
            .save(SaveRequest::autosave())?;
        Ok(())
    }

    /// Loads what [`Self::make`] has saved.
    pub fn load(slots: Slots, regions: usize) -> Result<Self> {
        let mut game = Continent::new(slots.with_packs(), Size::FULL)?;
        game.saves
            .with(&mut game.world)
            .load(LoadRequest::latest())?;
        let (plays, rng) = (vec![1; regions], Rng::with_seed(5));
        Ok(Self { game, plays, rng })
    }

    /// Plays in a few regions, and gives the milliseconds of the blocking autosave that follows.
    pub fn round(&mut self) -> Result<f64> {
        for _ in 0..CHANGED_REGIONS {
            let number = self.rng.usize(..self.plays.len());
            self.game.play_in(number)?;
            self.plays[number] += 1;
        }
        let mut session = self.game.saves.with(&mut self.game.world);
        Ok(timed(|| Ok(session.save(SaveRequest::autosave())?))?.0.wall)
    }

    /// Loads the last save into a new game, and checks every region.
    pub fn check(self, slots: Slots) -> Result {
        drop(self.game);
        let mut game = Self::load(slots, 0)?.game;
        (self.plays.iter().enumerate())
            .try_for_each(|(number, &plays)| game.check(number, plays, Size::FULL))
    }
}

/// The bytes of a folder, and how many packs it has. A mark is a second name of its pack.
pub fn measure_folder(folder: &Path) -> Result<(u64, usize)> {
    let (mut bytes, mut packs) = (0, 0);
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let (more, more_packs) = match path.extension().and_then(|it| it.to_str()) {
            _ if path.is_dir() => measure_folder(&path)?,
            Some("held") => (0, 0),
            extension => (
                path.metadata()?.len(),
                usize::from(extension == Some("pack")),
            ),
        };
        (bytes, packs) = (bytes + more, packs + more_packs);
    }
    Ok((bytes, packs))
}

/// A table of as many regions, each a row with its tiles. SQLite's journal is the default one.
struct Database(Connection, Rng);

impl Database {
    fn new(folder: &Path) -> Result<Self> {
        let mut database = Self(
            Connection::open(folder.join("world.db"))?,
            Rng::with_seed(5),
        );
        let set_up =
            "PRAGMA synchronous = FULL; CREATE TABLE regions (name TEXT PRIMARY KEY, bytes BLOB)";
        database.0.execute_batch(set_up)?;
        for first in (0..REGIONS).step_by(1000) {
            database.commit((first..first + 1000).collect())?;
        }
        Ok(database)
    }

    fn round(&mut self) -> Result<f64> {
        let numbers = (0..CHANGED_REGIONS)
            .map(|_| self.1.usize(..REGIONS))
            .collect();
        self.commit(numbers)
    }

    fn commit(&mut self, numbers: Vec<usize>) -> Result<f64> {
        let names = numbers.into_iter().map(region);
        let rows: Vec<_> = names
            .map(|name| (tiles_of(&name, Size::FULL), name))
            .collect();
        let commit = || {
            let transaction = self.0.transaction()?;
            for (bytes, name) in &rows {
                transaction
                    .execute("REPLACE INTO regions VALUES (?, ?)", (name.as_str(), bytes))?;
            }
            Ok(transaction.commit()?)
        };
        Ok(timed(commit)?.0.wall)
    }
}

pub fn run(figures: &mut Figures) -> Result {
    let [large, small, sqlite] = [
        tempfile::tempdir()?,
        tempfile::tempdir()?,
        tempfile::tempdir()?,
    ];
    Played::make(Slots::in_dir(&large), REGIONS)?;
    Played::make(Slots::in_dir(&small), REGIONS / 10)?;
    let store = Counting::new(large.path());
    let (load, mut game) = timed(|| Played::load(Slots::new(store.clone()), REGIONS))?;
    let mut tenth = Played::load(Slots::new(Counting::new(small.path())), REGIONS / 10)?;
    let mut database = Database::new(sqlite.path())?;

    store.take();
    let (mut times, mut most_packs) = (Vec::new(), 0);
    for _ in 0..SAVES {
        times.push([game.round()?, tenth.round()?, database.round()?]);
        most_packs = most_packs.max(measure_folder(large.path())?.1);
    }
    let share = |bytes: f64| bytes / world_bytes(REGIONS);
    let [written, read] = store.take().map(|bytes| share(bytes) / SAVES as f64);
    figures.set("packed_written_share", written);
    figures.set("packed_read_share", read);
    figures.set(
        "packed_folder_share",
        share(measure_folder(large.path())?.0 as f64),
    );
    figures.set("packed_files", most_packs as f64);

    let side = |side: usize| times.iter().map(move |round| round[side]);
    let [ours, tenths, theirs] = [0, 1, 2].map(|it| side(it).sum::<f64>() / SAVES as f64);
    figures.set("packed_save_growth_10x", ours / tenths);
    figures.set("packed_save_vs_sqlite", ours / theirs);
    figures.set("packed_save_ms", ours);
    figures.set("packed_median_save_ms", median(side(0)));
    figures.set("packed_longest_save_ms", side(0).fold(0.0, f64::max));
    figures.set("packed_load_ms", load.wall);
    figures.set("sqlite_commit_ms", theirs);
    game.check(Slots::in_dir(&large))?;
    tenth.check(Slots::in_dir(&small))
}
