//! The store's operations as blocking calls on a disk.
//!
//! Readers take no lock, since files are only ever replaced whole.

use std::io;
use std::ops::Range;
use std::path::Path;
use std::time::UNIX_EPOCH;

use super::disk::{Disk, Reader, folder_of, is_absent};
use super::drives::require_reachable;
use super::errors::{create_error, read_error, retry, write_error};
use super::links::resolve;
use super::lock::{FolderLocks, TEMP_PREFIX, prepare};
use super::placeholders::{evicted_file, placeholders, require_not_evicted};
use super::replace::{discard, put_in_place, replace, sync_content, temp_beside};
use crate::{Chunk, Claim, Durability, Page, Precondition, StoreError, VersionToken, names};

/// How much of each end of a file goes into its version.
const SAMPLE_LEN: u64 = 1024;

pub(super) fn list(
    disk: &dyn Disk,
    locks: &FolderLocks,
    folder: &Path,
) -> Result<Page, StoreError> {
    let listed = if_present(disk, folder, || disk.list(folder));
    if !matches!(listed, Ok(Some(_))) {
        require_reachable(disk, folder)?;
    }
    let mut page = listed?.unwrap_or_default();
    sort_out_broken_links(disk, folder, &mut page);
    let evicted = page.objects.iter().filter_map(|name| evicted_file(name));
    let evicted: Vec<_> = evicted.map(str::to_owned).collect();
    page.objects.extend(evicted);
    locks.hide_own_files(folder, &mut page.objects);
    // A file that is replaced during the listing may be seen twice.
    page.objects.sort_unstable();
    page.objects.dedup();
    Ok(page)
}

/// A link to a file that was deleted is no object, and leaves its name free for the next save. One
/// whose target may exist out of reach stays, so that reading it tells why it cannot be read.
fn sort_out_broken_links(disk: &dyn Disk, folder: &Path, page: &mut Page) {
    page.folders.sort_unstable();
    let is_broken = |name: &mut String| page.folders.binary_search(name).is_ok();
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
    locks: &FolderLocks,
    path: &Path,
    bytes: &[u8],
    when: &Precondition,
) -> Result<Durability, StoreError> {
    let path = &locks.target_of(disk, path)?;
    let folder = folder_of(path);
    prepare(disk, &folder)?;
    let _lock = locks.lock(disk, &folder)?;
    retry(disk, || check(disk, path, when))?;
    replace(disk, path, TEMP_PREFIX, bytes, || check(disk, path, when))
}

/// Many file systems have no hard links, and none has them across drives. So whatever stands in the
/// way of one gives `None`, and the copy that follows meets any real fault.
pub(super) fn link(
    disk: &dyn Disk,
    locks: &FolderLocks,
    (from, version): (&Path, VersionToken),
    to: &Path,
) -> Result<Option<Durability>, StoreError> {
    let (from, to) = (&resolve(disk, from)?, &locks.target_of(disk, to)?);
    let folder = folder_of(to);
    prepare(disk, &folder)?;
    let _lock = locks.lock(disk, &folder)?;
    let is_free = || check(disk, to, &Precondition::Absent);
    retry(disk, is_free)?;

    let temp = temp_beside(to, TEMP_PREFIX);
    // Another program may have written the file, and not have synced it.
    let synced = (disk.reopen(from)).and_then(|mut file| sync_content(&mut *file));
    let linked = synced.and_then(|content| disk.hard_link(from, &temp).map(|()| content));
    let Ok(content) = linked.inspect_err(|error| tracing::debug!(?from, %error, "cannot link"))
    else {
        return Ok(None);
    };
    // The link is checked, and not its source, whose folder is not locked.
    if check(disk, &temp, &Precondition::Version(version)).is_err() {
        discard(disk, &temp);
        return Ok(None);
    }
    put_in_place(disk, &temp, to, content, is_free).map(Some)
}

pub(super) fn claim(disk: &dyn Disk, path: &Path) -> Result<Claim, StoreError> {
    let path = &resolve(disk, path)?;
    prepare(disk, &folder_of(path))?;
    retry(disk, || {
        disk.try_lock(path)
            .map_err(|error| create_error(disk, path, error))
    })
}

pub(super) fn delete(
    disk: &dyn Disk,
    locks: &FolderLocks,
    path: &Path,
    when: &Precondition,
) -> Result<(), StoreError> {
    let path = &locks.target_of(disk, path)?;
    let folder = folder_of(path);
    // Placeholders are deleted too, or the sync client would bring the file back.
    let placeholders = placeholders(disk, path);
    if placeholders.is_empty() && matches!(disk.open(path), Err(error) if is_absent(&error)) {
        return check(disk, path, when);
    }
    let _lock = locks.lock(disk, &folder)?;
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
