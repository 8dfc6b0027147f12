//! The store's four operations as blocking calls on a disk.
//!
//! Readers take no lock, since files are only ever replaced whole. A writer holds its folder's lock
//! for as long as its temp file exists, so a temp file found under the lock belongs to nobody. For a
//! link, that folder is its target's: every way to a file takes the same lock.

use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use super::disk::{Disk, Lock, Reader, folder_of, is_absent};
use super::drives::require_reachable;
use super::errors::{cannot_sync, create_error, read_error, retry, retry_for, write_error};
use super::links::resolve;
use super::placeholders::{evicted_file, placeholders, require_not_evicted};
use super::replace::replace;
use crate::{Chunk, Durability, Page, Precondition, StoreError, VersionToken, names};

const LOCK_FILE: &str = ".savestone.lock";
const TEMP_PREFIX: &str = ".savestone-";
/// Long enough for another process to write a large save to a slow disk.
const LOCK_TIMEOUT: Duration = Duration::from_secs(10);
/// How much of each end of a file goes into its version.
const SAMPLE_LEN: u64 = 1024;

pub(super) fn list(disk: &dyn Disk, folder: &Path) -> Result<Page, StoreError> {
    let listed = if_present(disk, folder, || disk.list(folder));
    if !matches!(listed, Ok(Some(_))) {
        require_reachable(disk, folder)?;
    }
    let mut page = listed?.unwrap_or_default();
    sort_out_broken_links(disk, folder, &mut page);
    let evicted = page.objects.iter().filter_map(|name| evicted_file(name));
    let evicted: Vec<_> = evicted.map(str::to_owned).collect();
    page.objects.extend(evicted);
    (page.objects).retain(|name| name != LOCK_FILE && !is_temp(name));
    // A file that is replaced during the listing may be seen twice.
    page.objects.sort_unstable();
    page.objects.dedup();
    Ok(page)
}

/// A link to a file that was deleted is no object, and leaves its name free for the next save. One
/// whose target may exist out of reach stays, so that reading it tells why it cannot be read.
fn sort_out_broken_links(disk: &dyn Disk, folder: &Path, page: &mut Page) {
    let is_broken = |name: &mut String| page.folders.contains(name);
    for link in page.objects.extract_if(.., is_broken).collect::<Vec<_>>() {
        if names::save_stem(&link).is_some() {
            page.folders.retain(|name| *name != link);
        }
        if !matches!(read(disk, &folder.join(&link), 0..0), Ok(None)) {
            page.objects.push(link);
        }
    }
}

pub(super) fn read(
    disk: &dyn Disk,
    path: &Path,
    range: Range<u64>,
) -> Result<Option<Chunk>, StoreError> {
    let chunk = if_present(disk, path, || {
        let mut file = disk.open(path)?;
        let (size, version) = identify(&mut *file)?;
        let start = range.start.min(size);
        let bytes = file.read(start, range.end.clamp(start, size) - start)?;
        Ok(Chunk::new(bytes, size, version))
    });
    if !matches!(chunk, Ok(Some(_))) {
        // This fails if the file may exist out of reach.
        let file = resolve(disk, path)?;
        if chunk.is_ok() {
            require_not_evicted(disk, &file)?;
        }
    }
    chunk
}

pub(super) fn put(
    disk: &dyn Disk,
    path: &Path,
    bytes: &[u8],
    when: &Precondition,
) -> Result<Durability, StoreError> {
    let path = &resolve(disk, path)?;
    let folder = folder_of(path);
    prepare(disk, &folder)?;
    let _lock = lock(disk, &folder)?;
    retry(disk, || check(disk, path, when))?;
    replace(disk, path, TEMP_PREFIX, bytes, || check(disk, path, when))
}

pub(super) fn delete(disk: &dyn Disk, path: &Path, when: &Precondition) -> Result<(), StoreError> {
    let path = &resolve(disk, path)?;
    let folder = folder_of(path);
    // Placeholders are deleted too, or the sync client would bring the file back.
    let placeholders = placeholders(disk, path);
    if placeholders.is_empty() && matches!(disk.open(path), Err(error) if is_absent(&error)) {
        return check(disk, path, when);
    }
    let _lock = lock(disk, &folder)?;
    retry(disk, || {
        check(disk, path, when)?;
        (placeholders.iter().chain([path])).try_for_each(|file| match disk.remove(file) {
            Err(error) if !is_absent(&error) => Err(write_error(disk, file, error)),
            _ => Ok(()),
        })
    })?;
    if !disk.is_windows()
        && let Err(error) = disk.sync_folder(&folder)
    {
        tracing::warn!(?path, %error, "the file is gone, but a power cut may bring it back");
    }
    Ok(())
}

/// A file's size and version, which is made from its size, its time and both its ends.
///
/// File times alone are too coarse, and are set by whoever copies a file. A save's first bytes hold
/// its random id, so they tell any two saves apart.
fn identify(file: &mut dyn Reader) -> io::Result<(u64, VersionToken)> {
    let (size, time) = file.size_and_time()?;
    let time = time.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    let len = size.min(SAMPLE_LEN);
    let ends = [file.read(0, len)?, file.read(size - len, len)?].concat();
    let (nanos, hash) = (time.unwrap_or_default().as_nanos(), names::hash(&ends));
    Ok((size, VersionToken(format!("{size:x}-{nanos:x}-{hash:x}"))))
}

fn check(disk: &dyn Disk, path: &Path, when: &Precondition) -> Result<(), StoreError> {
    if *when == Precondition::Always {
        return Ok(());
    }
    let current = match disk.open(path).and_then(|mut file| identify(&mut *file)) {
        Ok((_, version)) => Some(version),
        Err(error) if is_absent(&error) => None,
        Err(error) => return Err(read_error(disk, path, error)),
    };
    if when.holds(current.as_ref()) {
        return Ok(());
    }
    let location = path.display().to_string();
    Err(StoreError::Conflict { location })
}

/// Creates the folder and syncs its ancestors, so that it outlasts a power cut. The lock file is
/// made only after this, so if that exists, all of this has been done.
fn prepare(disk: &dyn Disk, folder: &Path) -> Result<(), StoreError> {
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

/// Takes the folder's lock and clears away what crashed writers left.
fn lock(disk: &dyn Disk, folder: &Path) -> Result<Lock, StoreError> {
    let path = folder.join(LOCK_FILE);
    let lock = retry_for(disk, LOCK_TIMEOUT, || match disk.try_lock(&path) {
        Ok(Lock::Taken) => Err(StoreError::Busy {
            location: folder.display().to_string(),
            source: "another process is writing there".into(),
        }),
        result => result.map_err(|error| create_error(disk, folder, error)),
    })?;
    if matches!(lock, Lock::Held { .. }) {
        let files = disk.list(folder).unwrap_or_default().objects;
        for name in files.iter().filter(|name| is_temp(name)) {
            if let Err(error) = disk.remove(&folder.join(name)) {
                tracing::debug!(?folder, name, %error, "a leftover stays until the next write");
            }
        }
    }
    Ok(lock)
}

fn is_temp(name: &str) -> bool {
    name.starts_with(TEMP_PREFIX) && name.ends_with(".tmp")
}

fn if_present<T>(
    disk: &dyn Disk,
    path: &Path,
    read: impl Fn() -> io::Result<T>,
) -> Result<Option<T>, StoreError> {
    retry(disk, || match read() {
        Ok(value) => Ok(Some(value)),
        Err(error) if is_absent(&error) => Ok(None),
        Err(error) => Err(read_error(disk, path, error)),
    })
}
