//! Objects that save themselves as bytes.

mod done;

pub use done::{Awaited, ByteFailure, ByteOutcome, Done};

use crate::{BoxError, ImportReport, ObjectDescription, SaveIdentity, SaveKey};

/// Whether a [`ByteSaveable`] answers at once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SaveTiming {
    /// A save system calls `save_to_bytes` and `load_from_bytes`.
    #[default]
    Synchronous,
    /// A save system calls the two `begin_` methods, and waits for their answers.
    Asynchronous,
}

/// An object that saves itself as bytes. A save system needs to know nothing else about it.
///
/// ```
/// use savestone_serial::{BoxError, ByteSaveable, ImportReport, SaveIdentity};
///
/// struct Purse(u32);
///
/// impl ByteSaveable for Purse {
///     fn save_to_bytes(&self) -> Result<Vec<u8>, BoxError> {
///         Ok(self.0.to_le_bytes().to_vec())
///     }
///
///     fn load_from_bytes(&mut self, bytes: &[u8], report: &mut ImportReport) -> Result<(), BoxError> {
///         self.0 = u32::from_le_bytes(bytes.try_into()?);
///         report.count_imported(1);
///         Ok(())
///     }
///
///     fn save_identity(&self) -> Option<SaveIdentity> {
///         Some(SaveIdentity::new("MyGame.Save.Purse"))
///     }
/// }
///
/// let purse = Purse(7);
/// assert_eq!(purse.save_key(&purse.describe()).unwrap().as_str(), "World.MyGame.Save.Purse");
/// ```
pub trait ByteSaveable {
    /// Writes the state, usually with its version.
    ///
    /// # Errors
    /// Any error fails the save of this object.
    fn save_to_bytes(&self) -> Result<Vec<u8>, BoxError>;

    /// Reads a state of this or an older version, and reports what was read or skipped.
    ///
    /// # Errors
    /// Any error fails the load of this object.
    fn load_from_bytes(&mut self, bytes: &[u8], report: &mut ImportReport) -> Result<(), BoxError>;

    /// What this object saves. The default is `None`, which makes its key from names.
    fn save_identity(&self) -> Option<SaveIdentity> {
        None
    }

    /// What the object knows about itself: by default, its type and [`Self::save_identity`].
    ///
    /// A host that knows the object's actor or name fills in what is missing.
    fn describe(&self) -> ObjectDescription {
        ObjectDescription::new(std::any::type_name::<Self>()).with_identity(self.save_identity())
    }

    /// The key of what is saved, the same in every session, or `None` if there is none.
    ///
    /// `object` is the answer of [`Self::describe`], completed by the host. The default is
    /// [its key](ObjectDescription::key).
    fn save_key(&self, object: &ObjectDescription) -> Option<SaveKey> {
        object.key()
    }

    /// The version that [`Self::save_to_bytes`] writes now, for reports and checks. The default
    /// is 1.
    fn save_version(&self) -> u32 {
        1
    }

    /// `false` leaves the object out of this save. The default is `true`.
    fn should_save_bytes(&self) -> bool {
        true
    }

    /// Higher loads first. The default is 0.
    fn load_priority(&self) -> i32 {
        0
    }

    /// Which pair of methods a save system calls. The default is synchronous.
    fn save_timing(&self) -> SaveTiming {
        SaveTiming::Synchronous
    }

    /// Starts to save, and answers through `done`, at any later time and from any thread. The
    /// default answers at once with [`Self::save_to_bytes`].
    fn begin_save_to_bytes(&mut self, done: Done<Vec<u8>>) {
        done.finish(self.save_to_bytes());
    }

    /// Starts to load, and answers through `done`, at any later time and from any thread. The
    /// default answers at once with [`Self::load_from_bytes`].
    fn begin_load_from_bytes(&mut self, bytes: &[u8], mut done: Done<()>) {
        let result = self.load_from_bytes(bytes, done.report());
        done.finish(result);
    }
}
