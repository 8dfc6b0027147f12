//! The steps of a load, in the order in which they run.
//!
//! | File | Step | Thread |
//! |---|---|---|
//! | `fetch` | Read and verify the save, or what can stand in for it | worker |
//! | `decode` | Migrate and decode it | worker, or game over frames |
//! | `validate` | Make the checks that need the game, and wait for the level | game |
//! | `restore` | Replace the running game, and report | game |

mod decode;
mod fetch;
mod restore;
mod validate;

use std::{mem, ops::ControlFlow, time::Duration};

use savestone_contributor::Plan;
use savestone_format::History;
use savestone_runtime::{Engine, PreparedLoad, ProcessId, RuntimeError};
use savestone_serial::Code;
use savestone_store::Pending;

use self::{decode::Decoding, fetch::Fetched};
use crate::{
    Error, LoadReport, LoadRequest,
    contributors::StoredRecords,
    log,
    panics::caught,
    pending::take_result,
    progress::{Ancestry, Origin, Profile},
    request::Source,
    state::Tick,
};

/// The progress of a load once its file is read, and once it is decoded.
const READ: f32 = 0.1;
const DECODED: f32 = 0.7;

enum Stage<E: Engine> {
    Start,
    Fetching(Pending<Result<Fetched, Error>>),
    Decoding(Decoding<E>),
    /// With the time at which to give up.
    AwaitingLevel(Box<PreparedLoad>, Duration),
    Restoring(ProcessId),
}

/// Where one step has brought a load.
enum Next<E: Engine> {
    Now(Stage<E>),
    /// In the next frame. The number is the progress so far.
    Later(Stage<E>, f32),
    Done,
}

/// A load whose turn it is.
pub(crate) struct Load<E: Engine> {
    request: LoadRequest<E>,
    profile: Profile,
    stage: Stage<E>,
    /// Whether the level callback has had the chance to change the game.
    has_called_level: bool,
    replaces_game: bool,
    pub(crate) has_replaced_game: bool,
    /// Whether it has gone back within the running playthrough, to a checkpoint or to bytes. That
    /// point is in no slot, so the autosave timer runs on.
    pub(crate) is_rollback: bool,
    checkpoint_ancestry: Option<Ancestry>,
    history: History,
    contributors: StoredRecords,
    /// `None` for a new game.
    plan: Option<Plan>,
    report: LoadReport,
}

impl<E: Engine> Load<E> {
    pub(crate) fn new(request: LoadRequest<E>, profile: Profile) -> Self {
        Self {
            replaces_game: request.replaces_game(),
            request,
            profile,
            stage: Stage::Start,
            has_called_level: false,
            has_replaced_game: false,
            is_rollback: false,
            checkpoint_ancestry: None,
            history: History::default(),
            contributors: StoredRecords::new(),
            plan: None,
            report: LoadReport::default(),
        }
    }

    /// The manager's process, once there is one.
    pub(crate) fn process(&self) -> Option<ProcessId> {
        match self.stage {
            Stage::Restoring(process) => Some(process),
            _ => None,
        }
    }

    fn is_new_game(&self) -> bool {
        matches!(self.request.source, Source::NewGame)
    }

    /// Whether its next step reads a save.
    pub(crate) fn is_about_to_fetch(&self) -> bool {
        matches!(self.stage, Stage::Start) && !(self.is_new_game() && self.replaces_game)
    }

    /// Whether the game before it is still the one being played.
    pub(crate) fn is_in_background(&self) -> bool {
        !matches!(self.stage, Stage::AwaitingLevel(..) | Stage::Restoring(_))
    }

    /// The load ends early. The game before it runs on, but the level callback may have torn its
    /// level down.
    pub(crate) fn abandon(&self, running: &Origin) {
        if self.has_called_level {
            running.note_loss();
        }
    }

    /// Gives the result, or the progress if the load needs another frame.
    pub(crate) fn advance(
        &mut self,
        tick: &mut Tick<'_, '_, E>,
    ) -> ControlFlow<Result<LoadReport, Error>, f32> {
        let result = loop {
            let is_restoring = self.process().is_some();
            let next = match caught("the load", || self.step(tick)) {
                Ok(next) => next,
                // Whatever the step was, nothing is known of how far it got.
                Err(panic) if is_restoring || self.has_called_level => {
                    tick.state.game.origin().note_partial();
                    let notes = &mut self.report.process.notes;
                    notes.add_error(Code::PANICKED, "", panic.to_string());
                    break Err(Error::Incomplete(Box::new(mem::take(&mut self.report))));
                }
                Err(panic) => Err(panic.into()),
            };
            match next {
                Ok(Next::Now(stage)) => self.stage = stage,
                Ok(Next::Later(stage, fraction)) => {
                    self.stage = stage;
                    return ControlFlow::Continue(fraction);
                }
                Ok(Next::Done) => break self.conclude(tick),
                Err(mut error) => {
                    self.name_save_of_failed_step(&mut error);
                    self.abandon(tick.state.game.origin());
                    if self.replaces_game
                        && matches!(self.request.source, Source::Slot(_) | Source::Latest)
                        && self.report.header.playthrough != tick.state.playthrough.id
                    {
                        tick.state.game.start.note_failed_load(&error);
                    }
                    break Err(error);
                }
            }
        };
        if !self.request.dry_run {
            log::load(&result);
        }
        ControlFlow::Break(result)
    }

    /// A step that fails is the game's bug, and its author needs the save that shows it.
    fn name_save_of_failed_step(&self, error: &mut Error) {
        let (Some(slot), Error::Runtime(error)) = (&self.report.slot, error) else {
            return;
        };
        let record = match error {
            RuntimeError::Read { record, source, .. } if source.is_failed_step() => record,
            RuntimeError::Panicked { record, .. } if self.process().is_none() => record,
            _ => return,
        };
        *record = format!("in the save {slot:?}, {record}");
    }

    fn step(&mut self, tick: &mut Tick<'_, '_, E>) -> Result<Next<E>, Error> {
        let (manager, pace) = (&mut tick.state.manager, tick.pace);
        Ok(match mem::replace(&mut self.stage, Stage::Start) {
            Stage::Start if self.is_about_to_fetch() => {
                Next::Now(Stage::Fetching(self.start_fetch(tick.state)))
            }
            Stage::Start => {
                let process = manager.start_restore(PreparedLoad::new_game());
                Next::Now(Stage::Restoring(process))
            }
            Stage::Fetching(mut fetching) => match take_result(&mut fetching, pace) {
                Some(fetched) => Next::Now(self.start_decoding(fetched?, tick)?),
                None => Next::Later(Stage::Fetching(fetching), 0.0),
            },
            Stage::Decoding(decoding) => match decoding.advance(pace, manager.settings())? {
                ControlFlow::Break(prepared) => self.validate(prepared, tick)?,
                ControlFlow::Continue(decoding) => {
                    let fraction = READ + decoding.fraction() * (DECODED - READ);
                    Next::Later(Stage::Decoding(decoding), fraction)
                }
            },
            Stage::AwaitingLevel(prepared, deadline) => {
                if self.is_level_ready(deadline, tick)? {
                    let process = tick.state.manager.start_restore(*prepared);
                    Next::Now(Stage::Restoring(process))
                } else {
                    Next::Later(Stage::AwaitingLevel(prepared, deadline), DECODED)
                }
            }
            Stage::Restoring(process) => self.restore(process, tick)?,
        })
    }
}
