//! The part of a save that needs the game: up to and including the capture.

use savestone_format::SaveKind;
use savestone_runtime::{Engine, Finished, Host, Pace, ProcessId, RuntimeError, Step, Tolerance};

use super::{Request, saved, write::Job};
use crate::{
    Error, RequestId, SaveRequest, Saves, contributors, origin::Start, request::Destination,
};

/// The share of a save's progress that passes before the capture.
const CAPTURE_SHARE: f32 = 0.5;

pub(super) struct Capturing<E: Engine> {
    pub(super) process: ProcessId,
    request: SaveRequest<E>,
    is_whole: bool,
}

impl<E: Engine> Saves<E> {
    pub(super) fn begin_save(
        &mut self,
        mut request: SaveRequest<E>,
        host: &mut Host<'_, E>,
    ) -> Result<Capturing<E>, Error> {
        let is_whole = request.part.is_none();
        if is_whole {
            self.welcome_contributors(host);
            self.check_may_save(&request)?;
            if let Err(error) = self.contributions.readiness(host)
                && (error.is_not_ready() || request.tolerance == Tolerance::Strict)
            {
                return Err(error.into());
            }
        }
        let process = self
            .manager
            .start_save_with(request.part.take(), request.tolerance);
        Ok(Capturing {
            process,
            request,
            is_whole,
        })
    }

    fn check_may_save(&self, request: &SaveRequest<E>) -> Result<(), Error> {
        if request.force {
            return Ok(());
        }
        let protected = self.origin.protected();
        match &request.destination {
            _ if request.kind == SaveKind::Auto && self.origin.is_partial() => {
                Err(Error::AutosavePaused)
            }
            _ if request.kind == SaveKind::Auto && self.timer.is_held() => Err(Error::AutosaveHeld),
            Destination::Slot(slot) if protected.is_some_and(|source| source.is_named(slot)) => {
                Err(Error::Protected { slot: slot.clone() })
            }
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
        let Capturing {
            request, is_whole, ..
        } = capturing;
        let is_patient = request.kind == SaveKind::Auto
            && pace == Pace::Frame
            && is_whole
            && !self.origin.is_partial();
        if is_patient && finished.is_ok() && self.must_autosaves_wait(host) {
            // The game has changed its mind while the models got ready.
            self.schedule
                .waiting
                .push_front((id, Request::Save(request)));
        } else if let Err(error) = finished
            .map_err(Error::from)
            .and_then(|finished| self.hand_over(id, request, is_whole, *finished, host))
        {
            self.schedule.events.push(saved(id, Err(error)));
        }
        None
    }

    pub(super) fn must_autosaves_wait(&mut self, host: &mut Host<'_, E>) -> bool {
        self.timer.is_held()
            || self
                .contributions
                .readiness(host)
                .is_err_and(|error| error.is_not_ready())
    }

    /// Captures the contributors and the header in the tick of the capture, and starts the writing.
    fn hand_over(
        &mut self,
        id: RequestId,
        request: SaveRequest<E>,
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
        if !report.failed.is_empty() && request.tolerance == Tolerance::Strict {
            return Err(Error::Models(report.failed));
        }
        let clock = self.manager.settings().clock.clone();
        let mut contributors = contributors::StoredRecords::new();
        if is_whole {
            self.check_may_save(&request)?;
            contributors = self.contributions.capture(
                host,
                request.tolerance,
                &self.slots.write_options().limits,
                &mut report.notes,
            )?;
        }
        if let Destination::Slot(_) | Destination::Rotation = request.destination {
            self.timer.restart(clock.now());
        }
        if let (Destination::Slot(slot), true) = (&request.destination, request.force) {
            self.origin.release(slot);
        }
        let mut header = self.playthrough.stamp(&self.info, &clock);
        header.kind = request.kind;
        header.title = request.title.unwrap_or(header.title);
        header.versions.contributors = contributors::versions(&contributors);

        let job = Job {
            snapshot,
            header,
            contributors,
            thumbnail: request.thumbnail,
            destination: request.destination,
            force: request.force,
            tolerance: request.tolerance,
            origin: self.origin.clone(),
            protected: self.origin.protected().cloned(),
            spares_other_playthroughs: self.start == Start::Failed && !request.force,
            versions: self.versions(),
            slots: self.slots.clone(),
            autosave: self.timer.settings.clone(),
            report,
        };
        let deadline = clock.now().saturating_add(self.manager.settings().timeout);
        self.schedule.writes.start(id, job, deadline);
        Ok(())
    }
}
