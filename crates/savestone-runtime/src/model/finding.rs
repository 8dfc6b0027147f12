//! Asking the collectors, and giving each object its key and its type of model.

use std::collections::{BTreeMap, BTreeSet, btree_map::Entry};

use savestone_serial::{Actor, KeyTrust, ObjectDescription, SaveKey};

use super::{
    collector::{Chosen, CollectorId, Purpose, Selection},
    factory::ModelFactory,
    object::{Object, Saveable},
    table::{ModelType, Models, Stage},
};
use crate::{
    Engine, FailureKind, Host, ModelFailure, RecordType, RuntimeError, error::guarded,
    world::WorldState,
};

/// Is in the key of an entity that is no actor, which no other entity will ever have.
const UNSAVED: &str = "@unsaved-";

pub(crate) fn is_of_unsaved_entity(key: &SaveKey) -> bool {
    key.as_str().contains(UNSAVED)
}

/// What a failure to collect is about.
enum Culprit<Entity> {
    /// It panicked, so any object may be missing.
    Collector,
    /// An object, with its entity if it has one.
    Object(Option<Entity>),
}

/// The objects that a selection stands for.
pub(crate) struct Found<E: Engine> {
    pub(crate) objects: BTreeMap<SaveKey, (Object<E>, ModelType)>,
    pub(crate) failures: Vec<ModelFailure>,
    /// One for each failure.
    culprits: Vec<Culprit<E::Entity>>,
    /// Keys that several objects have. None of those is among `objects`.
    pub(crate) contested: BTreeSet<SaveKey>,
    /// In a save, the keys of the objects that a load would give their waiting record.
    pub(crate) owed: BTreeSet<SaveKey>,
}

impl<E: Engine> Found<E> {
    /// Narrows it to the objects of some entities.
    pub(crate) fn keep_only(&mut self, keep: impl Fn(E::Entity) -> bool) {
        self.objects
            .retain(|_, (object, _)| object.entity().is_some_and(&keep));
        let mut culprits = std::mem::take(&mut self.culprits).into_iter();
        self.failures.retain(|_| match culprits.next() {
            Some(Culprit::Object(entity)) => entity.is_some_and(&keep),
            Some(Culprit::Collector) | None => true,
        });
    }

    fn fail(&mut self, key: &str, culprit: Culprit<E::Entity>, cause: RuntimeError) {
        self.culprits.push(culprit);
        self.failures.push(ModelFailure::new(
            RecordType::Collected,
            key,
            FailureKind::Collection,
            cause,
        ));
    }

    /// The failure that may be why no object was found for `key`.
    fn obstacle(&self, key: &SaveKey) -> Option<&ModelFailure> {
        let mut failures = self.failures.iter().zip(&self.culprits);
        let (failure, _) = failures.find(|(failure, culprit)| {
            matches!(culprit, Culprit::Collector) || failure.key == key.as_str()
        })?;
        Some(failure)
    }
}

impl<E: Engine> Models<E> {
    /// The objects, and the panics of collectors.
    pub(super) fn gather(
        &mut self,
        purpose: Purpose,
        selection: &Selection<E>,
        host: &Host<'_, E>,
    ) -> (Vec<Object<E>>, Vec<RuntimeError>) {
        let only = match &selection.0 {
            Chosen::Objects(objects) => return (objects.clone(), Vec::new()),
            Chosen::Collector(id) => Some(*id),
            Chosen::All | Chosen::Keys(_) => None,
        };
        let (mut objects, mut panics) = (Vec::new(), Vec::new());
        if only.is_none_or(|only| only == CollectorId::REGISTERED) {
            self.registered.collect(purpose, host, &mut objects);
        }
        for (collector, id) in self.collectors.iter_mut().zip(1..) {
            if only.is_none_or(|only| only == CollectorId(id)) {
                let collected = guarded(
                    || format!("collector {id}"),
                    || collector.collect(purpose, host, &mut objects),
                );
                panics.extend(collected.err());
            }
        }
        if purpose == Purpose::Load && !panics.is_empty() {
            self.newcomers.look_again();
        }
        (objects, panics)
    }

    pub(crate) fn find(
        &mut self,
        purpose: Purpose,
        selection: &Selection<E>,
        stage: &Stage<'_, E>,
    ) -> Found<E> {
        let mut found = self.collect(purpose, selection, stage);
        if purpose == Purpose::Save {
            self.protect_waiting(&mut found, stage);
        }
        found
    }

    /// Notes the objects of a save that are owed a record, and fails those whose record waits
    /// because collecting for a load fails.
    fn protect_waiting(&mut self, found: &mut Found<E>, stage: &Stage<'_, E>) {
        let keys = found.objects.keys();
        let waiting: Vec<_> = keys
            .filter(|key| self.waiting.contains(*key) && self.loading(key).is_none())
            .cloned()
            .collect();
        if waiting.is_empty() {
            return;
        }
        let loadable = self.collect(Purpose::Load, &Selection::all_models(), stage);
        for key in waiting {
            if loadable.objects.contains_key(&key) {
                found.owed.insert(key);
            } else if let Some(obstacle) = loadable.obstacle(&key)
                && let Some((object, _)) = found.objects.remove(&key)
            {
                let reason = obstacle.cause.to_string();
                let culprit = Culprit::Object(object.entity());
                found.fail(key.as_str(), culprit, RuntimeError::NotLoaded { reason });
            }
        }
    }

