//! Files that are symbolic links, as saves are that a player has moved into a cloud folder.
//!
//! The object is the file at the end of the links. Links are never replaced or removed.

use std::io;
use std::path::{Path, PathBuf};

use super::disk::{Disk, folder_of, is_absent};
use super::drives::require_reachable;
use super::errors::{read_error, retry};
use crate::StoreError;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

#[derive(Debug, thiserror::Error)]
enum BrokenLink {
    #[error("it is a link to {target:?}, whose folder cannot be reached: {source}")]
    Unreachable { target: PathBuf, source: io::Error },
    #[error("it is a link that leads in a circle; remove the link")]
    Loop,
}

/// The file that `path` stands for, which need not exist.
///
/// A broken link is [`StoreError::Io`], a fault of that one file, so that the other slots stay usable.
pub(super) fn resolve(disk: &dyn Disk, path: &Path) -> Result<PathBuf, StoreError> {
    require_reachable(disk, &folder_of(path))?;
    let broken = |cause: BrokenLink| StoreError::Io {
        location: path.display().to_string(),
        source: cause.into(),
    };
    let mut file = path.to_owned();
    for _ in 0..MAX_LINKS {
        let next = retry(disk, || match disk.read_link(&file) {
            Err(error) if is_absent(&error) => Ok(None),
            next => next.map_err(|error| read_error(disk, &file, error)),
        })?;
        let Some(next) = next else { return Ok(file) };
        file = folder_of(&file).join(next);
        if let Err(source) = disk.probe(&folder_of(&file)) {
            let target = file;
            return Err(broken(BrokenLink::Unreachable { target, source }));
        }
    }
    Err(broken(BrokenLink::Loop))
}
