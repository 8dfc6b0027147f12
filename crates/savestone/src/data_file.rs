//! A file outside the slots that holds one value.

use std::{
    fmt,
    sync::{Arc, Mutex},
};

use savestone_format::{Branch, Record, SaveGame, Section, Timestamp, Versions};
use savestone_runtime::{RuntimeError, read_static, write_static};
use savestone_serial::{ImportReport, Key, Migrations, nested_types};
use savestone_store::{LoadOptions, Loaded, Pending, SaveOptions, Slots, StoreError};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Error, Stored,
    files::{Reading, warn_of_fallback},
    log,
    panics::lock,
    progress::{FileBranch, KnownFiles, Profile, has_loss},
};

/// The name under which a data file lists the game's data version, among those of its types. Release
/// 0.1.0 takes the header's own number for too new in a data file, whatever the game's is.
pub(crate) const DATA_VERSION: &str = "savestone.data_version";

/// The game's data version, once that is known. A game may well use its settings before it sets it.
pub(crate) type DataVersion = Arc<Mutex<Option<u32>>>;

/// A file outside the slots that holds one value: settings, unlocks, or a character.
///
/// It has the checksums, the backups, the too-new guard and the migrations of a save. No load or new
/// game touches it.
///
/// ```
/// use savestone::{Key, Saves, Slots};
/// const VOLUME: Key<f32> = Key::new("volume");
///
/// let saves: Saves = Saves::new(Slots::in_memory());
/// let file = saves.data_file("volume", VOLUME);
/// assert!(file.read().wait()?.is_none());
/// file.write(&0.5).wait()?;
/// assert_eq!(file.read().wait()?.unwrap().value, 0.5);
/// # Ok::<(), savestone::Error>(())
/// ```
pub struct DataFile<T> {
    files: Slots,
    name: String,
    key: Key<T>,
    migrations: Migrations,
    fall_back: bool,
    data_version: DataVersion,
    /// What this handle last read. One that has read nothing goes by what any other did.
    own_branch: Arc<Mutex<Option<FileBranch>>>,
    known: KnownFiles,
}

impl<T> DataFile<T> {
    /// The file `name` beside these slots. [`Slots::data`] lists, copies and deletes such files.
    pub fn new(
        slots: &Slots,
        name: impl Into<String>,
        key: Key<T>,
        migrations: &Migrations,
    ) -> Self {
        Self {
            files: slots.data(),
            name: name.into(),
            key,
            migrations: migrations.clone(),
            fall_back: false,
            data_version: Arc::new(slots.versions().map(|ours| ours.data).into()),
            own_branch: Arc::default(),
            known: KnownFiles::default(),
        }
    }

    pub(crate) fn of_game(self, profile: &Profile, data_version: &DataVersion) -> Self {
        Self {
            data_version: Arc::clone(data_version),
            known: profile.files.clone(),
            ..self
        }
    }

    /// Reads the newest good backup if the file is damaged. The notes say so.
    #[must_use]
    pub fn fall_back(self) -> Self {
        Self {
            fall_back: true,
            ..self
        }
    }

    /// Replaces the file, in the background. It is durable once the result has come.
    ///
    /// If the file holds anything but what the game last read whole or wrote, that is
    /// [kept](savestone_store::Backup::is_kept). To lose nothing, use [`update`](Self::update).
    pub fn write(&self, value: &T) -> Pending<Result<(), Error>>
    where
        T: Serialize,
    {
        let own = lock(&self.own_branch).clone();
        let branch = own.unwrap_or_else(|| self.known.branch(&self.name));
        let game = match self.encode(value, &mut lock(&branch)) {
            Ok(game) => game,
            Err(error) => return Pending::ready(Err(error.into())),
        };
        let options = SaveOptions::default().with_versions(self.own_versions());
        let saved = self.files.save(&self.name, game, options);
        Pending::spawn(async move {
            log::kept(&saved.await?.kept);
            Ok(())
        })
    }

    /// The value, or `None` if the file has never been written.
    pub fn read(&self) -> Reading<T>
    where
        T: DeserializeOwned + Send + 'static,
    {
        self.share_reader();
        let (loading, file) = (
            self.files.load(&self.name, self.load_options()),
            self.clone(),
        );
        Pending::spawn(async move {
            let read = match loading.await {
                Err(StoreError::Missing { .. }) => Ok(None),
                Err(error) => Err(error.into()),
                Ok(loaded) => file.decode(&loaded).map(Some),
            };
            // After a failure the game knows nothing of the file, and may go on with a default.
            let (stored, branch) = match read {
                Ok(Some((stored, branch))) => (Ok(Some(stored)), branch),
                read => (read.map(|_| None), Branch::default()),
            };
            file.go_on_from(branch);
            stored
        })
    }

