//! Asking the collectors, and giving each object its key and its type of model.

use std::collections::{BTreeMap, BTreeSet, btree_map::Entry};

use savestone_serial::{Actor, ObjectDescription, SaveKey};

use super::{
    CollectorId, Object, Purpose, Saveable, Selection,
    collector::Chosen,
    table::{ModelType, Models, Stage},
};
use crate::{
    Engine, FailureKind, Host, ModelFailure, RecordType, Registry, RuntimeError, error::guarded,
    world::WorldState,
};

/// The objects that a selection stands for.
pub(crate) struct Found<E: Engine> {
    pub(crate) objects: BTreeMap<SaveKey, (Object<E>, ModelType)>,
    pub(crate) failures: Vec<ModelFailure>,
    /// For each failure, the entity of its object.
    culprits: Vec<Option<E::Entity>>,
    /// Keys that several objects have. None of those is among `objects`.
    pub(crate) contested: BTreeSet<SaveKey>,
}

impl<E: Engine> Found<E> {
    /// Narrows it to the objects of some entities.
    pub(crate) fn keep_only(&mut self, keep: impl Fn(E::Entity) -> bool) {
        self.objects
            .retain(|_, (object, _)| object.entity().is_some_and(&keep));
        let mut culprits = std::mem::take(&mut self.culprits).into_iter();
        self.failures
            .retain(|_| culprits.next().flatten().is_some_and(&keep));
    }
}

impl<E: Engine> Models<E> {
    fn gather(
        &mut self,
        purpose: Purpose,
        selection: &Selection<E>,
        host: &Host<'_, E>,
    ) -> Result<Vec<Object<E>>, RuntimeError> {
        let only = match &selection.0 {
            Chosen::Objects(objects) => return Ok(objects.clone()),
            Chosen::Collector(id) => Some(*id),
            Chosen::All | Chosen::Keys(_) => None,
        };
        let mut objects = Vec::new();
        if only.is_none_or(|only| only == CollectorId::REGISTERED) {
            self.registered.collect(purpose, host, &mut objects);
        }
        for (collector, id) in self.collectors.iter_mut().zip(1..) {
            if only.is_none_or(|only| only == CollectorId(id)) {
                guarded(
                    || format!("collector {id}"),
                    || collector.collect(purpose, host, &mut objects),
                )?;
            }
        }
        Ok(objects)
    }

    pub(crate) fn find(
        &mut self,
        purpose: Purpose,
        selection: &Selection<E>,
        stage: &Stage<'_, E>,
    ) -> Found<E> {
        let (host, world, registry) = (&stage.host, stage.world, stage.registry);
        let mut found = Found {
            objects: BTreeMap::new(),
            failures: Vec::new(),
            culprits: Vec::new(),
            contested: BTreeSet::new(),
        };
        let mut fail = |key: &str, entity, cause| {
            found.culprits.push(entity);
            found.failures.push(ModelFailure::new(
                RecordType::Collected,
                key,
                FailureKind::Collection,
                cause,
            ));
        };
        let objects = self
            .gather(purpose, selection, host)
            .unwrap_or_else(|cause| {
                fail("", None, cause);
                Vec::new()
            });
        for object in objects {
            let identified = guarded(
                || object.to_string(),
                || self.identify(&object, host, world, registry),
            );
            let (key, model_type) = match identified.flatten() {
                Ok(Some(identified)) => identified,
                Ok(None) => continue,
                Err(cause) => {
                    fail("", object.entity(), cause);
                    continue;
                }
            };
            if matches!(selection.0, Chosen::Keys(_)) && !selection.covers(&key) {
                continue;
            }
            match found.objects.entry(key) {
                Entry::Vacant(entry) => drop(entry.insert((object, model_type))),
                Entry::Occupied(entry) if entry.get().0 == object => {}
                Entry::Occupied(entry) => {
                    let cause = RuntimeError::DuplicateKey {
                        key: entry.key().clone(),
                        first: entry.get().0.to_string(),
                        second: object.to_string(),
                    };
                    fail(entry.key().as_str(), object.entity(), cause);
                    found.contested.insert(entry.key().clone());
                }
            }
        }
        found
            .objects
            .retain(|key, _| !found.contested.contains(key));
        found
    }

    /// `None` for an object that is gone.
    fn identify(
        &self,
        object: &Object<E>,
        host: &Host<'_, E>,
        world: &WorldState<E>,
        registry: &Registry<E>,
    ) -> Result<Option<(SaveKey, ModelType)>, RuntimeError> {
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
        let last = |accepts: &dyn Fn(&super::ModelFactory<E>) -> bool| {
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
            (None, None) => Actor::spawned(format!("{entity:?}@{}", self.run)),
        })
    }

    /// The descriptions of all objects that a save would collect.
    pub(crate) fn descriptions(
        &mut self,
        host: &Host<'_, E>,
        world: &WorldState<E>,
    ) -> Result<Vec<ObjectDescription>, RuntimeError> {
        let mut objects = self.gather(Purpose::Save, &Selection::all_models(), host)?;
        let mut seen = foldhash::HashSet::default();
        objects.retain(|object| seen.insert(object.clone()));
        let described = objects
            .iter()
            .map(|object| object.read(host, |value| self.describe(object, value, world)));
        described.filter_map(Result::transpose).collect()
    }
}
