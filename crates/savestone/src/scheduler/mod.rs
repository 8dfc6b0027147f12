//! The one place that decides the order of requests.
//!
//! - Requests take turns, one at a time, in the order in which they were made.
//! - A save's turn ends with its capture. Its file is written after those of earlier saves.
//! - A load or an erase waits for those files. A new game does not.
//! - An autosave that has to wait lets later requests pass. It is cancelled if one of them replaces
//!   the game, or if a later autosave waits too.
//! - A call of `Session::call_in_turn` runs once earlier loads have ended, and earlier saves and
//!   erases have begun. One that enters a region also waits until that is in memory. Later requests
//!   wait for it.

mod calls;
mod turns;
mod writes;

use std::{collections::VecDeque, iter, time::Duration};

use savestone_runtime::{Engine, Pace};

use self::{calls::Calls, writes::Writes};
use crate::{
    Error, Event, LoadRequest, Moment, RequestId, SaveReport, SaveRequest,
    autosave::Timer,
    erase::Erase,
    load::Load,
    log,
    save::{Capture, Save},
    state::{State, Tick},
};

/// A request that waits for its turn.
pub(crate) enum Request<E: Engine> {
    Save(Save<E>),
    Load(LoadRequest<E>, Moment),
    Erase(Erase),
}

impl<E: Engine> Request<E> {
    /// Whether it is an autosave for which `test` holds.
    fn is_autosave_and(&self, test: impl FnOnce(&Save<E>) -> bool) -> bool {
        matches!(self, Self::Save(save) if save.is_autosave() && test(save))
    }

    fn set_moment(&mut self, moment: Moment) {
        match self {
            // It belongs to the running game, whatever the profile is by now.
            Self::Save(save) if save.is_timed => {}
            Self::Save(save) => save.moment = moment,
            Self::Load(_, own) => *own = moment,
            Self::Erase(erase) => erase.moment = moment,
        }
    }
}

type Queue<E> = VecDeque<(RequestId, Request<E>)>;

/// The request whose turn it is.
enum Active<E: Engine> {
    Save(Box<Capture<E>>),
    /// With the waiting autosaves that it has passed.
    Load(Box<Load<E>>, Vec<RequestId>),
    Erase(Erase),
}

/// `C` is a call. It needs the whole session, so the scheduler only says when to run it.
pub(crate) struct Scheduler<E: Engine, C> {
    /// The requests that come before every call.
    waiting: Queue<E>,
    calls: Calls<E, C>,
    active: Option<(RequestId, Active<E>)>,
    writes: Writes,
}

impl<E: Engine, C> Scheduler<E, C> {
    pub(crate) fn new() -> Self {
        Self {
            waiting: Queue::new(),
            calls: Calls::new(),
            active: None,
            writes: Writes::default(),
        }
    }

    pub(crate) fn push(&mut self, id: RequestId, request: Request<E>, state: &mut State<E>) {
        if let Some((_, after_call)) = self.calls.back_mut() {
            return after_call.push_back((id, request));
        }
        if let Request::Erase(erase) = &request {
            // No save may write the playthrough from now on, even one that was requested earlier.
            state.note_erased(erase.playthrough);
        }
        self.waiting.push_back((id, request));
    }

    pub(crate) fn is_busy(&self) -> bool {
        let is_empty = self.waiting.is_empty() && self.calls.is_empty() && self.writes.is_empty();
        !is_empty || self.active.is_some()
    }

    /// The queues of all requests that wait, in order.
    fn queues(&mut self) -> impl DoubleEndedIterator<Item = &mut Queue<E>> {
        iter::once(&mut self.waiting).chain(self.calls.iter_mut().map(|(_, after)| after))
    }

    pub(crate) fn backdate(&mut self, id: RequestId, moment: Moment) {
        // From the back, since an adapter backdates the request that it has just made.
        if let Some((_, request)) = self.queues().flatten().rfind(|(own, _)| *own == id) {
            request.set_moment(moment);
        }
    }

