//! The records of models, and the cached models that work on them.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use savestone_format::{ObjectRecord, PlaythroughId, Record};
use savestone_serial::{BoxError, ImportReport, SaveKey};

use super::{
    bytes::{ByteModel, is_byte_record},
    collector::Collector,
    context::{ModelContext, ReadySignal},
    factory::Instance,
    finding::is_of_unsaved_entity,
    newcomers::Newcomers,
    object::Object,
    register::Registered,
};
use crate::{
    Engine, FailureKind, Host, ModelFailure, ProcessReport, RecordType, Registry, RuntimeError,
    error::guarded, registry::Kind, schema::Decoded, settings::Budget, world::WorldState,
};

/// Which kind of model an object or a record has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ModelType {
    Bytes,
    /// A place in the registry's list of factories.
    Factory(usize),
}

impl ModelType {
    pub(crate) fn of<E: Engine>(record: &Record, registry: &Registry<E>) -> Option<Self> {
        match registry.find(&record.type_name) {
            Some((Kind::Model(factory), _)) => Some(Self::Factory(factory)),
            _ => is_byte_record(record).then_some(Self::Bytes),
        }
    }
}

/// The state in a record, or `None` if its model type is unknown.
pub(crate) fn decode_state<E: Engine>(
    key: &SaveKey,
    record: &Record,
    registry: &Registry<E>,
    report: &mut ImportReport,
) -> Result<Option<Decoded>, RuntimeError> {
    Ok(match ModelType::of(record, registry) {
        None => None,
        Some(ModelType::Bytes) => Some(Box::new(record.bytes.clone())),
        Some(ModelType::Factory(factory)) => {
            let name = |_| format!("the record {:?}", key.as_str());
            Some(registry.models[factory].schema.decode(
                &registry.migrations,
                record.into(),
                1,
                report,
                &name,
            )?)
        }
    })
}

/// What a process lends to the models during one tick.
pub(crate) struct Stage<'a, E: Engine> {
    pub(crate) host: Host<'a, E>,
    pub(crate) world: &'a WorldState<E>,
    pub(crate) registry: &'a Registry<E>,
    pub(crate) budget: &'a Budget,
    pub(crate) report: &'a mut ProcessReport,
}

impl<E: Engine> Stage<'_, E> {
    pub(crate) fn fail(&mut self, key: &SaveKey, kind: FailureKind, cause: RuntimeError) {
        self.report.failed.push(ModelFailure::new(
            RecordType::Collected,
            key.as_str(),
            kind,
            cause,
        ));
    }
}

/// Stands for one attempt to apply a record. A later attempt makes it void.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Ticket(u64);

pub(super) struct Cached<E: Engine> {
    pub(super) model_type: ModelType,
    instance: Box<dyn Instance<E>>,
    pub(super) object: Option<Object<E>>,
    signal: Option<ReadySignal>,
}

pub(crate) struct Models<E: Engine> {
    pub(crate) records: BTreeMap<SaveKey, ObjectRecord>,
    /// Records that have not been applied to an object yet. A save never replaces one of them.
    pub(crate) waiting: BTreeSet<SaveKey>,
    /// Records that failed to load into their object. A save replaces them, with a warning.
    pub(crate) refused: BTreeSet<SaveKey>,
    /// Records that are being applied, so that none is applied twice.
    loading: HashMap<SaveKey, Ticket>,
    tickets: u64,
    pub(crate) newcomers: Newcomers<E>,
    pub(crate) registered: Registered<E>,
    pub(crate) collectors: Vec<Box<dyn Collector<E>>>,
    pub(super) cache: HashMap<SaveKey, Cached<E>>,
    /// The keys of entities that models spawned for their records.
    pub(super) spawned: HashMap<E::Entity, (ModelType, SaveKey)>,
    /// Goes into the names of unsaved entities, so that one never matches a record of another run.
    pub(super) run: PlaythroughId,
}

