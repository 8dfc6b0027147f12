//! Named saves on top of a [`Store`].

mod backup_folder;
mod backups;
mod erase;
mod folder;
mod history;
mod index;
mod kept;
mod listing;
mod options;
mod order;
mod packed;
mod paging;
mod read;
mod remove;
mod roots;
mod rotation;
mod side_files;
mod sync;
mod update;
mod write;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use savestone_format::{ReadOptions, Versions, WriteOptions};

pub use self::backups::{Backup, BackupKind};
use self::folder::{DATA, PROFILES, Settings, SlotFolder};
pub use self::listing::{Health, SlotInfo};
pub use self::options::{Fallback, LoadOptions, Loaded, Overwrite, SaveOptions, Written};
#[doc(hidden)]
pub use self::paging::CheckedPacks;
pub use self::sync::{Divergence, Fork, Side, SyncOutcome, SyncReport, SyncedSave};
use crate::queue::Queue;
use crate::store::list_all;
use crate::{MemoryStore, Pending, Reply, Store, StoreError, StorePath, names};

/// A set of named saves, with their backups.
///
/// Every operation returns at once and runs to its end in the background, even if its [`Pending`]
/// is dropped. Operations submitted through one `Slots`, its clones, its profiles and its
/// [`data`](Self::data) take effect in the order submitted. [`flush`](Self::flush) before the
/// process exits.
///
/// ```
/// use savestone_format::SaveGame;
/// use savestone_store::{LoadOptions, SaveOptions, Slots};
///
/// let slots = Slots::in_memory(); // or `Slots::open("my-game")?`
/// let mut game = SaveGame::default();
/// game.header.title = "The old mill".into();
/// slots.save("quick", game, SaveOptions::default()).wait()?;
///
/// let loaded = slots.load("quick", LoadOptions::default()).wait()?;
/// assert_eq!(loaded.game.header.title, "The old mill");
/// # Ok::<(), savestone_store::StoreError>(())
/// ```
#[derive(Clone)]
pub struct Slots {
    folder: SlotFolder,
    queue: Queue,
}

impl Slots {
    /// How many earlier versions a slot keeps unless [`with_backups`](Self::with_backups) is used.
    pub const DEFAULT_BACKUPS: usize = 3;

    /// How many saves a folder keeps outside the rotation, unless [`with_kept`](Self::with_kept) is
    /// used.
    pub const DEFAULT_KEPT: usize = folder::DEFAULT_KEPT;

