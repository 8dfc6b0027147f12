//! The part of a save that needs the game: up to and including the capture.

use savestone_format::{Header, SaveKind};
use savestone_runtime::{Engine, Finished, Host, Pace, ProcessId, RuntimeError, Step, Tolerance};
use savestone_store::Slots;

use super::{
    Request,
    job::{Job, Place, Rules, Target},
    saved,
};
use crate::{
    Error, Moment, RequestId, SaveRequest, Saves, contributors,
    progress::{Actors, Guard, Status, lock},
    request::Destination,
};

/// The share of a save's progress that passes before the capture.
const CAPTURE_SHARE: f32 = 0.5;

/// A save that has been asked for.
pub(crate) struct Save<E: Engine> {
    pub(crate) request: SaveRequest<E>,
    pub(crate) moment: Moment,
    pub(crate) asker: Asker,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Asker {
    Game,
    Timer,
}

impl<E: Engine> Save<E> {
    pub(super) fn is_autosave(&self) -> bool {
        self.request.kind == SaveKind::Auto
    }

    /// Whether it is an autosave for whenever the game allows one. Otherwise it is of the moment
    /// when it was asked for, and no later hold or end of the game stops it.
    pub(super) fn is_deferrable(&self) -> bool {
        self.is_autosave()
            && (self.asker == Asker::Timer || self.moment.is_held || self.moment.has_ended)
    }
}

/// What keeps autosaves waiting.
#[derive(Clone, Copy)]
pub(super) enum Delay {
    None,
    Held,
    NotReady,
}

impl Delay {
    pub(super) fn applies_to<E: Engine>(self, save: &Save<E>) -> bool {
        match self {
            Self::None => false,
            Self::Held => save.is_deferrable(),
            Self::NotReady => save.is_autosave(),
        }
    }
}

pub(super) struct Capturing<E: Engine> {
    pub(super) process: ProcessId,
    save: Save<E>,
    is_whole: bool,
}

impl<E: Engine> Saves<E> {
    pub(super) fn begin_save(
        &mut self,
        mut save: Save<E>,
        host: &mut Host<'_, E>,
    ) -> Result<Capturing<E>, Error> {
        let is_whole = save.request.part.is_none();
        if is_whole {
            self.welcome_contributors(host);
            self.check_may_save(&save)?;
            if let Err(error) = self.contributions.readiness(host)
                && (error.is_not_ready() || save.request.tolerance == Tolerance::Strict)
            {
                return Err(error.into());
            }
        }
        let process =
            (self.manager).start_save_with(save.request.part.take(), save.request.tolerance);
        Ok(Capturing {
            process,
            save,
            is_whole,
        })
    }

    fn check_may_save(&self, save: &Save<E>) -> Result<(), Error> {
        let is_to_bytes = matches!(save.request.destination, Destination::Bytes);
        match self.game.status {
            Status::Erased if !is_to_bytes => Err(Error::GameEnded),
            _ if save.request.force => Ok(()),
            Status::Ended if save.is_deferrable() => Err(Error::GameEnded),
            _ if save.is_autosave() && self.is_partly_loaded() => Err(Error::AutosavePaused),
            _ if save.is_deferrable() && self.timer.is_held() => Err(Error::AutosaveHeld),
            _ => Ok(()),
        }
    }

    /// Returns the save if it still has to capture.
    pub(super) fn advance_save(
        &mut self,
        id: RequestId,
        capturing: Capturing<E>,
        host: &mut Host<'_, E>,
        pace: Pace,
    ) -> Option<Capturing<E>> {
        let finished = loop {
            match self.manager.tick(host, pace) {
                Step::Finished(process, finished) if process == capturing.process => {
                    break finished;
                }
                Step::Working(_, progress) => {
                    self.schedule
                        .progress(id, progress.fraction() * CAPTURE_SHARE);
                    return Some(capturing);
                }
                Step::Idle => break Err(RuntimeError::Cancelled),
                _ => {}
            }
        };
        // A record that arrived just now may have failed.
        self.note_arrivals();
        let Capturing { save, is_whole, .. } = capturing;
        let may_wait = save.is_autosave() && pace == Pace::Frame && is_whole && finished.is_ok();
        if may_wait && self.autosave_delay(host).applies_to(&save) {
            // The game has changed its mind while the models got ready.
            self.schedule.waiting.push_front((id, Request::Save(save)));
        } else if let Err(error) = finished
            .map_err(Error::from)
            .and_then(|finished| self.hand_over(id, save, is_whole, *finished, host))
        {
            self.schedule.events.push(saved(id, Err(error)));
        }
        None
    }

