//! Game-wide values behind shared handles.

use std::{
    any::Any,
    sync::{Mutex, Weak},
};

use savestone_format::Record;
use savestone_serial::{ImportReport, Key, Migrations};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    RuntimeError,
    error::guarded,
    schema::{Schema, encode_one, require_values},
    shared::lock_now,
};

/// Game-wide state behind a [`Shared`](crate::Shared) handle, which every save writes and every load refreshes in
/// place. Every hook has a default, so `impl StaticModel for Meta {}` is enough.
///
/// ```
/// use savestone_runtime::{Manager, NoWorld, StaticModel};
/// use savestone_serial::Key;
///
/// #[derive(Default, serde::Serialize, serde::Deserialize)]
/// struct Meta { deaths: u32 }
/// impl StaticModel for Meta {}
/// const META: Key<Meta> = Key::new("meta");
///
/// let mut manager = Manager::<NoWorld>::new();
/// let meta = manager.static_model(META)?;
/// meta.lock().deaths += 1;
/// assert!(manager.static_model(META)?.ptr_eq(&meta));
/// # Ok::<(), savestone_runtime::RuntimeError>(())
/// ```
pub trait StaticModel: Serialize + DeserializeOwned + Default + Send + 'static {
    /// There is no record. The value is the default.
    fn init_new(&mut self) {}

    /// The value has just been read from its record, and migrated.
    fn init_from_record(&mut self) {}

    /// Follows [`init_from_record`](Self::init_from_record).
    fn pre_load(&mut self) {}

    /// Ends a load.
    fn post_load(&mut self) {}

    /// The record is about to be written. A save calls it once, in the frame of its capture.
    fn pre_save(&mut self) {}

    /// The record is written.
    fn post_save(&mut self) {}
}

/// Reads the record of a value, a static model or a resource without a manager, such as one that
/// was read alone from a file. It is migrated as needed.
///
/// # Errors
/// The record does not fit `T`, or the game's `Deserialize` or a migration panics.
pub fn read_static<T: DeserializeOwned>(
    key: &Key<T>,
    record: &Record,
    migrations: &Migrations,
    report: &mut ImportReport,
) -> Result<T, RuntimeError> {
    let name = || format!("{:?}", key.name());
    require_values(record.encoding, name)?;
    guarded(name, || {
        migrations.read(key, record.version, &record.bytes, report)
    })?
    .map_err(|source| RuntimeError::Read {
        record: name(),
        source,
    })
}

/// [`read_static`], followed by the hooks of a load. So the value equals a model that has loaded
/// this record.
///
/// # Errors
/// As for [`read_static`], or a hook panics.
pub fn read_static_model<T: StaticModel>(
    key: &Key<T>,
    record: &Record,
    migrations: &Migrations,
    report: &mut ImportReport,
) -> Result<T, RuntimeError> {
    let mut value = read_static(key, record, migrations, report)?;
    guarded(|| describe(key), || run_load_hooks(&mut value))?;
    Ok(value)
}

fn run_load_hooks(value: &mut impl StaticModel) {
    value.init_from_record();
    value.pre_load();
    value.post_load();
}

fn describe<T>(key: &Key<T>) -> String {
    format!("the static model {:?}", key.name())
}

/// The reverse of [`read_static`]. Unlike a save, it does not check that the record reads back.
///
/// # Errors
/// The game's `Serialize` fails or panics.
pub fn write_static<T: Serialize>(
    key: &Key<T>,
    value: &T,
    migrations: &Migrations,
) -> Result<Record, RuntimeError> {
    Ok(Record::values(
        key.name(),
        key.version(),
        encode_one(value, migrations, &|| format!("{:?}", key.name()))?.finish(),
    ))
}

/// A requested static model, with its type erased.
pub(super) trait Handle: Any + Send {
    fn schema(&self) -> &Schema;
    fn is_alive(&self) -> bool;
    fn check_unlocked(&self) -> Result<(), RuntimeError>;
    fn write(&self, migrations: &Migrations) -> Result<Option<Record>, RuntimeError>;
    /// The value as it is, with no hooks.
    fn peek(&self, migrations: &Migrations) -> Result<Option<Record>, RuntimeError>;
    fn refresh(
        &self,
        record: Option<&Record>,
        migrations: &Migrations,
        report: &mut ImportReport,
    ) -> Result<(), RuntimeError>;
}

pub(super) struct TypedHandle<T> {
    pub(super) key: Key<T>,
    pub(super) schema: Schema,
    pub(super) value: Weak<Mutex<T>>,
}

impl<T: StaticModel> TypedHandle<T> {
    fn name(&self) -> String {
        describe(&self.key)
    }

    fn locked<R>(
        &self,
        work: impl FnOnce(&mut T) -> Result<R, RuntimeError>,
    ) -> Result<Option<R>, RuntimeError> {
        let Some(value) = self.value.upgrade() else {
            return Ok(None);
        };
        let mut value = lock_now(&value, || self.name())?;
        guarded(|| self.name(), || work(&mut value))?.map(Some)
    }
}

impl<T: StaticModel> Handle for TypedHandle<T> {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn is_alive(&self) -> bool {
        self.value.strong_count() > 0
    }

    fn check_unlocked(&self) -> Result<(), RuntimeError> {
        self.locked(|_| Ok(())).map(drop)
    }

    fn write(&self, migrations: &Migrations) -> Result<Option<Record>, RuntimeError> {
        self.locked(|value| {
            value.pre_save();
            let name = || format!("{:?}", self.key.name());
            let record = self.schema.write(value, migrations, &name)?;
            value.post_save();
            Ok(record)
        })
    }

    fn peek(&self, migrations: &Migrations) -> Result<Option<Record>, RuntimeError> {
        self.locked(|value| write_static(&self.key, value, migrations))
    }

    fn refresh(
        &self,
        record: Option<&Record>,
        migrations: &Migrations,
        report: &mut ImportReport,
    ) -> Result<(), RuntimeError> {
        let refreshed = self.locked(|value| {
            if let Some(record) = record {
                *value = read_static(&self.key, record, migrations, report)?;
                run_load_hooks(value);
            } else {
                *value = T::default();
                value.init_new();
            }
            Ok(())
        });
        refreshed.map(drop)
    }
}
