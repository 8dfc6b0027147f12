//! Takes models through the hooks of a save.

use std::{
    collections::{BTreeSet, VecDeque},
    time::Duration,
};

use savestone_format::ObjectRecord;
use savestone_serial::{Code, ImportReport, SaveKey};

use super::readiness::{Failure, in_hook, poll};
use crate::{
    Engine, FailureKind, Object, Progress, Purpose, RuntimeError, Selection,
    model::{Found, ModelType, Models, Stage, check_byte_version, decode_state},
};

pub(crate) struct Saver<E: Engine> {
    /// Every key that has been taken on.
    pub(super) keys: BTreeSet<SaveKey>,
    todo: VecDeque<(SaveKey, Object<E>, ModelType)>,
    unready: Vec<(SaveKey, Duration)>,
    ready: BTreeSet<SaveKey>,
}

impl<E: Engine> Saver<E> {
    pub(crate) fn new() -> Self {
        Self {
            keys: BTreeSet::new(),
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

    /// Takes on the objects that it does not have yet.
    pub(crate) fn add(
        &mut self,
        found: Found<E>,
        models: &mut Models<E>,
        stage: &mut Stage<'_, E>,
    ) {
        let known = |failure: &crate::ModelFailure| {
            stage
                .report
                .failed
                .iter()
                .any(|known| known.to_string() == failure.to_string())
        };
        let failures: Vec<_> = found
            .failures
            .into_iter()
            .filter(|failure| !known(failure))
            .collect();
        stage.report.failed.extend(failures);

        // An object that has yet to be given its record must not overwrite it.
        let mut loadable = None;
        for (key, (object, model_type)) in found.objects {
            if !self.keys.insert(key.clone()) {
                models.rebind(&key, object);
                continue;
            }
            stage.report.collected += 1;
            if models.waiting.contains(&key) {
                let loadable = loadable.get_or_insert_with(|| {
                    models.find(Purpose::Load, &Selection::all_models(), stage)
                });
                if loadable.objects.contains_key(&key) {
                    stage.report.deferred += 1;
                    continue;
                }
            }
            self.todo.push_back((key, object, model_type));
        }
    }

    /// Begins and polls models as time allows, and says whether all are ready.
    pub(crate) fn advance(&mut self, models: &mut Models<E>, stage: &mut Stage<'_, E>) -> bool {
        for (key, since) in std::mem::take(&mut self.unready) {
            let ready = poll(models, stage, (&key, since), Purpose::Save);
            self.settle(key, since, ready, stage);
        }
        let mut begun = 0;
        while let Some((key, object, model_type)) = self.todo.pop_front() {
            if object.is_alive(&stage.host) {
                let since = stage.budget.settings.clock.now();
                let ready = begin(&key, object, model_type, models, stage)
                    .and_then(|()| poll(models, stage, (&key, since), Purpose::Save));
                self.settle(key, since, ready, stage);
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
        stage: &mut Stage<'_, E>,
    ) {
        match ready {
            Ok(true) => drop(self.ready.insert(key)),
            Ok(false) => self.unready.push((key, since)),
            // Its region was unloaded meanwhile, which saved it.
            Err((_, RuntimeError::Cancelled)) => {}
            Err((kind, cause)) => stage.fail(&key, kind, cause),
        }
    }

    /// Writes the record of every model that is ready, all in this tick.
    pub(crate) fn capture(&mut self, models: &mut Models<E>, stage: &mut Stage<'_, E>) {
        for (key, _) in self.unready.drain(..) {
            let text = "appeared during the save and was not ready, so its previous record is kept";
            stage
                .report
                .notes
                .add_skipped(Code::new("NotReady"), key.as_str(), text);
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
    if let Some(stored) = models.records.get(key).filter(|_| !models.is_cached(key)) {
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

fn write_record<E: Engine>(
    key: &SaveKey,
    models: &mut Models<E>,
    stage: &mut Stage<'_, E>,
) -> Result<(), RuntimeError> {
    let migrations = &stage.registry.migrations;
    let record = models.call(key, stage, |model, context| {
        let record = model
            .capture(context, migrations)?
            .map(|record| ObjectRecord {
                record,
                load_priority: model.hooks().load_priority(context),
                persistent: model.hooks().is_persistent(context),
                owner: context
                    .entity()
                    .and_then(|entity| context.persistent_id(entity)),
            });
        model.hooks().post_save(context);
        Ok(record)
    })?;
    models.waiting.remove(key);
    match record {
        Some(record) => models.records.insert(key.clone(), record),
        None => models.records.remove(key),
    };
    Ok(())
}
