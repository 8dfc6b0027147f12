//! Takes models through the hooks of a save.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    time::Duration,
};

use derive_where::derive_where;
use savestone_format::{ObjectRecord, Record};
use savestone_serial::{Code, ImportReport, SaveKey};

use crate::{
    Engine, FailureKind, Object, Progress, Purpose, RuntimeError, limits,
    model::{
        Failure, Found, ModelCache, ModelTick, ModelType, check_byte_version, decode_state,
        in_hook, poll,
    },
    schema::check_key,
};

#[derive_where(Default)]
pub(crate) struct Saver<E: Engine> {
    /// The keys of the objects that were last collected.
    pub(super) keys: BTreeSet<SaveKey>,
    /// Those of the objects that this save writes.
    objects: BTreeMap<SaveKey, Object<E>>,
    todo: VecDeque<(SaveKey, Object<E>, ModelType)>,
    unready: Vec<(SaveKey, Duration)>,
    ready: BTreeSet<SaveKey>,
}

impl<E: Engine> Saver<E> {
    pub(crate) fn progress(&self) -> Progress {
        Progress {
            done: self.keys.len() - self.todo.len() - self.unready.len(),
            total: self.keys.len(),
        }
    }

    /// Makes `found` the objects of this save. It may be called again once all models are ready.
    pub(crate) fn add(&mut self, found: Found<E>, tick: &mut ModelTick<'_, E>) {
        let failed = &mut tick.report.failed;
        failed.retain(|failure| failure.kind != FailureKind::Collection);
        failed.extend(found.failures);
        (tick.report.collected, tick.report.deferred) = (found.objects.len(), 0);
        self.keys = found.objects.keys().cloned().collect();
        let (mut before, mut ready) = (
            std::mem::take(&mut self.objects),
            std::mem::take(&mut self.ready),
        );

        for (key, (object, model_type)) in found.objects {
            // An object that has yet to be given its record must not overwrite it.
            if tick.records.attempt(&key).is_some() || found.owed.contains(&key) {
                tick.report.deferred += 1;
                continue;
            }
            let is_same = before.remove(&key).is_some_and(|before| before == object);
            match ready.take(&key) {
                // It failed earlier in this save, and is not tried again.
                None if is_same => {}
                Some(key) if is_same && tick.cache.contains(&key) => drop(self.ready.insert(key)),
                _ => self
                    .todo
                    .push_back((key.clone(), object.clone(), model_type)),
            }
            self.objects.insert(key, object);
        }
    }

    /// Asks again the models that were ready on an earlier tick, since the game has run on.
    pub(crate) fn ask_again(&mut self, may_wait: bool, tick: &mut ModelTick<'_, E>) {
        let now = tick.budget.settings.clock.now();
        for key in std::mem::take(&mut self.ready) {
            let ready = match poll(tick, &key, now, Purpose::Save) {
                Ok(false) if !may_wait => Err((FailureKind::TimedOut, RuntimeError::Unsettled)),
                ready => ready,
            };
            self.note_readiness(key, now, ready, tick);
        }
    }

    pub(crate) fn cancel(&mut self, cache: &mut ModelCache<E>) {
        for (key, _) in self.unready.drain(..) {
            cache.abandon(&key);
        }
    }

    /// Begins and polls models as time allows, and says whether all are ready.
    pub(crate) fn advance(&mut self, tick: &mut ModelTick<'_, E>) -> bool {
        for (key, since) in std::mem::take(&mut self.unready) {
            let is_unchanged = tick.records.attempt(&key).is_none() && tick.has_live_object(&key);
            if is_unchanged {
                let ready = poll(tick, &key, since, Purpose::Save);
                self.note_readiness(key, since, ready, tick);
            } else {
                // The save collects again before it captures, and adds the object anew if it is there.
                self.objects.remove(&key);
            }
        }
        let mut begun = 0;
        while let Some((key, object, model_type)) = self.todo.pop_front() {
            let is_owed = tick.records.attempt(&key).is_some();
            if is_owed || !object.is_alive(&tick.host) {
                self.objects.remove(&key);
            } else {
                let since = tick.budget.settings.clock.now();
                let ready = begin(&key, object, model_type, tick)
                    .and_then(|()| poll(tick, &key, since, Purpose::Save));
                self.note_readiness(key, since, ready, tick);
            }
            begun += 1;
            if tick.budget.is_spent_after(begun) {
                break;
            }
        }
        self.todo.is_empty() && self.unready.is_empty()
    }

