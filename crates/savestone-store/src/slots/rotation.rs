//! Which backups go. A save rotates away only in favour of a save that descends from it.

use savestone_format::FormatError;

use super::history::{Descent, unless_unreadable};
use super::shelf::{Role, Shelf, Shelved};
use super::space::Space;
use crate::{Backup, StoreError, names};

/// A backup that has verified.
struct Survivor {
    file: Shelved,
    hash: u64,
    descent: Descent,
}

impl Space {
    /// Goes through the slot's backups from the newest. One that nothing newer descends from is
    /// kept and added to `kept`; the others go once there are enough newer ones. Those are verified
    /// first, so that one which has rotted never costs a good one.
    ///
    /// `current` is the save in the slot. Without one, the newest backup stands in for it.
    pub(super) async fn rotate(
        &self,
        shelf: &mut Shelf,
        slot: &str,
        current: Option<&Descent>,
        kept: &mut Vec<Backup>,
    ) -> Result<(), StoreError> {
        let mut files: Vec<_> = shelf.earlier(slot).cloned().collect();
        // Kept saves with no older backup behind them need not be read.
        while files.pop_if(|file| file.role == Role::Kept).is_some() {}
        let mut survivors: Vec<Survivor> = Vec::new();
        for mut file in files {
            let may_go = |survivors: &[Survivor], descent: &Descent| {
                let mut newer = (current.into_iter())
                    .chain(survivors.iter().map(|it| &it.descent))
                    .peekable();
                self.settings.kept() == 0
                    || newer.peek().is_none()
                    || newer.any(|newer| newer.supersedes(descent))
            };
            let is_surplus = file.role == Role::Earlier && survivors.len() >= self.settings.backups;
            // The usual case, which needs no more of the file than its history.
            if is_surplus
                && let Some(outline) = self.outline(&file.path).await?
                && may_go(&survivors, &outline.into())
            {
                self.unshelve(shelf, slot, &file).await?;
                continue;
            }
            let Some(found) = unless_unreadable(self.fetch(slot, &file.path).await)? else {
                continue;
            };
            let descent = match &found.game {
                Ok(game) => Descent::of(game),
                // A game's earlier save system may have used the same names.
                Err(FormatError::Foreign) => continue,
                Err(_) if is_surplus => {
                    self.unshelve(shelf, slot, &file).await?;
                    continue;
                }
                Err(_) => continue,
            };
            // Twins come from a save that was cut off or lost a race.
            let hash = names::hash(&found.bytes);
            let twin = survivors.iter().position(|newer| newer.hash == hash);
            let twin = twin.map(|index| survivors.remove(index));
            let needs_keeping = match &twin {
                Some(twin) => twin.file.role == Role::Kept,
                None => !may_go(&survivors, &descent),
            };
            let is_new = |twin: &Survivor| kept.iter().any(|it| *it.path() == twin.file.path);
            let mut is_news = twin.as_ref().is_some_and(is_new);
            if file.role == Role::Earlier && needs_keeping {
                let copy = self.shelve(shelf, slot, Role::Kept, &found.bytes, Some(file.number));
                let copy = copy.await?;
                self.unshelve(shelf, slot, &file).await?;
                (file, is_news) = (copy, true);
            }
            if is_news {
                kept.push(Backup::verified(slot, &file, &found));
            }
            if let Some(twin) = twin {
                self.unshelve(shelf, slot, &twin.file).await?;
            }
            survivors.push(Survivor {
                file,
                hash,
                descent,
            });
        }
        Ok(())
    }
}
