use std::{collections::BTreeMap, fmt};

use crate::{
    Callback, Context, ContributorError, Contributors, ErrorKind, Exposure, GameState, Record,
    Requirement, Warning, WarningKind, instance::Instance, restore::Task,
};

/// How [`Contributors::preflight`] treats a save. The default is strict, and covers everyone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PreflightOptions {
    /// Lists what fails in [`Plan::skipped`] and goes on. A skipped contributor is reset.
    pub best_effort: bool,
    /// The records are only a part of a save, so a contributor without one is left alone. This is
    /// how a carried record reaches a contributor that joins in the middle of a game.
    pub partial: bool,
}

impl PreflightOptions {
    /// Turns [`best_effort`](field@Self::best_effort) on.
    #[must_use]
    pub fn best_effort(self) -> Self {
        Self {
            best_effort: true,
            ..self
        }
    }

    /// Turns [`partial`](field@Self::partial) on.
    #[must_use]
    pub fn partial(self) -> Self {
        Self {
            partial: true,
            ..self
        }
    }
}

/// A record that upgrade steps brought to the current schema.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Upgraded {
    /// The contributor's id.
    pub id: String,
    /// The record's schema, or `None` if the save had no record.
    pub from: Option<u32>,
    /// The current schema.
    pub to: u32,
}

/// A load that passed preflight, for [`Contributors::restore`]. Dropping it cancels the load.
#[derive(Default)]
#[must_use = "nothing is restored until the plan is given to `restore`"]
pub struct Plan {
    /// Unknown Optional records, and what validation warned about.
    pub warnings: Vec<Warning>,
    /// The records of contributors that the game lacks, unchanged and in id order. Put them in the
    /// next save, so that a mod can come back.
    pub carried: Vec<Record>,
    /// What a best-effort preflight left out, in id order. Empty otherwise.
    pub skipped: Vec<ContributorError>,
    /// The records that were upgraded, in id order.
    pub upgraded: Vec<Upgraded>,
    pub(crate) tasks: Vec<Task>,
    pub(crate) best_effort: bool,
}

impl Plan {
    /// Whether every phase that has work was run.
    pub fn is_finished(&self) -> bool {
        self.tasks.is_empty()
    }

    /// The validated records that are still to be restored, each of its current schema.
    pub fn records(&self) -> impl Iterator<Item = Record> {
        let record = |task: &Task| Some(Record::new(&task.descriptor, task.payload.clone()?));
        self.tasks.iter().filter_map(record)
    }

    /// Fails a strict preflight, and is noted by a best-effort one.
    fn refuse(&mut self, error: ContributorError) -> Result<(), ContributorError> {
        if !self.best_effort {
            return Err(error);
        }
        tracing::warn!("skipped {error}");
        self.skipped.push(error);
        Ok(())
    }

    fn set_aside(&mut self, record: Record) -> Result<(), ContributorError> {
        let Record { id, provider, .. } = &record;
        match record.requirement {
            Requirement::Required => {
                self.refuse(ContributorError::new(
                    id,
                    provider,
                    ErrorKind::UnknownRequiredRecord,
                ))?;
            }
            Requirement::Optional => {
                self.warnings.push(Warning::logged(
                    id,
                    provider,
                    WarningKind::UnknownOptionalRecord,
                ));
            }
        }
        self.carried.push(record);
        Ok(())
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let waiting: Vec<_> = self.tasks.iter().map(|task| &task.descriptor.id).collect();
        f.debug_struct("Plan")
            .field("waiting", &waiting)
            .field("warnings", &self.warnings)
            .field("carried", &self.carried)
            .field("skipped", &self.skipped)
            .field("upgraded", &self.upgraded)
            .finish()
    }
}

impl Contributors {
    /// Decides whether these records can be loaded, and changes nothing.
    ///
    /// Matches records by id, checks requirements and schemas and runs upgrade steps. Only when
    /// all of that has passed does it validate the payloads, in id order.
    ///
    /// # Errors
    /// The first thing that stands in the way of the load. With
    /// [`best_effort`](PreflightOptions::best_effort()), only a factory that is broken or makes a
    /// contributor whose id is taken.
    pub fn preflight(
        &mut self,
        records: impl IntoIterator<Item = Record>,
        state: &dyn GameState,
        options: PreflightOptions,
    ) -> Result<Plan, ContributorError> {
        self.refresh()?;
        let mut plan = Plan {
            best_effort: options.best_effort,
            ..Plan::default()
        };
        let mut known: BTreeMap<String, Vec<Record>> = BTreeMap::new();
        let mut records: Vec<_> = records.into_iter().collect();
        records.sort_by(|a, b| a.id.cmp(&b.id));
        for record in records {
            match self.place_of(&record.id) {
                Some(_) => known.entry(record.id.clone()).or_default().push(record),
                None => plan.set_aside(record)?,
            }
        }

        let mut matched = Vec::new();
        for (place, instance) in self.instances.iter().enumerate() {
            let records = known.remove(&instance.descriptor.id).unwrap_or_default();
            if records.is_empty() && options.partial {
                continue;
            }
            let mut task = Task::reset(instance);
            let saved = records.first().map(|record| record.schema);
            // What was saved as a secret stays one, whatever the contributor says today.
            if records
                .iter()
                .any(|record| record.exposure == Exposure::Sensitive)
            {
                task.descriptor.exposure = Exposure::Sensitive;
            }
            match self.current_payload(instance, records, task.descriptor.exposure) {
                Ok(payload) => task.payload = payload,
                Err(kind) => plan.refuse(ContributorError::of(&instance.descriptor, kind))?,
            }
            matched.push((place, saved, task));
        }

        for (place, saved, mut task) in matched {
            if let Some(payload) = task.payload.take() {
                let validated = self.instances[place].call(
                    Callback::Validate,
                    task.descriptor.exposure,
                    Context::reading(state).with_best_effort(options.best_effort),
                    &mut plan.warnings,
                    |contributor, game| contributor.validate(&payload, game),
                );
                match validated {
                    Ok(()) => task.payload = Some(payload),
                    Err(error) => plan.refuse(error)?,
                }
            }
            let to = task.descriptor.schema;
            if task.payload.is_some() && saved != Some(to) {
                plan.upgraded.push(Upgraded {
                    id: task.descriptor.id.clone(),
                    from: saved,
                    to,
                });
            }
            plan.tasks.push(task);
        }
        plan.skipped.sort_by(|a, b| a.id.cmp(&b.id));
        plan.tasks.sort_by(Task::order);
        Ok(plan)
    }

    /// The contributor's payload in its current schema, or `None` if it can do without.
    fn current_payload(
        &self,
        instance: &Instance,
        mut records: Vec<Record>,
        exposure: Exposure,
    ) -> Result<Option<Vec<u8>>, ErrorKind> {
        let record = records.pop();
        if !records.is_empty() {
            return Err(ErrorKind::DuplicateRecord);
        }
        let optional = instance.descriptor.requirement == Requirement::Optional;
        let path = match self
            .chain(instance)
            .path(record.as_ref().map(|record| record.schema))
        {
            Err(_) if optional && record.is_none() => return Ok(None),
            path => path?,
        };
        let saved = record.map(|record| record.payload).unwrap_or_default();
        path.iter()
            .try_fold(saved, |payload, step| step.apply(&payload, exposure))
            .map(Some)
    }
}
