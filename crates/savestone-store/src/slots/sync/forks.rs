//! Finding a playthrough on which both sides have played, in different slots.

use std::collections::BTreeMap;

use savestone_format::{History, PlaythroughId};

use super::peer::Peer;
use super::{Fork, SyncOutcome, SyncedSave};

type Outcomes = BTreeMap<String, SyncOutcome>;

/// Only the saves that the other side lacked count. One device makes branches too, whenever its
/// player loads an earlier save, and those need no choice.
pub(super) async fn find(local: &Peer, remote: &Peer, outcomes: &Outcomes) -> Vec<Fork> {
    let new_slots = |is_copied: fn(&SyncOutcome) -> bool| {
        let is_new = |outcome| is_copied(outcome) || matches!(outcome, &SyncOutcome::Diverged(_));
        let new = outcomes.iter().filter(|(_, outcome)| is_new(outcome));
        new.map(|(slot, _)| slot).collect::<Vec<_>>()
    };
    let ours = new_slots(|outcome| matches!(outcome, SyncOutcome::Pushed));
    let theirs = new_slots(|outcome| matches!(outcome, SyncOutcome::Pulled));
    if ours.is_empty() || theirs.is_empty() {
        return Vec::new();
    }
    let (ours, mut theirs) = (latest(local, ours).await, latest(remote, theirs).await);
    let forks = ours.into_iter().filter_map(|(id, (local, our_history))| {
        let (remote, their_history) = theirs.remove(&id)?;
        let is_one_line =
            our_history.came_from(&their_history) || their_history.came_from(&our_history);
        // Within one slot, it is reported as a divergence.
        (!is_one_line && local.slot != remote.slot).then_some(Fork { local, remote })
    });
    forks.collect()
}

/// The latest save of each playthrough in these slots.
async fn latest(
    peer: &Peer,
    slots: Vec<&String>,
) -> BTreeMap<PlaythroughId, (SyncedSave, History)> {
    let mut found = Vec::new();
    for slot in slots {
        found.extend(peer.outline(slot).await.map(|outline| (slot, outline)));
    }
    found.retain(|(_, outline)| outline.header.playthrough != PlaythroughId::default());
    found.sort_by_key(|(_, outline)| outline.history.order());
    let by_playthrough = found.into_iter().map(|(slot, outline)| {
        let save = SyncedSave::new(peer.side, slot.clone(), outline.header);
        (save.header.playthrough, (save, outline.history))
    });
    by_playthrough.collect()
}
