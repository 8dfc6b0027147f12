//! Former names, until their last callers are changed.

pub use crate::{FactoryRegistry as Registry, RestoreOutcome as Outcome};

impl crate::PreflightOptions {
    #[doc(hidden)]
    pub fn with_best_effort(self, best_effort: bool) -> Self {
        Self {
            best_effort,
            ..self
        }
    }

    #[doc(hidden)]
    pub fn with_partial(self, partial: bool) -> Self {
        Self { partial, ..self }
    }
}
