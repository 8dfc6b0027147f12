//! Removing the packs that nothing needs.
//!
//! A pack goes only if it was made or needed on this device, and no save, no running game and no pin
//! needs it now. Stores have no locks, so pins and saves are read twice: a program that moves a save
//! from one name to another pins its packs first, and so is seen by one reading or the other.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use savestone_format::PlaythroughId;
use savestone_format::packs::PackName;

use super::files::{Listing, Local};
use super::folder::PackFolder;
use super::pins::{Pin, Pinned};
use crate::{StoreError, StorePath, VersionToken};

/// What one file of a save needs.
pub(crate) enum Needs {
    /// These packs, each with its size.
    Packs(Vec<(PackName, u64)>),
    /// The file cannot be read. The number tells its content from that of other files.
    Unknown(u64, Option<PlaythroughId>),
}

/// A slot or a backup.
#[derive(Clone)]
pub(crate) struct Root {
    pub(crate) version: VersionToken,
    pub(crate) is_slot: bool,
    pub(crate) needs: Arc<Needs>,
}

pub(crate) type Roots = BTreeMap<StorePath, Root>;

fn are_same(before: &Roots, after: &Roots) -> bool {
    let versions = |roots| Roots::iter(roots).map(|(path, root)| (path, &root.version));
    versions(before).eq(versions(after))
}

impl PackFolder {
    /// Marks the packs that saves need, and removes those that nothing does. `read_roots` reads every
    /// save of the folder, and fails if one may be hidden from it.
    pub(crate) async fn collect<F>(&self, read_roots: impl Fn() -> F) -> Result<(), StoreError>
    where
        F: Future<Output = Result<Roots, StoreError>>,
    {
        let (mut listing, mut pinned) = (self.list().await?, Pinned::default());
        pinned
            .add_all(&self.files, &mut listing, self.writer)
            .await?;
        if listing.packs.is_empty() {
            return Ok(());
        }
        let roots = read_roots().await?;
        let needed = self.needed_by(&roots, &mut listing).await?;
        let is_known =
            |name: &PackName| listing.packs[name].is_marked() || name.writer() == self.writer;
        let mut unused: Vec<_> = listing.packs.keys().copied().collect();
        unused.retain(|name| {
            !needed.contains(name) && is_known(name) && !pinned.has(*name) && !self.is_held(*name)
        });
        if unused.is_empty() {
            return Ok(());
        }
        pinned
            .add_all(&self.files, &mut self.list().await?, self.writer)
            .await?;
        if !are_same(&roots, &read_roots().await?) {
            return Ok(());
        }
        for name in unused.into_iter().filter(|&name| !pinned.has(name)) {
            self.files.delete(name, listing.packs[&name]).await?;
        }
        Ok(())
    }

    async fn needed_by(
        &self,
        roots: &Roots,
        listing: &mut Listing,
    ) -> Result<foldhash::HashSet<PackName>, StoreError> {
        let (mut needed, mut unread) = (foldhash::HashSet::default(), BTreeSet::new());
        // Slots come first, since only their packs must be where sync finds them.
        let mut roots: Vec<_> = roots.values().collect();
        roots.sort_by_key(|root| !root.is_slot);
        for root in roots {
            match &*root.needs {
                Needs::Packs(packs) => {
                    for &(name, len) in packs {
                        if needed.insert(name)
                            && let Some(names) = listing.packs.get_mut(&name)
                            && (names.shared || root.is_slot)
                            && let Err(error) = self.files.complete(name, Some(len), names).await
                        {
                            // A full disk must not stop the collection that would free it.
                            tracing::debug!(%name, %error, "a pack lacks one of its names");
                        }
                    }
                }
                &Needs::Unknown(hash, playthrough) => {
                    let stem = format!("{hash:016x}");
                    needed.extend(self.possibly_needed(&stem, playthrough, listing).await?);
                    unread.insert(stem);
                }
            }
        }
        for stem in listing.needs.difference(&unread) {
            let path = self.files.local(stem, Local::Needs);
            self.files.store.delete(&path, None).await?;
        }
        Ok(needed)
    }

    /// The packs that a save which cannot be read may need: those that were here when it was first met.
    /// They are written down, or it would keep all later packs too, for ever.
    async fn possibly_needed(
        &self,
        stem: &str,
        playthrough: Option<PlaythroughId>,
        listing: &Listing,
    ) -> Result<BTreeSet<PackName>, StoreError> {
        if let Some(noted) = Pin::read(&self.files, stem, Local::Needs).await? {
            return Ok(noted.packs);
        }
        let mut packs: BTreeSet<_> = listing.packs.keys().copied().collect();
        packs.retain(|name| playthrough.is_none_or(|id| id == name.playthrough));
        let noted = Pin::new(packs, false);
        if let Err(error) = noted.write(&self.files, stem, Local::Needs).await {
            tracing::debug!(%error, "what an unreadable save may need is not noted");
        }
        Ok(noted.packs)
    }
}
