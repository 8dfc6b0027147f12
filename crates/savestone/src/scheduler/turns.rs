//! Giving each request its turn, and running it until it ends or needs another frame.

use std::ops::ControlFlow::{Break, Continue};

use savestone_runtime::{Engine, Pace};

use super::{Active, Request, Scheduler, saved, withdraw};
use crate::{
    Event, RequestId,
    erase::Erase,
    load::Load,
    log,
    request::Destination,
    save::{Capture, Delay},
    state::Tick,
};

impl<E: Engine, C> Scheduler<E, C> {
    /// Works on the requests until it would have to wait, or until `goal` has its result. A blocking
    /// pace never has to wait.
    pub(crate) fn advance(&mut self, tick: &mut Tick<'_, '_, E>, goal: Option<RequestId>) {
        tick.state.publish_data_version();
        self.writes.collect(tick.state, Pace::Frame);
        while !goal.is_some_and(|goal| tick.state.events.iter().any(|event| event.ends(goal))) {
            if goal.is_some_and(|goal| self.writes.contains(goal)) {
                self.writes.collect(tick.state, tick.pace);
                break;
            }
            let Some((id, active)) = self.active.take() else {
                let index = self.next_index(tick, goal);
                if self.start(index, tick) {
                    continue;
                }
                tick.state.apply_waiting_records(tick.host);
                self.writes.collect(tick.state, tick.pace);
                break;
            };
            let is_save = matches!(active, Active::Save(_));
            let unfinished = match active {
                Active::Save(capture) => self.advance_save(id, capture, tick),
                Active::Load(load, passed) => self.advance_load(id, load, passed, tick),
                Active::Erase(erase) => self.advance_erase(id, erase, tick),
            };
            let is_in_background = match &unfinished {
                Some(Active::Load(load, _)) => load.is_in_background(),
                other => matches!(other, Some(Active::Erase(_))),
            };
            if is_in_background {
                // Storage may take long, and the game is being played meanwhile.
                tick.state.apply_waiting_records(tick.host);
            }
            self.active = unfinished.map(|active| (id, active));
            if tick.pace == Pace::Frame && (self.active.is_some() || is_save) {
                // One capture is enough for a frame.
                break;
            }
        }
        tick.state.report_arrivals();
        tick.state.page_regions(Pace::Frame);
    }

    /// Does one step of the save whose turn it is, and says whether there was one. It starts no other
    /// kind of request, so it never changes the game.
    pub(crate) fn step_save(&mut self, tick: &mut Tick<'_, '_, E>) -> bool {
        if self.active.is_none() {
            let index = self.next_index(tick, None);
            return matches!(self.waiting.get(index), Some((_, Request::Save(_))))
                && self.start(index, tick);
        }
        let save = self.active.take_if(|(_, it)| matches!(it, Active::Save(_)));
        let Some((id, Active::Save(capture))) = save else {
            return false;
        };
        self.active = self.advance_save(id, capture, tick).map(|it| (id, it));
        true
    }

    /// The save that has begun, and has yet to capture the game.
    pub(crate) fn capturing(&self) -> Option<RequestId> {
        match self.active {
            Some((id, Active::Save(_))) => Some(id),
            _ => None,
        }
    }

    /// The saves of the running game that have yet to capture it.
    pub(crate) fn uncaptured(&self) -> Vec<RequestId> {
        if matches!(self.active, Some((_, Active::Load(..)))) {
            return Vec::new();
        }
        let after_calls = self.calls.iter().flat_map(|(_, requests)| requests);
        let requests = self.waiting.iter().chain(after_calls);
        let requests = requests.take_while(|(_, it)| !matches!(it, Request::Load(..)));
        let saves = requests.filter(|(_, it)| matches!(it, Request::Save(_)));
        self.capturing()
            .into_iter()
            .chain(saves.map(|&(id, _)| id))
            .collect()
    }

    /// The index of the first waiting request that can run.
    fn next_index(&mut self, tick: &mut Tick<'_, '_, E>, goal: Option<RequestId>) -> usize {
        // A blocking call leaves other autosaves for later frames, unless it is the game's last.
        let is_frame = tick.pace == Pace::Frame;
        let can_wait = |id| is_frame || goal.is_some_and(|goal| goal != id);
        let delay = self.delay(tick, can_wait);
        if is_frame {
            self.keep_last_autosave(delay, &mut tick.state.events);
        }
        (self.waiting.iter())
            .take_while(|(id, it)| can_wait(*id) && it.is_autosave_and(|it| delay.applies_to(it)))
            .count()
    }

