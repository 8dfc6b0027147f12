//! Records that belong to no object, and the shared handles that mirror them.

use std::{
    any::Any,
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex, Weak},
};

use savestone_format::{Limits, Record, Section};
use savestone_serial::{ImportReport, Key, Migrations};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    RuntimeError, Shared,
    error::guarded,
    limits,
    schema::{Schema, encode_one, require_values},
    shared::lock_now,
};

/// Game-wide state behind a [`Shared`] handle, which every save writes and every load refreshes in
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

    /// The record is about to be written. A save that spans frames writes it again as it captures.
    fn pre_save(&mut self) {}

    /// The record is written.
    fn post_save(&mut self) {}
}

/// Reads the value of a static record, migrating it as needed. For the `savestone` crate, and outside
/// the promise of a stable API.
#[doc(hidden)]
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

/// The reverse of [`read_static`], and as hidden. It cannot check that the record reads back.
#[doc(hidden)]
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
trait Handle: Any + Send {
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

struct Typed<T> {
    key: Key<T>,
    schema: Schema,
    value: Weak<Mutex<T>>,
}

impl<T: StaticModel> Typed<T> {
    fn name(&self) -> String {
        format!("the static model {:?}", self.key.name())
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

impl<T: StaticModel> Handle for Typed<T> {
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
                value.init_from_record();
                value.pre_load();
                value.post_load();
            } else {
                *value = T::default();
                value.init_new();
            }
            Ok(())
        });
        refreshed.map(drop)
    }
}

#[derive(Default)]
pub(crate) struct Statics {
    pub(crate) records: BTreeMap<String, Section<Record>>,
    /// Resources and static models that did not take their record, which saves therefore keep.
    pub(crate) unapplied: BTreeSet<String>,
    handles: BTreeMap<String, Box<dyn Handle>>,
}

impl Statics {
    pub(crate) fn open(
        &self,
        name: &str,
        limits: &Limits,
    ) -> Result<Option<Arc<Record>>, RuntimeError> {
        self.records
            .get(name)
            .map(|section| open_static(name, section, limits))
            .transpose()
    }

    /// What the next save would hold under this name.
    pub(crate) fn current(
        &self,
        name: &str,
        migrations: &Migrations,
        limits: &Limits,
    ) -> Result<Option<Arc<Record>>, RuntimeError> {
        let handle = self
            .handles
            .get(name)
            .filter(|_| !self.unapplied.contains(name));
        match handle.map_or(Ok(None), |handle| handle.peek(migrations))? {
            Some(record) => Ok(Some(Arc::new(record))),
            None => self.open(name, limits),
        }
    }

    pub(crate) fn store(&mut self, record: Record) {
        self.unapplied.remove(&record.type_name);
        self.records
            .insert(record.type_name.clone(), Section::new(record));
    }

    /// The model's handle: the same one, for as long as the game keeps it.
    pub(crate) fn request<T: StaticModel>(
        &mut self,
        key: Key<T>,
        migrations: &Migrations,
        limits: &Limits,
    ) -> Result<Shared<T>, RuntimeError> {
        let name = key.name().to_owned();
        if let Some(handle) = self.handles.get(&name).filter(|handle| handle.is_alive()) {
            let typed = (&**handle as &dyn Any).downcast_ref::<Typed<T>>();
            return typed
                .and_then(|typed| typed.value.upgrade())
                .map(Shared)
                .ok_or(RuntimeError::DuplicateName { name });
        }
        let shared = Shared::new(T::default());
        let handle = Typed {
            schema: Schema::checking(&key),
            key,
            value: shared.downgrade(),
        };
        let mut report = ImportReport::new();
        handle.refresh(
            self.open(&name, limits)?.as_deref(),
            migrations,
            &mut report,
        )?;
        log(&report, &name);
        self.unapplied.remove(&name);
        self.handles.insert(name, Box::new(handle));
        Ok(shared)
    }

    /// Whether the game holds a model of this name.
    pub(crate) fn is_requested(&self, name: &str) -> bool {
        self.handles
            .get(name)
            .is_some_and(|handle| handle.is_alive())
    }

    /// The names of the models that the game still holds.
    pub(crate) fn requested(&mut self) -> Vec<String> {
        self.handles.retain(|_, handle| handle.is_alive());
        self.handles.keys().cloned().collect()
    }

    pub(crate) fn check_unlocked(&self) -> Result<(), RuntimeError> {
        self.handles
            .values()
            .try_for_each(|handle| handle.check_unlocked())
    }

    /// Writes a model into its record, and says whether there is such a model.
    pub(crate) fn write(
        &mut self,
        name: &str,
        migrations: &Migrations,
        limits: &Limits,
    ) -> Result<bool, RuntimeError> {
        let record = self
            .handles
            .get(name)
            .map(|handle| handle.write(migrations))
            .transpose()?;
        let Some(record) = record.flatten() else {
            return Ok(false);
        };
        limits::check_record(&record, limits)?;
        self.store(record);
        Ok(true)
    }

    /// Sets a model from its record, or resets it.
    pub(crate) fn refresh(
        &mut self,
        name: &str,
        migrations: &Migrations,
        limits: &Limits,
        report: &mut ImportReport,
    ) -> Result<(), RuntimeError> {
        // On a failure the handle still holds the game before, which must not replace this record.
        self.unapplied.insert(name.to_owned());
        self.refresh_from(
            name,
            self.open(name, limits)?.as_deref(),
            migrations,
            report,
        )?;
        self.unapplied.remove(name);
        Ok(())
    }

    pub(crate) fn refresh_from(
        &self,
        name: &str,
        record: Option<&Record>,
        migrations: &Migrations,
        report: &mut ImportReport,
    ) -> Result<(), RuntimeError> {
        self.handles
            .get(name)
            .map_or(Ok(()), |handle| handle.refresh(record, migrations, report))
    }

    /// Keeps the game before from living on in the models whose records best effort left out.
    pub(crate) fn reset_unapplied(&mut self, migrations: &Migrations) {
        // One that is reset belongs to the loaded game, so saves write it again.
        self.unapplied.retain(|name| {
            let handle = self.handles.get(name).filter(|handle| handle.is_alive());
            handle.is_none_or(|handle| {
                handle
                    .refresh(None, migrations, &mut ImportReport::new())
                    .is_err()
            })
        });
    }

    pub(crate) fn retain_models(&mut self, keep: impl Fn(bool) -> bool) {
        self.handles
            .retain(|name, _| keep(self.records.contains_key(name)));
    }

    /// The records of a save under today's names. A record that has such a name already keeps it.
    pub(crate) fn renamed(
        stored: &BTreeMap<String, Section<Record>>,
        migrations: &Migrations,
    ) -> BTreeMap<String, Section<Record>> {
        let mut records = BTreeMap::new();
        for (name, section) in stored {
            let today = migrations.type_name(name);
            let taken = stored.contains_key(today) || records.contains_key(today);
            records.insert(
                if taken {
                    name.clone()
                } else {
                    today.to_owned()
                },
                section.clone(),
            );
        }
        records
    }
}

pub(crate) fn open_static(
    name: &str,
    section: &Section<Record>,
    limits: &Limits,
) -> Result<Arc<Record>, RuntimeError> {
    section
        .open(limits)
        .map_err(|source| RuntimeError::Section {
            part: format!("the record {name:?}"),
            source,
        })
}

/// Reading outside a load has no report to go into, and must not lose data silently.
pub(crate) fn log(report: &ImportReport, name: &str) {
    if !report.messages().is_empty() {
        report.log(name);
    }
}
