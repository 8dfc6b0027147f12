//! Reading and writing a save together with its packs.

use std::cmp::Reverse;
use std::sync::Arc;

use bytes::Bytes;
use savestone_format::packs::{PackList, PackName, salvage_slot_file, write_slot_file};
use savestone_format::{
    Damage, FormatError, PackFault, PackProblem, Part, PlaythroughId, Salvage, SaveGame,
};

use super::folder::{SaveFile, SlotFolder};
use crate::packs::{
    self, Compaction, Hold, Missing, Needs, Opened, PackError, PackFolder, PackWriter, WrittenPacks,
};
use crate::{StoreError, UsableSave};

/// How a save with a packed world is written.
#[derive(Clone, Copy)]
pub(super) enum Layout {
    OneFile,
    Packs(Compaction, Missing),
}

impl SlotFolder {
    /// The whole save in a file that verifies. Its packs are there, and stay while it is in use.
    pub(super) async fn with_packs(
        &self,
        slot: &str,
        found: &SaveFile,
    ) -> Result<SaveGame, StoreError> {
        let mut game = found.verified(slot)?;
        let Some(list) = &found.packs else {
            return Ok(game);
        };
        let (folder, _holds) = self.hold_packs(found, list).await?;
        let opened = packs::open(&folder, list, &self.settings.read).await;
        game.packed = Some(
            self.explained(Some(slot), opened.and_then(Opened::into_whole))
                .await?,
        );
        Ok(game)
    }

    /// Keeps the packs of a file from being collected. It is a conflict if the file has changed, since
    /// they may be gone by now.
    pub(super) async fn hold_packs(
        &self,
        found: &SaveFile,
        list: &PackList,
    ) -> Result<(Arc<PackFolder>, Vec<Hold>), StoreError> {
        let folder = self.pack_folder();
        let holds = list.names().map(|name| folder.hold(name)).collect();
        match folder.pin().await {
            Err(error @ StoreError::Offline { .. }) => return Err(error),
            // A full or read-only folder still loads.
            Err(error) => tracing::warn!(%error, "packs that are in use cannot be pinned"),
            Ok(()) => {}
        }
        match self.store.read(&found.path, 0..0).await? {
            Some(now) if now.version == found.version => Ok((folder, holds)),
            _ => Err(StoreError::conflict(found.path.as_str())),
        }
    }

    /// All that is left of a slot file and of its packs. It reads every region.
    pub(super) async fn salvage(
        &self,
        slot: &str,
        file: Bytes,
        folder: impl FnOnce() -> Arc<PackFolder>,
    ) -> Result<(Salvage, Vec<PackFault>), StoreError> {
        let options = &self.settings.read;
        let (mut salvage, list) =
            salvage_slot_file(file, options).map_err(|error| StoreError::reading(slot, error))?;
        let Some(list) = list else {
            return Ok((salvage, Vec::new()));
        };
        let folder = &folder();
        let _holds: Vec<_> = list.names().map(|name| folder.hold(name)).collect();
        if let Err(error) = folder.pin().await {
            tracing::warn!(%error, "packs that are in use cannot be pinned");
        }
        let rescued = async {
            let mut opened = packs::open(folder, &list, options).await?;
            packs::rescue(&mut opened, options).await.map(|()| opened)
        };
        let mut opened: Opened = self.explained(Some(slot), rescued.await).await?;
        let faults = std::mem::take(&mut opened.faults);
        for fault in &faults {
            let damage = match fault.problem {
                PackProblem::Damaged => Damage::Checksum,
                PackProblem::Foreign => Damage::Misplaced,
                _ => Damage::Missing,
            };
            (fault.regions.iter())
                .for_each(|it| salvage.note_lost(Part::Region(it.clone()), damage));
        }
        if opened.has_unknown_losses {
            salvage.note_lost(Part::Packs, Damage::Missing);
            salvage.all_losses_known = false;
        }
        salvage.game.packed = Some(opened.into_world());
        Ok((salvage, faults))
    }

