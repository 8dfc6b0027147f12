//! The part of a save that needs the game: up to and including the capture.

use std::ops::ControlFlow;

use savestone_format::Header;
use savestone_runtime::{Engine, Finished, ProcessId, Step, Tolerance};
use savestone_serial::Code;
use savestone_store::Slots;

use super::{
    Save,
    assemble::{Job, Target},
    write::{Place, Rules},
};
use crate::{
    Error, ThumbnailSource, contributors,
    panics::{caught, lock},
    progress::{Actors, Guard},
    request::Destination,
    state::{State, Tick},
};

/// The share of a save's progress that passes before the capture.
const CAPTURE_SHARE: f32 = 0.5;

/// A save that the manager is working on.
pub(crate) struct Capture<E: Engine> {
    pub(crate) process: ProcessId,
    pub(crate) save: Save<E>,
}

impl<E: Engine> Capture<E> {
    pub(crate) fn start(mut save: Save<E>, tick: &mut Tick<'_, '_, E>) -> Result<Self, Error> {
        let (part, tolerance) = (save.request.part.take(), save.request.tolerance);
        if save.is_whole() {
            tick.state.restore_late_contributors(tick.host);
            save.check_allowed(tick.state)?;
            if let Err(error) = tick.state.contributions.readiness(tick.host)
                && (error.is_not_ready() || tolerance == Tolerance::Strict)
            {
                return Err(error.into());
            }
        }
        let process = tick.state.manager.start_save_with(part, tolerance);
        Ok(Self { process, save })
    }

    /// Gives what the manager has captured, or the progress if that needs another frame.
    pub(crate) fn advance(
        &self,
        tick: &mut Tick<'_, '_, E>,
    ) -> ControlFlow<Result<Box<Finished>, Error>, f32> {
        let finished = loop {
            match tick.state.manager.tick(tick.host, tick.pace) {
                Step::Finished(process, finished) if process == self.process => {
                    break finished.map_err(Error::from);
                }
                Step::Working(_, progress) => {
                    return ControlFlow::Continue(progress.fraction() * CAPTURE_SHARE);
                }
                Step::Idle => break Err(Error::Cancelled),
                _ => {}
            }
        };
        // A record that arrived just now may have failed, which changes what this save may replace.
        tick.state.report_arrivals();
        ControlFlow::Break(finished)
    }

    /// Adds the contributors and the header. Call it in the tick in which the manager has finished,
    /// so that the save is one instant of the game.
    pub(crate) fn finish(
        self,
        finished: Finished,
        tick: &mut Tick<'_, '_, E>,
    ) -> Result<Job, Error> {
        let Tick { state, host, .. } = tick;
        let (save, mut report) = (self.save, finished.report);
        let tolerance = save.request.tolerance;
        let snapshot = finished.snapshot.ok_or(Error::Cancelled)?;
        if report.notes.count_code(Code::NOT_LOADED) > 0 {
            note_unread(&save, state);
        }
        if !report.failed.is_empty() && tolerance == Tolerance::Strict {
            return Err(Error::Models(report.failed));
        }
        let slots = Slots::clone(&save.moment.profile.slots);
        let mut contributors = contributors::StoredRecords::new();
        if save.is_whole() {
            save.check_allowed(state)?;
            let (limits, notes) = (&slots.write_options().limits, &mut report.notes);
            contributors = (state.contributions).capture(host, tolerance, limits, notes)?;
            state.game.watch_actors(report.actors > 0);
        }
        let now = state.now();
        let mut header = state.playthrough.stamp(&state.info, now);
        let old_time = match save.request.destination {
            Destination::Slot(_) | Destination::Bytes => {
                state.game.ancestry.imported.saved_at.take()
            }
            _ => None,
        };
        header.saved_at = old_time.unwrap_or(header.saved_at);
        let target = target_of(&save, &header, state);
        let mut request = save.request;
        header.kind = request.kind;
        header.title = request.title.unwrap_or(header.title);
        header.versions.contributors = contributors::versions(&contributors);
        if let Destination::Slot(_) | Destination::Rotation = request.destination {
            state.timer.restart(now);
            state.game.home = Some(save.moment.profile);
            if let (None, Some(picture)) = (&request.thumbnail, &mut state.thumbnail) {
                request.thumbnail =
                    caught("the thumbnail", || picture(host)).unwrap_or_else(|panic| {
                        Some(ThumbnailSource::encode_with(|| Err(panic.into())))
                    });
            }
        }
        if let (Destination::Slot(slot), true) = (&request.destination, request.force) {
            state.game.ancestry.origin.release(slot);
        }

        Ok(Job {
            snapshot,
            contributors,
            thumbnail: request.thumbnail,
            target,
            tolerance,
            rules: Rules {
                force: request.force,
                is_latest: old_time.is_none(),
                overwrite: request.overwrite,
                guard: Guard::of(&state.game, header.playthrough),
                seen: state.game.seen.clone(),
            },
            header,
            versions: state.versions(),
            slots,
            report,
        })
    }
}

/// The save replaces stored data that never reached the game, so it does not descend from the files
/// that hold that data.
fn note_unread<E: Engine>(save: &Save<E>, state: &State<E>) {
    state.game.origin().note_unread();
    if let Destination::Data(name) = &save.request.destination {
        lock(&save.moment.profile.files.branch(name)).note_loss();
    }
}

/// Where a save goes, with its place in the history of the game or of its data file.
fn target_of<E: Engine>(save: &Save<E>, header: &Header, state: &mut State<E>) -> Target {
    let game = &mut state.game;
    let place = match &save.request.destination {
        Destination::Checkpoint(name) => {
            return Target::Checkpoint(name.clone(), game.ancestry.fork());
        }
        Destination::Data(name) => {
            let history = lock(&save.moment.profile.files.branch(name)).add(header);
            return Target::File(Place::Data(name.clone()), history);
        }
        Destination::Bytes => Place::Bytes,
        Destination::Slot(name) => Place::Slot(name.clone()),
        Destination::Rotation if save.is_timed && game.actors.are_lost() => Place::Emptied,
        Destination::Rotation => Place::Rotation(state.timer.settings.clone()),
    };
    if matches!(place, Place::Slot(_) | Place::Rotation(_)) && game.actors.are_lost() {
        // The game has asked for this save, so it may well mean to be without its actors.
        tracing::warn!(
            "this save was captured after the world lost its actors, so any save that it replaces is kept; \
             to store the actors, ask for the save before they are despawned"
        );
        game.actors = Actors::NoneYet;
    }
    Target::File(place, game.ancestry.add_save(header))
}
