//! The order of requests, and the pipelines that carry them out.

mod decode;
mod erase;
mod fetch;
mod job;
mod load;
pub(crate) mod log;
mod save;
mod write;

use std::collections::VecDeque;

use savestone_runtime::{Engine, Host, Pace, ProcessReport, Step};
use savestone_store::Pending;

pub(crate) use self::{
    erase::Erasing,
    save::{Asker, Save},
};
use self::{
    load::Loading,
    save::{Capturing, Delay},
    write::Writes,
};
use crate::{
    Error, Event, LoadRequest, Moment, RequestId, SaveReport, SaveRequest, Saves, progress::Status,
    request::Destination,
};

pub(crate) enum Request<E: Engine> {
    Save(Save<E>),
    Load(LoadRequest<E>, Moment),
    Erase(Erasing),
}

impl<E: Engine> Request<E> {
    fn autosave(&self) -> Option<&Save<E>> {
        match self {
            Self::Save(save) if save.is_autosave() => Some(save),
            _ => None,
        }
    }

    fn failed(&self, id: RequestId, error: Error) -> Event {
        match self {
            Self::Save(_) => Event::Saved(id, Err(error)),
            Self::Load(..) => Event::Loaded(id, Err(error)),
            Self::Erase(_) => Event::Erased(id, Err(error)),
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
    Erase(Erasing),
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

    pub(crate) fn push(&mut self, id: RequestId, request: Request<E>) -> RequestId {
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
            |event| matches!(event, Event::Saved(own, _) | Event::Loaded(own, _) | Event::Erased(own, _) if *own == id),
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
    fn keep_last_autosave(&mut self, delay: Delay) {
        let piles_up = |request: &Request<E>| {
            request.autosave().is_some_and(|save| {
                matches!(save.request.destination, Destination::Rotation) && delay.applies_to(save)
            })
        };
        if let Some(&(last, _)) = self.waiting.iter().rfind(|(_, request)| piles_up(request)) {
            self.withdraw(|id, request| id != last && piles_up(request));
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
        if let Some((_, Active::Erase(erasing))) = self.active.take() {
            erasing.close();
        }
        for (_, request) in self.waiting.drain(..) {
            if let Request::Erase(erasing) = request {
                erasing.close();
            }
        }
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
        self.publish_data_version();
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
                Active::Erase(erasing) => self.advance_erase(id, erasing, pace).map(Active::Erase),
            };
            let must_wait = unfinished.is_some();
            let is_in_background = match &unfinished {
                Some(Active::Load(loading)) => loading.is_in_background(),
                Some(Active::Erase(_)) => true,
                Some(Active::Save(_)) | None => false,
            };
            if is_in_background {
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
        let can_wait = |id| pace == Pace::Frame || goal.is_some_and(|goal| goal != id);
        let waiting = &self.schedule.waiting;
        let delay = if waiting
            .iter()
            .any(|(id, it)| can_wait(*id) && it.autosave().is_some())
        {
            self.autosave_delay(host)
        } else {
            Delay::None
        };
        if pace == Pace::Frame {
            self.schedule.keep_last_autosave(delay);
        }
        let next = self.schedule.waiting.iter().position(|(id, request)| {
            !(can_wait(*id)
                && request
                    .autosave()
                    .is_some_and(|save| delay.applies_to(save)))
        });
        let Some((index, (id, request))) =
            next.and_then(|index| Some((index, self.schedule.waiting.remove(index)?)))
        else {
            return false;
        };
        match request {
            Request::Save(save) => match self.begin_save(save, host) {
                Ok(capturing) => self.schedule.active = Some((id, Active::Save(capturing))),
                Err(error) => self.schedule.events.push(saved(id, Err(error))),
            },
            Request::Erase(erasing) => self.schedule.active = Some((id, Active::Erase(erasing))),
            Request::Load(request, moment) => {
                let passed = self.schedule.waiting.iter().take(index).map(|(id, _)| *id);
                let loading = Loading::new(request, moment.profile, passed.collect());
                self.schedule.active = Some((id, Active::Load(Box::new(loading))));
            }
        }
        true
    }

    pub(crate) fn request_due_autosave(&mut self, world: &E::World) {
        let now = self.manager.settings().clock.now();
        if !self.is_restoring() && self.game.watch_actors(E::has_actors(world)) {
            self.note_play();
        }
        let is_covered = self.schedule.active.is_some()
            || self
                .schedule
                .waiting
                .iter()
                .any(|(_, request)| match request {
                    Request::Save(save) => save.is_autosave(),
                    Request::Load(load, _) => load.replaces_game(),
                    Request::Erase(_) => false,
                });
        let may_save = self.game.status == Status::Playing && !self.is_partly_loaded();
        if self.timer.is_due(now) && may_save && !is_covered {
            self.timer.restart(now);
            let mut moment = self.moment();
            if let Some(home) = self.game.home_apart_from(&self.profile) {
                moment.profile = home.clone();
            }
            self.push_save(SaveRequest::autosave().made_at(moment), Asker::Timer);
        }
    }

    pub(crate) fn cancel(&mut self, host: &mut Host<'_, E>, id: RequestId) -> bool {
        let schedule = &mut self.schedule;
        // The game has counted as erased since the request was made.
        if schedule.withdraw(|own, request| own == id && !matches!(request, Request::Erase(_))) {
            return true;
        }
        let process = match &schedule.active {
            Some((own, Active::Save(capturing))) if *own == id => Some(capturing.process),
            Some((own, Active::Load(loading))) if *own == id => {
                if loading.process().is_none() {
                    loading.abandon(&self.game.ancestry.origin);
                }
                loading.process()
            }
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
        let origin = &self.game.ancestry.origin;
        origin.note_reading(&report.notes);
        if !report.is_complete() {
            origin.note_partial();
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
