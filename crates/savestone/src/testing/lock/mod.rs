//! The schema lock.
//!
//! `read` parses the file into schemas. `review` compares them with those that `current` traces from
//! the game's types, and `write` prints the result. To find what a change breaks, `trial` has `cases`
//! make up values of a locked schema, and `loader` read them as today's type. `repair` gets a value
//! past a refusal, `losses` finds what the read ignored, and `changes` what it altered.

mod cases;
mod changes;
mod compatibility;
mod current;
mod dialogues;
mod loader;
mod losses;
mod marks;
mod nested;
mod read;
mod refine;
mod repair;
mod review;
mod scalars;
mod schema;
mod trial;
mod unwritten;
mod write;

use std::{
    any::type_name,
    collections::BTreeSet,
    env, fs, io,
    path::{Path, PathBuf},
};

use savestone_runtime::{Engine, tracer::Samples};
use savestone_serial::{BoxError, ValueLimits, read_values, to_bytes};
use serde::Serialize;

use self::{
    review::Review,
    schema::{Breakage, Lock},
};
use super::{
    Failure, Testable,
    game::{in_session, start},
    literal::sort_maps,
};

const REFRESH: &str = "SAVESTONE_REFRESH";
const ACCEPT: &str = "SAVESTONE_ACCEPT";

/// A committed text file of everything that the game's saves can hold, and have ever held.
///
/// The check makes values of each locked layout and reads them as a load would, through today's types
/// and migrations. It fails on all that would be refused, dropped or altered, and says how to mend
/// it. After a harmless change it only asks for a refresh. It also covers the ids in the graphs of
/// a dialogue `Director` that the game saves.
///
/// ```
/// use savestone::{BoxError, Key, Saves, Slots, testing::SchemaLock};
/// use serde::{Serialize, de::DeserializeOwned};
///
/// fn setup<Gold: Serialize + DeserializeOwned + 'static>() -> Result<Saves, BoxError> {
///     let mut saves = Saves::new(Slots::in_memory());
///     saves.register().value(Key::<Gold>::new("gold"))?;
///     Ok(saves)
/// }
///
/// # let folder = tempfile::tempdir()?;
/// let lock = SchemaLock::new(folder.path().join("saves.lock"));
/// lock.refresh(setup::<u64>, &[])?;
/// lock.check(setup::<u64>)?;
/// assert!(lock.check(setup::<u32>).is_err());
/// # Ok::<(), BoxError>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing is compared until `check` is called"]
pub struct SchemaLock {
    path: PathBuf,
    samples: Samples,
    bad_samples: Vec<String>,
}

