//! The lock that a writer holds on a folder, and the temp files that crashed writers leave.
//!
//! A writer holds the lock for as long as its temp file exists, so a temp file found under the lock
//! belongs to nobody. For a link, the folder is its target's: every way to a file takes the same lock.

use std::collections::HashSet;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use super::disk::{Disk, folder_of};
use super::errors::{cannot_sync, create_error, retry_for, write_error};
use super::links::resolve;
use crate::{Claim, StoreError, pending};

const LOCK_FILE: &str = ".savestone.lock";
pub(super) const TEMP_PREFIX: &str = ".savestone-";
/// Long enough for another process to write a large save to a slow disk.
const LOCK_TIMEOUT: Duration = Duration::from_secs(10);

/// Looking for temp files takes a listing. So a write looks only if it is the first in its folder, or
/// if a listing has shown one since.
#[derive(Default)]
pub(super) struct FolderLocks {
    swept: Mutex<HashSet<PathBuf>>,
}

impl FolderLocks {
    /// Takes the folder's lock and clears away what crashed writers left.
    pub(super) fn lock(&self, disk: &dyn Disk, folder: &Path) -> Result<Claim, StoreError> {
        let path = folder.join(LOCK_FILE);
        let lock = retry_for(disk, LOCK_TIMEOUT, || match disk.try_lock(&path) {
            Ok(Claim::Taken) => Err(StoreError::Busy {
                location: folder.display().to_string(),
                source: "another process is writing there".into(),
            }),
            result => result.map_err(|error| create_error(disk, folder, error)),
        })?;
        if matches!(lock, Claim::Held(_)) && pending::lock(&self.swept).insert(folder.into()) {
            sweep(disk, folder);
        }
        Ok(lock)
    }

    /// The file that `path` stands for. No save lists the folder of a link's target, so each write
    /// there looks for temp files.
    pub(super) fn target_of(&self, disk: &dyn Disk, path: &Path) -> Result<PathBuf, StoreError> {
        let target = resolve(disk, path)?;
        if target != path {
            pending::lock(&self.swept).remove(&folder_of(&target));
        }
        Ok(target)
    }

    /// Takes the lock file and the temp files out of a listing of `folder`.
    pub(super) fn hide_own_files(&self, folder: &Path, files: &mut Vec<String>) {
        if files.iter().any(|name| is_temp(name)) {
            pending::lock(&self.swept).remove(folder);
        }
        files.retain(|name| name != LOCK_FILE && !is_temp(name));
    }
}

fn sweep(disk: &dyn Disk, folder: &Path) {
    let files = disk.list(folder).unwrap_or_default().objects;
    for name in files.iter().filter(|name| is_temp(name)) {
        if let Err(error) = disk.remove(&folder.join(name)) {
            tracing::debug!(?folder, name, %error, "a leftover stays until the next save");
        }
    }
}

fn is_temp(name: &str) -> bool {
    name.starts_with(TEMP_PREFIX) && name.ends_with(".tmp")
}

/// Creates the folder and syncs its ancestors, so that it outlasts a power cut. The lock file is
/// made only after this, so if that exists, all of this has been done.
pub(super) fn prepare(disk: &dyn Disk, folder: &Path) -> Result<(), StoreError> {
    if disk.open(&folder.join(LOCK_FILE)).is_ok() {
        return Ok(());
    }
    (disk.create_folders(folder)).map_err(|error| create_error(disk, folder, error))?;
    if disk.is_windows() {
        return Ok(());
    }
    for parent in folder.ancestors().skip(1) {
        // A folder that we may not open or change is not one that we made anything in.
        let not_ours = |error: &io::Error| {
            use ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
            matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem)
        };
        match disk.sync_folder(parent) {
            Err(error) if !cannot_sync(&error) && !not_ours(&error) => {
                return Err(write_error(disk, parent, error));
            }
            _ => {}
        }
    }
    Ok(())
}
