//! Takes models through the hooks of a load.

use std::{cmp::Reverse, collections::BTreeMap, time::Duration};

use savestone_serial::SaveKey;

use super::readiness::{Failure, in_hook, poll};
use crate::{
    Engine, FailureKind, LoadTarget, Object, Progress, Purpose, RuntimeError,
    model::{Found, ModelType, Models, Stage, check_byte_version, decode_state},
    registry::Decoded,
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
    /// Every key that has been taken on, and whether it is done.
    keys: BTreeMap<SaveKey, bool>,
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

    pub(crate) fn is_loading(&self, key: &SaveKey) -> bool {
        self.keys.get(key) == Some(&false)
    }

    /// Makes the model of a record, lets it prepare its target, and gives it its turn.
    pub(crate) fn add<E: Engine>(
        &mut self,
        key: &SaveKey,
        found: &Found<E>,
        models: &mut Models<E>,
        stage: &mut Stage<'_, E>,
    ) {
        if self.has(key) || found.contested.contains(key) {
            return;
        }
        let object = found.objects.get(key).map(|(object, _)| object.clone());
        match self.prepare(key, object.clone(), models, stage) {
            Ok(Some((turn, state))) => {
                self.keys.insert(key.clone(), false);
                self.todo.insert((turn, key.clone()), state);
            }
            Ok(None) => models.forget(key),
            Err((kind, cause)) => {
                if let Some(object) = object.filter(|_| !models.is_cached(key)) {
                    // There is no model to pass this on. A failure to tell it adds nothing to `cause`.
                    let _ = object.write(&mut stage.host, |object| object.load_failed(kind));
                }
                self.end(key, Err((kind, cause)), models, stage);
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
            self.states.insert(key.clone(), state);
            return Ok(None);
        };
        if models.object(key).and_then(Object::entity) != collected.flatten() {
            models.remember_spawned(key);
        }
        Ok(Some((turn, state)))
    }

    /// Loads models up to the turn `until` as time allows, and says whether those are all done.
    pub(crate) fn advance<E: Engine>(
        &mut self,
        until: Turn,
        models: &mut Models<E>,
        stage: &mut Stage<'_, E>,
    ) -> bool {
        for (key, state, since) in std::mem::take(&mut self.unready) {
            self.try_restore(key, state, since, models, stage);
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
        self.keys.insert(key.clone(), true);
        self.done += 1;
        match outcome {
            Ok(()) => stage.report.processed += 1,
            // Its region was unloaded meanwhile, so the record goes on waiting.
            Err((FailureKind::Hook, RuntimeError::Cancelled)) => return,
            Err((kind, cause)) => {
                // The model may be the very thing that is broken, and `cause` is what matters.
                let _ = models.call(key, stage, |model, context| {
                    model.hooks().load_failed(kind, context);
                    Ok(())
                });
                if kind == FailureKind::Record {
                    models.forget(key);
                }
                stage.fail(key, kind, cause);
            }
        }
        models.waiting.remove(key);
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
            self.end(
                &key,
                Err((FailureKind::Cancelled, RuntimeError::Cancelled)),
                models,
                stage,
            );
        }
    }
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
