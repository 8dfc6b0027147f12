use std::{fmt::Debug, fs, path::PathBuf};

use savestone::{
    BoxError, Key, Migrations, Saves, Slots,
    contributor::{Context, Contributor, Descriptor},
    testing::{Failure, SchemaLock, TestGame},
};
use serde::{Serialize, de::DeserializeOwned};
use tempfile::TempDir;

pub(crate) trait Stored: Serialize + DeserializeOwned + 'static {}
impl<T: Serialize + DeserializeOwned + 'static> Stored for T {}

pub(crate) type Setup = Result<TestGame, BoxError>;

/// Declares types that only exist to be stored.
macro_rules! stored {
    ($($item:item)*) => {$(
        #[derive(Debug, serde::Serialize, serde::Deserialize)]
        $item
    )*};
}
pub(crate) use stored;

/// A game that stores a `T` as "hero".
pub(crate) fn game<T: Stored>() -> Setup {
    patched::<T>(1, |migrations| migrations)
}

pub(crate) fn patched<T: Stored>(
    version: u32,
    migrate: impl FnOnce(&mut Migrations) -> &mut Migrations,
) -> Setup {
    let mut saves = Saves::new(Slots::in_memory());
    saves
        .register()
        .value(Key::<T>::new("hero").with_version(version))?;
    migrate(saves.register().migrations());
    Ok(TestGame::new(saves, ()))
}

/// A lock file in a folder of its own.
pub(crate) struct Locked {
    _folder: TempDir,
    pub(crate) path: PathBuf,
}

impl Locked {
    pub(crate) fn missing() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("tests/saves.lock");
        Self {
            _folder: folder,
            path,
        }
    }

    #[track_caller]
    pub(crate) fn at(setup: impl Fn() -> Setup) -> Self {
        let locked = Self::missing();
        locked.lock().refresh(&setup, &[]).unwrap();
        locked.lock().check(&setup).unwrap();
        locked
    }

    pub(crate) fn lock(&self) -> SchemaLock {
        SchemaLock::new(&self.path)
    }

    pub(crate) fn text(&self) -> String {
        fs::read_to_string(&self.path).unwrap()
    }

    /// The change only asks for a refresh, and passes after one.
    #[track_caller]
    pub(crate) fn allows(&self, setup: impl Fn() -> Setup) {
        says(
            self.lock().check(&setup),
            &["out of date", "SAVESTONE_REFRESH=1"],
        );
        self.lock().refresh(&setup, &[]).unwrap();
        self.lock().check(&setup).unwrap();
    }

    /// Exactly these places break, and a refresh leaves the file alone.
    #[track_caller]
    pub(crate) fn refuses(&self, setup: impl Fn() -> Setup, names: &[&str], mend: &str) {
        let before = self.text();
        breaks(self.lock().check(&setup), names, mend);
        breaks(self.lock().refresh(&setup, &[]), names, mend);
        assert_eq!(self.text(), before);
    }
}

#[track_caller]
pub(crate) fn breaks(result: Result<(), Failure>, names: &[&str], mend: &str) {
    let failure = says(result, &["changes break", mend]);
    let found: Vec<_> = failure
        .problems()
        .iter()
        .map(|line| line.split(": ").next().unwrap())
        .collect();
    assert_eq!(found, names, "{failure}");
}

#[track_caller]
pub(crate) fn says<T: Debug>(result: Result<T, Failure>, parts: &[&str]) -> Failure {
    let failure = result.unwrap_err();
    for part in parts {
        assert!(
            failure.to_string().contains(part),
            "no {part:?} in: {failure}"
        );
    }
    failure
}

#[derive(Debug, Default)]
pub(crate) struct Weather {
    pub(crate) rain: u8,
}

/// Saves the lent [`Weather`].
pub(crate) struct SaveWeather(pub(crate) Descriptor);

impl Contributor for SaveWeather {
    fn describe(&self) -> Descriptor {
        self.0.clone()
    }

    fn capture(&mut self, game: &Context) -> Result<Vec<u8>, BoxError> {
        Ok(vec![game.get::<Weather>()?.rain])
    }

    fn validate(&self, _: &[u8], _: &Context) -> Result<(), BoxError> {
        Ok(())
    }

    fn restore(&mut self, payload: &[u8], game: &mut Context) -> Result<(), BoxError> {
        game.get_mut::<Weather>()?.rain = payload[0].min(100);
        Ok(())
    }
}
