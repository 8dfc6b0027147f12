//! Ending a playthrough for good.

use savestone_format::PlaythroughId;
use savestone_runtime::{Engine, Pace};
use savestone_store::Reply;

use super::{log, settle};
use crate::{Error, Event, Moment, RequestId, Saves, progress::Status};

pub(crate) struct Erasing {
    playthrough: PlaythroughId,
    moment: Moment,
    /// `None` until the earlier saves have been written.
    removal: Option<Reply<()>>,
}

impl Erasing {
    pub(crate) fn new(playthrough: PlaythroughId, moment: Moment) -> Self {
        Self {
            playthrough,
            moment,
            removal: None,
        }
    }

    fn removal(&mut self) -> Reply<()> {
        let start = || {
            self.moment
                .profile
                .slots
                .erase_playthrough(self.playthrough)
        };
        self.removal.take().unwrap_or_else(start)
    }

    /// It needs no game, so quitting at once does not save the run.
    pub(super) fn close(mut self) {
        if let Ok(Err(error)) = settle(self.removal(), Pace::Blocking) {
            tracing::error!(%error, "erasing a playthrough failed while the game was closing");
        }
    }
}

impl<E: Engine> Saves<E> {
    pub(crate) fn note_erased(&mut self, playthrough: PlaythroughId) {
        if playthrough == self.playthrough.id {
            self.game.status = Status::Erased;
        }
    }

    /// Returns the request if it needs another frame.
    pub(super) fn advance_erase(
        &mut self,
        id: RequestId,
        mut erasing: Erasing,
        pace: Pace,
    ) -> Option<Erasing> {
        // A load that came before it may have brought the playthrough back.
        self.note_erased(erasing.playthrough);
        if !self.collect_writes(pace) {
            return Some(erasing);
        }
        (self.checkpoints).retain(|_, it| it.game.header.playthrough != erasing.playthrough);
        match settle(erasing.removal(), pace) {
            Ok(result) => {
                let result = (result.map_err(Error::from))
                    .inspect_err(|error| log::failure("erasing a playthrough", error));
                self.schedule.events.push(Event::Erased(id, result));
                None
            }
            Err(removal) => Some(Erasing {
                removal: Some(removal),
                ..erasing
            }),
        }
    }
}
