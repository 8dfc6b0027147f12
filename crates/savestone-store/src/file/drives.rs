//! Telling a folder on a missing drive or share from one that has not been made yet.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::disk::{Disk, is_absent};
use crate::StoreError;

#[derive(Debug, thiserror::Error)]
enum Unreachable {
    #[error("the link {link:?} leads to {target:?}, whose drive may not be plugged in: {source}")]
    Link {
        link: PathBuf,
        target: PathBuf,
        source: io::Error,
    },
    #[error("the drive or share of {folder:?} is not connected: {source}")]
    Drive { folder: PathBuf, source: io::Error },
}

/// Succeeds if `folder` exists, or if nothing says that it exists somewhere out of reach.
pub(super) fn require_reachable(disk: &dyn Disk, folder: &Path) -> Result<(), StoreError> {
    for ancestor in folder.ancestors() {
        let source = match disk.probe(ancestor) {
            Err(error) if error.kind() != ErrorKind::PermissionDenied => error,
            _ => break,
        };
        let cause = if let Ok(Some(target)) = disk.read_link(ancestor) {
            let link = ancestor.to_owned();
            Unreachable::Link {
                link,
                target,
                source,
            }
        } else if is_disconnected(disk, &source) || (is_absent(&source) && is_drive(ancestor)) {
            let folder = ancestor.to_owned();
            Unreachable::Drive { folder, source }
        } else {
            continue;
        };
        return Err(StoreError::Offline {
            location: folder.display().to_string(),
            source: cause.into(),
        });
    }
    Ok(())
}

/// Whether only plugging a drive in makes this folder: it is a root such as `E:\` or
/// `\\server\share`, or is where macOS or a Linux desktop mounts a drive.
fn is_drive(folder: &Path) -> bool {
    let Some(parent) = folder.parent() else {
        return true;
    };
    let of_user = |media| std::env::var_os("USER").map(|user| Path::new(media).join(user));
    let mut mount_folders = ["/media", "/run/media"].into_iter().filter_map(of_user);
    parent == Path::new("/Volumes") || mount_folders.any(|mounts| mounts == parent)
}

fn is_disconnected(disk: &dyn Disk, error: &io::Error) -> bool {
    use ErrorKind::*;
    let codes: &[i32] = match disk.is_windows() {
        // No medium, device gone, share gone, device not connected.
        true => &[21, 55, 64, 1167],
        // ENXIO and ENODEV.
        false => &[6, 19],
    };
    matches!(
        error.kind(),
        HostUnreachable
            | NetworkUnreachable
            | NetworkDown
            | NotConnected
            | StaleNetworkFileHandle
            | TimedOut
    ) || (error.raw_os_error()).is_some_and(|code| codes.contains(&code))
}