    /// Gives a waiting request its turn, and says whether there was one at `index`.
    fn start(&mut self, index: usize, tick: &mut Tick<'_, '_, E>) -> bool {
        let Some((id, request)) = self.waiting.remove(index) else {
            return false;
        };
        match request {
            Request::Save(save) => match Capture::start(save, tick) {
                Ok(capture) => self.active = Some((id, Active::Save(Box::new(capture)))),
                Err(error) => tick.state.events.push(saved(id, Err(error))),
            },
            Request::Load(request, moment) => {
                let load = Box::new(Load::new(request, moment.profile));
                let passed = self.waiting.iter().take(index).map(|(id, _)| *id);
                self.active = Some((id, Active::Load(load, passed.collect())));
            }
            Request::Erase(erase) => self.active = Some((id, Active::Erase(erase))),
        }
        true
    }

    /// What delays the autosaves that `can_wait`. The contributors are only asked if there is one.
    pub(super) fn delay(
        &self,
        tick: &mut Tick<'_, '_, E>,
        can_wait: impl Fn(RequestId) -> bool,
    ) -> Delay {
        if (self.waiting.iter()).any(|(id, it)| it.is_autosave_and(|_| can_wait(*id))) {
            Delay::current(tick)
        } else {
            Delay::None
        }
    }

    /// Autosaves that pile up behind a hold would all capture one moment, and rotate every earlier
    /// moment out.
    fn keep_last_autosave(&mut self, delay: Delay, events: &mut Vec<Event>) {
        let piles_up = |request: &Request<E>| {
            request.is_autosave_and(|save| {
                matches!(save.request.destination, Destination::Rotation) && delay.applies_to(save)
            })
        };
        if let Some(&(last, _)) = self.waiting.iter().rfind(|(_, request)| piles_up(request)) {
            let is_earlier = |id, request: &Request<E>| id != last && piles_up(request);
            withdraw(&mut self.waiting, events, is_earlier);
        }
    }

    /// Returns the save if it still has to capture.
    fn advance_save(
        &mut self,
        id: RequestId,
        capture: Box<Capture<E>>,
        tick: &mut Tick<'_, '_, E>,
    ) -> Option<Active<E>> {
        let finished = match capture.advance(tick) {
            Break(finished) => finished,
            Continue(fraction) => {
                tick.state.events.push(Event::Progress(id, fraction));
                return Some(Active::Save(capture));
            }
        };
        let save = &capture.save;
        let can_wait = save.is_autosave() && save.is_whole() && tick.pace == Pace::Frame;
        if can_wait && finished.is_ok() && Delay::current(tick).applies_to(save) {
            // A hold began, or a contributor became busy, while the models got ready.
            self.waiting.push_front((id, Request::Save(capture.save)));
            return None;
        }
        match finished.and_then(|finished| capture.finish(*finished, tick)) {
            Ok(job) => {
                let timeout = tick.state.manager.settings().timeout;
                (self.writes).start(id, job, tick.state.now().saturating_add(timeout));
            }
            Err(error) => tick.state.events.push(saved(id, Err(error))),
        }
        None
    }

    /// Returns the load if it needs another frame.
    fn advance_load(
        &mut self,
        id: RequestId,
        mut load: Box<Load<E>>,
        passed: Vec<RequestId>,
        tick: &mut Tick<'_, '_, E>,
    ) -> Option<Active<E>> {
        // An earlier save may be of the very slot that is to be read.
        let outcome = if load.is_about_to_fetch() && !self.writes.collect(tick.state, tick.pace) {
            Continue(0.0)
        } else {
            load.advance(tick)
        };
        if load.has_replaced_game {
            // The passed autosaves were meant for the game before. After a rollback, the timer's
            // is still due.
            withdraw(&mut self.waiting, &mut tick.state.events, |id, request| {
                let is_timed = request.is_autosave_and(|save| save.is_timed);
                passed.contains(&id) && !(is_timed && load.is_rollback)
            });
        }
        let (event, unfinished) = match outcome {
            Break(result) => (Event::Loaded(id, result), None),
            Continue(done) => (Event::Progress(id, done), Some(Active::Load(load, passed))),
        };
        tick.state.events.push(event);
        unfinished
    }

    /// Returns the erase if it needs another frame.
    fn advance_erase(
        &mut self,
        id: RequestId,
        mut erase: Erase,
        tick: &mut Tick<'_, '_, E>,
    ) -> Option<Active<E>> {
        // A load that came before it may have brought the playthrough back.
        tick.state.note_erased(erase.playthrough);
        if self.writes.collect(tick.state, tick.pace) {
            (tick.state.checkpoints)
                .retain(|_, it| it.game.header.playthrough != erase.playthrough);
            if let Some(result) = erase.advance(tick.pace) {
                let result = result.inspect_err(|it| log::failure("erasing a playthrough", it));
                tick.state.events.push(Event::Erased(id, result));
                return None;
            }
        }
        Some(Active::Erase(erase))
    }
}
