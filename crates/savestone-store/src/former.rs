//! Former names, until their last callers are changed.

pub use crate::{Precondition as Condition, Written as Saved};

impl crate::PutOptions {
    #[doc(hidden)]
    pub fn with_force(self, force: bool) -> Self {
        Self { force, ..self }
    }
}

impl crate::GetOptions {
    #[doc(hidden)]
    pub fn with_fall_back(self, fall_back: bool) -> Self {
        Self { fall_back, ..self }
    }
}
