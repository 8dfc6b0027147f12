//! Takes models through the hooks of a load.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use savestone_serial::{Code, SaveKey};

use crate::{
    Engine, FailureKind, LoadTarget, Object, Progress, Purpose, RuntimeError, Selection,
    error::guarded,
    model::{
        Failure, Found, ModelType, Models, Stage, Ticket, check_byte_version, decode_state,
        in_hook, is_of_unsaved_entity, poll,
    },
    schema::Decoded,
};

/// When a model loads. Those of one turn load side by side.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Turn {
    Priority(Reverse<i32>),
    /// After every object model.
    Last,
}

#[derive(Default)]
pub(crate) struct Loader {
    /// States that were decoded ahead. The others are decoded when they are needed.
    pub(crate) states: BTreeMap<SaveKey, Decoded>,
    todo: BTreeMap<(Turn, SaveKey), Decoded>,
    unready: Vec<(SaveKey, Decoded, Duration)>,
    turn: Option<Turn>,
    /// Every key that has been taken on.
    keys: BTreeMap<SaveKey, Ticket>,
    /// Records that nothing can ever claim.
    orphans: BTreeSet<SaveKey>,
    /// Records whose models have just spawned an entity, and know no component of it yet.
    spawned: BTreeSet<SaveKey>,
    done: usize,
}

impl Loader {
    pub(crate) fn progress(&self) -> Progress {
        Progress {
            done: self.done,
            total: self.keys.len(),
        }
    }

    pub(crate) fn has(&self, key: &SaveKey) -> bool {
        self.keys.contains_key(key)
    }

    /// False once the record is applied, its region unloaded, or another load has taken it over.
    fn is_loading<E: Engine>(&self, key: &SaveKey, models: &Models<E>) -> bool {
        models
            .loading(key)
            .is_some_and(|ticket| self.keys.get(key) == Some(&ticket))
    }

    /// Deletes the records of entities that are no actors, are gone, and were not spawned again.
    pub(crate) fn drop_orphans<E: Engine>(
        &mut self,
        models: &mut Models<E>,
        stage: &mut Stage<'_, E>,
    ) {
        for key in std::mem::take(&mut self.orphans) {
            if !self.has(&key) {
                models.records.remove(&key);
                models.waiting.remove(&key);
                let text = "was saved from an entity with no lasting key, so it cannot be applied; \
                            mark the entity as saved, or give the object an identity with the scope World";
                stage
                    .report
                    .notes
                    .add_skipped(Code::ORPHANED, key.as_str(), text);
            }
        }
    }

    /// Makes the model of a record, lets it prepare its target, and gives it its turn.
    pub(crate) fn add<E: Engine>(
        &mut self,
        key: &SaveKey,
        found: &Found<E>,
        models: &mut Models<E>,
        stage: &mut Stage<'_, E>,
    ) {
        let object = found.objects.get(key).map(|(object, _)| object.clone());
        if let Some(object) = object.clone().filter(|_| self.is_loading(key, models)) {
            // The game may have replaced the object at a boundary.
            models.rebind(key, object);
            self.spawned.remove(key);
        }
        if self.has(key) || found.contested.contains(key) {
            return;
        }
        match self.prepare(key, object.clone(), models, stage) {
            Ok(Some((turn, state))) => {
                self.keys.insert(key.clone(), models.begin_loading(key));
                self.todo.insert((turn, key.clone()), state);
            }
            Ok(None) => models.forget(key),
            Err((kind, cause)) => {
                if kind == FailureKind::Record {
                    models.forget(key);
                }
                if let Some(object) = object.as_ref().filter(|_| !models.is_cached(key)) {
                    // There is no model to pass this on. A failure to tell it adds nothing to `cause`.
                    let _ = guarded(String::new, || {
                        object.write(&mut stage.host, |object| object.load_failed(kind))
                    });
                }
                self.keys.insert(key.clone(), models.begin_loading(key));
                self.done += 1;
                fail(key, (kind, cause), object.is_some(), models, stage);
            }
        }
    }

