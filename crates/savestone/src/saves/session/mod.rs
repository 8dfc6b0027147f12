//! [`Session`], through which every call that needs the game goes.

#[cfg(not(target_arch = "wasm32"))]
mod blocking;
mod regions;
mod teardown;

use std::{
    any::Any,
    fmt,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
};

use savestone_runtime::{Engine, Host, Object, Pace, RegisterOptions, SaveKey};
use savestone_serial::KeyIssue;

use crate::{
    Error, Event, RequestId, Saves,
    paging::Fetch,
    scheduler::Scheduler,
    state::{State, Tick},
};

/// A call that waits for its turn.
pub(super) struct Call<E: Engine> {
    #[expect(clippy::type_complexity, reason = "it is spelled out once")]
    run: Box<dyn FnOnce(&mut Session<'_, E>, Result<(), Error>) + Send>,
    /// The region that must be in memory first.
    fetch: Option<Fetch>,
}

impl<E: Engine> Call<E> {
    pub(super) fn new(
        fetch: Option<Fetch>,
        run: impl FnOnce(&mut Session<'_, E>, Result<(), Error>) + Send + 'static,
    ) -> Self {
        Self {
            run: Box::new(run),
            fetch,
        }
    }
}

/// [`Saves`] together with the game that it borrows for a call.
///
/// Requests are carried out one at a time, in the order in which they were made. A save's turn ends
/// with its capture, and its file is written in the background, after those before it. A load waits
/// for those files. An autosave that has to wait lets later requests pass.
///
/// ```
/// use savestone::{Event, Saves, Slots};
///
/// struct Weather { rain: u8 } // for a contributor or a model to find
/// let mut weather = Weather { rain: 80 };
///
/// let mut saves = Saves::new(Slots::in_memory());
/// saves.request_save("quick");
/// while saves.is_busy() {
///     for event in saves.session().lend(&mut weather).tick() {
///         if let Event::Saved(_, result) = event {
///             println!("{}", result?);
///         }
///     }
/// }
/// # Ok::<(), savestone::Error>(())
/// ```
pub struct Session<'a, E: Engine> {
    saves: &'a mut Saves<E>,
    host: Host<'a, E>,
}

impl<'a, E: Engine> Session<'a, E> {
    pub(super) fn new(saves: &'a mut Saves<E>, host: Host<'a, E>) -> Self {
        Self { saves, host }
    }

    /// Lets contributors and models find `state` by its type.
    #[must_use]
    pub fn lend(self, state: &'a mut impl Any) -> Self {
        Self {
            host: self.host.lend(state),
            ..self
        }
    }

    /// The saves.
    pub fn saves(&mut self) -> &mut Saves<E> {
        self.saves
    }

    /// The game.
    pub fn host(&mut self) -> &mut Host<'a, E> {
        &mut self.host
    }

    /// Does one frame's work on the requests, and never waits for storage. Call it every frame: it
    /// also runs the autosave timer, and gives waiting records to what has appeared.
    pub fn tick(&mut self) -> Vec<Event> {
        self.run_calls();
        self.with_tick(Pace::Frame, |it, tick| {
            it.request_autosave(tick, |timer, now| timer.is_due(now))
        });
        self.with_tick(Pace::Frame, |scheduler, tick| scheduler.advance(tick, None));
        self.run_calls();
        self.take_events()
    }