    fn collect(
        &mut self,
        purpose: Purpose,
        selection: &Selection<E>,
        stage: &Stage<'_, E>,
    ) -> Found<E> {
        let mut found = Found {
            objects: BTreeMap::new(),
            failures: Vec::new(),
            culprits: Vec::new(),
            contested: BTreeSet::new(),
            owed: BTreeSet::new(),
        };
        let (objects, panics) = self.gather(purpose, selection, &stage.host);
        for cause in panics {
            found.fail("", Culprit::Collector, cause);
        }
        for object in objects {
            let culprit = Culprit::Object(object.entity());
            let (key, model_type) = match self.identify(&object, stage) {
                Ok(Some(identified)) => identified,
                Ok(None) => {
                    // State that is not lent now must get its record as soon as it is.
                    if purpose == Purpose::Load && !object.is_gone(&stage.host) {
                        self.newcomers.forget(&object);
                        self.newcomers.await_object(object);
                    }
                    continue;
                }
                Err(cause) => {
                    found.fail("", culprit, cause);
                    continue;
                }
            };
            match selection.covers(&key) {
                Ok(false) if selection.is_open() => continue,
                Ok(_) => {}
                Err(cause) => {
                    found.fail(key.as_str(), culprit, cause);
                    continue;
                }
            }
            match found.objects.entry(key) {
                Entry::Vacant(entry) => drop(entry.insert((object, model_type))),
                Entry::Occupied(entry) if entry.get().0 == object => {}
                Entry::Occupied(entry) => {
                    let key = entry.key().clone();
                    let cause = RuntimeError::DuplicateKey {
                        key: key.clone(),
                        first: entry.get().0.to_string(),
                        second: object.to_string(),
                    };
                    found.fail(key.as_str(), culprit, cause);
                    found.contested.insert(key);
                }
            }
        }
        found
            .objects
            .retain(|key, _| !found.contested.contains(key));
        found
    }

    /// `None` for an object that is gone.
    pub(crate) fn identify(
        &self,
        object: &Object<E>,
        stage: &Stage<'_, E>,
    ) -> Result<Option<(SaveKey, ModelType)>, RuntimeError> {
        guarded(|| object.to_string(), || self.key_and_type(object, stage))?
    }

    /// Whether the object's key would change if its entity turned out to be an actor.
    pub(crate) fn is_keyed_by_entity(
        &self,
        object: &Object<E>,
        host: &Host<'_, E>,
        world: &WorldState<E>,
    ) -> bool {
        let trust = guarded(String::new, || {
            object.read(host, |value| self.describe(object, value, world).trust())
        });
        matches!(trust, Ok(Ok(Some(KeyTrust::SpawnOrder))))
    }

    fn key_and_type(
        &self,
        object: &Object<E>,
        stage: &Stage<'_, E>,
    ) -> Result<Option<(SaveKey, ModelType)>, RuntimeError> {
        let (host, world, registry) = (&stage.host, stage.world, stage.registry);
        let no_model = || RuntimeError::NoModel {
            object: object.to_string(),
        };
        if let Some((key, model)) = object.detachment() {
            let factory = registry
                .models
                .iter()
                .position(|factory| *factory.schema.name == *model);
            return Ok(Some((
                key.clone(),
                ModelType::Factory(factory.ok_or_else(no_model)?),
            )));
        }
        let answers = object.read(host, |value| {
            (
                value.save_key(&self.describe(object, value, world)),
                value.as_byte_saveable().is_some(),
            )
        })?;
        let Some((key, saves_bytes)) = answers else {
            return Ok(None);
        };
        let last = |accepts: &dyn Fn(&ModelFactory<E>) -> bool| {
            registry
                .models
                .iter()
                .rposition(|factory| accepts(factory))
                .map(ModelType::Factory)
        };
        let model_type = last(&|factory| factory.accepts(object))
            .or(saves_bytes.then_some(ModelType::Bytes))
            .or_else(|| last(&|factory| factory.for_any_actor && object.entity().is_some()))
            .ok_or_else(no_model)?;
        let inherited = object.entity().and_then(|entity| self.spawned.get(&entity));
        let key = inherited
            .filter(|(own, _)| *own == model_type)
            .map(|(_, key)| key.clone())
            .or(key);
        Ok(Some((
            key.ok_or_else(|| RuntimeError::NoKey {
                object: object.to_string(),
            })?,
            model_type,
        )))
    }

    /// The object's description, completed with its actor.
    fn describe(
        &self,
        object: &Object<E>,
        value: &dyn Saveable,
        world: &WorldState<E>,
    ) -> ObjectDescription {
        let description = value.describe();
        let Some(entity) = object.entity().filter(|_| description.actor == Actor::None) else {
            return description;
        };
        description.with_actor(match (world.key(entity), world.id(entity)) {
            (Some(key), _) => Actor::placed(key.as_str()),
            // A persistent id is as stable as an authored name.
            (None, Some(id)) => Actor::placed(id.to_string()),
            (None, None) => Actor::spawned(format!("{entity:?}{UNSAVED}{}", self.run)),
        })
    }

    /// The descriptions of all objects that a save would collect, but for those that make their
    /// own key.
    pub(crate) fn descriptions(
        &mut self,
        host: &Host<'_, E>,
        world: &WorldState<E>,
    ) -> Result<Vec<ObjectDescription>, RuntimeError> {
        let (mut objects, mut panics) = self.gather(Purpose::Save, &Selection::all_models(), host);
        panics.pop().map_or(Ok(()), Err)?;
        let mut seen = foldhash::HashSet::default();
        objects.retain(|object| seen.insert(object.clone()));
        let described = objects.iter().map(|object| {
            let describe = |value: &dyn Saveable| {
                let description = self.describe(object, value, world);
                (value.save_key(&description) == description.key()).then_some(description)
            };
            Ok(guarded(|| object.to_string(), || object.read(host, describe))??.flatten())
        });
        described.filter_map(Result::transpose).collect()
    }
}