    /// `None` if the record has to wait.
    fn prepare<E: Engine>(
        &mut self,
        key: &SaveKey,
        object: Option<Object<E>>,
        models: &mut Models<E>,
        stage: &mut Stage<'_, E>,
    ) -> Result<Option<(Turn, Decoded)>, Failure> {
        let unreadable = |cause| (FailureKind::Record, cause);
        let Some(record) = models.records.get(key).map(|stored| &stored.record) else {
            return Ok(None);
        };
        let Some(model_type) = ModelType::of(record, stage.registry) else {
            let stored = record.type_name.clone();
            return object.map_or(Ok(None), |_| {
                Err(unreadable(RuntimeError::UnknownModel { stored }))
            });
        };
        if let Some(object) = &object {
            check_byte_version(key, record, object, &stage.host).map_err(unreadable)?;
        }
        let state = match self.states.remove(key) {
            Some(state) => Some(state),
            None => decode_state(key, record, stage.registry, &mut stage.report.notes)
                .map_err(unreadable)?,
        };
        let Some(state) = state else { return Ok(None) };

        let collected = object.as_ref().map(Object::entity);
        models
            .bind(key, model_type, object, stage.registry)
            .map_err(in_hook)?;
        let initialised = models.call(key, stage, |model, context| {
            model.init_from_record(&state, context);
            if collected.is_none() {
                model.hooks().init_without_object(context);
            }
            Ok(())
        });
        initialised.map_err(in_hook)?;
        let turn = models.call(key, stage, |model, context| {
            let target = model.prepare_load_target(&state, context)?;
            Ok(
                (target == LoadTarget::Ready).then(|| match model.hooks().load_priority(context) {
                    i32::MIN if !context.has_object() => Turn::Last,
                    priority => Turn::Priority(Reverse(priority)),
                }),
            )
        });
        let Some(turn) = turn.map_err(|cause| (FailureKind::LoadTarget, cause))? else {
            if collected.is_none() && is_of_unsaved_entity(key) {
                self.orphans.insert(key.clone());
            }
            self.states.insert(key.clone(), state);
            return Ok(None);
        };
        if models.object(key).and_then(Object::entity) != collected.flatten() {
            models.remember_spawned(key);
            self.spawned.insert(key.clone());
        }
        Ok(Some((turn, state)))
    }

    /// Binds each model that has spawned an entity to the object that collectors find on it.
    fn collect_spawned<E: Engine>(&mut self, models: &mut Models<E>, stage: &Stage<'_, E>) {
        if self.spawned.is_empty() {
            return;
        }
        let mut found = models.find(Purpose::Load, &Selection::all_models(), stage);
        for key in std::mem::take(&mut self.spawned) {
            if let Some((object, _)) = found.objects.remove(&key) {
                models.rebind(&key, object);
            }
        }
    }

    /// Loads models up to the turn `until` as time allows, and says whether those are all done.
    pub(crate) fn advance<E: Engine>(
        &mut self,
        until: Turn,
        models: &mut Models<E>,
        stage: &mut Stage<'_, E>,
    ) -> bool {
        self.collect_spawned(models, stage);
        for (key, state, since) in std::mem::take(&mut self.unready) {
            if self.is_due(&key, models, stage) {
                self.try_restore(key, state, since, models, stage);
            }
        }
        let mut begun = 0;
        while let Some(next) = self.todo.first_entry().filter(|next| next.key().0 <= until) {
            let turn = next.key().0;
            if (!self.unready.is_empty() && self.turn != Some(turn))
                || stage.budget.is_spent_after(begun)
            {
                return false;
            }
            let ((_, key), state) = next.remove_entry();
            if !self.is_due(&key, models, stage) {
                continue;
            }
            self.turn = Some(turn);
            let since = stage.budget.settings.clock.now();
            match models.call(&key, stage, |model, context| {
                model.hooks().pre_load(context)
            }) {
                Ok(()) => self.try_restore(key, state, since, models, stage),
                Err(cause) => self.end(&key, Err(in_hook(cause)), models, stage),
            }
            begun += 1;
        }
        self.unready.is_empty()
    }

