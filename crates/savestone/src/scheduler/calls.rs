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

    #[cfg(not(target_arch = "wasm32"))]
    pub(crate) fn has_calls(&self) -> bool {
        !self.calls.is_empty()
    }

    /// The first call, if its turn has come. Run it, then [`resume`](Self::resume).
    pub(crate) fn next_call(&mut self, tick: &mut Tick<'_, '_, E>) -> Option<(C, AfterCall<E, C>)> {
        if self.calls.is_empty() || matches!(self.active, Some((_, Active::Load(..)))) {
            return None;
        }
        let delay = self.delay(tick, |_| true);
        let may_pass =
            |it: &Request<E>| it.is_autosave_and(|it| it.is_timed || delay.applies_to(it));
        let is_turn = self.waiting.iter().all(|(_, request)| may_pass(request));
        let (call, requests) = self.calls.pop_front_if(|_| is_turn)?;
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
