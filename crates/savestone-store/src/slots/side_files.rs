//! What operating systems and sync clients leave among the saves, such as macOS's `._quick.sav`.
//!
//! A real save or profile may have any name, so a file with such a name counts as a side file only
//! if its content is no save.

use savestone_format::FormatError;

use super::folder::{DATA, PROFILES, SlotFolder};
use crate::store::list_all;
use crate::{StorePath, names};

/// System folders whose names a profile's folder could have. Those with a capital or a leading dot
/// need no entry, since a profile's folder would have a tag or an escape there.
const SYSTEM_FOLDERS: [&str; 5] = ["#recycle", "#snapshot", "@tmp", "found.000", "lost+found"];

impl SlotFolder {
    /// Whether a file that is named like a save or a backup is a side file. One that cannot be read
    /// counts as a save.
    pub(super) async fn is_side_file(&self, folder: &StorePath, file: &str) -> bool {
        if !file.starts_with('.') && !file.starts_with("~$") {
            return false;
        }
        let peek = self.peek(&folder.child(file)).await;
        matches!(peek, Ok(Some(peek))
            if matches!(peek.summary, Err(FormatError::Foreign | FormatError::Empty)))
    }

    /// Whether this folder in `profiles` was made by the system, and not for a profile.
    pub(super) async fn is_system_folder(&self, name: &str) -> bool {
        if !SYSTEM_FOLDERS.contains(&name) {
            return false;
        }
        let folder = self.path.child(PROFILES).child(name);
        let content = list_all(&*self.store, &folder).await.unwrap_or_default();
        let has_saves = (content.objects.iter()).any(|file| names::save_stem(file).is_some());
        !has_saves && !content.folders.iter().any(|folder| folder == DATA)
    }
}
