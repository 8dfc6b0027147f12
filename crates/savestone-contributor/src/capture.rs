use crate::{
    Callback, Context, ContributorError, Contributors, ErrorKind, GameState, Readiness, Record,
    Warning, instance::Instance, set::duplicate,
};

/// What the contributors add to one save.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Captured {
    /// One record for each contributor, in id order.
    pub records: Vec<Record>,
    /// What the callbacks warned about.
    pub warnings: Vec<Warning>,
    /// The contributors that [best effort](Contributors::capture_best_effort) left out.
    pub failures: Vec<ContributorError>,
}

impl Contributors {
    /// Whether every contributor can be captured right now. Cheap enough to ask each frame.
    ///
    /// The error of the first that cannot [is not ready](ContributorError::is_not_ready), and
    /// holds its reason. Warnings from `readiness` callbacks are ignored.
    pub fn readiness(&mut self, state: &dyn GameState) -> Result<(), ContributorError> {
        self.refresh()?;
        self.instances
            .iter()
            .try_for_each(|instance| check_ready(instance, state))
    }

    /// Captures every contributor in id order, once all are ready.
    ///
    /// # Errors
    /// One failure fails the whole capture, even of an Optional contributor: a save that lacks its
    /// record would lose its progress.
    pub fn capture(&mut self, state: &dyn GameState) -> Result<Captured, ContributorError> {
        self.readiness(state)?;
        let mut captured = Captured::default();
        for instance in &mut self.instances {
            let record = capture(instance, state, &mut captured.warnings)?;
            captured.records.push(record);
        }
        Ok(captured)
    }

    /// Captures every contributor that can be captured, and lists the others in
    /// [`Captured::failures`]. The caller should keep the last record of each of those.
    ///
    /// # Errors
    /// A contributor [is not ready](ContributorError::is_not_ready). That is no failure of its own,
    /// and a save without it would not be one instant of the game.
    pub fn capture_best_effort(
        &mut self,
        state: &dyn GameState,
    ) -> Result<Captured, ContributorError> {
        let mut captured = Captured::default();
        captured.failures.extend(self.follow_registry());
        let mut ready = Vec::new();
        let same_id = |a: &Instance, b: &Instance| a.descriptor.id == b.descriptor.id;
        for instances in self.instances.chunk_by_mut(same_id) {
            match instances {
                [instance] => match check_ready(instance, state) {
                    Ok(()) => ready.push(instance),
                    Err(error) if error.is_not_ready() => return Err(error),
                    Err(error) => captured.failures.push(error),
                },
                [first, second, ..] => captured.failures.push(duplicate(first, second)),
                [] => {}
            }
        }
        for instance in ready {
            match capture(instance, state, &mut captured.warnings) {
                Ok(record) => captured.records.push(record),
                Err(error) => captured.failures.push(error),
            }
        }
        Ok(captured)
    }
}

fn check_ready(instance: &Instance, state: &dyn GameState) -> Result<(), ContributorError> {
    let readiness = || Ok(instance.contributor.readiness(&Context::reading(state)));
    let kind = match Callback::Readiness.run(instance.descriptor.exposure, readiness) {
        Ok(Readiness::Ready) => return Ok(()),
        Ok(Readiness::NotReady(reason)) => ErrorKind::NotReady { reason },
        Err(kind) => kind,
    };
    Err(ContributorError::of(&instance.descriptor, kind))
}

fn capture(
    instance: &mut Instance,
    state: &dyn GameState,
    warnings: &mut Vec<Warning>,
) -> Result<Record, ContributorError> {
    let payload = instance.call(
        Callback::Capture,
        instance.descriptor.exposure,
        Context::reading(state),
        warnings,
        |contributor, game| contributor.capture(game),
    )?;
    Ok(Record::new(&instance.descriptor, payload))
}
