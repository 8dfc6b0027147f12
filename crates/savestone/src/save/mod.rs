//! The steps of a save, in the order in which they run.
//!
//! | File | Step | Thread |
//! |---|---|---|
//! | this one | Decide whether the save may run, or has to wait | game |
//! | `capture` | Capture the game into a [`Job`] | game |
//! | `assemble` | Put the save together, with a header that `header_limit` has cut to size | worker |
//! | `write` | Pick the slot, check what is protected, and write | worker |

mod assemble;
mod capture;
mod header_limit;
mod write;

use savestone_format::SaveKind;
use savestone_runtime::Engine;

pub(crate) use self::{
    assemble::{Done, Job},
    capture::Capture,
};
use crate::{
    Error, Moment, SaveRequest,
    progress::Status,
    request::Destination,
    state::{State, Tick},
};

/// A save that has been asked for.
pub(crate) struct Save<E: Engine> {
    pub(crate) request: SaveRequest<E>,
    pub(crate) moment: Moment,
    /// Whether the autosave timer asked for it, and not the game.
    pub(crate) is_timed: bool,
}

impl<E: Engine> Save<E> {
    pub(crate) fn is_autosave(&self) -> bool {
        self.request.kind == SaveKind::Auto
    }

    /// Whether it holds the whole game, and not only the models of [`SaveRequest::part`].
    pub(crate) fn is_whole(&self) -> bool {
        !matches!(self.request.destination, Destination::Data(_))
    }

    /// Whether it is an autosave that a hold or the end of the game stops. One that the game asked
    /// for before either still goes ahead.
    fn is_deferrable(&self) -> bool {
        self.is_autosave() && (self.is_timed || self.moment.is_held || self.moment.has_ended)
    }

    fn check_allowed(&self, state: &State<E>) -> Result<(), Error> {
        let is_to_bytes = matches!(self.request.destination, Destination::Bytes);
        match state.game.status {
            Status::Erased if !is_to_bytes => Err(Error::GameEnded),
            _ if self.request.force => Ok(()),
            Status::Ended if self.is_deferrable() => Err(Error::GameEnded),
            _ if self.is_autosave() && state.game.origin().is_partial() => {
                Err(Error::AutosavePaused)
            }
            _ if self.is_deferrable() && state.timer.is_held() => Err(Error::AutosaveHeld),
            _ => Ok(()),
        }
    }
}

/// What keeps autosaves waiting.
#[derive(Clone, Copy)]
pub(crate) enum Delay {
    None,
    /// The game has an [`AutosaveHold`](crate::AutosaveHold).
    Held,
    /// A contributor is not ready.
    NotReady,
}

impl Delay {
    pub(crate) fn current<E: Engine>(tick: &mut Tick<'_, '_, E>) -> Self {
        let Tick { state, host, .. } = tick;
        if !state.game.may_autosave() {
            // No waiting would help.
            Self::None
        } else if (state.contributions.readiness(host)).is_err_and(|error| error.is_not_ready()) {
            Self::NotReady
        } else if state.timer.is_held() {
            Self::Held
        } else {
            Self::None
        }
    }

    pub(crate) fn applies_to<E: Engine>(self, save: &Save<E>) -> bool {
        match self {
            Self::None => false,
            Self::Held => save.is_deferrable(),
            Self::NotReady => save.is_autosave(),
        }
    }
}
