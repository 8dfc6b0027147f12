//! The values that a game hands over, in its saves and in files of their own.

use savestone_runtime::{
    Engine, RecordType, RuntimeError, Shared, StaticModel, read_static, read_static_model,
};
use savestone_serial::{ImportReport, Key};
use savestone_store::Pending;
use serde::{Serialize, de::DeserializeOwned};

use super::Saves;
use crate::{
    DataFile, Error, Stored,
    files::{Reader, read_with},
};

/// A static model that the game has asked for.
struct KeptModel<T> {
    _alive: Shared<T>,
    /// `peek` takes any type, so this is how it reaches the model's hooks.
    read: Reader<T>,
}

impl<E: Engine> Saves<E> {
    /// Stores a value for the next save, under the name of `key`. It is encoded now, so a later
    /// change needs another `put`.
    ///
    /// If it replaces a loaded value that `T` cannot read all of, the next save warns of that, and
    /// [keeps](crate::SaveReport::kept) the save that held it.
    ///
    /// # Errors
    /// If its `Serialize` fails, or the name is reserved or registered as another kind.
    pub fn put<T: Serialize + DeserializeOwned + 'static>(
        &mut self,
        key: Key<T>,
        value: &T,
    ) -> Result<(), Error> {
        self.state.note_play();
        Ok(self.state.manager.put(key, value)?)
    }

    /// The value that was put or loaded under `key`, migrated to today's type.
    ///
    /// What the migration changed is logged. It is in the load's report too, and a value that cannot
    /// be read refuses the load, if the key was [declared](crate::Registry::value) or put before. Otherwise
    /// it fails here, and the game counts as [partly loaded](Self::is_partly_loaded).
    ///
    /// # Errors
    /// [`Error::NoValue`] if there is none, and [`Error::Runtime`] if it no longer fits its type.
    pub fn get<T: DeserializeOwned>(&self, key: Key<T>) -> Result<T, Error> {
        let (origin, name) = (self.state.game.origin(), key.name().to_owned());
        let mut notes = ImportReport::new();
        let value = self.manager().get(key, Some(&mut notes));
        if !notes.messages().is_empty() {
            notes.log(&name);
            origin.note_reading(&notes);
        }
        value.map_err(|error| match error {
            RuntimeError::NoRecord { name, .. } => Error::NoValue { name },
            error => {
                origin.note_late_failure(&error);
                error.into()
            }
        })
    }

    /// [`get`](Self::get), for a key that a new game or an older save lacks. A value that is there
    /// and cannot be read is still an error, so that no default takes its place.
    ///
    /// ```
    /// use savestone::{Key, Saves, Slots};
    /// const DEATHS: Key<u32> = Key::new("deaths");
    ///
    /// let saves: Saves = Saves::new(Slots::in_memory());
    /// assert_eq!(saves.get_optional(DEATHS)?.unwrap_or_default(), 0);
    /// # Ok::<(), savestone::Error>(())
    /// ```
    pub fn get_optional<T: DeserializeOwned>(&self, key: Key<T>) -> Result<Option<T>, Error> {
        match self.get(key) {
            Err(Error::NoValue { .. }) => Ok(None),
            value => value.map(Some),
        }
    }

    /// Whether there is a value under `key`.
    pub fn contains<T>(&self, key: Key<T>) -> bool {
        self.manager().has_record(RecordType::Static, key.name())
    }

    /// The static model under `key`. It is the same one on every call, every save writes it, and every
    /// load refreshes it in place.
    pub fn static_model<T: StaticModel>(&mut self, key: Key<T>) -> Result<Shared<T>, Error> {
        let (origin, name) = (self.state.game.origin(), key.name().to_owned());
        let model = (self.state.manager.static_model(key))
            .inspect_err(|error| origin.note_late_failure(error))?;
        let kept = KeptModel {
            _alive: model.clone(),
            read: read_static_model,
        };
        self.kept_models.insert(name, Box::new(kept));
        Ok(model)
    }

    /// Reads one value from a slot without loading it, as a menu does. See
    /// [`read_from_slot`](crate::read_from_slot).
    ///
    /// If the game has asked for a [static model](Self::static_model) under `key`, the value has
    /// been through the hooks of a load, and so equals a loaded one.
    pub fn peek<T: DeserializeOwned + Send + 'static>(
        &self,
        slot: &str,
        key: Key<T>,
    ) -> Pending<Result<Option<Stored<T>>, Error>> {
        let slots = &self.state.profile.slots;
        let model = self.kept_models.get(key.name());
        let model = model.and_then(|kept| kept.downcast_ref::<KeptModel<T>>());
        let read = model.map_or(read_static as Reader<T>, |model| model.read);
        read_with(read, slots, slot, key, self.manager().migrations())
    }

    /// A file outside the slots, for what no load or new game should reset.
    pub fn data_file<T>(&self, name: impl Into<String>, key: Key<T>) -> DataFile<T> {
        // Zero may only mean that the game has yet to set it, until it saves, loads or ticks.
        if self.state.info.data_version > 0 {
            self.state.publish_data_version();
        }
        let profile = &self.state.profile;
        DataFile::new(&profile.slots, name, key, self.manager().migrations())
            .of_game(profile, &self.state.data_version)
    }
}
