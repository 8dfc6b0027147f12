//! Keeping two stores in step, by lineage alone.

mod peer;
mod rules;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use savestone_format::Header;

use self::peer::Peer;
use self::rules::sync_slot;
use super::shelf::Role;
use super::space::Settings;
use crate::{Reply, Slots, StoreError};

/// One of the two stores in a sync.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// The `Slots` that the method was called on.
    Local,
    /// The `Slots` that was passed to it.
    Remote,
}

/// What a sync did with each slot that either side has.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct SyncReport {
    /// By slot name.
    pub slots: BTreeMap<String, SyncOutcome>,
}

impl SyncReport {
    /// The slots for which the player must choose.
    pub fn divergences(&self) -> impl Iterator<Item = &Divergence> {
        self.slots.values().filter_map(|outcome| match outcome {
            SyncOutcome::Diverged(divergence) => Some(&**divergence),
            _ => None,
        })
    }
}

/// What a sync did with one slot.
#[derive(Debug)]
#[non_exhaustive]
pub enum SyncOutcome {
    /// Both sides had the same save.
    InStep,
    /// The local save was copied to the remote side.
    Pushed,
    /// The remote save was copied to the local side.
    Pulled,
    /// This side's file was damaged. It was set aside, and the other side's save took its place.
    Repaired(Side),
    /// The slot was removed from this side, because the other had deleted or erased it.
    Removed(Side),
    /// Both sides played on. Neither was changed: see [`Slots::resolve`].
    Diverged(Box<Divergence>),
    /// The slot was left as it is on both sides, for this reason.
    Skipped(StoreError),
}

/// Two saves of one slot, neither of which follows the other.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Divergence {
    /// The slot's name.
    pub slot: String,
    /// The local save's menu data.
    pub local: Header,
    /// The remote save's menu data.
    pub remote: Header,
}

impl Slots {
    /// Brings these slots and `remote`'s into step. Whatever is replaced becomes a backup. Profiles
    /// and [`data`](Self::data) are synced by calls of their own.
    ///
    /// Both sides are read with this side's keys, limits and versions. If a store is
    /// [offline](StoreError::Offline) the sync stops with that error; call it again later.
    ///
    /// ```
    /// use savestone_store::{SaveOptions, Side, Slots};
    ///
    /// let (laptop, cloud) = (Slots::in_memory(), Slots::in_memory());
    /// laptop.save("quick", Default::default(), SaveOptions::default()).wait()?;
    /// for divergence in laptop.sync(&cloud).wait()?.divergences() {
    ///     // Show `divergence.local` and `divergence.remote`, and let the player choose.
    ///     laptop.resolve(&cloud, divergence, Side::Local).wait()?;
    /// }
    /// assert!(cloud.exists("quick").wait()?);
    /// # Ok::<(), savestone_store::StoreError>(())
    /// ```
    pub fn sync(&self, remote: &Slots) -> Reply<SyncReport> {
        let pair = self.pair_with(remote);
        self.run(|_| async move {
            let (mut local, mut remote) = pair.await?;
            let names: BTreeSet<_> = local.names().chain(remote.names()).cloned().collect();
            let mut report = SyncReport::default();
            for slot in names {
                let outcome = match sync_slot(&slot, &mut local, &mut remote).await {
                    Err(error @ StoreError::Offline { .. }) => return Err(error),
                    result => result.unwrap_or_else(|error| Some(SyncOutcome::Skipped(error))),
                };
                report.slots.extend(outcome.map(|outcome| (slot, outcome)));
            }
            Ok(report)
        })
    }

    /// Settles a divergence: both sides get the `winner`'s save, and the loser is
    /// [set aside](crate::BackupKind::SetAside) in the store that held it. If either save has
    /// changed since the sync, this is a [`StoreError::Conflict`] and nothing is done.
    pub fn resolve(&self, remote: &Slots, divergence: &Divergence, winner: Side) -> Reply<()> {
        let (pair, shown) = (self.pair_with(remote), divergence.clone());
        self.run(|_| async move {
            let ((mut local, mut remote), slot) = (pair.await?, &shown.slot);
            let local_save = local.fetch_as_shown(slot, &shown.local).await?;
            let remote_save = remote.fetch_as_shown(slot, &shown.remote).await?;
            let mut sides = [(&mut local, local_save), (&mut remote, remote_save)];
            if winner == Side::Remote {
                sides.reverse();
            }
            let [(winner, won), (loser, lost)] = sides;
            let mut game = won.verified(slot)?;
            winner.space.refuse_too_new(slot, &won)?;
            // Ahead of both, so that a third device with the loser does not ask again.
            game.header.lineage = shown.local.lineage.successor_of_both(&shown.remote.lineage);
            let bytes = winner.space.encode(slot, &game)?;
            (loser.replace(slot, Some(lost), bytes.clone(), Some(Role::SetAside))).await?;
            winner.replace(slot, Some(won), bytes, None).await
        })
    }

    fn pair_with(
        &self,
        remote: &Slots,
    ) -> impl Future<Output = Result<(Peer, Peer), StoreError>> + use<> {
        // Waiting only for what was submitted earlier is why two opposite syncs cannot deadlock.
        let earlier = remote.flush();
        let (local, mut remote) = (self.space.clone(), remote.space.clone());
        remote.settings = Arc::new(Settings {
            backups: remote.settings.backups,
            ..Settings::clone(&local.settings)
        });
        async move {
            earlier.await;
            let remote = Peer::open(Side::Remote, remote).await?;
            Ok((Peer::open(Side::Local, local).await?, remote))
        }
    }
}
