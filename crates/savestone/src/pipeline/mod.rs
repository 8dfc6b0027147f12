//! The order of requests, and the two pipelines that carry them out.

mod decode;
mod fetch;
mod load;
pub(crate) mod log;
mod save;
mod write;

use std::collections::VecDeque;

use savestone_format::SaveKind;
use savestone_runtime::{Engine, Host, Pace, ProcessReport, Step};
use savestone_store::Pending;

use self::{load::Loading, save::Capturing, write::Writes};
use crate::{
    Error, Event, LoadRequest, RequestId, SaveReport, SaveRequest, Saves, request::Destination,
};

pub(crate) enum Request<E: Engine> {
    Save(SaveRequest<E>),
    Load(LoadRequest<E>),
}

impl<E: Engine> Request<E> {
    fn is_autosave(&self) -> bool {
        matches!(self, Self::Save(save) if save.kind == SaveKind::Auto)
    }

    fn is_rotating_autosave(&self) -> bool {
        self.is_autosave()
            && matches!(self, Self::Save(save) if matches!(save.destination, Destination::Rotation))
    }

    fn failed(&self, id: RequestId, error: Error) -> Event {
        match self {
            Self::Save(_) => Event::Saved(id, Err(error)),
            Self::Load(_) => Event::Loaded(id, Err(error)),
        }
    }
}

fn saved(id: RequestId, result: Result<SaveReport, Error>) -> Event {
    log::save(&result);
    Event::Saved(id, result)
}

/// The request whose turn it is.
enum Active<E: Engine> {
    Save(Capturing<E>),
    Load(Box<Loading<E>>),
}

pub(crate) struct Schedule<E: Engine> {
    waiting: VecDeque<(RequestId, Request<E>)>,
    active: Option<(RequestId, Active<E>)>,
    writes: Writes,
    events: Vec<Event>,
}

impl<E: Engine> Schedule<E> {
    pub(crate) fn new() -> Self {
        Self {
            waiting: VecDeque::new(),
            active: None,
            writes: Writes::default(),
            events: Vec::new(),
        }
    }

    pub(crate) fn push(&mut self, request: Request<E>) -> RequestId {
        let id = match &request {
            Request::Save(save) => save.id(),
            Request::Load(load) => load.id(),
        };
        self.waiting.push_back((id, request));
        id
    }

    pub(crate) fn is_busy(&self) -> bool {
        !self.waiting.is_empty() || self.active.is_some() || !self.writes.is_empty()
    }

    pub(crate) fn take_events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.events)
    }

    fn result_index(&self, id: RequestId) -> Option<usize> {
        self.events.iter().position(
            |event| matches!(event, Event::Saved(own, _) | Event::Loaded(own, _) if *own == id),
        )
    }

    #[cfg(not(target_arch = "wasm32"))]
    pub(crate) fn take_result(&mut self, id: RequestId) -> Option<Event> {
        self.result_index(id).map(|index| self.events.remove(index))
    }

    fn progress(&mut self, id: RequestId, fraction: f32) {
        self.events.push(Event::Progress(id, fraction));
    }

    /// Ends the waiting requests that `is_unwanted` picks, and says whether there were any.
    fn withdraw(&mut self, is_unwanted: impl Fn(RequestId, &Request<E>) -> bool) -> bool {
        let before = self.waiting.len();
        self.waiting.retain(|(id, request)| {
            let goes = is_unwanted(*id, request);
            if goes {
                self.events.push(request.failed(*id, Error::Cancelled));
            }
            !goes
        });
        self.waiting.len() < before
    }

    /// Autosaves that pile up behind a hold would all capture one moment, and rotate every earlier
    /// moment out.
    fn keep_last_autosave(&mut self) {
        let mut newest_first = self.waiting.iter().rev();
        if let Some(&(last, _)) = newest_first.find(|(_, request)| request.is_rotating_autosave()) {
            self.withdraw(|id, request| id != last && request.is_rotating_autosave());
        }
    }

    pub(crate) fn close(&mut self) {
        let is_save = |(_, request): &(_, Request<E>)| matches!(request, Request::Save(_));
        if self.waiting.iter().any(is_save) || matches!(self.active, Some((_, Active::Save(_)))) {
            tracing::error!(
                "a requested save never captured the game; tick every frame, and call `finish` before exiting"
            );
        }
        self.writes.close();
    }
}

/// The result of background work, if it has come or `pace` allows waiting for it. Otherwise the work.
fn settle<T>(mut pending: Pending<T>, pace: Pace) -> Result<T, Pending<T>> {
    match pace {
        #[cfg(not(target_arch = "wasm32"))]
        Pace::Blocking => Ok(pending.wait()),
        _ => pending.poll().ok_or(pending),
    }
}

