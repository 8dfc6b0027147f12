//! A schema lock in a folder of its own.

use std::fs;

use savestone::{
    BoxError, Key, Saves, Slots,
    testing::{Failure, SchemaLock, TestGame},
};
use serde::{Serialize, de::DeserializeOwned};
use tempfile::TempDir;

pub(crate) type Setup = Result<TestGame, BoxError>;

/// A game that stores a `T` as "hero".
pub(crate) fn game<T: Serialize + DeserializeOwned + 'static>() -> Setup {
    let mut saves = Saves::new(Slots::in_memory());
    saves.register().value(Key::<T>::new("hero"))?;
    Ok(TestGame::new(saves, ()))
}

pub(crate) struct Locked(TempDir);

impl Locked {
    pub(crate) fn missing() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    #[track_caller]
    pub(crate) fn at(setup: impl Fn() -> Setup) -> Self {
        let locked = Self::missing();
        locked.lock().refresh(&setup, &[]).unwrap();
        locked.lock().check(&setup).unwrap();
        locked
    }

    pub(crate) fn holding(text: &str) -> Self {
        let locked = Self::missing();
        fs::write(locked.0.path().join("saves.lock"), text).unwrap();
        locked
    }

    pub(crate) fn lock(&self) -> SchemaLock {
        SchemaLock::new(self.0.path().join("saves.lock"))
    }

    pub(crate) fn text(&self) -> String {
        fs::read_to_string(self.0.path().join("saves.lock")).unwrap()
    }

    /// Exactly these names break, and accepting them mends the lock. Returns the failure's text.
    #[track_caller]
    pub(crate) fn objects(&self, setup: impl Fn() -> Setup, names: &[&str]) -> String {
        let failure = self.lock().check(&setup).unwrap_err();
        assert_eq!(broken(&failure), names, "{failure}");
        let copy = Self::holding(&self.text());
        copy.lock().refresh(&setup, names).unwrap();
        copy.lock().check(&setup).unwrap();
        failure.to_string()
    }

    /// The change asks for a refresh, and passes after one.
    #[track_caller]
    pub(crate) fn allows(&self, setup: impl Fn() -> Setup) {
        let failure = self.lock().check(&setup).unwrap_err();
        assert!(failure.to_string().contains("out of date"), "{failure}");
        self.lock().refresh(&setup, &[]).unwrap();
        self.lock().check(&setup).unwrap();
    }
}

/// The names of the breaking changes in `failure`.
pub(crate) fn broken(failure: &Failure) -> Vec<&str> {
    let is_breaking = failure.to_string().starts_with("changes break");
    let lines = failure.problems().iter().filter(|_| is_breaking);
    lines.map(|line| line.split(": ").next().unwrap()).collect()
}