    fn note_readiness(
        &mut self,
        key: SaveKey,
        since: Duration,
        ready: Result<bool, Failure>,
        tick: &mut ModelTick<'_, E>,
    ) {
        match ready {
            Ok(true) => drop(self.ready.insert(key)),
            Ok(false) => self.unready.push((key, since)),
            Err((kind, cause)) => {
                tick.cache.abandon(&key);
                tick.fail(&key, kind, cause);
            }
        }
    }

    /// Writes the record of every model that is ready, all in this tick.
    pub(crate) fn capture(&mut self, tick: &mut ModelTick<'_, E>) {
        for (key, _) in self.unready.drain(..) {
            tick.cache.abandon(&key);
            let text = "appeared during the save and was not ready, so its previous record is kept";
            tick.report
                .notes
                .add_skipped(Code::NOT_READY, key.as_str(), text);
        }
        for key in std::mem::take(&mut self.ready) {
            if !tick.has_live_object(&key) {
                continue;
            }
            match write_record(&key, tick) {
                Ok(()) => tick.report.processed += 1,
                Err(cause) => tick.fail(&key, FailureKind::Hook, cause),
            }
        }
    }
}

fn begin<E: Engine>(
    key: &SaveKey,
    object: Object<E>,
    model_type: ModelType,
    tick: &mut ModelTick<'_, E>,
) -> Result<(), Failure> {
    let mut state = None;
    if let Some(stored) = tick.records.get(key).filter(|stored| {
        // `set_save_game` can give a cached model a record from a newer build.
        !tick.cache.contains(key) || !is_current(key, &stored.record, &object, tick)
    }) {
        let record = &stored.record;
        let decoded = check_byte_version(key, record, &object, &tick.host)
            .and_then(|()| decode_state(key, record, tick.table, &mut ImportReport::new()));
        match decoded {
            Err(cause) if cause.is_too_new() => return Err((FailureKind::Record, cause)),
            Ok(Some(decoded)) if ModelType::of(record, tick.table) == Some(model_type) => {
                state = Some(decoded)
            }
            Ok(Some(_)) => {}
            Ok(None) | Err(_) => {
                let text = format!(
                    "replaces a {:?} record that could not be read",
                    record.type_name
                );
                tick.report
                    .notes
                    .add_warning(Code::CORRUPT, key.as_str(), text);
                tick.records.take_refusal(key);
            }
        }
    }
    let is_new = tick
        .cache
        .bind(key, model_type, Some(object), tick.types)
        .map_err(in_hook)?;
    let begun = tick.call(key, |model, context| {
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
    tick: &ModelTick<'_, E>,
) -> bool {
    match tick.table.find(&record.type_name) {
        Some((_, schema)) => record.version <= schema.version,
        None => check_byte_version(key, record, object, &tick.host).is_ok(),
    }
}

fn write_record<E: Engine>(key: &SaveKey, tick: &mut ModelTick<'_, E>) -> Result<(), RuntimeError> {
    let migrations = tick.table.migrations();
    let limits = tick.budget.settings.file.limits;
    let record = tick.call(key, |model, context| {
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
    tick.records.stop_waiting(key);
    if tick.records.take_refusal(key) {
        let text = "replaces a record that failed to load";
        tick.report
            .notes
            .add_warning(Code::NOT_LOADED, key.as_str(), text);
    }
    match record {
        Some(record) => tick.records.insert(key.clone(), record),
        None => tick.records.remove(key),
    }
    Ok(())
}
