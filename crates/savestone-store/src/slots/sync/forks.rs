//! Finding a playthrough on which both sides have played, in different slots.

use std::collections::BTreeMap;

use savestone_format::{History, PlaythroughId};

use super::peer::Peer;
use super::{Fork, SyncOutcome, SyncedSave};

type Save = (SyncedSave, History);

/// For each playthrough, compares the latest incoming save with the latest local one. Local saves
/// are not compared with each other: they branch whenever the player loads an earlier save.
pub(super) fn find(
    local: &Peer,
    remote: &Peer,
    outcomes: &BTreeMap<String, SyncOutcome>,
) -> Vec<Fork> {
    use SyncOutcome::{Diverged, InStep, Pulled, Pushed};
    let outcome = |(save, _): &Save| outcomes.get(&save.slot);
    let incoming =
        (remote.saves.iter()).filter(|save| matches!(outcome(save), Some(Pulled | Diverged(_))));
    let mut ours = latest(local.saves.iter());
    let forks = latest(incoming)
        .into_iter()
        .filter_map(|(playthrough, theirs)| {
            let ours = ours.remove(&playthrough)?;
            let is_one_line = || {
                theirs.1.came_from(&ours.1)
                    || local
                        .saves
                        .iter()
                        .any(|(_, ours)| ours.came_from(&theirs.1))
            };
            // Saves that compete for one slot are reported as a kept save or a divergence instead.
            let are_apart = ours.0.slot != theirs.0.slot
                && matches!(outcome(ours), Some(InStep | Pushed | Diverged(_)));
            (are_apart && !is_one_line() && !theirs.1.is_resolution()).then(|| Fork {
                local: ours.0.clone(),
                remote: theirs.0.clone(),
            })
        });
    forks.collect()
}

fn latest<'a>(saves: impl Iterator<Item = &'a Save>) -> BTreeMap<PlaythroughId, &'a Save> {
    let mut saves: Vec<_> = saves
        .map(|save| (save.0.header.playthrough, save))
        .collect();
    saves.retain(|(playthrough, _)| *playthrough != PlaythroughId::default());
    saves.sort_by_key(|(_, (_, history))| history.order());
    // The map keeps the last entry for each playthrough, which has the highest order.
    saves.into_iter().collect()
}
