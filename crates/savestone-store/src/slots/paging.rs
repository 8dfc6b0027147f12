//! The calls on packs that only the facade and the tool make. They are hidden, and outside the promise
//! of a stable API, since a game reaches all this through its regions.

use std::sync::Arc;

use bytes::Bytes;
use savestone_format::packs::{PackList, Piece, StoredRegion, read_slot_file};
use savestone_format::{PackFault, PlaythroughId, RegionName, Salvage, SaveGame};

use crate::packs::{self, Fetched, Opened, PackFolder};
use crate::{Pending, Reply, Slots, StoreError};

/// What a tool finds of a slot file and all of its packs.
#[derive(Debug)]
pub struct CheckedPacks {
    /// All that can be read.
    pub salvage: Salvage,
    /// The packs that cannot be read, whole or in part.
    pub faults: Vec<PackFault>,
    /// The files whose damage the parity mends.
    pub mendable: Vec<String>,
}

#[doc(hidden)]
impl Slots {
    /// Writes regions to packs, so that their memory can be freed. No save has them until the next.
    pub fn page_out(
        &self,
        playthrough: PlaythroughId,
        pieces: Vec<(RegionName, Piece)>,
    ) -> Reply<()> {
        self.run(|folder| async move {
            let written = folder.pack_writer(playthrough).page_out(&pieces).await;
            // A game that plays for long without a save leaves garbage too.
            folder.collect_packs().await;
            folder.explained(None, written).await
        })
    }

    /// Reads a region from its packs. It does not wait for the saves that are being written.
    pub fn fetch_region(&self, name: RegionName, region: StoredRegion) -> Reply<Fetched> {
        let folder = self.folder.clone();
        Pending::spawn(async move {
            let fetched = packs::fetch_pieces(&name, &region, &folder.settings.read.limits).await;
            folder.explained(None, fetched).await
        })
    }

    /// Reads every region of `game` into memory, so that it can be written as one file.
    pub fn fetch_all(&self, game: SaveGame) -> Reply<SaveGame> {
        self.run(|folder| async move { folder.in_memory(None, game).await })
    }

    /// Removes the packs that nothing needs any longer.
    pub fn collect_packs(&self) -> Reply<()> {
        self.run(async |folder| {
            folder.collect_packs().await;
            Ok(())
        })
    }

    /// The slots whose packs a file uses, be it a slot's or a backup.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn around(file: &std::path::Path) -> Self {
        let file = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
        let folder = file.parent().unwrap_or(&file);
        let is_backup =
            folder.ends_with(super::backup_folder::FOLDER) && !folder.join(packs::FOLDER).is_dir();
        Self::in_dir(folder.parent().filter(|_| is_backup).unwrap_or(folder))
    }

    fn read_only_packs(&self) -> Arc<PackFolder> {
        PackFolder::new(Arc::clone(&self.folder.store), &self.folder.path, true)
    }

    /// The save in a slot file of this folder, with its packs. No file is changed or made.
    pub fn open_file(&self, name: &str, file: Bytes) -> Reply<(SaveGame, Option<PackList>)> {
        let packs = self.read_only_packs();
        self.run_on(name, |folder, name| async move {
            let options = &folder.settings.read;
            let (mut game, list) =
                read_slot_file(file, options).map_err(|error| StoreError::reading(&name, error))?;
            if let Some(list) = &list {
                let world = (packs::open(&packs, list, options).await).and_then(Opened::into_whole);
                game.packed = Some(folder.explained(Some(&name), world).await?);
            }
            Ok((game, list))
        })
    }

    /// Reads every byte of a slot file of this folder, and of its packs. No file is changed or made.
    pub fn check_file(&self, name: &str, file: Bytes) -> Reply<CheckedPacks> {
        let packs = self.read_only_packs();
        self.run_on(name, |folder, name| async move {
            let (salvage, faults) = folder
                .salvage(&name, file.clone(), || Arc::clone(&packs))
                .await?;
            let list = read_slot_file(file, &folder.settings.read)
                .ok()
                .and_then(|it| it.1);
            let mendable = packs::mendable(&packs, &list.unwrap_or_default()).await;
            let mendable = folder.explained(Some(&name), mendable).await?;
            Ok(CheckedPacks {
                salvage,
                faults,
                mendable,
            })
        })
    }
}
