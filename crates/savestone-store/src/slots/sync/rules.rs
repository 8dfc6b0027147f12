//! Decides for one slot which side is copied to the other.
//!
//! Deleting a slot is a step in its history like any other, recorded by a marker. So one rule
//! covers all: the side that is ahead wins, and where neither is, no save is touched.

use savestone_format::LineageOrder;

use super::peer::{Peer, State};
use super::{Divergence, SyncOutcome};
use crate::StoreError;
use crate::slots::folder::SaveFile;

/// `None` for a slot that neither side has any longer.
pub(super) async fn sync_slot(
    slot: &str,
    local: &mut Peer,
    remote: &mut Peer,
) -> Result<Option<SyncOutcome>, StoreError> {
    let ours = local.state(slot).await?;
    if let State::File(found) = &ours
        && found.game.is_ok()
        && remote.seems_to_hold(slot, found).await?
    {
        return share_packs(slot, found, local, remote).await.map(Some);
    }
    match (ours, remote.state(slot).await?) {
        (State::File(ours), State::File(theirs)) => {
            reconcile(slot, (local, *ours), (remote, *theirs))
                .await
                .map(Some)
        }
        (State::File(found), other) => sync_one_sided(slot, (local, *found), (remote, other))
            .await
            .map(Some),
        (other, State::File(found)) => sync_one_sided(slot, (remote, *found), (local, other))
            .await
            .map(Some),
        (State::Gone(our_role, ours), State::Gone(their_role, theirs)) => {
            // Matters when a deleted slot was erased afterwards, on either side.
            match ours.compare(&theirs) {
                LineageOrder::Ahead => remote.end(slot, None, our_role, ours).await?,
                LineageOrder::Behind => local.end(slot, None, their_role, theirs).await?,
                _ => {}
            }
            Ok(None)
        }
        _ => Ok(None),
    }
}

/// Both sides have the save, but either may lack some of its packs.
async fn share_packs(
    slot: &str,
    found: &SaveFile,
    local: &mut Peer,
    remote: &mut Peer,
) -> Result<SyncOutcome, StoreError> {
    let Some(list) = &found.packs else {
        return Ok(SyncOutcome::InStep);
    };
    let pulled = local.copy_packs(slot, remote, list).await?;
    Ok(
        match (pulled, remote.copy_packs(slot, local, list).await?) {
            (true, _) => SyncOutcome::Repaired(local.side),
            (_, true) => SyncOutcome::Repaired(remote.side),
            _ => SyncOutcome::InStep,
        },
    )
}

/// Both sides have a file.
async fn reconcile(
    slot: &str,
    (local, ours): (&mut Peer, SaveFile),
    (remote, theirs): (&mut Peer, SaveFile),
) -> Result<SyncOutcome, StoreError> {
    let (good, source, peer, bad) = match (&ours.game, &theirs.game) {
        (Ok(_), Ok(_)) if ours.bytes == theirs.bytes => return Ok(SyncOutcome::InStep),
        (Ok(a), Ok(b)) => {
            return match a.header.lineage.compare(&b.header.lineage) {
                LineageOrder::Ahead => remote.receive(slot, (local, &ours), Some(theirs)).await,
                LineageOrder::Behind => local.receive(slot, (remote, &theirs), Some(ours)).await,
                // The same save, compressed or encrypted differently.
                LineageOrder::Same if a == b && ours.packs.is_none() && theirs.packs.is_none() => {
                    Ok(SyncOutcome::InStep)
                }
                // An export that was imported is the same save, in one file.
                LineageOrder::Same
                    if a.header == b.header && ours.packs.is_some() != theirs.packs.is_some() =>
                {
                    Ok(SyncOutcome::InStep)
                }
                _ => Ok(SyncOutcome::Diverged(Box::new(Divergence {
                    slot: slot.into(),
                    local: a.header.clone(),
                    remote: b.header.clone(),
                }))),
            };
        }
        (Ok(_), Err(_)) => (ours, local, remote, theirs),
        (Err(_), Ok(_)) => (theirs, remote, local, ours),
        (Err(error), Err(_)) => return Err(StoreError::reading(slot, error.clone())),
    };
    // A damaged file is replaced only if it holds no later progress, which the player could salvage.
    let last = peer.last_lineage(slot, &bad).await?;
    let relation = last.compare(&good.verified(slot)?.header.lineage);
    let superseded =
        last.generation() == 0 || matches!(relation, LineageOrder::Same | LineageOrder::Behind);
    if let Err(error) = &bad.game
        && !(error.is_damaged() && superseded)
    {
        return Err(StoreError::reading(slot, error.clone()));
    }
    peer.receive(slot, (source, &good), Some(bad)).await?;
    Ok(SyncOutcome::Repaired(peer.side))
}

/// Only one side has a file.
async fn sync_one_sided(
    slot: &str,
    (holder, found): (&mut Peer, SaveFile),
    (other, state): (&mut Peer, State),
) -> Result<SyncOutcome, StoreError> {
    if let State::Gone(role, end) = state
        && (found.lineage()).is_some_and(|lineage| lineage.compare(&end) == LineageOrder::Behind)
    {
        holder.end(slot, Some(&found), role, end).await?;
        return Ok(SyncOutcome::Removed(holder.side));
    }
    other.receive(slot, (holder, &found), None).await
}
