//! The bound on kept saves, and which of them goes first.

use std::cmp::Reverse;
use std::time::Duration;

use super::backup_folder::{BackupFile, BackupFolder, Role, key};
use super::folder::SlotFolder;
use super::history::{Outline, unless_unreadable};
use super::order::MAX_SCANNED_SLOTS;
use crate::{StoreError, StorePath};

/// A slot's save or a kept one, which this build could load as far as its outline tells.
struct Save {
    slot: String,
    path: StorePath,
    outline: Outline,
    /// Set for a kept save that counts towards the bound.
    surplus: Option<BackupFile>,
    /// Whether the whole file verifies, once that has mattered.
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
    /// Data files have nothing in common to weigh them by, so each has the bound to itself.
    pub(super) async fn bound_kept(
        &self,
        backups: &mut BackupFolder,
        written: &str,
    ) -> Result<(), StoreError> {
        let bound = self.settings.kept();
        let mut files = Vec::new();
        let slots_in_bound =
            (backups.slots.keys()).filter(|slot| !self.holds_data || **slot == key(written));
        for slot in slots_in_bound {
            let kept = (backups.earlier(slot).enumerate()).filter(|(_, it)| it.role == Role::Kept);
            files.extend(kept.map(|(age, file)| {
                let surplus = (age >= self.settings.backups).then(|| file.clone());
                (slot.clone(), file.path.clone(), surplus)
            }));
        }
        if bound == 0 || files.iter().filter(|(.., it)| it.is_some()).count() <= bound {
            return Ok(());
        }
        let mut slots = self.index().await?.files;
        if self.holds_data || slots.len() > MAX_SCANNED_SLOTS {
            slots.retain(|slot, _| files.iter().any(|(own, ..)| own == slot));
        }
        files.extend((slots.into_iter()).map(|(slot, file)| (slot, self.path.child(&file), None)));

        let mut saves = self.loadable_saves(files).await?;
        while saves.iter().filter(|it| it.surplus.is_some()).count() > bound {
            let Some((least, cost, substitute)) = next_to_drop(&saves) else {
                break;
            };
            // A save never goes in favour of one that has rotted.
            if let Some(substitute) = substitute.map(|index| &mut saves[index])
                && substitute.is_intact.is_none()
            {
                let found = self.fetch(&substitute.slot, &substitute.path).await;
                substitute.is_intact =
                    Some(unless_unreadable(found)?.is_some_and(|it| it.game.is_ok()));
                continue;
            }
            let Save { slot, surplus, .. } = saves.swap_remove(least);
            if let Some(file) = surplus {
                self.remove_backup(backups, &slot, &file).await?;
            }
            if let Cost::PlayTime(lost) = cost {
                tracing::info!(
                    slot,
                    ?lost,
                    "there were too many kept saves, and one was dropped"
                );
            }
        }
        Ok(())
    }

    /// A file that this build cannot judge neither goes nor makes another go.
    async fn loadable_saves(
        &self,
        files: Vec<(String, StorePath, Option<BackupFile>)>,
    ) -> Result<Vec<Save>, StoreError> {
        let paths: Vec<_> = files.iter().map(|(_, path, _)| path.clone()).collect();
        let outlined = files.into_iter().zip(self.outlines(&paths).await?);
        let saves = outlined.filter_map(|((slot, path, surplus), outline)| {
            let outline = outline?;
            let ours = self.versions();
            let too_new = ours.and_then(|ours| outline.header.versions.newer_than(ours));
            too_new.is_none().then_some(Save {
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

/// The index of the save that goes next, its cost, and the index of the save that best stands in.
fn next_to_drop(saves: &[Save]) -> Option<(usize, Cost, Option<usize>)> {
    let candidates = saves.iter().enumerate().filter_map(|(index, save)| {
        let number = save.surplus.as_ref()?.number;
        let (cost, substitute) = cost_of(index, saves);
        // Data files have no play time, and a blank one is the smallest, or else the newest.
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
    let Outline {
        header, history, ..
    } = &saves[index].outline;
    let others = (saves.iter().enumerate())
        .filter(|(other, save)| *other != index && save.is_intact != Some(false));
    let with_each = others.map(|(other, save)| {
        let cost = match &save.outline.history {
            theirs if theirs.descends_from(history) => Cost::Nothing,
            theirs => Cost::PlayTime(history.play_time_beyond(theirs)),
        };
        (cost, Some(other))
    });
    let alone = (Cost::PlayTime(header.play_time), None);
    with_each.fold(alone, Ord::min)
}
