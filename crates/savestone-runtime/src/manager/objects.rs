//! Collectors, registered objects, and the records that wait for objects to appear.

use savestone_serial::{IdIssue, SaveKey, check_save_ids};

use super::Manager;
use crate::{
    Collector, CollectorId, Engine, Host, Object, Pace, ProcessReport, Purpose, RegisterOptions,
    RuntimeError, Selection, model::OnLoaded, process::Arrival, settings::Budget, world::Created,
};

impl<E: Engine> Manager<E> {
    /// Adds a collector, whose objects every save and load includes.
    pub fn add_collector(&mut self, collector: impl Collector<E>) -> CollectorId {
        self.game.models.collectors.push(Box::new(collector));
        CollectorId(self.game.models.collectors.len())
    }

    /// Adds one object to saves and loads, or changes its options.
    pub fn register_object(
        &mut self,
        host: &mut Host<'_, E>,
        object: Object<E>,
        mut options: RegisterOptions,
    ) {
        let on_loaded = options.on_loaded.take();
        let (load_now, is_restoring) = (options.load_on_register, self.is_restoring());
        self.game.models.registered.add(object.clone(), options);
        if object
            .entity()
            .is_some_and(|entity| self.game.world.id(entity).is_none())
            && !is_restoring
        {
            // Its key may be made from its actor's key or id.
            self.admit(host, false);
            self.game.world.take_census(host.world, &self.registry);
        }
        let selection = Selection::objects([object]);
        let budget = Budget::start(&self.settings, Pace::Frame);
        self.with_tick(host, budget, &mut ProcessReport::default(), |tick| {
            let (models, stage) = tick.stage();
            for key in models
                .find(Purpose::Load, &selection, &stage)
                .objects
                .into_keys()
            {
                if !load_now {
                    models.waiting.remove(&key);
                } else if models.records.contains_key(&key) {
                    models.waiting.insert(key);
                }
            }
        });
        if load_now {
            self.arrive(host, None, &selection, on_loaded);
        }
    }

    /// Takes a registered object out of saves and loads, and says whether it was in them. Its record
    /// is kept.
    pub fn unregister_object(&mut self, object: &Object<E>) -> bool {
        self.game.models.registered.remove(object)
    }

    /// Whether an object is registered.
    pub fn is_registered(&self, object: &Object<E>) -> bool {
        self.game.models.registered.contains(object)
    }

    /// Whether the model with this key is cached from an earlier save or load.
    pub fn has_cached_model(&self, key: &SaveKey) -> bool {
        self.game.models.is_cached(key)
    }

    /// Lists the collected objects whose keys may change between sessions or builds, or collide.
    pub fn check_ids(&mut self, host: &mut Host<'_, E>) -> Result<Vec<IdIssue>, RuntimeError> {
        self.require_whole()?;
        self.admit(host, false);
        self.game.world.take_census(host.world, &self.registry);
        Ok(check_save_ids(
            self.game.models.descriptions(host, &self.game.world)?,
        ))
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

    /// Gives the actors and objects that have appeared their records. It asks the collectors only if
    /// they have news, or if `thorough` is set. Returns the error for a key that two actors have.
    pub(super) fn admit(&mut self, host: &mut Host<'_, E>, thorough: bool) -> Option<RuntimeError> {
        let (created, duplicate) =
            self.game
                .world
                .admit(host.world, &self.registry, &mut self.arrived.notes);
        let created = Some(created).filter(|created| !created.is_empty());
        let models = &mut self.game.models;
        let has_news = !models.waiting.is_empty()
            && (models.collectors.iter_mut().fold(false, |news, collector| {
                news | collector.has_new_objects(host)
            }) || thorough);
        if created.is_some() || has_news {
            self.arrive(host, created, &Selection::all_models(), None);
        }
        duplicate
    }

    /// Applies at once all that does not have to wait for a model.
    pub(super) fn arrive(
        &mut self,
        host: &mut Host<'_, E>,
        created: Option<Created<E>>,
        selection: &Selection<E>,
        on_loaded: Option<OnLoaded>,
    ) {
        let busy: Vec<_> = self
            .game
            .models
            .waiting
            .iter()
            .filter(|key| self.is_loading(key))
            .cloned()
            .collect();
        let mut budget = Budget::start(&self.settings, Pace::Frame);
        budget.lift();
        let mut report = ProcessReport::default();
        let unfinished = self.with_tick(host, budget, &mut report, |tick| {
            let mut arrival = Arrival::begin(tick, created, selection, &|key| {
                busy.binary_search(key).is_ok()
            });
            arrival.on_loaded = on_loaded;
            (!arrival.advance(tick)).then_some(arrival)
        });
        self.keep_arrival(unfinished, report);
    }

    pub(super) fn advance_arrivals(&mut self, host: &mut Host<'_, E>, pace: Pace) {
        for mut arrival in std::mem::take(&mut self.arrivals) {
            let (budget, mut report) = (
                Budget::start(&self.settings, pace),
                std::mem::take(&mut arrival.report),
            );
            let ended = self.with_tick(host, budget, &mut report, |tick| arrival.advance(tick));
            self.keep_arrival((!ended).then_some(arrival), report);
        }
    }

    /// The game that they belong to is being replaced, so they leave no report.
    pub(super) fn cancel_arrivals(&mut self, host: &mut Host<'_, E>) {
        for mut arrival in std::mem::take(&mut self.arrivals) {
            let (budget, mut report) = (
                Budget::start(&self.settings, Pace::Blocking),
                std::mem::take(&mut arrival.report),
            );
            self.with_tick(host, budget, &mut report, |tick| arrival.cancel(tick));
        }
    }

    fn keep_arrival(&mut self, unfinished: Option<Arrival<E>>, report: ProcessReport) {
        match unfinished {
            Some(mut arrival) => {
                arrival.report = report;
                self.arrivals.push(arrival);
            }
            None => self.arrived.append(report),
        }
    }
}
