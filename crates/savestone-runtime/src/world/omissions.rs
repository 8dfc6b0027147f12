//! What a capture does about the objects that it cannot save.

use savestone_serial::{Code, ImportReport};

use crate::{RuntimeError, Tolerance};

/// The report of a capture, and whether the capture may leave things out.
pub(crate) struct Omissions<'a> {
    pub(crate) tolerance: Tolerance,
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
