//! The durable replace, and the patience that it needs.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::disk::{Disk, OsDisk, require_plain_file};
use super::links::resolve;
use crate::{Durability, StoreError};

/// How long a file that another program holds is waited for.
const BUSY_TIMEOUT: Duration = Duration::from_secs(2);

/// Replaces or creates one file so that a crash leaves wholly the old content or wholly the new.
///
/// This blocks, takes no lock and keeps no backup: it is for tools. A symbolic link is followed.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("mended.sav");
/// savestone_store::replace_file(&path, b"new content")?;
/// assert_eq!(std::fs::read(&path)?, b"new content");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If the file could not be replaced. It is then as it was.
pub fn replace_file(path: impl AsRef<Path>, bytes: &[u8]) -> Result<Durability, StoreError> {
    let (disk, path) = (&OsDisk, path.as_ref());
    let failed = |error| write_error(disk, path, error);
    let target = resolve(disk, &std::path::absolute(path).map_err(failed)?)?;
    match require_plain_file(&target) {
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(failed(error)),
        _ => {}
    }
    // Not a store's prefix, or a game saving in this folder would clear the file away.
    replace(disk, &target, ".replace-", bytes, || Ok(()))
}

/// `check` runs just before each try at the rename, since a wait gives others time to write.
pub(super) fn replace(
    disk: &dyn Disk,
    path: &Path,
    temp_prefix: &str,
    bytes: &[u8],
    check: impl Fn() -> Result<(), StoreError>,
) -> Result<Durability, StoreError> {
    let unique = RandomState::new().hash_one(std::process::id());
    let temp = path.with_file_name(format!("{temp_prefix}{unique:016x}.tmp"));
    let failed = |error| write_error(disk, path, error);
    let file = (disk.create(&temp)).map_err(|error| create_error(disk, path, error))?;
    // There may be no old file, or no permissions on this drive. Neither is a reason not to save.
    let _ = disk.copy_permissions(path, &temp);

    let put_in_place = || {
        let mut file = file;
        file.write(bytes).map_err(failed)?;
        let content = match file.sync() {
            Ok(()) => Durability::Durable,
            Err(error) if cannot_sync(&error) => Durability::Unconfirmed,
            Err(error) => return Err(failed(error)),
        };
        drop(file);
        retry(disk, || {
            check()?;
            disk.rename(&temp, path).map_err(failed)
        })?;
        Ok(content)
    };
    let content = put_in_place().inspect_err(|_| {
        let _ = retry(disk, || disk.remove(&temp).map_err(failed));
    })?;

    match retry(disk, || sync_name(disk, path).map_err(failed)) {
        Ok(()) => Ok(content),
        Err(error) => {
            tracing::warn!(%error, "the file is in place, but may not outlast a power cut");
            Ok(Durability::Unconfirmed)
        }
    }
}

/// Windows cannot sync a folder, but NTFS commits its journal of names when a file is flushed.
fn sync_name(disk: &dyn Disk, path: &Path) -> io::Result<()> {
    match disk.is_windows() {
        true => disk.reopen(path)?.sync(),
        false => disk.sync_folder(&folder_of(path)),
    }
}

pub(super) fn folder_of(path: &Path) -> PathBuf {
    path.parent().unwrap_or(path).to_owned()
}

/// The file system has no such operation, which differs from failing at it.
pub(super) fn cannot_sync(error: &io::Error) -> bool {
    // ENOTTY and ENOTSUP, from a share that lacks Apple's full sync.
    let apple = cfg!(target_vendor = "apple") && matches!(error.raw_os_error(), Some(25 | 45));
    apple
        || matches!(
            error.kind(),
            ErrorKind::Unsupported | ErrorKind::InvalidInput
        )
}

/// Repeats `attempt` while it is [`StoreError::Busy`], for a bounded time.
pub(super) fn retry<T>(
    disk: &dyn Disk,
    attempt: impl FnMut() -> Result<T, StoreError>,
) -> Result<T, StoreError> {
    retry_for(disk, BUSY_TIMEOUT, attempt)
}

pub(super) fn retry_for<T>(
    disk: &dyn Disk,
    timeout: Duration,
    mut attempt: impl FnMut() -> Result<T, StoreError>,
) -> Result<T, StoreError> {
    let (mut waited, mut pause) = (Duration::ZERO, Duration::from_millis(1));
    loop {
        match attempt() {
            Err(StoreError::Busy { .. }) if waited < timeout => disk.pause(pause),
            result => return result,
        }
        waited += pause;
        // Short, so as to find the gaps between the writes of a busy process.
        pause = (pause * 2).min(Duration::from_millis(10));
    }
}

pub(super) fn read_error(disk: &dyn Disk, path: &Path, error: io::Error) -> StoreError {
    // Access denied, sharing violation, lock violation: how scanners and sync clients show.
    let held = disk.is_windows() && matches!(error.raw_os_error(), Some(5 | 32 | 33));
    let busy = held
        || matches!(
            error.kind(),
            ErrorKind::ResourceBusy | ErrorKind::Interrupted
        );
    let (location, source) = (path.display().to_string(), error.into());
    match busy {
        true => StoreError::Busy { location, source },
        false => StoreError::Io { location, source },
    }
}

pub(super) fn write_error(disk: &dyn Disk, path: &Path, error: io::Error) -> StoreError {
    use ErrorKind::*;
    match (error.kind(), read_error(disk, path, error)) {
        (StorageFull | QuotaExceeded | FileTooLarge, StoreError::Io { location, source }) => {
            StoreError::Full { location, source }
        }
        (
            PermissionDenied | ReadOnlyFilesystem | NotADirectory | AlreadyExists | NotFound,
            StoreError::Io { location, source },
        ) => StoreError::Unwritable { location, source },
        (_, error) => error,
    }
}

/// Nobody can be holding a file that does not exist yet, so "access denied" means what it says.
pub(super) fn create_error(disk: &dyn Disk, path: &Path, error: io::Error) -> StoreError {
    let denied = disk.is_windows() && error.raw_os_error() == Some(5);
    match write_error(disk, path, error) {
        StoreError::Busy { location, source } if denied => {
            StoreError::Unwritable { location, source }
        }
        error => error,
    }
}
