//! Takes models through the hooks of a save.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    time::Duration,
};

use savestone_format::{ObjectRecord, Record};
use savestone_serial::{Code, ImportReport, SaveKey};

use crate::{
    Engine, FailureKind, Object, Progress, Purpose, RuntimeError, limits,
    model::{
        Failure, Found, ModelType, Models, Stage, check_byte_version, decode_state, in_hook, poll,
    },
    schema::check_key,
};

pub(crate) struct Saver<E: Engine> {
    /// The keys of the objects that were last collected.
    pub(super) keys: BTreeSet<SaveKey>,
    /// The objects that have been taken on.
    objects: BTreeMap<SaveKey, Object<E>>,
    todo: VecDeque<(SaveKey, Object<E>, ModelType)>,
    unready: Vec<(SaveKey, Duration)>,
    ready: BTreeSet<SaveKey>,
}

impl<E: Engine> Saver<E> {
    pub(crate) fn new() -> Self {
        Self {
            keys: BTreeSet::new(),
            objects: BTreeMap::new(),
            todo: VecDeque::new(),
            unready: Vec::new(),
            ready: BTreeSet::new(),
        }
    }

    pub(crate) fn progress(&self) -> Progress {
        Progress {
            done: self.keys.len() - self.todo.len() - self.unready.len(),
            total: self.keys.len(),
        }
    }

    /// Makes `found` the objects of this save. A later call needs all models to be ready.
    pub(crate) fn add(
        &mut self,
        found: Found<E>,
        models: &mut Models<E>,
        stage: &mut Stage<'_, E>,
    ) {
        let failed = &mut stage.report.failed;
        failed.retain(|failure| failure.kind != FailureKind::Collection);
        failed.extend(found.failures);
        (stage.report.collected, stage.report.deferred) = (found.objects.len(), 0);
        self.keys = found.objects.keys().cloned().collect();
        let (mut before, mut ready) = (
            std::mem::take(&mut self.objects),
            std::mem::take(&mut self.ready),
        );

        for (key, (object, model_type)) in found.objects {
            // An object that has yet to be given its record must not overwrite it.
            if models.loading(&key).is_some() || found.owed.contains(&key) {
                stage.report.deferred += 1;
                continue;
            }
            let is_same = before.remove(&key).is_some_and(|before| before == object);
            match ready.take(&key) {
                // It has failed.
                None if is_same => {}
                Some(key) if is_same && models.is_cached(&key) => drop(self.ready.insert(key)),
                _ => self
                    .todo
                    .push_back((key.clone(), object.clone(), model_type)),
            }
            self.objects.insert(key, object);
        }
    }

    /// Asks again the models that were ready on an earlier tick, since the game has run on.
    pub(crate) fn ask_again(
        &mut self,
        may_wait: bool,
        models: &mut Models<E>,
        stage: &mut Stage<'_, E>,
    ) {
        let now = stage.budget.settings.clock.now();
        for key in std::mem::take(&mut self.ready) {
            let ready = match poll(models, stage, (&key, now), Purpose::Save) {
                Ok(false) if !may_wait => Err((FailureKind::TimedOut, RuntimeError::Unsettled)),
                ready => ready,
            };
            self.settle(key, now, ready, models, stage);
        }
    }

    pub(crate) fn cancel(&mut self, models: &mut Models<E>) {
        for (key, _) in self.unready.drain(..) {
            models.abandon(&key);
        }
    }

    /// Begins and polls models as time allows, and says whether all are ready.
    pub(crate) fn advance(&mut self, models: &mut Models<E>, stage: &mut Stage<'_, E>) -> bool {
        for (key, since) in std::mem::take(&mut self.unready) {
            let is_unchanged = models.loading(&key).is_none()
                && models
                    .object(&key)
                    .is_some_and(|object| object.is_alive(&stage.host));
            if is_unchanged {
                let ready = poll(models, stage, (&key, since), Purpose::Save);
                self.settle(key, since, ready, models, stage);
            } else {
                // The last collection takes it on afresh, if it is still there.
                self.objects.remove(&key);
            }
        }
        let mut begun = 0;
        while let Some((key, object, model_type)) = self.todo.pop_front() {
            let is_owed = models.loading(&key).is_some();
            if is_owed || !object.is_alive(&stage.host) {
                self.objects.remove(&key);
            } else {
                let since = stage.budget.settings.clock.now();
                let ready = begin(&key, object, model_type, models, stage)
                    .and_then(|()| poll(models, stage, (&key, since), Purpose::Save));
                self.settle(key, since, ready, models, stage);
            }
            begun += 1;
            if stage.budget.is_spent_after(begun) {
                break;
            }
        }
        self.todo.is_empty() && self.unready.is_empty()
    }