impl<E: Engine> Models<E> {
    pub(crate) fn new() -> Self {
        Self {
            records: BTreeMap::new(),
            waiting: BTreeSet::new(),
            refused: BTreeSet::new(),
            loading: HashMap::default(),
            tickets: 0,
            newcomers: Newcomers::knowing(std::iter::empty()),
            registered: Registered::new(),
            collectors: Vec::new(),
            cache: HashMap::default(),
            spawned: HashMap::default(),
            run: PlaythroughId::random(),
        }
    }

    pub(crate) fn is_cached(&self, key: &SaveKey) -> bool {
        self.cache.contains_key(key)
    }

    /// Takes the records of another save. `keep` is told whether a cached model has one of them.
    pub(crate) fn replace_records(
        &mut self,
        records: BTreeMap<SaveKey, ObjectRecord>,
        keep: impl Fn(bool) -> bool,
    ) {
        self.records = records;
        self.waiting.clear();
        self.refused.clear();
        self.loading.clear();
        self.retain_models(keep);
    }

    /// Drops cached models, which runs the game's code. `keep` is told whether one has a record.
    pub(crate) fn retain_models(&mut self, keep: impl Fn(bool) -> bool) {
        self.cache
            .retain(|key, _| keep(self.records.contains_key(key)));
    }

    pub(crate) fn begin_loading(&mut self, key: &SaveKey) -> Ticket {
        self.tickets += 1;
        self.loading.insert(key.clone(), Ticket(self.tickets));
        Ticket(self.tickets)
    }

    /// The attempt that is applying this record now.
    pub(crate) fn loading(&self, key: &SaveKey) -> Option<Ticket> {
        self.loading.get(key).copied()
    }

    pub(crate) fn end_loading(&mut self, key: &SaveKey) {
        self.loading.remove(key);
    }

    /// Lets the asynchronous work of a model know that it can stop.
    pub(crate) fn abandon(&mut self, key: &SaveKey) {
        if let Some(cached) = self.cache.get_mut(key) {
            cached.instance.abandon();
        }
    }

    pub(crate) fn forget(&mut self, key: &SaveKey) {
        self.loading.remove(key);
        self.cache.remove(key);
    }

    /// Gives the model of `key` its object, and says whether the model had to be made.
    pub(crate) fn bind(
        &mut self,
        key: &SaveKey,
        model_type: ModelType,
        object: Option<Object<E>>,
        registry: &Registry<E>,
    ) -> Result<bool, RuntimeError> {
        if let Some(cached) = self
            .cache
            .get_mut(key)
            .filter(|cached| cached.model_type == model_type)
        {
            (cached.object, cached.signal) = (object, None);
            return Ok(false);
        }
        let instance = guarded(
            || name(key),
            || match model_type {
                ModelType::Bytes => Box::new(ByteModel::default()),
                ModelType::Factory(factory) => registry.models[factory].make(),
            },
        )?;
        let cached = Cached {
            model_type,
            instance,
            object,
            signal: None,
        };
        self.cache.insert(key.clone(), cached);
        Ok(true)
    }

    /// Follows a key to the object that has it now.
    pub(crate) fn rebind(&mut self, key: &SaveKey, object: Object<E>) {
        if let Some(cached) = self.cache.get_mut(key) {
            cached.object = Some(object);
        }
    }

