//! Erasing on each side the playthroughs that the other has erased.

use std::collections::{BTreeMap, BTreeSet};

use savestone_format::{History, PlaythroughId};

use super::{Side, SyncOutcome, SyncReport, SyncedSave};
use crate::StoreError;
use crate::slots::erase::Marker;
use crate::slots::folder::SlotFolder;

/// Gives each side the other's markers, and removes the saves that any marker lists.
pub(super) async fn sync(
    local: &SlotFolder,
    remote: &SlotFolder,
    report: &mut SyncReport,
) -> Result<(), StoreError> {
    let (ours, theirs) = (local.markers().await?, remote.markers().await?);
    let (local, remote) = ((local, &ours), (remote, &theirs));
    if !ours.is_empty() || !theirs.is_empty() {
        apply(Side::Local, local, remote, report).await?;
        apply(Side::Remote, remote, local, report).await?;
    }
    Ok(())
}

/// One side's folder, and the markers in it.
type Marked<'a> = (&'a SlotFolder, &'a BTreeSet<Marker>);

async fn apply(
    side: Side,
    (folder, own): Marked<'_>,
    (other, others): Marked<'_>,
    report: &mut SyncReport,
) -> Result<(), StoreError> {
    let newly_erased: BTreeSet<_> = others.difference(own).map(|(id, _)| *id).collect();
    // Markers that this side has already are checked too, for the playthroughs in its slots: an
    // older build ignores markers, and may have put an erased save back.
    let listed = folder.list().await?;
    let in_slots = listed
        .into_iter()
        .filter_map(|it| Some(it.header?.playthrough));
    let to_check: BTreeSet<_> = in_slots.chain(newly_erased.iter().copied()).collect();

    let mut erased = BTreeMap::<PlaythroughId, Vec<History>>::new();
    let mut to_copy = Vec::new();
    for marker @ (playthrough, file) in own.union(others) {
        let holder = if own.contains(marker) { folder } else { other };
        if to_check.contains(playthrough)
            && let Some((bytes, history)) = holder.read_marker(file).await?
        {
            erased.entry(*playthrough).or_default().push(history);
            to_copy.extend((!own.contains(marker)).then_some((file, bytes)));
        }
    }
    if erased.is_empty() {
        return Ok(());
    }
    // An unreadable file is skipped. Later syncs check it again, if it is in a slot.
    let (saves, _) = folder.saves_of(|id| erased.contains_key(&id)).await?;
    for save in saves {
        let playthrough = save.header.playthrough;
        let mut markers = erased.get(&playthrough).into_iter().flatten();
        if markers.any(|marker| marker.came_from(&save.history)) {
            match folder.remove_playthrough_file(&save).await {
                // The file has just been replaced. The next sync reports the new save.
                Err(StoreError::Conflict { .. }) => {}
                Ok(()) if !save.is_backup => {
                    report.slots.insert(save.slot, SyncOutcome::Removed(side));
                }
                removed => removed?,
            }
        } else if !save.is_backup || newly_erased.contains(&playthrough) {
            let survivor = SyncedSave::new(side, save.slot, save.header);
            report.outlived_erase.push(survivor);
        }
    }
    // The markers are copied last, so that an interrupted sync does all of this again.
    for (file, bytes) in to_copy {
        folder.put_marker(file, bytes).await?;
    }
    Ok(())
}
