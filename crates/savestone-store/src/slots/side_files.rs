//! What operating systems and sync clients leave among the saves, such as macOS's `._quick.sav`.
//!
//! A real save or profile may have any name, so a name only makes a suspect, and its content decides.

use savestone_format::FormatError;

use super::folder::SlotFolder;
use super::{DATA, PROFILES};
use crate::store::list_all;
use crate::{StorePath, names};

/// Folders that are spelled as a profile's could be. Those with a capital or a leading dot never are.
const SYSTEM_FOLDERS: [&str; 5] = ["#recycle", "#snapshot", "@tmp", "found.000", "lost+found"];

impl SlotFolder {
    /// For a file that has the extension of a save or a backup. One that cannot be read may be either.
    pub(super) async fn is_side_file(&self, folder: &StorePath, file: &str) -> bool {
        if !file.starts_with('.') && !file.starts_with("~$") {
            return false;
        }
        let peek = self.peek(&folder.child(file)).await;
        matches!(peek, Ok(Some(peek))
            if matches!(peek.summary, Err(FormatError::Foreign | FormatError::Empty)))
    }

    /// For a folder among the profiles.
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
