//! Reading one value of a save, with no manager and no game.

use savestone_format::Record;
use savestone_runtime::{RuntimeError, StaticModel, find_static, read_static, read_static_model};
use savestone_serial::{Code, ImportReport, Key, Migrations};
use savestone_store::{Pending, Slots};
use serde::de::DeserializeOwned;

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

pub(crate) type Reading<T> = Pending<Result<Option<Stored<T>>, Error>>;

/// Turns a record into a value, with or without the hooks of a static model.
pub(crate) type Reader<T> =
    fn(&Key<T>, &Record, &Migrations, &mut ImportReport) -> Result<T, RuntimeError>;

/// Reads one resource or value of `put` from a slot, and nothing else of the file. It gives `None`
/// if the save has no such value. For a static model, [`read_model_from_slot`] also runs its hooks.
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
    read_with(read_static, slots, slot, key, migrations)
}

/// [`read_from_slot`], followed by the hooks of a load. So the value equals the static model of a
/// game that has loaded the slot. The hooks may run on another thread.
pub fn read_model_from_slot<T: StaticModel>(
    slots: &Slots,
    slot: &str,
    key: Key<T>,
    migrations: &Migrations,
) -> Reading<T> {
    read_with(read_static_model, slots, slot, key, migrations)
}

pub(crate) fn read_with<T: Send + 'static>(
    read: Reader<T>,
    slots: &Slots,
    slot: &str,
    key: Key<T>,
    migrations: &Migrations,
) -> Reading<T> {
    let found = find_static(key.name(), migrations, |name| {
        let record = slots.read_static(slot, name);
        async move { Ok::<_, Error>(record.await?) }
    });
    let migrations = migrations.clone();
    Pending::spawn(async move {
        let Some((record, mut notes)) = found.await? else {
            return Ok(None);
        };
        let value = read(&key, &record, &migrations, &mut notes)?;
        Ok(Some(Stored { value, notes }))
    })
}

pub(crate) fn warn_of_fallback(fallback: &savestone_store::Fallback, notes: &mut ImportReport) {
    notes.add_warning(
        Code::CORRUPT,
        &fallback.backup.slot,
        format!("a backup was loaded instead: {}", fallback.cause),
    );
}
