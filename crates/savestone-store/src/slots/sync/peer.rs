//! One side of a sync.

use std::collections::HashMap;

use bytes::Bytes;
use savestone_format::packs::{PackList, PackName};
use savestone_format::{Header, History, Lineage};

use super::{Side, SyncOutcome, SyncedSave};
use crate::StoreError;
use crate::packs::Hold;
use crate::slots::backup_folder::{BackupFolder, Role};
use crate::slots::folder::{SaveFile, SlotFolder};
use crate::slots::history::Ancestry;
use crate::slots::index::Index;
use crate::slots::write::Target;

/// One side, whose folders are listed once per sync. Every write is conditional, so a stale listing
/// is at worst a conflict.
pub(super) struct Peer {
    pub(super) side: Side,
    pub(super) folder: SlotFolder,
    pub(super) index: Index,
    backups: BackupFolder,
    /// The good saves that have been read, as they were before the sync.
    pub(super) saves: Vec<(SyncedSave, History)>,
    /// The saves that this sync has kept on this side.
    pub(super) kept: Vec<SyncedSave>,
    /// The packs that this side is known to have, which many slots may share.
    packs: HashMap<PackName, Hold>,
}

/// What one side has of a slot.
pub(super) enum State {
    File(Box<SaveFile>),
    /// A marker's role and lineage.
    Gone(Role, Lineage),
    Nothing,
}

impl Peer {
    pub(super) async fn open_both(
        local: SlotFolder,
        remote: SlotFolder,
    ) -> Result<(Self, Self), StoreError> {
        let remote = Self::open(Side::Remote, remote).await?;
        Ok((Self::open(Side::Local, local).await?, remote))
    }

