use crate::{
    Callback, Context, ContributorError, Contributors, ErrorKind, GameState, Readiness, Record,
    Warning,
};

/// What the contributors add to one save.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Captured {
    /// One record for each contributor, in id order.
    pub records: Vec<Record>,
    /// What the callbacks warned about.
    pub warnings: Vec<Warning>,
}

impl Contributors {
    /// Whether every contributor can be captured right now. Cheap enough to ask each frame.
    ///
    /// The error of the first that cannot [is not ready](ContributorError::is_not_ready), and
    /// holds its reason. Warnings from `readiness` callbacks are ignored.
    pub fn readiness(&mut self, state: &dyn GameState) -> Result<(), ContributorError> {
        self.refresh()?;
        for instance in &self.instances {
            let ask = || Ok(instance.contributor.readiness(&Context::reading(state)));
            let kind = match Callback::Readiness.run(instance.descriptor.exposure, ask) {
                Ok(Readiness::Ready) => continue,
                Ok(Readiness::NotReady(reason)) => ErrorKind::NotReady { reason },
                Err(kind) => kind,
            };
            return Err(ContributorError::of(&instance.descriptor, kind));
        }
        Ok(())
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
            let payload = instance.call(
                Callback::Capture,
                instance.descriptor.exposure,
                Context::reading(state),
                &mut captured.warnings,
                |contributor, game| contributor.capture(game),
            )?;
            captured
                .records
                .push(Record::new(&instance.descriptor, payload));
        }
        Ok(captured)
    }
}
