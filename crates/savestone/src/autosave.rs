//! When an autosave is due, and which slot it goes to.

use std::{collections::HashSet, sync::Arc, time::Duration};

use savestone_format::{Header, PlaythroughId, SaveKind, Timestamp};
use savestone_store::{Health, SlotInfo};

use crate::progress::Guard;

/// How the game autosaves.
///
/// ```
/// use savestone::{Saves, Slots};
///
/// let mut saves: Saves = Saves::new(Slots::in_memory());
/// saves.autosave_mut().interval = Some(std::time::Duration::from_secs(300));
/// saves.tick(); // in every frame
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Autosave {
    /// The time from a save, a load or a new game to the next autosave. The default, `None`, only
    /// autosaves on request.
    ///
    /// The timer starts with the first of those, the first `put` or the first actor, so a main menu is
    /// not autosaved before there is a game. It stops at [`end_game`](crate::Saves::end_game).
    pub interval: Option<Duration>,
    /// How many slots each playthrough rotates over. The default is 3, and 0 counts as 1.
    pub slots: usize,
    /// How many playthroughs keep their autosaves: the running one, and those that autosaved last.
    /// Each autosave [deletes](crate::Slots::delete) those of the others, which stay among the backups.
    /// The default, `None`, keeps them all, and 0 counts as 1.
    ///
    /// An autosave that was renamed, is too new or has a damaged header is never deleted.
    pub playthroughs: Option<usize>,
}

impl Default for Autosave {
    fn default() -> Self {
        Self {
            interval: None,
            slots: 3,
            playthroughs: None,
        }
    }
}

/// Keeps autosaves waiting until it is dropped, as during a fight or a cutscene. One that the game
/// asked for before the hold goes ahead.
#[derive(Clone, Debug)]
#[must_use = "autosaves go on when this is dropped"]
pub struct AutosaveHold {
    _holder: Arc<()>,
}

#[derive(Default)]
pub(crate) struct Timer {
    pub(crate) settings: Autosave,
    holders: Arc<()>,
    started: Option<Duration>,
}

impl Timer {
    pub(crate) fn hold(&self) -> AutosaveHold {
        AutosaveHold {
            _holder: Arc::clone(&self.holders),
        }
    }

    pub(crate) fn is_held(&self) -> bool {
        Arc::strong_count(&self.holders) > 1
    }

    pub(crate) fn start(&mut self, now: Duration) {
        self.started.get_or_insert(now);
    }

    pub(crate) fn restart(&mut self, now: Duration) {
        self.started = Some(now);
    }

    pub(crate) fn has_started(&self) -> bool {
        self.started.is_some()
    }

    pub(crate) fn is_due(&self, now: Duration) -> bool {
        self.started
            .zip(self.settings.interval)
            .is_some_and(|(started, interval)| now.saturating_sub(started) >= interval)
    }
}

/// The slots for the next autosave, best first. There is at least one.
///
/// First comes an unused slot, then a damaged one, then the oldest. One that must not be replaced
/// is only given if all are such, so that the save is refused. `header` is made newer than the
/// others, since the rotation goes by the times inside the saves.
pub(crate) fn next_slots(
    listed: &[SlotInfo],
    slots: usize,
    guard: Option<&Guard>,
    header: &mut Header,
) -> Vec<String> {
    let (playthrough, slots) = (header.playthrough, slots.max(1));
    let rank = |number| {
        let name = slot_name(playthrough, number);
        let slot = listed.iter().find(|slot| slot.name == name);
        let fitness = match slot {
            None => Fitness::Unused,
            Some(slot) if guard.is_some_and(|guard| guard.protects(slot)) => Fitness::Unfit,
            Some(slot) if slot.health.is_damaged() => Fitness::Damaged,
            Some(slot) if slot.health == Health::Good => Fitness::Good,
            Some(_) => Fitness::Unfit,
        };
        let saved_at = slot.and_then(|slot| Some(slot.header.as_ref()?.saved_at));
        (fitness, saved_at, number)
    };
    let mut ranked: Vec<_> = (1..=slots).map(rank).collect();
    ranked.sort_unstable();
    let newest = ranked.iter().filter_map(|&(_, saved_at, _)| saved_at).max();
    if let Some(newest) = newest.filter(|&newest| newest >= header.saved_at) {
        header.saved_at = Timestamp::from_unix_millis(newest.unix_millis().saturating_add(1));
    }
    let fit = ranked.partition_point(|&(fitness, ..)| fitness != Fitness::Unfit);
    let numbers = ranked.into_iter().take(fit.max(1));
    numbers
        .map(|(.., number)| slot_name(playthrough, number))
        .collect()
}

/// The slots past the usual ones, for when none of those can be read.
pub(crate) fn extra_slots(
    playthrough: PlaythroughId,
    slots: usize,
) -> impl Iterator<Item = String> {
    (slots.max(1) + 1..).map(move |number| slot_name(playthrough, number))
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fitness {
    Unused,
    Damaged,
    Good,
    Unfit,
}

/// A slot outside the rotation, for the timer's saves of a world that has lost its actors.
pub(crate) fn emptied_slot(playthrough: PlaythroughId) -> String {
    slot_name(playthrough, 0)
}

/// The autosaves of all but the `kept` playthroughs that autosaved last, of which `running` is one.
pub(crate) fn outdated(
    latest_first: &[SlotInfo],
    kept: usize,
    running: PlaythroughId,
) -> Vec<String> {
    let autosaves = (latest_first.iter())
        .filter(|slot| slot.health == Health::Good)
        .filter_map(|slot| Some((slot, slot.header.as_ref()?)))
        .filter(|(slot, header)| is_in_rotation(&slot.name, header));
    let mut spared = HashSet::from([running]);
    let outdated = autosaves.filter(|(_, header)| {
        if spared.len() < kept {
            spared.insert(header.playthrough);
        }
        !spared.contains(&header.playthrough)
    });
    outdated.map(|(slot, _)| slot.name.clone()).collect()
}

fn is_in_rotation(slot: &str, header: &Header) -> bool {
    let number = slot.rsplit('-').next().and_then(|last| last.parse().ok());
    header.kind == SaveKind::Auto
        && number.is_some_and(|number| slot == slot_name(header.playthrough, number))
}

fn slot_name(playthrough: PlaythroughId, number: usize) -> String {
    // The id is random, so its low bits tell the playthroughs of one player apart.
    format!(
        "autosave-{:012x}-{number}",
        playthrough.get() & 0xffff_ffff_ffff
    )
}
