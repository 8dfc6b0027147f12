//! Single values in files, read and written with no manager and no game.

use std::{
    fmt,
    panic::{AssertUnwindSafe, catch_unwind},
};

use savestone_format::{Record, SaveGame, Section, Timestamp, Versions};
use savestone_runtime::{RuntimeError, read_static};
use savestone_serial::{Code, Encoder, ImportReport, Key, Migrations};
use savestone_store::{LoadOptions, Pending, SaveOptions, Slots, StoreError};
use serde::{Serialize, de::DeserializeOwned};

use crate::Error;

/// A value that was read from a file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stored<T> {
    /// The value, migrated to today's type.
    pub value: T,
    /// What the reading changed or dropped, and whether it came from a backup.
    pub notes: ImportReport,
}

type Reading<T> = Pending<Result<Option<Stored<T>>, Error>>;

/// Reads one static model, resource or value of `put` from a slot, and nothing else of the file.
/// It gives `None` if the save has no such value.
///
/// ```
/// use savestone::{Key, Migrations, Saves, Slots, read_from_slot};
/// const HERO: Key<String> = Key::new("hero");
///
/// let slots = Slots::in_memory();
/// let mut saves = Saves::new(slots.clone());
/// saves.put(HERO, &"Ada".to_owned())?;
/// saves.save("quick")?;
///
/// let hero = read_from_slot(&slots, "quick", HERO, &Migrations::new()).wait()?;
/// assert_eq!(hero.unwrap().value, "Ada");
/// # Ok::<(), savestone::Error>(())
/// ```
pub fn read_from_slot<T: DeserializeOwned + Send + 'static>(
    slots: &Slots,
    slot: &str,
    key: Key<T>,
    migrations: &Migrations,
) -> Reading<T> {
    let found = slots.read_static(slot, key.name());
    let (slots, slot, migrations) = (slots.clone(), slot.to_owned(), migrations.clone());
    Pending::spawn(async move {
        let mut record = found.await?;
        if record.is_none() {
            // The header lists what the save holds, perhaps under a name that has changed since.
            let header = slots
                .list()
                .await?
                .into_iter()
                .find(|listed| listed.name == slot)
                .and_then(|listed| listed.header);
            let mut names = header
                .into_iter()
                .flat_map(|header| header.versions.types.into_keys());
            if let Some(name) =
                names.find(|name| name != key.name() && migrations.type_name(name) == key.name())
            {
                record = slots.read_static(&slot, &name).await?;
            }
        }
        record
            .map(|record| decode(&key, &record, &migrations, ImportReport::new()))
            .transpose()
    })
}

fn decode<T: DeserializeOwned>(
    key: &Key<T>,
    record: &Record,
    migrations: &Migrations,
    mut notes: ImportReport,
) -> Result<Stored<T>, Error> {
    let value = read_static(key, record, migrations, &mut notes)?;
    Ok(Stored { value, notes })
}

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
    pub fn write(&self, value: &T) -> Pending<Result<(), Error>>
    where
        T: Serialize,
    {
        let key = &self.key;
        let bytes = match encode(key, value, &self.migrations) {
            Ok(bytes) => bytes,
            Err(error) => return Pending::ready(Err(error.into())),
        };
        let mut game = SaveGame::default();
        game.header.saved_at = Timestamp::now();
        game.header.versions = versions(key);
        let record = Record::values(key.name(), key.version(), bytes);
        game.statics
            .insert(key.name().to_owned(), Section::new(record));
        let saved = self.files.save(
            &self.name,
            game,
            SaveOptions::default().with_versions(versions(key)),
        );
        Pending::spawn(async move { Ok(saved.await.map(drop)?) })
    }

    /// The value, or `None` if the file has never been written.
    pub fn read(&self) -> Reading<T>
    where
        T: DeserializeOwned + Send + 'static,
    {
        let key = self.key.clone();
        let mut options = LoadOptions::default().with_versions(versions(&key));
        options.fall_back = self.fall_back;
        let loading = self.files.load(&self.name, options);
        let (migrations, limits) = (self.migrations.clone(), self.files.read_options().limits);
        Pending::spawn(async move {
            let loaded = match loading.await {
                Err(StoreError::Missing { .. }) => return Ok(None),
                loaded => loaded?,
            };
            let mut notes = ImportReport::new();
            if let Some(fallback) = &loaded.fallback {
                warn_of_fallback(fallback, &mut notes);
            }
            let mut statics = loaded.game.statics.iter();
            let (_, section) = statics
                .find(|(name, _)| migrations.type_name(name) == key.name())
                .ok_or_else(|| RuntimeError::NoRecord {
                    name: key.name().to_owned(),
                })?;
            decode(&key, &*section.open(&limits)?, &migrations, notes).map(Some)
        })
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

fn encode<T: Serialize>(
    key: &Key<T>,
    value: &T,
    migrations: &Migrations,
) -> Result<Vec<u8>, RuntimeError> {
    let record = format!("{:?}", key.name());
    let mut encoder = Encoder::with_limits(*migrations.limits());
    match catch_unwind(AssertUnwindSafe(|| encoder.push(value))) {
        Ok(Ok(())) => Ok(encoder.finish()),
        Ok(Err(source)) => Err(RuntimeError::Encode { record, source }),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or_else(|| panic.downcast_ref().copied());
            let message = text.unwrap_or("no message").to_owned();
            Err(RuntimeError::Panicked { record, message })
        }
    }
}

fn versions<T>(key: &Key<T>) -> Versions {
    let mut versions = Versions::default();
    versions.types = [(key.name().to_owned(), key.version())].into();
    versions
}

pub(crate) fn warn_of_fallback(fallback: &savestone_store::Fallback, notes: &mut ImportReport) {
    notes.add_warning(
        Code::CORRUPT,
        &fallback.backup.slot,
        format!("a backup was loaded instead: {}", fallback.cause),
    );
}
