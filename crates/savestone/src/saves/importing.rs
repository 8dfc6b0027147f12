//! What a loader of the game's own old saves needs, beside `put`.

use savestone_format::Timestamp;
use savestone_runtime::{Engine, read_static, write_static};
use savestone_serial::{ImportReport, Key};
use serde::{Serialize, de::DeserializeOwned};

use super::Saves;
use crate::Error;

impl<E: Engine> Saves<E> {
    /// Takes `old` as the data of `key` at an earlier `version`, and runs the registered steps and
    /// redirects on it, as a load would. `put` the result, spawn it, or write it to a data file.
    ///
    /// What it drops is logged. In an [import](crate::Session::import), its notes are in the report.
    ///
    /// ```
    /// use savestone::{Key, Saves, Slots};
    /// const COPPER: Key<u64> = Key::new("money").with_version(2);
    ///
    /// let mut saves: Saves = Saves::new(Slots::in_memory());
    /// saves.register().migrations().step("money", 1, |gold: u64| gold * 100);
    /// assert_eq!(saves.migrate(COPPER, 1, &9)?, 900);
    /// # Ok::<(), savestone::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Runtime`] if no steps lead from `version` to that of `key`, a step fails, or `old`
    /// does not fit the first.
    pub fn migrate<T: DeserializeOwned>(
        &mut self,
        key: Key<T>,
        version: u32,
        old: &impl Serialize,
    ) -> Result<T, Error> {
        let (migrations, mut notes) = (self.manager().migrations(), ImportReport::new());
        let old_key = Key::named(key.name().to_owned()).with_version(version);
        let record = write_static(&old_key, old, migrations)?;
        let value = read_static(&key, &record, migrations, &mut notes)?;
        if !notes.is_clean() {
            notes.log(key.name());
        }
        self.state.game.ancestry.imported.notes.append(&notes, "");
        Ok(value)
    }

    /// Gives the next save to a named slot or to bytes this time, in place of the present one. The
    /// loader of an [import](crate::Session::import) calls it to keep the old save's time.
    ///
    /// "Continue" then ranks that save by this time, so the order of the imports does not matter.
    /// A load or a new game withdraws it.
    pub fn set_saved_at(&mut self, time: impl Into<Timestamp>) {
        self.state.game.ancestry.imported.saved_at = Some(time.into());
    }
}
