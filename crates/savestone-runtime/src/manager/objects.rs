//! Collectors, registered objects, and the records that wait for objects to appear.

use savestone_serial::{KeyIssue, SaveKey, check_keys};

use super::Manager;
use crate::{
    Collector, CollectorId, Engine, Host, Object, Pace, ProcessReport, RegisterOptions,
    RuntimeError, Selection, load::Arrival, model::OnLoaded, settings::Budget, state::Tick,
    world::Created,
};

impl<E: Engine> Manager<E> {
    /// Adds a collector, whose objects every save and load includes.
    pub fn add_collector(&mut self, collector: impl Collector<E>) -> CollectorId {
        self.game.models.collectors.push(Box::new(collector));
        CollectorId(self.game.models.collectors.len())
    }

    /// Adds one object to saves and loads. For one that is registered already it only changes the
    /// options, and does not load it again.
    ///
    /// ```
    /// use savestone_runtime::{Host, Manager, NoWorld, Object, RegisterOptions, Saveable, Shared};
    ///
    /// struct Weather;
    /// impl Saveable for Weather {}
    ///
    /// let (mut manager, weather) = (Manager::<NoWorld>::new(), Shared::new(Weather));
    /// let object = Object::shared(&weather);
    /// manager.register_object(&mut Host::default(), object.clone(), RegisterOptions::default());
    /// assert!(manager.is_registered(&object));
    /// ```
    pub fn register_object(
        &mut self,
        host: &mut Host<'_, E>,
        object: Object<E>,
        mut options: RegisterOptions,
    ) {
        self.notice_clearing(host);
        let (on_loaded, load_now) = (options.on_loaded.take(), options.load_on_register);
        let is_new = self.game.models.registered.add(object.clone(), options);
        if self.is_restoring() {
            // The records are about to change, and the restore may find the object by itself.
            self.postponed
                .extend(load_now.then_some((object, on_loaded)));
            return;
        }
        if is_new {
            self.welcome(host, &object, load_now);
        }
        if load_now {
            self.arrive(host, None, &Selection::objects([object]), on_loaded);
        }
    }

    /// Decides whether an object that was just registered is owed its record.
    fn welcome(&mut self, host: &mut Host<'_, E>, object: &Object<E>, load_now: bool) {
        let (models, world) = (&mut self.game.models, &self.game.world);
        let may_be_placed = !models.waiting.is_empty()
            && object
                .entity()
                .is_some_and(|entity| world.id(entity).is_none())
            && models.is_keyed_by_entity(object, host, world);
        let created = may_be_placed.then(|| self.admit_actors(host).0).flatten();
        self.between_processes(host, |tick| {
            let (models, stage) = tick.stage();
            let Ok(Some((key, _))) = models.identify(object, &stage) else {
                if load_now {
                    models.newcomers.await_object(object.clone());
                }
                return;
            };
            models.newcomers.know(object.clone());
            if !load_now {
                models.waiting.remove(&key);
            } else if models.records.contains_key(&key) {
                models.waiting.insert(key);
            }
        });
        if created.is_some() {
            self.arrive(host, created, &Selection::all_models(), None);
        }
    }

    pub(super) fn load_postponed(&mut self, host: &mut Host<'_, E>) {
        for (object, on_loaded) in std::mem::take(&mut self.postponed) {
            let object = Some(object).filter(|object| self.is_registered(object));
            self.arrive(host, None, &Selection::objects(object), on_loaded);
        }
    }

    /// Takes a registered object out of saves and loads, and says whether it was in them. Its record
    /// is kept.
    pub fn unregister_object(&mut self, object: &Object<E>) -> bool {
        self.game.models.newcomers.forget(object);
        self.game.models.registered.remove(object)
    }

    /// Whether an object is registered.
    pub fn is_registered(&self, object: &Object<E>) -> bool {
        self.game.models.registered.contains(object)
    }

    /// Whether the model with this key is cached from an earlier save or load. For tests.
    #[doc(hidden)]
    pub fn has_cached_model(&self, key: &SaveKey) -> bool {
        self.game.models.is_cached(key)
    }

    /// Lists the collected objects whose keys may change between sessions or builds, or collide.
    /// An object that overrides [`Saveable::save_key`](crate::Saveable::save_key) answers for its own.
    ///
    /// # Errors
    /// A restore is in progress, an object is locked, or a collector or an object panics.
    pub fn check_keys(&mut self, host: &mut Host<'_, E>) -> Result<Vec<KeyIssue>, RuntimeError> {
        self.require_whole()?;
        self.notice_clearing(host);
        self.admit(host, false);
        self.with_game(host, &mut ProcessReport::default(), |tick| {
            let game = &mut *tick.game;
            game.world.take_census(tick.host.world, tick.registry);
            Ok(check_keys(
                game.models.descriptions(&tick.host, &game.world)?,
            ))
        })
    }