    /// The file of a save. Its packs are written first, if it is to have any.
    pub(super) async fn encode_save<'g>(
        &self,
        slot: &str,
        game: &'g SaveGame,
        layout: Layout,
    ) -> Result<(Bytes, Option<WrittenPacks<'g>>), StoreError> {
        let unwritable = |source| StoreError::Encode {
            slot: slot.into(),
            source,
        };
        let written = match (game.packed.as_ref().filter(|it| !it.is_empty()), layout) {
            (None, _) => return Ok((self.encode(slot, game)?, None)),
            (Some(_), Layout::OneFile) => {
                let whole = self.in_memory(Some(slot), game.clone()).await?;
                return Ok((self.encode(slot, &whole)?, None));
            }
            (Some(world), Layout::Packs(compaction, missing)) => {
                let writer = self.pack_writer(game.header.playthrough);
                match writer.write(world, compaction, missing).await {
                    Err(PackError::Format(error)) => return Err(unwritable(error)),
                    written => self.explained(Some(slot), written).await?,
                }
            }
        };
        let file = write_slot_file(game, Some(&written.list), &self.settings.write);
        Ok((file.map_err(unwritable)?.into(), Some(written)))
    }

    pub(super) fn pack_writer(&self, playthrough: PlaythroughId) -> PackWriter<'_> {
        PackWriter {
            folder: self.pack_folder(),
            playthrough,
            write: &self.settings.write,
            read: &self.settings.read,
        }
    }

    /// The game with every region in memory, so that it can be written as one file.
    pub(super) async fn in_memory(
        &self,
        slot: Option<&str>,
        mut game: SaveGame,
    ) -> Result<SaveGame, StoreError> {
        if let Some(world) = &game.packed {
            game.packed = Some(match packs::in_memory(world, &self.settings.write).await {
                Err(PackError::Format(source @ FormatError::OverLimit { .. })) => {
                    let slot = slot.unwrap_or_default().into();
                    return Err(StoreError::Encode { slot, source });
                }
                world => self.explained(slot, world).await?,
            });
        }
        Ok(game)
    }

    /// Names the slot in an error, and the save that the player could load instead.
    pub(super) async fn explained<T>(
        &self,
        slot: Option<&str>,
        result: Result<T, PackError>,
    ) -> Result<T, StoreError> {
        Err(match result {
            Ok(value) => return Ok(value),
            Err(PackError::Store(error)) => error,
            Err(PackError::Format(error)) => StoreError::reading(slot.unwrap_or_default(), error),
            Err(PackError::Faults(faults)) => StoreError::Packs {
                slot: slot.map(str::to_owned),
                usable: self
                    .newest_without(&faults)
                    .await
                    .ok()
                    .flatten()
                    .map(Box::new),
                faults,
            },
        })
    }

    /// The newest save of the same playthrough whose packs are all there, and none of them faulty.
    async fn newest_without(&self, faults: &[PackFault]) -> Result<Option<UsableSave>, StoreError> {
        let name = |fault: &PackFault| PackName::parse(fault.file.strip_suffix(".pack")?);
        let faulty: Vec<_> = faults.iter().filter_map(name).collect();
        let (listing, mut best) = (self.pack_folder().list().await?, None);
        for (path, root) in self.read_roots().await? {
            if let Needs::Packs(packs) = &*root.needs
                && packs
                    .iter()
                    .all(|(name, _)| listing.has(*name) && !faulty.contains(name))
                && let Some(outline) = self.outline(&path).await?
                && faulty
                    .iter()
                    .any(|it| it.playthrough == outline.header.playthrough)
                && self.too_new(&outline.header).is_none()
            {
                best = best.max(Some((
                    outline.ancestry.history.order(),
                    root.is_slot,
                    Reverse(path),
                )));
            }
        }
        let Some((.., Reverse(path))) = best else {
            return Ok(None);
        };
        if let Some((slot, _)) = self
            .index()
            .await?
            .files
            .into_iter()
            .find(|it| it.1 == path)
        {
            return Ok(Some(UsableSave::Slot(slot)));
        }
        let backups = self.backup_folder().await?;
        let files = backups
            .saves()
            .filter(|(_, file)| file.path == path)
            .collect();
        Ok(self
            .describe_backups(files)
            .await?
            .pop()
            .map(UsableSave::Backup))
    }
}
