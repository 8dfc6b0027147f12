//! One program's use of a folder of packs.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard};

use savestone_format::PlaythroughId;
use savestone_format::packs::{PackInfo, PackName, WriterId, file_len};

use super::error::PackError;
use super::files::{Files, Listing, Local};
use super::pins::Pin;
use crate::pending::lock;
use crate::{Claim, Durability, Precondition, Store, StoreError, StorePath};

/// Its name in a folder of slots.
pub(crate) const FOLDER: &str = "packs";

/// It lives as long as any of its packs is in use, and so does its pin.
pub(crate) struct PackFolder {
    pub(super) files: Files,
    pub(super) writer: WriterId,
    /// A tool only looks: it pins, marks and mends nothing.
    pub(super) is_read_only: bool,
    state: Mutex<State>,
}

#[derive(Default)]
pub(super) struct State {
    next_number: u32,
    holds: HashMap<PackName, usize>,
    claim: Option<Claim>,
    pin: Option<Pin>,
    /// The packs in use that have turned out to be missing, or damaged beyond their parity.
    pub(super) lost: BTreeSet<PackName>,
    /// Whether the storage has failed to confirm any pack.
    pub(super) is_unconfirmed: bool,
    /// The bytes of new regions since the last compaction.
    pub(super) written: u64,
}

/// Keeps this program from collecting a pack, and others too once the folder is pinned.
pub(crate) struct Hold {
    pub(super) folder: Arc<PackFolder>,
    name: PackName,
}

impl Drop for Hold {
    fn drop(&mut self) {
        let holds = &mut self.folder.state().holds;
        match holds.get_mut(&self.name) {
            Some(count @ 2..) => *count -= 1,
            _ => drop(holds.remove(&self.name)),
        }
    }
}

impl PackFolder {
    pub(crate) fn new(store: Arc<dyn Store>, slots: &StorePath, is_read_only: bool) -> Arc<Self> {
        let path = slots.child(FOLDER);
        Arc::new(Self {
            files: Files { store, path },
            writer: WriterId::random(),
            is_read_only,
            state: Mutex::default(),
        })
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub(crate) fn hold(self: &Arc<Self>, name: PackName) -> Hold {
        *self.state().holds.entry(name).or_default() += 1;
        let folder = Arc::clone(self);
        Hold { folder, name }
    }

    pub(super) fn is_held(&self, name: PackName) -> bool {
        self.state().holds.contains_key(&name)
    }

    pub(crate) fn is_lost(&self, name: PackName) -> bool {
        self.state().lost.contains(&name)
    }

    pub(crate) fn has_lost_any(&self) -> bool {
        !self.state().lost.is_empty()
    }

    pub(super) fn new_name(&self, playthrough: PlaythroughId) -> PackName {
        let mut state = self.state();
        state.next_number = state.next_number.wrapping_add(1);
        PackName::new(playthrough, self.writer, state.next_number)
    }

    pub(crate) async fn list(&self) -> Result<Listing, StoreError> {
        self.files.list().await
    }

    /// Tells other programs of all that is held, and of all that this one will write.
    pub(crate) async fn pin(&self) -> Result<(), StoreError> {
        if self.is_read_only {
            return Ok(());
        }
        if self.state().claim.is_none() {
            let path = self.files.local(self.writer, Local::Claim);
            let claim = self.files.store.claim(&path).await?;
            self.state().claim = Some(claim);
        }
        let pin = {
            let state = self.state();
            let held = state.holds.keys().filter(|it| it.writer() != self.writer);
            let held: BTreeSet<_> = held.copied().collect();
            if state.pin.as_ref().is_some_and(|pin| pin.covers(&held)) {
                return Ok(());
            }
            Pin::new(held, matches!(state.claim, Some(Claim::Held(_))))
        };
        pin.write(&self.files, self.writer, Local::Pin).await?;
        self.state().pin = Some(pin);
        Ok(())
    }

    /// Pins, and only then lists, so that what is listed and held will stay.
    pub(super) async fn pin_and_list(&self) -> Result<Listing, StoreError> {
        self.pin().await?;
        let listing = self.list().await?;
        if listing.pins.contains(&self.writer) {
            return Ok(listing);
        }
        // Another program took this one for gone, or the player has tidied the folder.
        (self.state().pin, self.state().claim) = (None, None);
        self.pin().await?;
        self.list().await
    }

    /// Gives this folder the packs that it lacks, has at another size or has found to be lost, out of `source`. It returns
    /// their holds, and whether it copied any.
    pub(crate) async fn copy_from(
        self: &Arc<Self>,
        source: &Self,
        packs: &[&PackInfo],
    ) -> Result<(Vec<Hold>, bool), PackError> {
        let holds = packs.iter().map(|info| self.hold(info.name)).collect();
        self.pin().await?;
        let sizes = crate::store::read_each(packs, async |info| {
            match self
                .files
                .store
                .read(&self.files.shared(info.name), 0..0)
                .await
            {
                Err(StoreError::Io { .. }) => Ok(None),
                found => Ok(found?.map(|it| it.size)),
            }
        });
        let mut has_copied = false;
        for (info, size) in packs.iter().zip(sizes.await?) {
            let (name, len) = (info.name, file_len(info.table.end));
            let fits = size == Some(len);
            if fits && !self.is_lost(name) {
                continue;
            }
            let whole = match source.files.whole(name, len).await {
                Ok(whole) if whole.problem.is_none() => whole,
                // The rest of it is still of use here.
                _ if fits => continue,
                // Its mark may still have it here.
                found => match self.files.whole(name, len).await {
                    Ok(own) if own.problem.is_none() => own,
                    _ => return Err(found.map_or_else(|it| it, |it| it.into_error(name))),
                },
            };
            if size.is_some() {
                self.files.replace(name, whole.file).await?;
            } else {
                self.put(name, whole.file).await?;
            }
            self.state().lost.remove(&name);
            has_copied = true;
        }
        Ok((holds, has_copied))
    }

    pub(super) async fn put(&self, name: PackName, file: bytes::Bytes) -> Result<(), StoreError> {
        let put = (self.files.store).put(&self.files.shared(name), file, Precondition::Always);
        if put.await? != Durability::Durable {
            self.state().is_unconfirmed = true;
        }
        Ok(())
    }
}

/// A claim ends by itself. A pin without one is made to look old, so that the next collection takes it.
impl Drop for PackFolder {
    fn drop(&mut self) {
        let pin = self.state().pin.take();
        if let Some(pin) = pin.filter(|pin| !pin.is_claimed) {
            let ended = Pin { millis: 0, ..pin };
            drop(ended.write(&self.files, self.writer, Local::Pin));
        }
    }
}

impl fmt::Debug for Hold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.folder.files.shared(self.name))
    }
}