impl<E: Engine> Saves<E> {
    /// Works on the requests until it would have to wait, or until `goal` has its result. A blocking
    /// pace never has to wait.
    pub(crate) fn pump(&mut self, host: &mut Host<'_, E>, pace: Pace, goal: Option<RequestId>) {
        let is_reached =
            |saves: &Self| goal.is_some_and(|goal| saves.schedule.result_index(goal).is_some());
        self.collect_writes(Pace::Frame);
        while !is_reached(self) {
            if goal.is_some_and(|goal| self.schedule.writes.contains(goal)) {
                self.collect_writes(pace);
                break;
            }
            if self.schedule.active.is_none() && !self.begin_next(host, pace, goal) {
                self.idle(host);
                self.collect_writes(pace);
                break;
            }
            let Some((id, active)) = self.schedule.active.take() else {
                continue;
            };
            let is_save = matches!(active, Active::Save(_));
            let unfinished = match active {
                Active::Save(capturing) => self
                    .advance_save(id, capturing, host, pace)
                    .map(Active::Save),
                Active::Load(loading) => {
                    self.advance_load(id, loading, host, pace).map(Active::Load)
                }
            };
            let must_wait = unfinished.is_some();
            if matches!(&unfinished, Some(Active::Load(loading)) if loading.is_in_background()) {
                // Storage may take long, and the game is being played meanwhile.
                self.idle(host);
            }
            self.schedule.active = unfinished.map(|active| (id, active));
            if pace == Pace::Frame && (must_wait || is_save) {
                // One capture is enough for a frame.
                break;
            }
        }
        self.note_arrivals();
    }

    /// Gives the first request that can run its turn, and says whether there was one.
    fn begin_next(&mut self, host: &mut Host<'_, E>, pace: Pace, goal: Option<RequestId>) -> bool {
        // A blocking call leaves other autosaves for later frames, unless it is the game's last.
        let can_wait = |(id, request): &(RequestId, Request<E>)| {
            request.is_autosave() && (pace == Pace::Frame || goal.is_some_and(|goal| goal != *id))
        };
        let autosaves_wait = self.schedule.waiting.iter().any(can_wait)
            && !self.origin.is_partial()
            && self.must_autosaves_wait(host);
        if autosaves_wait && pace == Pace::Frame {
            self.schedule.keep_last_autosave();
        }
        let next =
            (self.schedule.waiting.iter()).position(|entry| !(autosaves_wait && can_wait(entry)));
        let Some((index, (id, request))) =
            next.and_then(|index| Some((index, self.schedule.waiting.remove(index)?)))
        else {
            return false;
        };
        match request {
            Request::Save(request) => match self.begin_save(request, host) {
                Ok(capturing) => self.schedule.active = Some((id, Active::Save(capturing))),
                Err(error) => self.schedule.events.push(saved(id, Err(error))),
            },
            Request::Load(request) => {
                let passed = self.schedule.waiting.iter().take(index).map(|(id, _)| *id);
                let loading = Loading::new(request, passed.collect());
                self.schedule.active = Some((id, Active::Load(Box::new(loading))));
            }
        }
        true
    }

    pub(crate) fn request_due_autosave(&mut self, world: &E::World) {
        let now = self.manager.settings().clock.now();
        if self.timer.awaits_game() {
            E::for_each_actor(world, |_, _| self.timer.start(now));
        }
        let replaces_game =
            |request: &Request<E>| matches!(request, Request::Load(load) if load.replaces_game());
        let is_covered = self.schedule.active.is_some()
            || self
                .schedule
                .waiting
                .iter()
                .any(|(_, request)| request.is_autosave() || replaces_game(request));
        if self.timer.is_due(now) && !self.origin.is_partial() && !is_covered {
            self.timer.restart(now);
            self.request_save(SaveRequest::autosave());
        }
    }

    pub(crate) fn cancel(&mut self, host: &mut Host<'_, E>, id: RequestId) -> bool {
        let schedule = &mut self.schedule;
        if schedule.withdraw(|own, _| own == id) {
            return true;
        }
        let process = match &schedule.active {
            Some((own, Active::Save(capturing))) if *own == id => Some(capturing.process),
            Some((own, Active::Load(loading))) if *own == id => loading.process(),
            _ => return false,
        };
        match process {
            // The manager reports the end of its own process.
            Some(process) => self.manager.cancel(host, process),
            None => {
                schedule.active = None;
                schedule
                    .events
                    .push(Event::Loaded(id, Err(Error::Cancelled)));
                true
            }
        }
    }

    /// Lets the manager and the contributors notice what has appeared.
    fn idle(&mut self, host: &mut Host<'_, E>) {
        while let Step::Finished(..) | Step::Boundary(..) = self.manager.tick(host, Pace::Frame) {}
        self.welcome_contributors(host);
    }

    fn welcome_contributors(&mut self, host: &mut Host<'_, E>) {
        if let Some(notes) = self.contributions.welcome(host) {
            let mut report = ProcessReport::default();
            report.notes = notes;
            self.note_arrival(report);
        }
    }

    pub(crate) fn note_arrivals(&mut self) {
        if let Some(report) = self.manager.take_arrivals() {
            self.note_arrival(report);
        }
    }

    /// Stored state that fails after the load leaves the game partly loaded too.
    pub(crate) fn weigh_arrival(&self, report: &ProcessReport) {
        log::process("applying stored state", report);
        if !report.is_complete() {
            self.origin.set_partial(true);
        }
    }

    fn note_arrival(&mut self, report: ProcessReport) {
        self.weigh_arrival(&report);
        // A game that only makes blocking calls never collects these, so they must not pile up.
        match self.schedule.events.last_mut() {
            Some(Event::Arrived(earlier)) => earlier.append(report),
            _ => self.schedule.events.push(Event::Arrived(report)),
        }
    }
}
