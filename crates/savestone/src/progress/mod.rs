//! Keeping a player's progress: where the running game came from, what it has lost since, which
//! saves it may not replace, and which profile it belongs to.
//!
//! Each save gets its history here. The store then decides, by that history, which save may go.

mod guard;
mod origin;
mod profile;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use savestone_format::History;

pub use self::profile::Moment;
pub(crate) use self::{
    guard::{Guard, Start},
    origin::{Ancestry, Origin, has_loss},
    profile::{FileBranch, KnownFiles, Profile},
};
use crate::panics::lock;

#[derive(Default)]
pub(crate) struct RunningGame {
    pub(crate) ancestry: Ancestry,
    pub(crate) status: Status,
    pub(crate) start: Start,
    pub(crate) actors: Actors,
    /// The profile that it was last started in, loaded from or saved to.
    pub(crate) home: Option<Profile>,
    pub(crate) seen: SeenSaves,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Status {
    #[default]
    Playing,
    /// The player has left it, so it is not autosaved.
    Ended,
    /// Its playthrough is over for good, so no save may bring it back.
    Erased,
}

/// Tells a world that was torn down, as on the way to a menu, from one that never had actors.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Actors {
    #[default]
    NoneYet,
    Present,
    /// They have all gone, and not by leaving their regions.
    Lost,
    /// As good as lost, the engine says, although some are left.
    TornDown,
}

impl Actors {
    pub(crate) fn are_lost(self) -> bool {
        matches!(self, Self::Lost | Self::TornDown)
    }
}

/// For each slot's name, the save that this game last loaded from it or wrote to it. Writes in the
/// background add to it, each before the next begins.
#[derive(Clone, Default)]
pub(crate) struct SeenSaves(Arc<Mutex<HashMap<String, History>>>);

impl SeenSaves {
    pub(crate) fn get(&self, slot: &str) -> Option<History> {
        lock(&self.0).get(slot).cloned()
    }

    pub(crate) fn insert(&self, slot: String, history: History) {
        lock(&self.0).insert(slot, history);
    }
}

impl RunningGame {
    pub(crate) fn origin(&self) -> &Origin {
        &self.ancestry.origin
    }

    /// Whether it is being played, and was loaded whole.
    pub(crate) fn may_autosave(&self) -> bool {
        self.status == Status::Playing && !self.origin().is_partial()
    }

    /// Records whether the world has actors now, and says whether they have just appeared.
    pub(crate) fn watch_actors(&mut self, has_actors: bool) -> bool {
        match (self.actors, has_actors) {
            (Actors::Present, false) => {
                self.actors = Actors::Lost;
                self.ancestry.branch.note_loss();
                false
            }
            (Actors::NoneYet | Actors::Lost, true) => {
                self.actors = Actors::Present;
                true
            }
            _ => false,
        }
    }

    pub(crate) fn set_torn_down(&mut self, is_torn_down: bool) {
        if is_torn_down {
            self.actors = Actors::TornDown;
            self.ancestry.branch.note_loss();
        } else if self.actors == Actors::TornDown {
            self.actors = Actors::Present;
        }
    }

    /// The world is as Savestone has just made it, so no actor counts as lost.
    pub(crate) fn reset_actors(&mut self, has_actors: bool) {
        self.actors = if has_actors {
            Actors::Present
        } else {
            Actors::NoneYet
        };
    }

    /// Its own profile, if another is in use now. The game in memory is then an earlier player's.
    pub(crate) fn home_apart_from(&self, current: &Profile) -> Option<&Profile> {
        (self.home.as_ref()).filter(|home| home.slots.path() != current.slots.path())
    }
}