    /// Slots in the platform's data folder; see [`FileStore::for_game`](crate::FileStore::for_game).
    ///
    /// # Errors
    /// If `game` is empty or too long, or the user has no home folder.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn open(game: &str) -> Result<Self, StoreError> {
        crate::FileStore::for_game(game).map(Self::new)
    }

    /// Slots in the browser's database; see [`IndexedDbStore`](crate::IndexedDbStore).
    ///
    /// # Errors
    /// If `game` is empty or too long.
    #[cfg(all(feature = "indexeddb", target_arch = "wasm32"))]
    pub fn open(game: &str) -> Result<Self, StoreError> {
        crate::IndexedDbStore::for_game(game).map(Self::new)
    }

    /// Slots in `folder`, which is made by the first save.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn in_dir(folder: impl AsRef<std::path::Path>) -> Self {
        Self::new(crate::FileStore::new(folder))
    }

    /// Slots that last as long as this value and its clones.
    pub fn in_memory() -> Self {
        Self::new(MemoryStore::new())
    }

    /// Slots in any back end.
    pub fn new(store: impl Store + 'static) -> Self {
        let settings = Settings {
            backups: Self::DEFAULT_BACKUPS,
            kept: None,
            versions: None,
            inner_versions: |_, _| None,
            read: ReadOptions::default(),
            read_was_given: false,
            write: WriteOptions::default(),
            uses_packs: false,
        };
        let folder = SlotFolder {
            store: Arc::new(store),
            path: StorePath::root(),
            settings: Arc::new(settings),
            holds_data: false,
            last_orders: Arc::default(),
            packs: Arc::default(),
        };
        let queue = Queue::default();
        Self { folder, queue }
    }

    /// Keeps each slot's last `count` good versions. With 0, what is replaced or deleted is gone,
    /// though a damaged, foreign or too-new file is still set aside.
    #[must_use]
    pub fn with_backups(mut self, count: usize) -> Self {
        Arc::make_mut(&mut self.folder.settings).backups = count;
        self
    }

    /// Bounds the [kept](Backup::is_kept) saves of the folder, not counting those that are among
    /// their slot's newest backups. First to go is one that a surviving save descends from, then
    /// the one with the least play time that no survivor shares. In
    /// [`data`](Self::data), each file has the bound to itself.
    ///
    /// With 0, every save rotates away like any backup. That is the default if there are no backups.
    /// Saves with neither a playthrough nor a history always do.
    #[must_use]
    pub fn with_kept(mut self, count: usize) -> Self {
        Arc::make_mut(&mut self.folder.settings).kept = Some(count);
        self
    }

    /// Keeps the unloaded regions of a world in *packs*: files in the subfolder `packs`, which all saves
    /// of a playthrough share. A save then writes only what has changed, and a world may be far larger
    /// than memory. Either kind of save loads with or without this.
    ///
    /// ```
    /// let slots = savestone_store::Slots::in_dir("saves").with_packs();
    /// assert!(slots.uses_packs());
    /// ```
    #[must_use]
    pub fn with_packs(mut self) -> Self {
        Arc::make_mut(&mut self.folder.settings).uses_packs = true;
        self
    }

    /// Whether [`with_packs`](Self::with_packs) was used.
    pub fn uses_packs(&self) -> bool {
        self.folder.settings.uses_packs
    }

    /// Gives this build's versions. A save with a higher one is too new: it is listed as such, does
    /// not load, and is replaced only by force.
    #[must_use]
    pub fn with_versions(mut self, versions: Versions) -> Self {
        Arc::make_mut(&mut self.folder.settings).versions = Some(versions);
        self
    }

    /// Adds a check of the versions inside a save's payloads, which its header does not list. Hidden,
    /// since only the facade knows what a contributor's payload holds, and it sets this by itself.
    #[doc(hidden)]
    #[must_use]
    pub fn with_inner_versions(
        mut self,
        too_new: fn(&savestone_format::SaveGame, &Versions) -> Option<savestone_format::TooNew>,
    ) -> Self {
        Arc::make_mut(&mut self.folder.settings).inner_versions = too_new;
        self
    }

    /// Sets how files are read, where that is to differ from how they are written.
    #[must_use]
    pub fn with_read_options(mut self, options: ReadOptions) -> Self {
        let settings = Arc::make_mut(&mut self.folder.settings);
        (settings.read, settings.read_was_given) = (options, true);
        self
    }

    /// Sets the compression, limits and keys for writing. Reading uses the same, unless
    /// [`with_read_options`](Self::with_read_options) is used too.
    #[must_use]
    pub fn with_write_options(mut self, options: WriteOptions) -> Self {
        let settings = Arc::make_mut(&mut self.folder.settings);
        if !settings.read_was_given {
            settings.read = ReadOptions::from(&options);
        }
        settings.write = options;
        self
    }

    /// The folder that holds these slots' files, for an "open save folder" button or a support
    /// message. It is `None` unless the back end keeps files, and is made only by the first save.
    ///
    /// ```
    /// use savestone_store::Slots;
    ///
    /// let ann = Slots::in_dir("saves").profile("ann")?;
    /// assert!(ann.folder().is_some_and(|folder| folder.ends_with("saves/profiles/ann")));
    /// assert_eq!(Slots::in_memory().folder(), None);
    /// # Ok::<(), savestone_store::StoreError>(())
    /// ```
    pub fn folder(&self) -> Option<PathBuf> {
        self.folder.store.local_path(&self.folder.path)
    }

    /// Where these slots are in their store: the root, or the folder of a profile or of data files.
    pub fn path(&self) -> &StorePath {
        &self.folder.path
    }

    /// This build's versions, if they were given.
    pub fn versions(&self) -> Option<&Versions> {
        self.folder.versions()
    }

    /// How files are read.
    pub fn read_options(&self) -> &ReadOptions {
        &self.folder.settings.read
    }

    /// How files are written.
    pub fn write_options(&self) -> &WriteOptions {
        &self.folder.settings.write
    }

    /// The slots of one user or profile, apart from all others, with the same settings.
    ///
    /// # Errors
    /// If `name` is empty or too long.
    pub fn profile(&self, name: &str) -> Result<Self, StoreError> {
        let folder = names::folder_name(name)?;
        Ok(self.inside(PROFILES).inside(&folder))
    }

    /// The names of the profiles that have been written to, sorted.
    pub fn profiles(&self) -> Reply<Vec<String>> {
        self.run(|folder| async move {
            let found = list_all(&*folder.store, &folder.path.child(PROFILES)).await?;
            let profile = |stem: &String| {
                let name = names::name_of(stem);
                let ours = names::folder_name(&name).ok()?;
                (names::fold(&ours) == names::fold(stem)).then_some(name)
            };
            let mut profiles = Vec::new();
            for stem in &found.folders {
                if !folder.is_system_folder(stem).await {
                    profiles.extend(profile(stem));
                }
            }
            profiles.sort_unstable();
            profiles.dedup();
            Ok(profiles)
        })
    }

    /// A separate set of names for what no load should reset: settings, unlocks, a file per
    /// character. It is as safe as the slots, and their listing does not show it.
    #[must_use]
    pub fn data(&self) -> Self {
        let mut data = self.inside(DATA);
        data.folder.holds_data = true;
        data
    }

    /// Completes once every operation submitted so far has finished.
    pub fn flush(&self) -> Pending<()> {
        self.queue.drained()
    }

    fn inside(&self, name: &str) -> Self {
        let mut inner = self.clone();
        inner.folder.path = self.folder.path.child(name);
        inner
    }

    fn run<T, F>(&self, work: impl FnOnce(SlotFolder) -> F) -> Reply<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, StoreError>> + Send + 'static,
    {
        self.queue.submit(work(self.folder.clone()))
    }

    fn run_on<T, F>(&self, name: &str, work: impl FnOnce(SlotFolder, String) -> F) -> Reply<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, StoreError>> + Send + 'static,
    {
        match names::check(name) {
            Ok(()) => self.run(|folder| work(folder, name.to_owned())),
            Err(error) => Pending::ready(Err(error)),
        }
    }
}

impl fmt::Debug for Slots {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Slots")
            .field("folder", &self.folder.path)
            .field("backups", &self.folder.settings.backups)
            .finish_non_exhaustive()
    }
}