    pub(super) fn autosave_delay(&mut self, host: &mut Host<'_, E>) -> Delay {
        if self.is_partly_loaded() || self.game.status != Status::Playing {
            // No waiting would help.
            Delay::None
        } else if (self.contributions.readiness(host)).is_err_and(|error| error.is_not_ready()) {
            Delay::NotReady
        } else if self.timer.is_held() {
            Delay::Held
        } else {
            Delay::None
        }
    }

    /// Captures the contributors and the header in the tick of the capture, and starts the writing.
    fn hand_over(
        &mut self,
        id: RequestId,
        save: Save<E>,
        is_whole: bool,
        finished: Finished,
        host: &mut Host<'_, E>,
    ) -> Result<(), Error> {
        let Finished {
            mut report,
            snapshot,
            ..
        } = finished;
        let snapshot = snapshot.ok_or(Error::Cancelled)?;
        if !report.failed.is_empty() && save.request.tolerance == Tolerance::Strict {
            return Err(Error::Models(report.failed));
        }
        let clock = self.manager.settings().clock.clone();
        let mut contributors = contributors::StoredRecords::new();
        if is_whole {
            self.check_may_save(&save)?;
            let limits = &save.moment.profile.slots.write_options().limits;
            contributors = (self.contributions).capture(
                host,
                save.request.tolerance,
                limits,
                &mut report.notes,
            )?;
            self.game.watch_actors(report.actors > 0);
        }
        let mut header = self.playthrough.stamp(&self.info, &clock);
        let target = self.target_of(&save, &header);
        let Save {
            request, moment, ..
        } = save;
        header.kind = request.kind;
        header.title = request.title.unwrap_or(header.title);
        header.versions.contributors = contributors::versions(&contributors);
        if let Destination::Slot(_) | Destination::Rotation = request.destination {
            self.timer.restart(clock.now());
            self.game.home = Some(moment.profile.clone());
        }
        if let (Destination::Slot(slot), true) = (&request.destination, request.force) {
            self.game.ancestry.origin.release(slot);
        }

        let job = Job {
            snapshot,
            contributors,
            thumbnail: request.thumbnail,
            target,
            tolerance: request.tolerance,
            rules: Rules {
                force: request.force,
                replace: request.replace,
                guard: Guard::of(&self.game, header.playthrough),
                seen: self.game.seen.clone(),
            },
            header,
            versions: self.versions(),
            slots: Slots::clone(&moment.profile.slots),
            report,
        };
        let deadline = clock.now().saturating_add(self.manager.settings().timeout);
        self.schedule.writes.start(id, job, deadline);
        Ok(())
    }

    /// Where a save goes, with its place in the history of the game or of its data file.
    fn target_of(&mut self, save: &Save<E>, header: &Header) -> Target {
        let ancestry = &mut self.game.ancestry;
        let place = match &save.request.destination {
            Destination::Checkpoint(name) => {
                return Target::Checkpoint(name.clone(), ancestry.fork());
            }
            Destination::Data(name) => {
                let history = lock(&save.moment.profile.files.branch(name)).add(header);
                return Target::File(Place::Data(name.clone()), history);
            }
            Destination::Bytes => Place::Bytes,
            Destination::Slot(name) => Place::Slot(name.clone()),
            Destination::Rotation
                if save.asker == Asker::Timer && self.game.actors == Actors::Lost =>
            {
                Place::Emptied
            }
            Destination::Rotation => Place::Rotation(self.timer.settings.clone()),
        };
        if let (Place::Slot(_) | Place::Rotation(_), Actors::Lost) = (&place, self.game.actors) {
            // The game has asked for this save, so it means to be without them.
            self.game.actors = Actors::NoneYet;
        }
        Target::File(place, ancestry.add_save(header))
    }
}