impl SchemaLock {
    /// The lock in the file at `path`.
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self {
            path: path.as_ref().to_owned(),
            samples: Samples::new(),
            bad_samples: Vec::new(),
        }
    }

    /// Adds a value of a type that cannot be traced: one that is untagged, tagged or has a flattened
    /// field, or that refuses made-up values. The check names the types that need it.
    ///
    /// The samples stand for `T` wherever it is stored, and only what they hold is locked. Give one for
    /// each variant, with something in every option and collection.
    pub fn sample<T: Serialize>(mut self, value: &T) -> Self {
        let stored = || Ok::<_, BoxError>(read_values(&to_bytes(value)?, &ValueLimits::default())?);
        match stored() {
            Ok(mut values) => {
                values.iter_mut().for_each(sort_maps);
                self.samples
                    .entry(type_name::<T>())
                    .or_default()
                    .extend(values);
            }
            Err(error) => self
                .bad_samples
                .push(format!("`{}`: {error}", type_name::<T>())),
        }
        self
    }

    /// Passes if the file is up to date and no change breaks released data.
    ///
    /// With the environment variable `SAVESTONE_REFRESH=1` it [refreshes](Self::refresh) instead, and
    /// accepts the changes that `SAVESTONE_ACCEPT` names, with commas between them.
    pub fn check<E: Engine, G: Testable<E>>(
        &self,
        setup: impl FnOnce() -> Result<G, BoxError>,
    ) -> Result<(), Failure> {
        if env::var(REFRESH).is_ok_and(|value| value.trim() == "1") {
            let accept = env::var(ACCEPT).unwrap_or_default();
            let names = accept
                .split(',')
                .map(str::trim)
                .filter(|name| !name.is_empty());
            return self.refresh(setup, &names.collect::<Vec<_>>());
        }
        let locked = self.read()?;
        let review = self.review(setup, locked.as_ref(), &[])?;
        let state = match locked {
            None => "does not exist yet",
            Some(_) if review.changes.is_empty() => return Ok(()),
            Some(_) => "is out of date, though no change breaks a save",
        };
        let advice = format!("Run this test with {REFRESH}=1, and commit the file.");
        Err(
            Failure::new(format!("{} {state}", self.path.display()), review.changes)
                .with_advice(&advice),
        )
    }

    /// Writes the file, unless a change breaks released data and is not named in `accept`.
    ///
    /// The file records what was accepted, so that each name is needed once. A name that matches no
    /// change is a failure.
    pub fn refresh<E: Engine, G: Testable<E>>(
        &self,
        setup: impl FnOnce() -> Result<G, BoxError>,
        accept: &[&str],
    ) -> Result<(), Failure> {
        let review = self.review(setup, self.read()?.as_ref(), accept)?;
        if review.changes.is_empty() && !review.has_more_detail {
            return Ok(());
        }
        let write = || -> Result<(), BoxError> {
            self.path.parent().map(fs::create_dir_all).transpose()?;
            savestone_store::replace_file(&self.path, write::lock(&review.groups).as_bytes())?;
            Ok(())
        };
        write().map_err(|cause| {
            Failure::caused(format!("cannot write {}", self.path.display()), cause)
        })
    }

    fn read(&self) -> Result<Option<Lock>, Failure> {
        let summary = format!("cannot read {}", self.path.display());
        match fs::read(&self.path) {
            Ok(file) => read::lock(&file)
                .map(Some)
                .map_err(|cause| Failure::caused(summary, cause)),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(cause) => Err(Failure::caused(summary, cause)),
        }
    }

    /// Fails if a change is breaking and not accepted.
    fn review<E: Engine, G: Testable<E>>(
        &self,
        setup: impl FnOnce() -> Result<G, BoxError>,
        locked: Option<&Lock>,
        accept: &[&str],
    ) -> Result<Review, Failure> {
        if !self.bad_samples.is_empty() {
            return Err(Failure::new(
                "samples cannot be stored",
                self.bad_samples.clone(),
            ));
        }
        let review = in_session(&mut start(setup)?, |session| {
            Review::new(session, &self.samples, locked)
        })??;
        let breaking = review
            .breaking
            .iter()
            .filter(|(name, _)| !accept.contains(&name.as_str()));
        let problems: Vec<_> = breaking
            .map(|(name, explanation)| format!("{name}: {explanation}"))
            .collect();
        if !problems.is_empty() {
            let summary = format!(
                "changes break the saves that {} describes",
                self.path.display()
            );
            let advice = format!(
                "If one is intended, run this test once with {REFRESH}=1 and {ACCEPT}=name,name: the names before the colons."
            );
            return Err(Failure::new(summary, problems).with_advice(&advice));
        }
        let accepted = review
            .groups
            .iter()
            .flatten()
            .flat_map(|schema| &schema.accepted);
        let accepted: BTreeSet<_> = accepted.map(|Breakage(_, name)| name.as_str()).collect();
        let unknown = accept.iter().filter(|name| !accepted.contains(**name));
        let unknown: Vec<_> = unknown.map(|name| (*name).to_owned()).collect();
        if !unknown.is_empty() {
            return Err(Failure::new("no breaking change has these names", unknown));
        }
        Ok(review)
    }
}
