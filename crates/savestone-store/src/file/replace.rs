//! Replacing a file so that a crash leaves the old content or the new.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::disk::{Disk, OsDisk, Writer, folder_of, require_plain_file};
use super::errors::{cannot_sync, create_error, retry, write_error};
use super::links::resolve;
use crate::{Durability, StoreError};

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
    // The prefix differs from a store's, which deletes its own leftover temp files when it saves.
    replace(disk, &target, ".replace-", bytes, || Ok(()))
}

/// Writes and syncs a temp file, and renames it to `path`.
///
/// `check` runs just before each try at the rename, since a wait gives others time to write.
pub(super) fn replace(
    disk: &dyn Disk,
    path: &Path,
    temp_prefix: &str,
    bytes: &[u8],
    check: impl Fn() -> Result<(), StoreError>,
) -> Result<Durability, StoreError> {
    let temp = temp_beside(path, temp_prefix);
    let mut file = (disk.create(&temp)).map_err(|error| create_error(disk, path, error))?;
    // There may be no old file, or no permissions on this drive. Neither is a reason not to save.
    let _ = disk.copy_permissions(path, &temp);
    let content = file.write(bytes).and_then(|()| sync_content(&mut *file));
    drop(file);
    let content = content.map_err(|error| {
        discard(disk, &temp);
        write_error(disk, path, error)
    })?;
    put_in_place(disk, &temp, path, content, check)
}

pub(super) fn temp_beside(path: &Path, prefix: &str) -> PathBuf {
    let unique = RandomState::new().hash_one(std::process::id());
    path.with_file_name(format!("{prefix}{unique:016x}.tmp"))
}

pub(super) fn sync_content(file: &mut dyn Writer) -> io::Result<Durability> {
    match file.sync() {
        Ok(()) => Ok(Durability::Durable),
        Err(error) if cannot_sync(&error) => Ok(Durability::Unconfirmed),
        Err(error) => Err(error),
    }
}

/// Renames a temp file, whose content has been synced, to `path`. On an error it removes the file.
pub(super) fn put_in_place(
    disk: &dyn Disk,
    temp: &Path,
    path: &Path,
    content: Durability,
    check: impl Fn() -> Result<(), StoreError>,
) -> Result<Durability, StoreError> {
    let failed = |error| write_error(disk, path, error);
    let renamed = retry(disk, || {
        check()?;
        disk.rename(temp, path).map_err(failed)
    });
    renamed.inspect_err(|_| discard(disk, temp))?;
    match retry(disk, || sync_name(disk, path).map_err(failed)) {
        Ok(()) => Ok(content),
        Err(error) => {
            tracing::warn!(%error, "the file is in place, but may not outlast a power cut");
            Ok(Durability::Unconfirmed)
        }
    }
}

/// Removes a temp file, or leaves it to a later write.
pub(super) fn discard(disk: &dyn Disk, temp: &Path) {
    let failed = |error| write_error(disk, temp, error);
    let _ = retry(disk, || disk.remove(temp).map_err(failed));
}

/// Windows cannot sync a folder, but NTFS commits its journal of names when a file is flushed.
fn sync_name(disk: &dyn Disk, path: &Path) -> io::Result<()> {
    match disk.is_windows() {
        true => disk.reopen(path)?.sync(),
        false => disk.sync_folder(&folder_of(path)),
    }
}