    fn settle(
        &mut self,
        key: SaveKey,
        since: Duration,
        ready: Result<bool, Failure>,
        models: &mut Models<E>,
        stage: &mut Stage<'_, E>,
    ) {
        match ready {
            Ok(true) => drop(self.ready.insert(key)),
            Ok(false) => self.unready.push((key, since)),
            Err((kind, cause)) => {
                models.abandon(&key);
                stage.fail(&key, kind, cause);
            }
        }
    }

    /// Writes the record of every model that is ready, all in this tick.
    pub(crate) fn capture(&mut self, models: &mut Models<E>, stage: &mut Stage<'_, E>) {
        for (key, _) in self.unready.drain(..) {
            models.abandon(&key);
            let text = "appeared during the save and was not ready, so its previous record is kept";
            stage
                .report
                .notes
                .add_skipped(Code::NOT_READY, key.as_str(), text);
        }
        for key in std::mem::take(&mut self.ready) {
            if !models
                .object(&key)
                .is_some_and(|object| object.is_alive(&stage.host))
            {
                continue;
            }
            match write_record(&key, models, stage) {
                Ok(()) => stage.report.processed += 1,
                Err(cause) => stage.fail(&key, FailureKind::Hook, cause),
            }
        }
    }
}

fn begin<E: Engine>(
    key: &SaveKey,
    object: Object<E>,
    model_type: ModelType,
    models: &mut Models<E>,
    stage: &mut Stage<'_, E>,
) -> Result<(), Failure> {
    let mut state = None;
    if let Some(stored) = models.records.get(key).filter(|stored| {
        // A cached model may have been kept when the records were swapped.
        !models.is_cached(key) || !is_current(key, &stored.record, &object, stage)
    }) {
        let record = &stored.record;
        let decoded = check_byte_version(key, record, &object, &stage.host)
            .and_then(|()| decode_state(key, record, stage.registry, &mut ImportReport::new()));
        match decoded {
            Err(cause) if cause.is_too_new() => return Err((FailureKind::Record, cause)),
            Ok(Some(decoded)) if ModelType::of(record, stage.registry) == Some(model_type) => {
                state = Some(decoded)
            }
            Ok(Some(_)) => {}
            Ok(None) | Err(_) => {
                let text = format!(
                    "replaces a {:?} record that could not be read",
                    record.type_name
                );
                stage
                    .report
                    .notes
                    .add_warning(Code::CORRUPT, key.as_str(), text);
                models.refused.remove(key);
            }
        }
    }
    let is_new = models
        .bind(key, model_type, Some(object), stage.registry)
        .map_err(in_hook)?;
    let begun = models.call(key, stage, |model, context| {
        match &state {
            Some(state) => model.init_from_record(state, context),
            None if is_new => model.hooks().init_new(context),
            None => {}
        }
        model.hooks().pre_save(context)
    });
    begun.map_err(in_hook)
}

/// Whether the record is of a version that this build writes.
fn is_current<E: Engine>(
    key: &SaveKey,
    record: &Record,
    object: &Object<E>,
    stage: &Stage<'_, E>,
) -> bool {
    match stage.registry.find(&record.type_name) {
        Some((_, schema)) => record.version <= schema.version,
        None => check_byte_version(key, record, object, &stage.host).is_ok(),
    }
}

fn write_record<E: Engine>(
    key: &SaveKey,
    models: &mut Models<E>,
    stage: &mut Stage<'_, E>,
) -> Result<(), RuntimeError> {
    let migrations = &stage.registry.migrations;
    let limits = stage.budget.settings.file.limits;
    let record = models.call(key, stage, |model, context| {
        let record = model.capture(context, migrations)?.map(|record| {
            let mut object = ObjectRecord::new(record);
            object.load_priority = model.hooks().load_priority(context);
            object.persistent = model.hooks().is_persistent(context);
            object.owner = context
                .entity()
                .and_then(|entity| context.persistent_id(entity));
            object
        });
        model.hooks().post_save(context);
        Ok(record)
    })?;
    if let Some(object) = record.as_ref().filter(|object| object.persistent) {
        check_key(key, migrations, &limits)?;
        limits::check_record(&object.record, &limits)?;
    }
    models.waiting.remove(key);
    if models.refused.remove(key) {
        let text = "replaces a record that failed to load";
        stage
            .report
            .notes
            .add_warning(Code::NOT_LOADED, key.as_str(), text);
    }
    match record {
        Some(record) => models.records.insert(key.clone(), record),
        None => models.records.remove(key),
    };
    Ok(())
}