    /// What has been applied outside saves and loads since the last call: to regions that were
    /// entered, and to actors and objects that appeared after their records were loaded.
    pub fn take_arrivals(&mut self) -> Option<ProcessReport> {
        Some(std::mem::take(&mut self.arrived)).filter(|report| !report.is_empty())
    }

    pub(super) fn require_whole(&self) -> Result<(), RuntimeError> {
        if self.is_restoring() {
            Err(RuntimeError::Restoring)
        } else {
            Ok(())
        }
    }

    /// Gives the actors and objects that have appeared their records. With `thorough` it also looks
    /// at the objects that it knows, whose keys may have changed. Returns the error for a key that
    /// two actors have.
    pub(super) fn admit(&mut self, host: &mut Host<'_, E>, thorough: bool) -> Option<RuntimeError> {
        let (created, duplicate) = self.admit_actors(host);
        let owed = self.between_processes(host, |tick| {
            let (models, stage) = tick.stage();
            models.look_for_newcomers(&stage)
        });
        if created.is_some() || (thorough && !self.game.models.waiting.is_empty()) {
            self.arrive(host, created, &Selection::all_models(), None);
        } else if !owed.is_empty() {
            self.arrive(host, None, &Selection::objects(owed), None);
        }
        duplicate
    }

    fn admit_actors(
        &mut self,
        host: &mut Host<'_, E>,
    ) -> (Option<Created<E>>, Option<RuntimeError>) {
        self.between_processes(host, |tick| {
            (tick.game.world).admit(tick.host.world, tick.registry, &mut tick.report.notes)
        })
    }

    /// [`Self::with_tick`], for work whose notes and panics only [`Self::take_arrivals`] can tell of.
    pub(super) fn between_processes<R: Default>(
        &mut self,
        host: &mut Host<'_, E>,
        work: impl FnOnce(&mut Tick<'_, E>) -> R,
    ) -> R {
        let budget = Budget::start(&self.settings, Pace::Frame);
        let mut report = std::mem::take(&mut self.arrived);
        let outcome = self.with_tick(host, budget, &mut report, work);
        self.arrived = report;
        outcome.unwrap_or_else(|panic| {
            self.arrived.note_panic(Err(panic));
            R::default()
        })
    }

    /// Applies at once all that does not have to wait for a model.
    pub(super) fn arrive(
        &mut self,
        host: &mut Host<'_, E>,
        created: Option<Created<E>>,
        selection: &Selection<E>,
        on_loaded: Option<OnLoaded>,
    ) {
        let mut budget = Budget::start(&self.settings, Pace::Frame);
        budget.lift();
        let report = self.run_arrival(host, budget, Arrival::new(on_loaded), |arrival, tick| {
            arrival.begin(tick, created, selection);
            arrival.advance(tick)
        });
        self.arrived.append(report);
    }

    /// A blocking call does not hurry them: it would fail them, and its save keeps their records.
    pub(super) fn advance_arrivals(&mut self, host: &mut Host<'_, E>) {
        for arrival in std::mem::take(&mut self.arrivals) {
            let budget = Budget::start(&self.settings, Pace::Frame);
            let report = self.run_arrival(host, budget, arrival, Arrival::advance);
            self.arrived.append(report);
        }
    }

    /// The game that they belong to is being replaced, so they leave no report.
    pub(super) fn cancel_arrivals(&mut self, host: &mut Host<'_, E>) {
        for arrival in std::mem::take(&mut self.arrivals) {
            let budget = Budget::start(&self.settings, Pace::Blocking);
            self.run_arrival(host, budget, arrival, |arrival, tick| {
                arrival.cancel(tick);
                true
            });
        }
    }

    /// Ends the arrival if `work` says so or panics, and returns its report. Otherwise it is kept for
    /// the next tick, and the report is empty.
    fn run_arrival(
        &mut self,
        host: &mut Host<'_, E>,
        budget: Budget,
        mut arrival: Arrival<E>,
        work: impl FnOnce(&mut Arrival<E>, &mut Tick<'_, E>) -> bool,
    ) -> ProcessReport {
        let mut report = std::mem::take(&mut arrival.report);
        let is_done = self.with_tick(host, budget.clone(), &mut report, |tick| {
            work(&mut arrival, tick)
        });
        if let Ok(false) = is_done {
            arrival.report = report;
            self.arrivals.push(arrival);
            return ProcessReport::default();
        }
        report.note_panic(is_done.map(drop));
        let ended = self.with_tick(host, budget, &mut report, |tick| arrival.end(tick));
        report.note_panic(ended);
        report
    }
}
