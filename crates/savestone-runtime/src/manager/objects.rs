//! Collectors and registered objects.

use savestone_serial::{KeyIssue, SaveKey, check_keys};

use super::Manager;
use crate::{
    Collector, CollectorId, Engine, Host, Object, ProcessReport, RegisterOptions, RuntimeError,
    Selection, model::describe_objects, state::Game, world::refresh_actors,
};

impl<E: Engine> Manager<E> {
    /// Adds a collector, whose objects every save and load includes.
    pub fn add_collector(&mut self, collector: impl Collector<E>) -> CollectorId {
        self.game.collectors.add(collector)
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
        let is_new = self.game.collectors.registered.add(object.clone(), options);
        if self.is_restoring() {
            // The records are about to change, and the restore may find the object by itself.
            self.postponed
                .extend(load_now.then_some((object, on_loaded)));
            return;
        }
        if is_new {
            self.note_registered(host, &object, load_now);
        }
        if load_now {
            self.start_arrival(host, None, &Selection::objects([object]), on_loaded);
        }
    }

    /// Decides whether an object that was just registered is owed its record.
    fn note_registered(&mut self, host: &mut Host<'_, E>, object: &Object<E>, load_now: bool) {
        let Game {
            actors,
            records,
            keys,
            ..
        } = &self.game;
        let may_be_placed = records.has_waiting()
            && object.entity().is_some_and(|it| actors.id(it).is_none())
            && keys.is_keyed_by_entity(object, host, actors);
        let created = may_be_placed
            .then(|| self.match_new_actors(host).0)
            .flatten();
        self.between_processes(host, |tick| {
            let tick = tick.models();
            let Ok(Some((key, _))) = tick.identify(object) else {
                if load_now {
                    tick.new_objects.retry(object.clone());
                }
                return;
            };
            tick.new_objects.mark_checked(object.clone());
            if load_now {
                tick.records.wait(&key);
            } else {
                tick.records.stop_waiting(&key);
            }
        });
        if created.is_some() {
            self.start_arrival(host, created, &Selection::all_models(), None);
        }
    }

    pub(super) fn load_postponed(&mut self, host: &mut Host<'_, E>) {
        for (object, on_loaded) in std::mem::take(&mut self.postponed) {
            let object = Some(object).filter(|object| self.is_registered(object));
            self.start_arrival(host, None, &Selection::objects(object), on_loaded);
        }
    }

    /// Takes a registered object out of saves and loads, and says whether it was in them. Its record
    /// is kept.
    pub fn unregister_object(&mut self, object: &Object<E>) -> bool {
        self.game.new_objects.forget(object);
        self.game.collectors.registered.remove(object)
    }

    /// Whether an object is registered.
    pub fn is_registered(&self, object: &Object<E>) -> bool {
        self.game.collectors.registered.contains(object)
    }

    /// Whether the model with this key is cached from an earlier save or load. Hidden, since only tests
    /// can care.
    #[doc(hidden)]
    pub fn has_cached_model(&self, key: &SaveKey) -> bool {
        self.game.cache.contains(key)
    }

    /// Lists the collected objects whose keys may change between sessions or builds, or collide.
    /// An object that overrides [`Saveable::save_key`](crate::Saveable::save_key) answers for its own.
    ///
    /// # Errors
    /// A restore is in progress, an object is locked, or a collector or an object panics.
    pub fn check_keys(&mut self, host: &mut Host<'_, E>) -> Result<Vec<KeyIssue>, RuntimeError> {
        self.require_not_restoring()?;
        self.notice_clearing(host);
        self.apply_to_new(host, false);
        self.with_game(host, &mut ProcessReport::default(), |tick| {
            refresh_actors(&mut tick.world());
            Ok(check_keys(describe_objects(&mut tick.models())?))
        })
    }
}
