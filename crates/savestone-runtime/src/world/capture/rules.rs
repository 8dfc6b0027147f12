//! What a capture does about the objects that it cannot save.

use savestone_format::Limits;
use savestone_serial::{Code, ImportReport};

use crate::{RuntimeError, Tolerance};

/// What a capture can hold, and whether it may leave out the rest.
#[derive(Clone, Copy)]
pub(crate) struct CaptureRules {
    pub(crate) tolerance: Tolerance,
    pub(crate) limits: Limits,
}

impl CaptureRules {
    /// Passes the error on, or with best effort reports that its object is left out.
    pub(crate) fn leave_out(
        self,
        error: RuntimeError,
        report: &mut ImportReport,
    ) -> Result<(), RuntimeError> {
        if self.tolerance == Tolerance::Strict {
            return Err(error);
        }
        let code = match error {
            RuntimeError::DuplicateKey { .. } => Code::DUPLICATE,
            _ => Code::NOT_SAVED,
        };
        report.add_error(code, "", error.to_string());
        report.count_skipped(1);
        Ok(())
    }
}
