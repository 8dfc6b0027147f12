//! What the running game knows of itself, so that its saves cost the player nothing.
//!
//! The store decides which save may go, by the history that each save gets here.

mod guard;
mod origin;
mod profile;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use savestone_format::History;
use savestone_runtime::Engine;
use savestone_store::Slots;

pub use self::profile::Moment;
pub(crate) use self::{
    guard::{Guard, Start},
    origin::{Ancestry, Origin, has_loss},
    profile::{FileBranch, KnownFiles, Profile},
};

/// None of the state behind these locks is ever left half changed.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Default)]
pub(crate) struct RunningGame {
    pub(crate) ancestry: Ancestry,
    pub(crate) status: Status,
    pub(crate) start: Start,
    pub(crate) actors: Actors,
    /// The slots that it was last loaded from or saved to.
    pub(crate) home: Option<Slots>,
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
}

impl Actors {
    pub(crate) fn of<E: Engine>(world: &E::World) -> Self {
        let mut actors = Self::NoneYet;
        E::for_each_actor(world, |_, _| actors = Self::Present);
        actors
    }
}

/// By slot, the save that this game last loaded from it or wrote to it. Writes in the background
/// add to it, each before the next begins.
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
    /// Takes in how many actors a capture has found.
    pub(crate) fn note_captured(&mut self, actors: usize) {
        if actors > 0 {
            self.actors = Actors::Present;
        } else if self.actors == Actors::Present {
            self.actors = Actors::Lost;
            self.ancestry.branch.note_loss();
        }
    }

    /// Whether the timer may save it into `slots`. After a switch of profile, the game that is
    /// still in memory is another player's.
    pub(crate) fn may_autosave_into(&self, slots: &Slots) -> bool {
        self.status == Status::Playing
            && !self.ancestry.origin.is_partial()
            && (self.home.as_ref()).is_none_or(|home| home.is_same_folder(slots))
    }
}
