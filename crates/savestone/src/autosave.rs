//! When an autosave is due, and which slot it goes to.

use std::{cmp::Reverse, collections::HashSet, sync::Arc, time::Duration};

use savestone_format::{Header, PlaythroughId, SaveKind};
use savestone_store::{Health, SlotInfo};

use crate::origin::SourceSave;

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
    /// not autosaved before there is a game.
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

/// Keeps autosaves waiting until it is dropped, as during a fight or a cutscene.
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

    /// Whether it is set, and waits for a first sign of a game.
    pub(crate) fn awaits_game(&self) -> bool {
        self.started.is_none() && self.settings.interval.is_some()
    }

    pub(crate) fn is_due(&self, now: Duration) -> bool {
        self.started
            .zip(self.settings.interval)
            .is_some_and(|(started, interval)| now.saturating_sub(started) >= interval)
    }
}

/// The slot for the next autosave: an unused one, else a damaged one, else the oldest.
///
/// A slot that must not be replaced is only chosen if all are such, so that the save is refused.
/// `header` is made newer than the others, since the rotation goes by the times inside the saves.
pub(crate) fn next_slot(
    listed: &[SlotInfo],
    slots: usize,
    protected: Option<&SourceSave>,
    header: &mut Header,
) -> String {
    let names = (1..=slots.max(1)).map(|number| slot_name(header.playthrough, number));
    let candidates = names.map(|name| (listed.iter().find(|slot| slot.name == name), name));
    let mut newest = None;
    let chosen = candidates.min_by_key(|(slot, _)| {
        let saved_at = slot
            .and_then(|slot| slot.header.as_ref())
            .map(|header| header.saved_at);
        newest = newest.max(saved_at);
        let keep = match slot.map(|slot| &slot.health) {
            None => 0,
            Some(_)
                if slot
                    .zip(protected)
                    .is_some_and(|(slot, source)| source.is_in(slot)) =>
            {
                3
            }
            Some(health) if health.is_damaged() => 1,
            Some(Health::Good) => 2,
            Some(_) => 3,
        };
        (keep, saved_at)
    });
    if let Some(newest) = newest.filter(|&newest| newest >= header.saved_at) {
        header.saved_at =
            savestone_format::Timestamp::from_unix_millis(newest.unix_millis().saturating_add(1));
    }
    chosen.map(|(_, name)| name).unwrap_or_default()
}

/// The autosaves of all but the `kept` playthroughs that autosaved last, of which `running` is one.
pub(crate) fn outdated(listed: &[SlotInfo], kept: usize, running: PlaythroughId) -> Vec<String> {
    let mut autosaves: Vec<_> = listed
        .iter()
        .filter(|slot| slot.health == Health::Good)
        .filter_map(|slot| Some((slot, slot.header.as_ref()?)))
        .filter(|(slot, header)| is_in_rotation(&slot.name, header))
        .collect();
    autosaves.sort_by_key(|(_, header)| Reverse(header.saved_at));
    let mut spared = HashSet::from([running]);
    autosaves.retain(|(_, header)| {
        if spared.len() < kept {
            spared.insert(header.playthrough);
        }
        !spared.contains(&header.playthrough)
    });
    autosaves
        .into_iter()
        .map(|(slot, _)| slot.name.clone())
        .collect()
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
