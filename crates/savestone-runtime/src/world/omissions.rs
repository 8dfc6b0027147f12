//! What a capture does about the objects that it cannot save.

use savestone_format::Limits;
use savestone_serial::{Code, ImportReport};

use crate::{RuntimeError, Tolerance};

/// What a capture can hold, whether it may leave out the rest, and where it says so.
pub(crate) struct Omissions<'a> {
    pub(crate) tolerance: Tolerance,
    pub(crate) limits: Limits,
    pub(crate) report: &'a mut ImportReport,
}

impl Omissions<'_> {
    /// Passes the error on, or with best effort reports that its object is left out.
    pub(crate) fn leave_out(&mut self, error: RuntimeError) -> Result<(), RuntimeError> {
        if self.tolerance == Tolerance::Strict {
            return Err(error);
        }
        let code = match error {
            RuntimeError::DuplicateKey { .. } => Code::DUPLICATE,
            _ => Code::NOT_SAVED,
        };
        self.report.add_error(code, "", error.to_string());
        self.report.count_skipped(1);
        Ok(())
    }
}
