//! The bytes that an overwrite of the continent writes and reads.

use std::{
    ops::Range,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use savestone::store::{
    Bytes, Chunk, Durability, FileStore, Page, PageToken, Pending, Precondition, Reply, Slots,
    Store, StorePath, VersionToken,
};

use crate::{
    Result,
    continent::{Continent, Size},
    measure::Figures,
};

const REGIONS: usize = 2_000;
const CHANGED_REGIONS: usize = 9;
const SAVES: usize = 5;

struct Counting {
    files: FileStore,
    written: AtomicU64,
    read: Arc<AtomicU64>,
}

impl Store for Counting {
    fn list(&self, folder: &StorePath, page: Option<PageToken>) -> Reply<Page> {
        self.files.list(folder, page)
    }

    fn read(&self, path: &StorePath, range: Range<u64>) -> Reply<Option<Chunk>> {
        let (reply, read) = (self.files.read(path, range), Arc::clone(&self.read));
        Pending::spawn(async move {
            let chunk = reply.await?;
            read.fetch_add(
                chunk.as_ref().map_or(0, |it| it.bytes.len() as u64),
                Relaxed,
            );
            Ok(chunk)
        })
    }

    fn put(&self, path: &StorePath, bytes: Bytes, when: Precondition) -> Reply<Durability> {
        self.written.fetch_add(bytes.len() as u64, Relaxed);
        self.files.put(path, bytes, when)
    }

    fn delete(&self, path: &StorePath, version: Option<VersionToken>) -> Reply<()> {
        self.files.delete(path, version)
    }

    fn link(
        &self,
        from: &StorePath,
        version: &VersionToken,
        to: &StorePath,
    ) -> Reply<Option<Durability>> {
        self.files.link(from, version, to)
    }
}

pub fn run(figures: &mut Figures) -> Result {
    let folder = tempfile::tempdir()?;
    let store = Arc::new(Counting {
        files: FileStore::new(&folder),
        written: AtomicU64::new(0),
        read: Arc::default(),
    });
    let mut game = Continent::explored(Slots::new(Arc::clone(&store)), Size::FULL, REGIONS)?;
    let mut rng = fastrand::Rng::with_seed(5);
    let mut play_and_save = |saves: usize| -> Result<[f64; 2]> {
        for _ in 0..saves {
            (0..CHANGED_REGIONS).try_for_each(|_| game.play_in(rng.usize(..REGIONS)))?;
            game.saves.with(&mut game.world).save("slot")?;
        }
        Ok([&store.written, &*store.read].map(|it| it.swap(0, Relaxed) as f64 / saves as f64))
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
