//! The bound on kept saves, and which of them goes first.

use std::cmp::Reverse;
use std::time::Duration;

use super::backup_folder::{BackupFile, BackupFolder, Role, key};
use super::folder::SlotFolder;
use super::history::{Outline, unless_unreadable};
use super::order::MAX_SCANNED_SLOTS;
use crate::store::read_each;
use crate::{StoreError, StorePath};

/// A slot's save or a kept one, which this build could load as far as its outline tells.
struct Save {
    slot: String,
    path: StorePath,
    outline: Outline,
    /// Set for a kept save that counts towards the bound.
    surplus: Option<BackupFile>,
    /// Whether the whole file verifies. `None` until it has been read.
    is_intact: Option<bool>,
}

/// What the player loses with a kept save. The least goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cost {
    /// Another save descends from it.
    Nothing,
    PlayTime(Duration),
}

impl SlotFolder {
    /// Removes kept saves until the bound holds. A slot's newest backups do not count, so that a
    /// kept save never goes sooner than any other backup.
    ///
    /// Data files cannot be compared with each other, so only the slot `written` counts for them.
    pub(super) async fn bound_kept(
        &self,
        backups: &mut BackupFolder,
        written: &str,
    ) -> Result<(), StoreError> {
        let bound = self.settings.kept();
        let kept_of = |slot: &String| {
            let kept = (backups.earlier(slot).enumerate()).filter(|(_, it)| it.role == Role::Kept);
            let entries = kept.map(|(age, file)| {
                let surplus = (age >= self.settings.backups).then(|| file.clone());
                (slot.clone(), file.path.clone(), surplus)
            });
            entries.collect::<Vec<_>>()
        };
        let surplus =
            |files: &[(_, _, Option<_>)]| files.iter().filter(|it| it.2.is_some()).count();
        let mut files = kept_of(&key(written));
        // A sync writes many slots, and each write changes the backups of its own slot alone.
        if bound == 0 || (backups.is_bounded && surplus(&files) == 0) {
            return Ok(());
        }
        if !self.holds_data {
            files = backups.slots.keys().flat_map(kept_of).collect();
        }
        backups.is_bounded = surplus(&files) <= bound;
        if backups.is_bounded {
            return Ok(());
        }
        let mut slots = self.index().await?.files;
        if self.holds_data || slots.len() > MAX_SCANNED_SLOTS {
            slots.retain(|slot, _| files.iter().any(|(own, ..)| own == slot));
        }
        files.extend(slots.into_iter().map(|(slot, path)| (slot, path, None)));

        let mut saves = self.loadable_saves(files).await?;
        while saves.iter().filter(|it| it.surplus.is_some()).count() > bound {
            let Some((least, cost, substitute)) = next_to_drop(&saves) else {
                break;
            };
            // Verify the substitute first, so that a save never goes in favour of a damaged one.
            if let Some(substitute) = substitute.map(|index| &mut saves[index])
                && substitute.is_intact.is_none()
            {
                let found = self.fetch(&substitute.slot, &substitute.path).await;
                substitute.is_intact = Some(
                    unless_unreadable(found)?
                        .is_some_and(|it| it.game.is_ok() && !self.needs_lost_pack(&it)),
                );
                continue;
            }
            let Save { slot, surplus, .. } = saves.swap_remove(least);
            if let Some(file) = surplus {
                backups.remove(&slot, &file).await?;
            }
            if let Cost::PlayTime(lost) = cost {
                tracing::info!(
                    slot,
                    ?lost,
                    "there were too many kept saves, and one was dropped"
                );
            }
        }
        backups.is_bounded = true;
        Ok(())
    }

    /// Leaves out the unreadable and too-new files: they are never dropped, and are no substitute.
    async fn loadable_saves(
        &self,
        files: Vec<(String, StorePath, Option<BackupFile>)>,
    ) -> Result<Vec<Save>, StoreError> {
        let outlines = read_each(&files, |(_, path, _)| self.outline(path)).await?;
        let outlined = files.into_iter().zip(outlines);
        let saves = outlined.filter_map(|((slot, path, surplus), outline)| {
            let outline = outline.filter(|it| self.too_new(&it.header).is_none())?;
            Some(Save {
                slot,
                path,
                outline,
                surplus,
                is_intact: None,
            })
        });
        Ok(saves.collect())
    }
}

/// The index of the save that goes next, its cost, and the index of its substitute: the other save
/// that has the most of its progress.
fn next_to_drop(saves: &[Save]) -> Option<(usize, Cost, Option<usize>)> {
    let candidates = saves.iter().enumerate().filter_map(|(index, save)| {
        let number = save.surplus.as_ref()?.number;
        let (cost, substitute) = cost_of(index, saves);
        // Data files have no play time, so they tie. The smallest then goes first, or else the
        // newest, since that is the likeliest to be blank.
        Some((
            cost,
            save.outline.content_len,
            Reverse(number),
            index,
            substitute,
        ))
    });
    let (cost, _, _, index, substitute) = candidates.min()?;
    Some((index, cost, substitute))
}

fn cost_of(index: usize, saves: &[Save]) -> (Cost, Option<usize>) {
    let outline = &saves[index].outline;
    let history = &outline.ancestry.history;
    let others = (saves.iter().enumerate())
        .filter(|(other, save)| *other != index && save.is_intact != Some(false));
    let with_each = others.map(|(other, save)| {
        let cost = match &save.outline.ancestry.history {
            theirs if theirs.descends_from(history) => Cost::Nothing,
            theirs => Cost::PlayTime(history.play_time_beyond(theirs)),
        };
        (cost, Some(other))
    });
    let alone = (Cost::PlayTime(outline.header.play_time), None);
    with_each.fold(alone, Ord::min)
}
