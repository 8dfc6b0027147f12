//! The order of the calls of `Session::call_in_turn` among the requests.

use std::{collections::VecDeque, mem};

use savestone_runtime::Engine;

use super::{Active, Queue, Request, Scheduler};
use crate::{
    Moment,
    state::{State, Tick},
};

/// Each call that waits, with the requests that were made after it and before the next call.
pub(super) type Calls<E, C> = VecDeque<(C, Queue<E>)>;

/// All that comes after a call. It is out of the scheduler while the call runs, so that what the
/// call itself requests goes first.
pub(crate) struct AfterCall<E: Engine, C> {
    requests: Queue<E>,
    calls: Calls<E, C>,
    moment_before: Moment,
}

impl<E: Engine, C> Scheduler<E, C> {
    pub(crate) fn push_call(&mut self, call: C) {
        self.calls.push_back((call, Queue::new()));
    }

    /// The calls that wait. While one runs, those after it are not among them.
    pub(crate) fn calls_mut(&mut self) -> impl Iterator<Item = &mut C> {
        self.calls.iter_mut().map(|(call, _)| call)
    }

    #[cfg(not(target_arch = "wasm32"))]
    pub(crate) fn has_calls(&self) -> bool {
        !self.calls.is_empty()
    }

    /// The first call, if its turn has come and it `is_ready`. Run it, then [`resume`](Self::resume).
    pub(crate) fn next_call(
        &mut self,
        tick: &mut Tick<'_, '_, E>,
        is_ready: impl FnOnce(&mut C, &mut State<E>) -> bool,
    ) -> Option<(C, AfterCall<E, C>)> {
        if self.calls.is_empty() || matches!(self.active, Some((_, Active::Load(..)))) {
            return None;
        }
        let delay = self.delay(tick, |_| true);
        let may_pass =
            |it: &Request<E>| it.is_autosave_and(|it| it.is_timed || delay.applies_to(it));
        let is_turn = self.waiting.iter().all(|(_, request)| may_pass(request));
        let (call, requests) = self
            .calls
            .pop_front_if(|(call, _)| is_turn && is_ready(call, tick.state))?;
        let after = AfterCall {
            requests,
            calls: mem::take(&mut self.calls),
            moment_before: tick.state.moment(),
        };
        Some((call, after))
    }

    /// Puts back what comes after a call. If the call has switched the profile, held autosaves or
    /// ended the game, that applies to these requests, as if they had been made only now.
    pub(crate) fn resume(&mut self, mut after: AfterCall<E, C>, state: &mut State<E>) {
        let now = state.moment();
        if now != after.moment_before {
            let later = after.calls.iter_mut().flat_map(|(_, requests)| requests);
            for (_, request) in after.requests.iter_mut().chain(later) {
                request.set_moment(now.clone());
            }
        }
        for (id, request) in after.requests {
            self.push(id, request, state);
        }
        self.calls.append(&mut after.calls);
    }
}
