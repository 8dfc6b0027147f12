//! Which backups go. A save rotates away only in favour of a save that descends from it.

use savestone_format::FormatError;

use super::backup_folder::{BackupFile, BackupFolder, Content, Made, Role};
use super::folder::{SaveFile, SlotFolder};
use super::history::{Ancestry, unless_unreadable};
use crate::{Backup, StoreError, names};

/// A backup that was just made from a file which had been read and verified. A link is that very file,
/// so only a copy is read again.
pub(super) struct NewBackup<'a> {
    pub(super) file: BackupFile,
    pub(super) made: Made,
    pub(super) source: &'a SaveFile,
}

/// A backup that has verified.
struct Survivor {
    file: BackupFile,
    hash: u64,
    ancestry: Ancestry,
    needs_lost_pack: bool,
}

impl SlotFolder {
    /// Goes through the slot's backups from the newest. One that nothing newer descends from is
    /// kept and added to `kept`; the others go once there are enough newer ones. The newer ones
    /// are verified first, so that a damaged backup never pushes out a good one.
    ///
    /// `current` is the save in the slot. Without one, the newest backup stands in for it.
    pub(super) async fn rotate(
        &self,
        backups: &mut BackupFolder,
        slot: &str,
        current: Option<&Ancestry>,
        newest: Option<&NewBackup<'_>>,
        kept: &mut Vec<Backup>,
    ) -> Result<(), StoreError> {
        let mut files: Vec<_> = backups.earlier(slot).cloned().collect();
        // Kept saves with no older backup behind them need not be read.
        while files.pop_if(|file| file.role == Role::Kept).is_some() {}
        let mut survivors: Vec<Survivor> = Vec::new();
        for mut file in files {
            let may_go = |survivors: &[Survivor], ancestry: &Ancestry| {
                let mut newer = (current.into_iter())
                    .chain(survivors.iter().map(|it| &it.ancestry))
                    .peekable();
                self.settings.kept() == 0
                    || newer.peek().is_none()
                    || newer.any(|newer| newer.supersedes(ancestry))
            };
            let is_surplus = file.role == Role::Earlier && survivors.len() >= self.settings.backups;
            let all_need_lost_packs =
                !survivors.is_empty() && survivors.iter().all(|it| it.needs_lost_pack);
            // The usual case, which needs no more of the file than its history.
            if is_surplus
                && !all_need_lost_packs
                && let Some(outline) = self.outline(&file.path).await?
                && may_go(&survivors, &outline.ancestry)
            {
                backups.remove(slot, &file).await?;
                continue;
            }
            let fetched;
            let found = match newest.filter(|it| it.file == file && it.made == Made::Linked) {
                Some(newest) => newest.source,
                None => {
                    fetched = unless_unreadable(self.fetch(slot, &file.path).await)?;
                    let Some(found) = &fetched else { continue };
                    found
                }
            };
            let ancestry = match &found.game {
                Ok(game) => Ancestry::of(game),
                // A game's earlier save system may have used the same names.
                Err(FormatError::Foreign) => continue,
                Err(_) if is_surplus => {
                    backups.remove(slot, &file).await?;
                    continue;
                }
                Err(_) => continue,
            };
            // A save that was interrupted or lost a race leaves the same backup twice.
            let hash = names::hash(&found.bytes);
            let duplicate = survivors.iter().position(|newer| newer.hash == hash);
            let duplicate = duplicate.map(|index| survivors.remove(index));
            let needs_lost_pack = self.needs_lost_pack(found);
            let needs_keeping = match &duplicate {
                Some(duplicate) => duplicate.file.role == Role::Kept,
                // It has the last copy of the regions in those packs.
                None if all_need_lost_packs && !needs_lost_pack => true,
                None => !may_go(&survivors, &ancestry),
            };
            let is_new =
                |duplicate: &Survivor| kept.iter().any(|it| *it.path() == duplicate.file.path);
            let mut is_newly_kept = duplicate.as_ref().is_some_and(is_new);
            if file.role == Role::Earlier && needs_keeping {
                let (copy, _) = backups
                    .add(slot, Role::Kept, Content::Moved(found), Some(file.number))
                    .await?;
                backups.remove(slot, &file).await?;
                (file, is_newly_kept) = (copy, true);
            }
            if is_newly_kept {
                kept.push(Backup::verified(slot, &file, found));
            }
            if let Some(duplicate) = duplicate {
                backups.remove(slot, &duplicate.file).await?;
            }
            survivors.push(Survivor {
                file,
                hash,
                ancestry,
                needs_lost_pack,
            });
        }
        Ok(())
    }
}
