//! What the players know: which save came from which, and which was made or chosen after which.

use std::{collections::BTreeSet, time::Duration};

use savestone::PlaythroughId;

/// A save's index in the model. Its file has it as its title.
pub(crate) type SaveId = usize;
/// The index of the event that put a file in a slot.
pub(crate) type EventId = usize;

#[derive(Debug)]
#[expect(dead_code, reason = "it is read by people, through `Debug`")]
pub(crate) enum Fault {
    /// No save that can be recovered descends from this one any longer.
    Lost(String),
    WrongContinue(String),
    Other(String),
}

/// Where a running game or a checkpoint stands.
#[derive(Clone, Copy, Default)]
pub(crate) struct Position {
    pub(crate) after: Option<SaveId>,
    /// It lacks something that `after` holds.
    pub(crate) has_lost: bool,
}

pub(crate) struct Save {
    pub(crate) from: Position,
    pub(crate) playthrough: PlaythroughId,
    pub(crate) play_time: Duration,
    pub(crate) has_charm: bool,
    /// Whether a hero in it has its number.
    pub(crate) has_hero: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum EventKind {
    /// The player made or chose the save.
    Choice,
    /// The player chose one side of a conflict, and so the saves that follow it.
    Resolution,
    /// The timer saved an empty world.
    Idle,
}

pub(crate) struct Event {
    pub(crate) save: SaveId,
    pub(crate) kind: EventKind,
    /// The events that had happened, as far as the device could know.
    pub(crate) after: BTreeSet<EventId>,
}

#[derive(Default)]
pub(crate) struct Model {
    pub(crate) saves: Vec<Save>,
    pub(crate) events: Vec<Event>,
}

impl Model {
    /// The save and all that it came from.
    pub(crate) fn line(&self, save: SaveId) -> impl Iterator<Item = SaveId> {
        std::iter::successors(Some(save), |&save| self.saves[save].from.after)
    }

    /// Whether `save` holds all the progress of `earlier`.
    pub(crate) fn descends(&self, save: SaveId, earlier: SaveId) -> bool {
        let parent = |&save: &SaveId| {
            let from = self.saves[save].from;
            from.after.filter(|_| !from.has_lost)
        };
        std::iter::successors(Some(save), parent).any(|it| it == earlier)
    }

    /// The play time that would go with `save`, or `None` if one of `others` descends from it.
    pub(crate) fn cost(&self, save: SaveId, others: &[SaveId]) -> Option<Duration> {
        let is_shared = |it: &SaveId| others.iter().any(|&other| self.descends(other, *it));
        let shared = self.line(save).find(is_shared);
        let time = |save: SaveId| self.saves[save].play_time;
        (shared != Some(save)).then(|| time(save) - shared.map_or(Duration::ZERO, time))
    }

    pub(crate) fn add_event(&mut self, save: SaveId, kind: EventKind, seen: &[EventId]) -> EventId {
        let earlier = seen.iter().flat_map(|&event| &self.events[event].after);
        let mut after: BTreeSet<_> = earlier.chain(seen).copied().collect();
        if kind == EventKind::Idle {
            after.clear();
        }
        self.events.push(Event { save, kind, after });
        self.events.len() - 1
    }

    /// Whether "continue" may load the file of `found`, in a folder whose good slots hold `all`.
    /// Of saves that devices made without knowing of each other, either will do. The side that
    /// won a conflict is still the player's choice once its file is among the `damaged`.
    pub(crate) fn may_continue(
        &self,
        found: EventId,
        all: &[EventId],
        damaged: &[EventId],
    ) -> bool {
        let event = |id: EventId| &self.events[id];
        let is_after = |later: EventId, earlier: EventId| event(later).after.contains(&earlier);
        let mut last = all
            .iter()
            .chain(damaged)
            .filter(|&&id| !all.iter().any(|&it| is_after(it, id)));
        last.any(|&last| {
            last == found
                || (event(last).kind == EventKind::Resolution
                    && self.descends(event(found).save, event(last).save))
        })
    }
}
