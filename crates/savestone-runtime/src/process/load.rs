//! Applying the current records to some or all models, with the world left as it is.

use std::collections::BTreeMap;

use savestone_format::ObjectRecord;
use savestone_serial::SaveKey;

use super::{
    Advance, Tick,
    loader::{Loader, Turn, reset_unrecorded},
};
use crate::{
    Engine, Purpose, RuntimeError, Selection,
    model::{Found, check_byte_version, decode_state},
};

pub(crate) struct PartLoad<E: Engine> {
    selection: Selection<E>,
    /// The records of another save, which replace the selected ones.
    source: Option<BTreeMap<SaveKey, ObjectRecord>>,
    loader: Option<Loader>,
}

impl<E: Engine> PartLoad<E> {
    pub(crate) fn new(
        selection: Selection<E>,
        source: Option<BTreeMap<SaveKey, ObjectRecord>>,
    ) -> Self {
        Self {
            selection,
            source,
            loader: None,
        }
    }

    pub(crate) fn advance(&mut self, tick: &mut Tick<'_, E>) -> Result<Advance, RuntimeError> {
        let loader = match &mut self.loader {
            Some(loader) => loader,
            None => {
                let loader = self.begin(tick)?;
                self.loader.insert(loader)
            }
        };
        let (models, mut stage) = tick.stage();
        Ok(if loader.advance(Turn::Last, models, &mut stage) {
            Advance::Loaded
        } else {
            Advance::Working(loader.progress())
        })
    }

    pub(crate) fn is_loading(&self, key: &SaveKey) -> bool {
        self.loader
            .as_ref()
            .is_some_and(|loader| loader.is_loading(key))
    }

    /// Says whether the game has been touched.
    pub(crate) fn cancel(&mut self, tick: &mut Tick<'_, E>) -> bool {
        let (models, mut stage) = tick.stage();
        self.loader
            .as_mut()
            .map(|loader| loader.cancel(models, &mut stage))
            .is_some()
    }

    fn begin(&mut self, tick: &mut Tick<'_, E>) -> Result<Loader, RuntimeError> {
        let whole = self.selection.is_all() && self.source.is_none();
        tick.game.world.take_census(tick.host.world, tick.registry);
        if whole {
            tick.refresh_statics();
        }
        let (models, mut stage) = tick.stage();
        let mut found = models.find(Purpose::Load, &self.selection, &stage);
        let records = self.source.as_ref().unwrap_or(&models.records);
        let is_due = |key, record: &ObjectRecord| {
            let is_unloaded = self.source.is_none()
                && record
                    .owner
                    .is_some_and(|owner| stage.world.entity(owner).is_none());
            found.objects.contains_key(key) || (self.selection.covers(key) && !is_unloaded)
        };
        let keys: Vec<_> = records
            .iter()
            .filter(|&(key, record)| is_due(key, record))
            .map(|(key, _)| key.clone())
            .collect();

        let mut loader = Loader::default();
        if let Some(mut source) = self.source.take() {
            // A save from outside is refused as a whole, before any of it is taken in.
            refuse_locked(&mut found)?;
            for (key, ObjectRecord { record, .. }) in
                keys.iter().filter_map(|key| source.get_key_value(key))
            {
                if let Some((object, _)) = found.objects.get(key) {
                    check_byte_version(key, record, object, &stage.host)?;
                }
                let state = decode_state(key, record, stage.registry, &mut stage.report.notes)?;
                loader
                    .states
                    .extend(state.map(|state| (key.clone(), state)));
            }
            // Its ids are those of another world.
            let taken = keys.iter().filter_map(|key| source.remove_entry(key));
            models.records.extend(taken.map(|(key, record)| {
                (
                    key,
                    ObjectRecord {
                        owner: None,
                        ..record
                    },
                )
            }));
        }
        for key in &keys {
            models.waiting.insert(key.clone());
            loader.add(key, &found, models, &mut stage);
        }
        if whole {
            reset_unrecorded(&found, models, &mut stage);
        }
        stage.report.collected = found.objects.len();
        stage.report.deferred = keys.iter().filter(|key| !loader.has(key)).count();
        stage.report.failed.append(&mut found.failures);
        Ok(loader)
    }
}

/// A held lock is the caller's mistake, and known before anything is touched.
pub(super) fn refuse_locked<E: Engine>(found: &mut Found<E>) -> Result<(), RuntimeError> {
    let locked = found
        .failures
        .iter()
        .position(|failure| matches!(failure.cause, RuntimeError::Locked { .. }));
    locked.map_or(Ok(()), |index| Err(found.failures.swap_remove(index).cause))
}
