use std::collections::BTreeMap;

use crate::{
    Callback, Context, ContributorError, Contributors, ErrorKind, Exposure, GameState, Plan,
    Record, Requirement, Upgraded, instance::Instance, plan::Task,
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
            match self.index_of(&record.id) {
                Some(_) => known.entry(record.id.clone()).or_default().push(record),
                None => plan.carry(record)?,
            }
        }

        let mut matched = Vec::new();
        for (index, instance) in self.instances.iter().enumerate() {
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
            matched.push((index, saved, task));
        }

        for (index, saved, mut task) in matched {
            if let Some(payload) = task.payload.take() {
                let validated = self.instances[index].call(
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
