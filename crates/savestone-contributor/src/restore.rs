use crate::{
    Callback, Context, ContributorError, Contributors, ErrorKind, GameState, Phase, Plan, Warning,
    plan::Task,
};

/// What happened in a restore phase or a reset. A failure does not stop the other contributors.
#[derive(Debug, Default)]
#[must_use = "a contributor may have failed"]
#[non_exhaustive]
pub struct RestoreOutcome {
    /// The ids of the contributors that took their payload, in order.
    pub restored: Vec<String>,
    /// What failed. The game may be partly changed.
    pub failures: Vec<ContributorError>,
    /// What the callbacks warned about.
    pub warnings: Vec<Warning>,
}

impl Contributors {
    /// Runs the contributors of one phase: lower priority first, then by id.
    ///
    /// One without a payload is reset in its turn. Each runs once, so a repeated phase does
    /// nothing.
    pub fn restore(
        &mut self,
        plan: &mut Plan,
        phase: Phase,
        state: &mut dyn GameState,
    ) -> RestoreOutcome {
        // The error is ignored: a factory registered after preflight has no part in this load.
        self.follow_registry();
        let mut outcome = RestoreOutcome::default();
        for task in plan
            .tasks
            .extract_if(.., |task| task.descriptor.phase == phase)
        {
            self.run(
                task,
                Context::writing(state).with_best_effort(plan.best_effort),
                &mut outcome,
            );
        }
        outcome
    }

    /// Resets every contributor for a new game, in restore order.
    pub fn reset(&mut self, state: &mut dyn GameState) -> RestoreOutcome {
        let mut outcome = RestoreOutcome::default();
        outcome.failures.extend(self.refresh().err());
        let mut tasks: Vec<_> = self.instances.iter().map(Task::reset).collect();
        tasks.sort_by(Task::order);
        for task in tasks {
            self.run(task, Context::writing(state), &mut outcome);
        }
        outcome
    }

    fn run(&mut self, task: Task, game: Context<'_>, outcome: &mut RestoreOutcome) {
        let Task {
            serial,
            descriptor,
            payload,
        } = task;
        let Some(instance) = self.instances.iter_mut().find(|it| it.serial == serial) else {
            // With no payload to lose, a contributor that left needs no reset.
            if payload.is_some() {
                outcome
                    .failures
                    .push(ContributorError::of(&descriptor, ErrorKind::Unregistered));
            }
            return;
        };
        let result = instance.call(
            if payload.is_some() {
                Callback::Restore
            } else {
                Callback::Reset
            },
            descriptor.exposure,
            game,
            &mut outcome.warnings,
            |contributor, game| match &payload {
                Some(payload) => contributor.restore(payload, game),
                None => contributor.reset(game),
            },
        );
        match result {
            Ok(()) if payload.is_some() => outcome.restored.push(descriptor.id),
            Ok(()) => {}
            Err(error) => outcome.failures.push(error),
        }
    }
}