    /// Requests the timer's autosave if `is_due`, and no other request makes it needless.
    pub(crate) fn request_autosave(
        &mut self,
        tick: &mut Tick<'_, '_, E>,
        is_due: impl FnOnce(&mut Timer, Duration) -> bool,
    ) {
        let (state, world) = (&mut *tick.state, tick.host.world());
        let now = state.now();
        if !state.manager.is_restoring() && state.game.watch_actors(E::has_actors(world)) {
            state.note_play();
        }
        let is_needless = self.active.is_some()
            || self.queues().flatten().any(|(_, request)| match request {
                Request::Save(save) => save.is_autosave(),
                Request::Load(load, _) => load.replaces_game(),
                Request::Erase(_) => false,
            });
        if is_due(&mut state.timer, now) && state.game.may_autosave() && !is_needless {
            state.timer.restart(now);
            let mut save = Save {
                request: SaveRequest::autosave(),
                moment: state.moment(),
                is_timed: true,
            };
            if let Some(home) = state.game.home_apart_from(&state.profile) {
                save.moment.profile = home.clone();
            }
            // After the calls: between leaving one region and entering the next, the player is in neither.
            self.push(save.request.id(), Request::Save(save), state);
        }
    }

    /// Says whether the request could be cancelled.
    pub(crate) fn cancel(&mut self, id: RequestId, tick: &mut Tick<'_, '_, E>) -> bool {
        let Tick { state, host, .. } = tick;
        if (self.queues()).any(|queue| withdraw(queue, &mut state.events, |own, _| own == id)) {
            return true;
        }
        // The manager reports the end of a process that it cancels.
        match self.active.as_ref().filter(|(own, _)| *own == id) {
            Some((_, Active::Save(capture))) => state.manager.cancel(host, capture.process),
            Some((_, Active::Load(load, _))) => {
                if let Some(process) = load.process() {
                    return state.manager.cancel(host, process);
                }
                load.abandon(state.game.origin());
                self.active = None;
                state.events.push(Event::Loaded(id, Err(Error::Cancelled)));
                true
            }
            _ => false,
        }
    }

    /// Finishes what needs no game: the writes, and then the erases. Otherwise a player could keep
    /// an ended playthrough by quitting at once.
    pub(crate) fn close(&mut self) {
        let (mut erases, mut loses_save) = (Vec::new(), false);
        match self.active.take() {
            Some((_, Active::Save(_))) => loses_save = true,
            Some((_, Active::Erase(erase))) => erases.push(erase),
            _ => {}
        }
        for (_, request) in self.queues().flat_map(|queue| queue.drain(..)) {
            match request {
                Request::Save(_) => loses_save = true,
                Request::Erase(erase) => erases.push(erase),
                Request::Load(..) => {}
            }
        }
        if loses_save {
            tracing::error!(
                "a requested save never captured the game; tick every frame, and call `finish` before exiting"
            );
        }
        self.writes.close();
        for mut erase in erases {
            if let Some(Err(error)) = erase.advance(Pace::Blocking) {
                tracing::error!(%error, "erasing a playthrough failed while the game was closing");
            }
        }
    }
}

/// Cancels the saves and loads in `queue` that `is_unwanted` picks, and says whether there were any.
fn withdraw<E: Engine>(
    queue: &mut Queue<E>,
    events: &mut Vec<Event>,
    is_unwanted: impl Fn(RequestId, &Request<E>) -> bool,
) -> bool {
    let before = queue.len();
    queue.retain(|&(id, ref request)| {
        events.push(match request {
            _ if !is_unwanted(id, request) => return true,
            // The game has counted as erased since the request was made.
            Request::Erase(_) => return true,
            Request::Save(_) => Event::Saved(id, Err(Error::Cancelled)),
            Request::Load(..) => Event::Loaded(id, Err(Error::Cancelled)),
        });
        false
    });
    queue.len() < before
}

fn saved(id: RequestId, result: Result<SaveReport, Error>) -> Event {
    log::save(&result);
    Event::Saved(id, result)
}
