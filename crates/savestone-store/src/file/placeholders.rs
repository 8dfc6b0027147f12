//! The stubs that sync clients leave in place of files that they have moved to the cloud.

use std::path::{Path, PathBuf};

use super::disk::Disk;
use crate::StoreError;

/// What iCloud Drive, Nextcloud and ownCloud put before and after the file's name.
const PATTERNS: [(&str, &str); 3] = [(".", ".icloud"), ("", ".nextcloud"), ("", ".owncloud")];

/// The name of the file that `name` is a placeholder for.
pub(super) fn evicted_file(name: &str) -> Option<&str> {
    (PATTERNS.iter())
        .find_map(|(prefix, suffix)| name.strip_prefix(prefix)?.strip_suffix(suffix))
        .filter(|file| !file.is_empty())
}

/// The placeholders that there are for `file`.
pub(super) fn placeholders(disk: &dyn Disk, file: &Path) -> Vec<PathBuf> {
    let name = file.file_name().unwrap_or_default().display();
    (PATTERNS.iter())
        .map(|(prefix, suffix)| file.with_file_name(format!("{prefix}{name}{suffix}")))
        .filter(|placeholder| disk.probe(placeholder).is_ok())
        .collect()
}

/// Fails if `file`, which was not found, has a placeholder and so exists in the cloud.
pub(super) fn require_not_evicted(disk: &dyn Disk, file: &Path) -> Result<(), StoreError> {
    if placeholders(disk, file).is_empty() {
        return Ok(());
    }
    Err(StoreError::Io {
        location: file.display().to_string(),
        source: "it is only in the cloud; have the sync program download it".into(),
    })
}
