//! The slots that a request belongs to.

use std::{
    any::type_name,
    collections::HashMap,
    fmt,
    sync::{Arc, Mutex},
};

use savestone_format::{Branch, Record};
use savestone_runtime::RuntimeError;
use savestone_serial::Key;
use savestone_store::Slots;

use crate::panics::lock;

/// Where the game stands in the history of one data file.
pub(crate) type FileBranch = Arc<Mutex<Branch>>;

/// Fails unless a record reads back.
pub(crate) type ReadBack = Arc<dyn Fn(&Record) -> Result<(), RuntimeError> + Send + Sync>;

/// A file's name, and the Rust type and the version that a handle has for it.
type Use = (String, &'static str, u32);

fn use_of<T>(file: &str, key: &Key<T>) -> Use {
    (file.to_owned(), type_name::<T>(), key.version())
}

/// What the handles of a game's data files share.
#[derive(Clone, Default)]
pub(crate) struct KnownFiles {
    /// For each file's name, the save that the game last read or wrote.
    branches: Arc<Mutex<HashMap<String, FileBranch>>>,
    /// `DataFile::write` does not require `Deserialize`, so it checks that a value reads back with
    /// the function that an earlier read has left here.
    readers: Arc<Mutex<HashMap<Use, ReadBack>>>,
}

impl KnownFiles {
    pub(crate) fn branch(&self, file: &str) -> FileBranch {
        Arc::clone(lock(&self.branches).entry(file.to_owned()).or_default())
    }

    /// The game has read the file anew.
    pub(crate) fn restart(&self, file: &str, branch: Branch) -> FileBranch {
        let branch = Arc::new(Mutex::new(branch));
        lock(&self.branches).insert(file.to_owned(), Arc::clone(&branch));
        branch
    }

    pub(crate) fn reader<T>(&self, file: &str, key: &Key<T>) -> Option<ReadBack> {
        lock(&self.readers).get(&use_of(file, key)).cloned()
    }

    pub(crate) fn add_reader<T>(&self, file: &str, key: &Key<T>, reader: ReadBack) {
        lock(&self.readers).insert(use_of(file, key), reader);
    }
}

/// The slots from one call of `set_slots`, with what the game knows of the data files in them.
#[derive(Clone)]
pub(crate) struct Profile {
    pub(crate) slots: Arc<Slots>,
    pub(crate) files: KnownFiles,
}

impl Profile {
    pub(crate) fn new(slots: Slots) -> Self {
        Self {
            slots: Arc::new(slots),
            files: KnownFiles::default(),
        }
    }
}

/// What a request belongs to: the slots in use when it was made, and whether autosaves were then
/// held or the game had ended.
///
/// A request takes this from its `Saves`. Only an engine adapter that hands requests over later
/// needs [`Saves::moment`](crate::Saves::moment) and [`Saves::backdate`](crate::Saves::backdate).
#[derive(Clone)]
pub struct Moment {
    pub(crate) profile: Profile,
    pub(crate) is_held: bool,
    pub(crate) has_ended: bool,
}

impl PartialEq for Moment {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.profile.slots, &other.profile.slots)
            && (self.is_held, self.has_ended) == (other.is_held, other.has_ended)
    }
}

impl fmt::Debug for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Moment")
            .field("slots", &self.profile.slots)
            .field("is_held", &self.is_held)
            .field("has_ended", &self.has_ended)
            .finish()
    }
}
