//! The back end for browsers.

mod database;
mod files;
mod js;
mod objects;

use std::cell::Cell;
use std::ops::Range;
use std::time::Duration;

use bytes::Bytes;
use wasm_bindgen_futures::spawn_local;

use self::database::{Failure, Mode, Transaction};
use crate::{
    Chunk, Claim, Durability, Page, PageToken, Pending, Precondition, Reply, Store, StoreError,
    StorePath, VersionToken, names,
};

/// A [`Store`] in the browser's IndexedDB, for pages and workers. Tabs may share it.
///
/// Each operation is one transaction, and succeeds only once that has been committed with strict
/// durability. The first write asks for [persistent storage](Self::persist).
///
/// ```no_run
/// # async fn example() -> Result<(), savestone_store::StoreError> {
/// use savestone_store::{IndexedDbStore, SaveOptions, Slots};
///
/// let slots = Slots::new(IndexedDbStore::for_game("my-game")?); // or `Slots::open("my-game")?`
/// slots.save("quick", Default::default(), SaveOptions::default()).await?;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct IndexedDbStore {
    database: String,
    timeout: Duration,
}

thread_local!(static ASKED_TO_PERSIST: Cell<bool> = const { Cell::new(false) });

impl IndexedDbStore {
    /// A store in the database `savestone/<game>`. Hosts may serve many games from one origin, so
    /// choose a name that is yours alone.
    ///
    /// # Errors
    /// If `game` is empty or too long.
    pub fn for_game(game: &str) -> Result<Self, StoreError> {
        names::checked_stem(game)?;
        Ok(Self {
            database: format!("savestone/{game}"),
            timeout: Duration::from_secs(60),
        })
    }

    /// How long to wait for the database to open, and again for a transaction, before failing with
    /// [`StoreError::Busy`]. A frozen tab can hold up either. Default: 60 s.
    #[must_use]
    pub fn with_timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Asks the browser not to evict this site's data when space is short, and gives its answer.
    /// Some browsers ask the player: call this from a menu to choose the moment.
    pub fn persist() -> Pending<bool> {
        ASKED_TO_PERSIST.set(true);
        let (completer, pending) = Pending::channel_or(|| false);
        spawn_local(async move { completer.complete(js::persist().await.unwrap_or(false)) });
        pending
    }

    fn run<T: 'static>(
        &self,
        path: &StorePath,
        mode: Mode,
        work: impl AsyncFnOnce(Transaction, &StorePath) -> Result<T, Failure> + 'static,
    ) -> Reply<T> {
        let (Self { database, timeout }, path) = (self.clone(), path.clone());
        let (completer, pending) = Pending::channel();
        spawn_local(async move {
            let done =
                async { work(Transaction::begin(&database, mode, timeout).await?, &path).await };
            let result = done.await;
            completer.complete(result.map_err(|failure| failure.at(format!("{database}/{path}"))));
        });
        pending
    }
}

impl Store for IndexedDbStore {
    fn list(&self, folder: &StorePath, _: Option<PageToken>) -> Reply<Page> {
        self.run(folder, Mode::Read, objects::list)
    }

    fn read(&self, path: &StorePath, range: Range<u64>) -> Reply<Option<Chunk>> {
        self.run(path, Mode::Read, async |transaction, path| {
            objects::read(transaction, path, range).await
        })
    }

    fn put(&self, path: &StorePath, bytes: Bytes, when: Precondition) -> Reply<Durability> {
        if path.as_str().is_empty() {
            return Pending::ready(Err(StoreError::EmptyName));
        }
        if !ASKED_TO_PERSIST.get() {
            drop(Self::persist());
        }
        self.run(path, Mode::Write, async |transaction, path| {
            objects::replace(transaction, path, Some(bytes), when).await
        })
    }

    fn delete(&self, path: &StorePath, version: Option<VersionToken>) -> Reply<()> {
        let when = version.map_or(Precondition::Always, Precondition::Version);
        self.run(path, Mode::Write, async |transaction, path| {
            (objects::replace(transaction, path, None, when).await).map(drop)
        })
    }

    fn claim(&self, path: &StorePath) -> Reply<Claim> {
        let (store, path) = (self.clone(), path.clone());
        let (completer, pending) = Pending::channel();
        spawn_local(async move {
            let release = match js::try_lock(&format!("{}/{path}", store.database)).await {
                Ok(Some(release)) => release,
                Ok(None) => return completer.complete(Ok(Claim::Taken)),
                Err(_) => return completer.complete(Ok(Claim::Unsupported)),
            };
            // A claim may be sent to another thread, and the function that releases it may not.
            let (holder, dropped) = Pending::channel_or(|| ());
            let made = store.run(&path, Mode::Write, async |transaction, path| {
                objects::replace(transaction, path, Some(Bytes::new()), Precondition::Always).await
            });
            completer.complete(made.await.map(|_| Claim::Held(Box::new(holder))));
            dropped.await;
            let _ = release.call0(&release);
        });
        pending
    }
}