    /// Runs `call` in its turn among the requests: now if none is before it, and otherwise in a later
    /// tick or blocking call. An engine's command queue uses it to keep regions and listings in order
    /// with saves and loads.
    ///
    /// Its turn comes once earlier loads have ended, and earlier saves and erases have begun. Like
    /// gameplay, it does not wait for a capture that takes frames, for a file, or for an autosave that
    /// has to wait. Later requests count as made after it has run: they follow what it requests, and
    /// use the profile that it sets. Dropping `Saves` drops the calls that wait.
    ///
    /// ```
    /// use savestone::{Key, LoadRequest, Saves, Slots};
    /// const GOLD: Key<u64> = Key::new("gold");
    ///
    /// let mut saves = Saves::new(Slots::in_memory());
    /// saves.request_load(LoadRequest::new_game());
    /// saves.session().call_in_turn(|session| session.saves().put(GOLD, &10).unwrap());
    /// saves.finish();
    /// assert_eq!(saves.get(GOLD)?, 10);
    /// # Ok::<(), savestone::Error>(())
    /// ```
    pub fn call_in_turn(&mut self, call: impl FnOnce(&mut Session<'_, E>) + Send + 'static) {
        self.saves
            .scheduler
            .push_call(Call::new(None, |session, _| call(session)));
        self.run_calls();
    }

    /// Gives what has appeared its waiting records now, and works on no request. An engine calls it
    /// between ticks, so that no gameplay sees a placed actor as its level data made it.
    pub fn apply_waiting_records(&mut self) {
        let state = &mut self.saves.state;
        state.manager.apply_waiting_records(&mut self.host);
        state.report_arrivals();
    }

    /// Takes the events so far, which the next tick would return. A [call](Self::call_in_turn) uses it
    /// to pass on the results of earlier requests before its own.
    pub fn take_events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.saves.state.events)
    }

    fn with_tick<R>(
        &mut self,
        pace: Pace,
        work: impl FnOnce(&mut Scheduler<E, Call<E>>, &mut Tick<'_, 'a, E>) -> R,
    ) -> R {
        let (state, host) = (&mut self.saves.state, &mut self.host);
        work(&mut self.saves.scheduler, &mut Tick { state, host, pace })
    }

    /// Runs the calls whose turn has come.
    fn run_calls(&mut self) {
        self.run_calls_at(Pace::Frame);
    }

    /// A blocking pace waits for the regions that they need.
    fn run_calls_at(&mut self, pace: Pace) {
        loop {
            let mut fetched = None;
            let is_ready = |call: &mut Call<E>, state: &mut State<E>| {
                fetched =
                    (call.fetch.as_mut()).map_or(Some(Ok(())), |it| state.advance_fetch(it, pace));
                fetched.is_some()
            };
            let next = self.with_tick(Pace::Frame, |it, tick| it.next_call(tick, is_ready));
            let Some(((call, after), fetched)) = next.zip(fetched) else {
                return;
            };
            // A panic must not lose the requests that come after the call.
            let outcome = catch_unwind(AssertUnwindSafe(|| (call.run)(self, fetched)));
            self.saves.scheduler.resume(after, &mut self.saves.state);
            outcome.unwrap_or_else(|panic| resume_unwind(panic));
        }
    }

    /// Withdraws a request, and says whether it could. A save cannot be cancelled once it has captured
    /// the game, nor a load once it has touched it, nor an erase at all.
    pub fn cancel(&mut self, request: RequestId) -> bool {
        self.with_tick(Pace::Frame, |it, tick| it.cancel(request, tick))
    }

    /// Lifts the tombstone of a destroyed placed actor, so that it can be placed again as a new one.
    /// Says whether there was one.
    pub fn revive(&mut self, key: impl Into<SaveKey>) -> Result<bool, Error> {
        let manager = &mut self.saves.state.manager;
        Ok(manager.revive(&mut self.host, &key.into())?)
    }

    /// Adds one object to saves and loads, and by default gives it its record now.
    pub fn register_object(&mut self, object: Object<E>, options: RegisterOptions) {
        let manager = &mut self.saves.state.manager;
        manager.register_object(&mut self.host, object, options);
        self.saves.state.report_arrivals();
    }

    /// Lists the collected objects whose keys may change between sessions or builds, or collide.
    pub fn check_keys(&mut self) -> Result<Vec<KeyIssue>, Error> {
        Ok(self.saves.state.manager.check_keys(&mut self.host)?)
    }
}

impl<E: Engine> fmt::Debug for Session<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session")
            .field("saves", &self.saves)
            .finish_non_exhaustive()
    }
}