    /// Applies `change` to what the file holds now, writes the result, and gives it back. So
    /// nothing is lost that a sync or another copy of the game has added since the last read.
    ///
    /// `change` gets `None` if the file has never been written, and is not called if it cannot be
    /// read. It runs in the background, and again if someone else writes first. If the file has a
    /// field that `T` lacks, that is logged, and the file is [kept](savestone_store::Backup::is_kept).
    ///
    /// ```
    /// use savestone::{Key, Saves, Slots};
    /// const SKINS: Key<Vec<String>> = Key::new("skins");
    ///
    /// let saves: Saves = Saves::new(Slots::in_memory());
    /// let unlocked = saves.data_file("unlocks", SKINS).update(|skins| {
    ///     let mut skins = skins.unwrap_or_default();
    ///     skins.push("ember".into());
    ///     skins
    /// });
    /// assert_eq!(unlocked.wait()?, ["ember"]);
    /// # Ok::<(), savestone::Error>(())
    /// ```
    pub fn update(
        &self,
        mut change: impl FnMut(Option<T>) -> T + Send + 'static,
    ) -> Pending<Result<T, Error>>
    where
        T: Serialize + DeserializeOwned + Send + 'static,
    {
        self.share_reader();
        let (options, file) = (self.load_options(), self.clone());
        let updating = self.files.update(&self.name, options, move |loaded| {
            let (stored, branch) = loaded.map(|it| file.decode(&it)).transpose()?.unzip();
            // The caller gets only the value, so the log is the one place for what was dropped.
            if let Some(Stored { notes, .. }) = stored.as_ref().filter(|it| !it.notes.is_clean()) {
                notes.log(&format!("the data file {:?}", file.name));
            }
            let value = change(stored.map(|stored| stored.value));
            let mut branch = branch.unwrap_or_default();
            let game = file.encode(&value, &mut branch)?;
            Ok::<_, Error>((game, (value, branch)))
        });
        let file = self.clone();
        Pending::spawn(async move {
            let (value, branch) = updating.await?;
            file.go_on_from(branch);
            Ok(value)
        })
    }

    /// Lets every handle of this file check that a value which it writes reads back.
    fn share_reader(&self)
    where
        T: DeserializeOwned + 'static,
    {
        let (key, migrations) = (self.key.clone(), self.migrations.clone());
        let read_back = move |record: &Record| match read_static(
            &key,
            record,
            &migrations,
            &mut ImportReport::new(),
        ) {
            Err(RuntimeError::Read { record, source, .. }) => {
                Err(RuntimeError::WouldNotLoad { record, source })
            }
            read => read.map(drop),
        };
        self.known
            .add_reader(&self.name, &self.key, Arc::new(read_back));
    }

    fn go_on_from(&self, branch: Branch) {
        *lock(&self.own_branch) = Some(self.known.restart(&self.name, branch));
    }

    fn versions(&self) -> Versions {
        let mut versions = Versions::default();
        let data = lock(&self.data_version).map(|version| (DATA_VERSION.to_owned(), version));
        versions.types = [(self.key.name().to_owned(), self.key.version())].into();
        versions.types.extend(data);
        versions
    }

    /// Those by which a file is too new to be read or replaced.
    fn own_versions(&self) -> Versions {
        let mut versions = self.versions();
        versions.types.extend(nested_versions(&self.migrations));
        versions
    }

    fn load_options(&self) -> LoadOptions {
        let mut options = LoadOptions::default().with_versions(self.own_versions());
        options.fall_back = self.fall_back;
        options
    }

    fn encode(&self, value: &T, branch: &mut Branch) -> Result<SaveGame, RuntimeError>
    where
        T: Serialize,
    {
        let record = write_static(&self.key, value, &self.migrations)?;
        if let Some(read_back) = self.known.reader(&self.name, &self.key) {
            read_back(&record)?;
        }

        let mut game = SaveGame::default();
        game.header.saved_at = Timestamp::now();
        game.header.versions = self.versions();
        for nested in nested_types(&record.bytes, self.migrations.limits()).unwrap_or_default() {
            let name = Versions::nested_name(nested.name, self.key.name());
            game.header.versions.types.insert(name, nested.version);
        }
        game.stored_history = Some(branch.add(&game.header));
        game.statics
            .insert(self.key.name().to_owned(), Section::new(record));
        Ok(game)
    }

    /// The value, and the branch of a game that has read it.
    fn decode(&self, loaded: &Loaded) -> Result<(Stored<T>, Branch), Error>
    where
        T: DeserializeOwned,
    {
        let (name, limits) = (self.key.name(), &self.files.read_options().limits);
        let mut notes = ImportReport::new();
        if let Some(fallback) = &loaded.fallback {
            warn_of_fallback(fallback, &mut notes);
        }
        let (_, section) = (loaded.game.statics.iter())
            .find(|(stored, _)| self.migrations.type_name(stored) == name)
            .ok_or_else(|| RuntimeError::NoRecord {
                name: name.to_owned(),
            })?;
        let record = section.open(limits)?;
        let value = read_static(&self.key, &record, &self.migrations, &mut notes)?;
        let stored = Stored { value, notes };
        let mut branch = Branch::from(loaded.game.history());
        // Until this build knows its own version, the file may be from a later one.
        let stored_version = loaded.game.header.versions.types.get(DATA_VERSION).copied();
        let may_be_newer = lock(&self.data_version).is_none() && stored_version > Some(0);
        if has_loss(&stored.notes) || may_be_newer {
            branch.note_loss();
        }
        Ok((stored, branch))
    }
}

impl<T> Clone for DataFile<T> {
    fn clone(&self) -> Self {
        Self {
            files: self.files.clone(),
            name: self.name.clone(),
            key: self.key.clone(),
            migrations: self.migrations.clone(),
            fall_back: self.fall_back,
            data_version: self.data_version.clone(),
            own_branch: Arc::clone(&self.own_branch),
            known: self.known.clone(),
        }
    }
}

impl<T> fmt::Debug for DataFile<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DataFile")
            .field("name", &self.name)
            .field("key", &self.key)
            .finish_non_exhaustive()
    }
}

/// This build's version of each type that could be nested, as [`Versions`] lists it.
pub(crate) fn nested_versions(migrations: &Migrations) -> impl Iterator<Item = (String, u32)> {
    let latest = migrations.latest_versions().into_iter();
    latest.map(|(name, version)| (Versions::nested_name(name, ""), version))
}