    async fn open(side: Side, folder: SlotFolder) -> Result<Self, StoreError> {
        Ok(Self {
            side,
            index: folder.index().await?,
            backups: folder.backup_folder().await?,
            folder,
            saves: Vec::new(),
            kept: Vec::new(),
            packs: HashMap::new(),
        })
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &String> {
        self.index.files.keys().chain(self.backups.slots.keys())
    }

    pub(super) async fn state(&mut self, slot: &str) -> Result<State, StoreError> {
        if let Some(path) = self.index.files.get(slot) {
            let found = self.folder.fetch(slot, path).await?;
            let found = found.ok_or_else(|| StoreError::conflict(slot))?;
            if let Ok(game) = &found.game {
                let save = SyncedSave::new(self.side, slot.into(), game.header.clone());
                self.saves.push((save, game.history()));
            }
            return Ok(State::File(Box::new(found)));
        }
        let Some(marker) = self.backups.of(slot).iter().find(|it| it.role.is_marker()) else {
            return Ok(State::Nothing);
        };
        let lineage = self.folder.lineage_at(&marker.path).await?;
        Ok(lineage.map_or(State::Nothing, |end| State::Gone(marker.role, end)))
    }

    pub(super) async fn last_lineage(
        &self,
        slot: &str,
        file: &SaveFile,
    ) -> Result<Lineage, StoreError> {
        (self.folder.last_lineage(slot, Some(file), &self.backups)).await
    }

    /// Whether the slot holds `save`, judging by its size and first bytes to spare a download. The
    /// first bytes include the file's id.
    pub(super) async fn seems_to_hold(
        &self,
        slot: &str,
        save: &SaveFile,
    ) -> Result<bool, StoreError> {
        let Some(path) = self.index.files.get(slot) else {
            return Ok(false);
        };
        Ok(self.folder.peek(path).await?.is_some_and(|peek| {
            peek.chunk.size == save.bytes.len() as u64 && save.bytes.starts_with(&peek.chunk.bytes)
        }))
    }

    /// The slot's file, or a conflict if it is no longer the save that the player was `shown`.
    pub(super) async fn fetch_as_shown(
        &mut self,
        slot: &str,
        shown: &Header,
    ) -> Result<SaveFile, StoreError> {
        match self.state(slot).await? {
            State::File(found) if found.header.as_ref() == Some(shown) => Ok(*found),
            _ => Err(StoreError::conflict(slot)),
        }
    }

    /// Gets the packs of the other side's `save` that this side lacks, and says whether there were any.
    pub(super) async fn receive_packs(
        &mut self,
        slot: &str,
        (other, save): (&Self, &SaveFile),
    ) -> Result<bool, StoreError> {
        let Some(list) = &save.packs else {
            return Ok(false);
        };
        let _holds = other.folder.hold_packs(save, list).await?;
        self.copy_packs(slot, other, list).await
    }

    pub(super) async fn copy_packs(
        &mut self,
        slot: &str,
        other: &Self,
        list: &PackList,
    ) -> Result<bool, StoreError> {
        let all = list.0.iter().map(|pack| &pack.info);
        let new: Vec<_> = all
            .filter(|info| !self.packs.contains_key(&info.name))
            .collect();
        let (folder, source) = (self.folder.pack_folder(), other.folder.pack_folder());
        let copied = folder.copy_from(&source, &new).await;
        let (holds, has_copied) = other.folder.explained(Some(slot), copied).await?;
        self.packs
            .extend(new.iter().map(|info| info.name).zip(holds));
        Ok(has_copied)
    }

    /// Collects the packs of the saves that the sync has replaced or removed.
    pub(super) async fn close(&mut self) {
        // Its pin must last until the packs that it has received are marked.
        let _folder = (!self.packs.is_empty()).then(|| self.folder.pack_folder());
        self.packs.clear();
        self.folder.collect_packs().await;
    }

    /// Takes the other side's save, if it verifies, in place of `current`. Its packs come first.
    pub(super) async fn receive(
        &mut self,
        slot: &str,
        (other, save): (&Self, &SaveFile),
        current: Option<SaveFile>,
    ) -> Result<SyncOutcome, StoreError> {
        // A too-new save would leave this build with a slot that it can neither load nor replace.
        self.folder.refuse_too_new(slot, save)?;
        let ancestry = Ancestry::of(&save.verified(slot)?);
        let role = self.folder.role_for(current.as_ref(), Some(&ancestry));
        self.receive_packs(slot, (other, save)).await?;
        (self.replace(slot, current, (save.bytes.clone(), ancestry), role)).await?;
        Ok(match self.side {
            Side::Local => SyncOutcome::Pulled,
            Side::Remote => SyncOutcome::Pushed,
        })
    }

    pub(super) async fn replace(
        &mut self,
        slot: &str,
        current: Option<SaveFile>,
        save: (Bytes, Ancestry),
        role: Option<Role>,
    ) -> Result<(), StoreError> {
        let path = if let Some(current) = &current {
            self.folder.refuse_too_new(slot, current)?;
            current.path.clone()
        } else {
            self.index.add(slot)?
        };
        let target = Target::new(path, current);
        let (folder, backups) = (&self.folder, &mut self.backups);
        let (_, kept) = folder.commit(slot, &target, backups, save, role).await?;
        let kept = (kept.into_iter())
            .filter_map(|it| Some(SyncedSave::new(self.side, it.slot, it.header?)));
        self.kept.extend(kept);
        Ok(())
    }

    /// Follows the other side's delete or erase, whose marker has `role` and `lineage`.
    pub(super) async fn end(
        &mut self,
        slot: &str,
        current: Option<&SaveFile>,
        role: Role,
        lineage: Lineage,
    ) -> Result<(), StoreError> {
        let (folder, backups, erase) = (&self.folder, &mut self.backups, role == Role::Erased);
        // Each step can be cut off: the next sync finds a file to remove, or a marker to update.
        if erase {
            backups.clear(slot, Role::is_save).await?;
        }
        folder.mark(slot, backups, role, lineage).await?;
        if let Some(found) = current {
            let keep = folder.role_for(current, None).filter(|_| !erase);
            folder.remove(slot, backups, found, keep).await?;
        }
        Ok(())
    }
}