    /// Lets the record go on waiting if its object has gone since it was taken on.
    fn is_due<E: Engine>(
        &mut self,
        key: &SaveKey,
        models: &mut Models<E>,
        stage: &mut Stage<'_, E>,
    ) -> bool {
        if self.is_loading(key, models) {
            if models
                .object(key)
                .is_none_or(|object| object.is_alive(&stage.host))
            {
                return true;
            }
            if let Some(object) = models.object(key).cloned() {
                models.newcomers.forget(&object);
                models.newcomers.await_object(object);
            }
            models.forget(key);
        }
        self.done += 1;
        stage.report.deferred += 1;
        false
    }

    fn try_restore<E: Engine>(
        &mut self,
        key: SaveKey,
        state: Decoded,
        since: Duration,
        models: &mut Models<E>,
        stage: &mut Stage<'_, E>,
    ) {
        let outcome = match poll(models, stage, (&key, since), Purpose::Load) {
            Ok(false) => return self.unready.push((key, state, since)),
            Ok(true) => models
                .call(&key, stage, |model, context| {
                    model.restore(state, context)?;
                    model.hooks().post_load(context);
                    Ok(())
                })
                .map_err(in_hook),
            Err(failure) => Err(failure),
        };
        self.end(&key, outcome, models, stage);
    }

    fn end<E: Engine>(
        &mut self,
        key: &SaveKey,
        outcome: Result<(), Failure>,
        models: &mut Models<E>,
        stage: &mut Stage<'_, E>,
    ) {
        self.done += 1;
        if let Err(failure) = outcome {
            let has_object = models.object(key).is_some();
            return fail(key, failure, has_object, models, stage);
        }
        stage.report.processed += 1;
        models.end_loading(key);
        models.waiting.remove(key);
        models.refused.remove(key);
        let owner = models.object(key).and_then(Object::entity);
        if let Some(record) = models.records.get_mut(key) {
            record.owner = owner
                .and_then(|owner| stage.world.id(owner))
                .or(record.owner);
        }
    }

    /// Lets go of the records that a panic kept it from applying. They wait for their objects.
    pub(crate) fn end_all<E: Engine>(self, models: &mut Models<E>) {
        for key in self.keys.keys() {
            if self.is_loading(key, models) {
                models.end_loading(key);
            }
        }
    }

    /// Tells the models that have not loaded yet that they will not.
    pub(crate) fn cancel<E: Engine>(&mut self, models: &mut Models<E>, stage: &mut Stage<'_, E>) {
        let unready = std::mem::take(&mut self.unready)
            .into_iter()
            .map(|(key, ..)| key);
        for key in unready.chain(
            std::mem::take(&mut self.todo)
                .into_keys()
                .map(|(_, key)| key),
        ) {
            if self.is_due(&key, models, stage) {
                let cancelled = (FailureKind::Cancelled, RuntimeError::Cancelled);
                self.end(&key, Err(cancelled), models, stage);
            }
        }
    }
}

/// A record that had no object to fail on goes on waiting for one.
fn fail<E: Engine>(
    key: &SaveKey,
    (kind, cause): Failure,
    has_object: bool,
    models: &mut Models<E>,
    stage: &mut Stage<'_, E>,
) {
    // The model may be the very thing that is broken, and `cause` is what matters.
    let _ = models.call(key, stage, |model, context| {
        model.hooks().load_failed(kind, context);
        Ok(())
    });
    models.abandon(key);
    models.end_loading(key);
    if has_object {
        models.waiting.remove(key);
        models.refused.insert(key.clone());
    }
    stage.fail(key, kind, cause);
}

/// Tells the model of each object that has no record.
pub(crate) fn reset_unrecorded<E: Engine>(
    found: &Found<E>,
    models: &mut Models<E>,
    stage: &mut Stage<'_, E>,
) {
    for (key, (object, model_type)) in &found.objects {
        if models.records.contains_key(key) {
            continue;
        }
        let reset = models
            .bind(key, *model_type, Some(object.clone()), stage.registry)
            .and_then(|_| {
                models.call(key, stage, |model, context| {
                    model.hooks().init_new(context);
                    model.hooks().reset(context)
                })
            });
        if let Err(cause) = reset {
            stage.fail(key, FailureKind::Hook, cause);
        }
    }
}
