//! One side of a sync.

use bytes::Bytes;
use savestone_format::{Header, History, Lineage};

use super::{Side, SyncOutcome, SyncedSave};
use crate::StoreError;
use crate::slots::history::Descent;
use crate::slots::index::Index;
use crate::slots::shelf::{Role, Shelf};
use crate::slots::space::{Found, Space};
use crate::slots::write::Target;

/// Listed once per sync. Every write is conditional, so a stale listing is at worst a conflict.
pub(super) struct Peer {
    pub(super) side: Side,
    pub(super) space: Space,
    index: Index,
    shelf: Shelf,
    /// The good saves that have been read, as they were before the sync.
    pub(super) found: Vec<(SyncedSave, History)>,
    /// The saves that this sync has kept on this side.
    pub(super) kept: Vec<SyncedSave>,
}

/// What one side has of a slot.
pub(super) enum State {
    File(Box<Found>),
    /// A marker's role and lineage.
    Gone(Role, Lineage),
    Nothing,
}

impl Peer {
    pub(super) async fn open_both(local: Space, remote: Space) -> Result<(Self, Self), StoreError> {
        let remote = Self::open(Side::Remote, remote).await?;
        Ok((Self::open(Side::Local, local).await?, remote))
    }

    async fn open(side: Side, space: Space) -> Result<Self, StoreError> {
        Ok(Self {
            side,
            index: space.index().await?,
            shelf: space.shelf().await?,
            space,
            found: Vec::new(),
            kept: Vec::new(),
        })
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &String> {
        self.index.files.keys().chain(self.shelf.slots.keys())
    }

    pub(super) async fn state(&mut self, slot: &str) -> Result<State, StoreError> {
        if let Some(path) = self.space.path_in(&self.index, slot) {
            let found = self.space.fetch(slot, &path).await?;
            let found = found.ok_or_else(|| StoreError::conflict(slot))?;
            if let Ok(game) = &found.game {
                let save = SyncedSave::new(self.side, slot.into(), game.header.clone());
                self.found.push((save, game.history()));
            }
            return Ok(State::File(Box::new(found)));
        }
        let Some(marker) = self.shelf.markers(slot).next() else {
            return Ok(State::Nothing);
        };
        let lineage = self.space.lineage_at(&marker.path).await?;
        Ok(lineage.map_or(State::Nothing, |end| State::Gone(marker.role, end)))
    }

    pub(super) async fn last_lineage(
        &self,
        slot: &str,
        file: &Found,
    ) -> Result<Lineage, StoreError> {
        (self.space.last_lineage(slot, Some(file), &self.shelf)).await
    }

    /// Judges by the size and first bytes, which spares a download. Those hold the file's own id.
    pub(super) async fn seems_to_hold(&self, slot: &str, save: &Found) -> Result<bool, StoreError> {
        let Some(path) = self.space.path_in(&self.index, slot) else {
            return Ok(false);
        };
        Ok(self.space.peek(&path).await?.is_some_and(|peek| {
            peek.chunk.size == save.bytes.len() as u64 && save.bytes.starts_with(&peek.chunk.bytes)
        }))
    }

    pub(super) async fn fetch_as_shown(
        &mut self,
        slot: &str,
        shown: &Header,
    ) -> Result<Found, StoreError> {
        match self.state(slot).await? {
            State::File(found) if found.header.as_ref() == Some(shown) => Ok(*found),
            _ => Err(StoreError::conflict(slot)),
        }
    }

    /// Takes the other side's save, if it verifies, in place of `current`.
    pub(super) async fn receive(
        &mut self,
        slot: &str,
        save: &Found,
        current: Option<Found>,
    ) -> Result<SyncOutcome, StoreError> {
        // A too-new save would leave this build with a slot that it can neither load nor replace.
        self.space.refuse_too_new(slot, save)?;
        let descent = Descent::of(&save.verified(slot)?);
        let role = self.space.role_for(current.as_ref(), Some(&descent));
        (self.replace(slot, current, (save.bytes.clone(), descent), role)).await?;
        Ok(match self.side {
            Side::Local => SyncOutcome::Pulled,
            Side::Remote => SyncOutcome::Pushed,
        })
    }

    pub(super) async fn replace(
        &mut self,
        slot: &str,
        current: Option<Found>,
        save: (Bytes, Descent),
        role: Option<Role>,
    ) -> Result<(), StoreError> {
        let path = if let Some(current) = &current {
            self.space.refuse_too_new(slot, current)?;
            current.path.clone()
        } else {
            let file = self.index.new_file(slot)?;
            self.index.add(slot, file.clone());
            self.space.folder.child(&file)
        };
        let target = Target::new(path, current);
        let (_, kept) = (self
            .space
            .commit(slot, &target, &mut self.shelf, save, role))
        .await?;
        let kept = (kept.into_iter())
            .filter_map(|it| Some(SyncedSave::new(self.side, it.slot, it.header?)));
        self.kept.extend(kept);
        Ok(())
    }

    /// Follows the other side's delete or erase, whose marker has `role` and `lineage`.
    pub(super) async fn end(
        &mut self,
        slot: &str,
        current: Option<&Found>,
        role: Role,
        lineage: Lineage,
    ) -> Result<(), StoreError> {
        let (space, shelf, erase) = (&self.space, &mut self.shelf, role == Role::Erased);
        // Each step can be cut off: the next sync finds a file to remove, or a marker to update.
        if erase {
            space.clear_backups(shelf, slot).await?;
        }
        space.mark(slot, shelf, role, lineage).await?;
        if let Some(found) = current {
            let keep = space.role_for(current, None).filter(|_| !erase);
            space.remove(slot, shelf, found, keep).await?;
        }
        Ok(())
    }
}