    /// Runs hooks of a cached model. Their errors and panics name it.
    pub(crate) fn call<R>(
        &mut self,
        key: &SaveKey,
        stage: &mut Stage<'_, E>,
        hooks: impl FnOnce(&mut dyn Instance<E>, &mut ModelContext<'_, E>) -> Result<R, BoxError>,
    ) -> Result<R, RuntimeError> {
        // The game has swapped the save game, and the models with it, under a running process.
        let cached = self.cache.get_mut(key).ok_or(RuntimeError::Cancelled)?;
        let stored = self.records.get(key);
        let mut notes = ImportReport::new();
        let mut context = ModelContext {
            host: stage.host.reborrow(),
            world: stage.world,
            key,
            object: &mut cached.object,
            signal: &mut cached.signal,
            report: &mut notes,
            stored_priority: stored.map(|record| record.load_priority),
            stored_owner: stored.and_then(|record| record.owner),
        };
        let result = guarded(|| name(key), || hooks(&mut *cached.instance, &mut context));
        if notes != ImportReport::new() {
            stage.report.notes.append(&notes, &format!("{key}/"));
        }
        result?.map_err(|error| match error.downcast::<RuntimeError>() {
            Ok(own) => *own,
            Err(source) => RuntimeError::Callback {
                callback: "its hook".to_owned(),
                source,
            },
        })
    }

    pub(crate) fn was_signalled(&self, key: &SaveKey) -> bool {
        self.cache
            .get(key)
            .and_then(|cached| cached.signal.as_ref())
            .is_some_and(ReadySignal::is_sent)
    }

    pub(crate) fn object(&self, key: &SaveKey) -> Option<&Object<E>> {
        self.cache.get(key)?.object.as_ref()
    }

    /// Lets an entity that a model has spawned keep the key of its record.
    pub(crate) fn remember_spawned(&mut self, key: &SaveKey) {
        if let Some(cached) = self.cache.get(key)
            && let Some(entity) = cached.object.as_ref().and_then(Object::entity)
        {
            self.spawned
                .insert(entity, (cached.model_type, key.clone()));
        }
    }

    /// Makes the records of unloaded actors wait for their return. `saved` are those just written.
    pub(crate) fn set_aside(&mut self, saved: Vec<SaveKey>, world: &WorldState<E>) {
        let is_gone = |record: &ObjectRecord| {
            record
                .owner
                .is_some_and(|owner| world.entity(owner).is_none())
        };
        let gone = self
            .records
            .iter()
            .filter(|(_, record)| is_gone(record))
            .map(|(key, _)| key.clone());
        let keys: Vec<_> = gone.chain(saved).collect();
        for key in keys.iter().filter(|key| self.records.contains_key(*key)) {
            self.loading.remove(key);
            self.waiting.insert(key.clone());
        }
        // Last, since a model's `Drop` may panic.
        keys.iter().for_each(|key| self.forget(key));
    }

    /// Deletes the records of destroyed actors, and the models whose objects are gone.
    pub(crate) fn sweep(&mut self, host: &Host<'_, E>, world: &WorldState<E>) {
        self.records
            .retain(|_, record| record.owner.is_none_or(|owner| world.exists(owner)));
        self.spawned
            .retain(|&entity, _| E::contains(host.world(), entity));
        for key in self.cache.keys().cloned().collect::<Vec<_>>() {
            self.release_if_gone(&key, host);
        }
        self.waiting.retain(|key| self.records.contains_key(key));
        self.refused.retain(|key| self.records.contains_key(key));
    }

    /// Lets go of the objects of entities, since their handles are about to repeat.
    pub(crate) fn forget_entities(&mut self) {
        self.spawned.clear();
        self.registered.remove_entities();
        self.newcomers.look_again();
        // The record of an actor follows its id.
        let keys = self.cache.keys().filter(|key| {
            self.object(key).and_then(Object::entity).is_some()
                && self
                    .records
                    .get(*key)
                    .is_none_or(|record| record.owner.is_none())
        });
        for key in keys.cloned().collect::<Vec<_>>() {
            self.release(&key);
        }
    }

    pub(super) fn release_if_gone(&mut self, key: &SaveKey, host: &Host<'_, E>) {
        if self.object(key).is_some_and(|object| object.is_gone(host)) {
            self.release(key);
        }
    }

    /// The object of this model is gone, so its record waits for the next one, or goes with it.
    fn release(&mut self, key: &SaveKey) {
        let Some(Cached {
            object: Some(object),
            instance,
            ..
        }) = self.cache.get_mut(key)
        else {
            return;
        };
        self.newcomers.forget(object);
        let outlives = guarded(String::new, || instance.hooks().outlives_object()).unwrap_or(true);
        if outlives && !is_of_unsaved_entity(key) && self.records.contains_key(key) {
            self.waiting.insert(key.clone());
        } else if !self.waiting.contains(key) {
            self.records.remove(key);
        }
        self.forget(key);
    }
}

fn name(key: &SaveKey) -> String {
    format!("the model of {:?}", key.as_str())
}
