use std::{error::Error, fmt};

use savestone_serial::BoxError;

const MAX_SHOWN: usize = 50;

/// What a check found. `Debug` prints the same text as `Display`, so that a test can return it or
/// unwrap it.
pub struct Failure {
    summary: String,
    problems: Vec<String>,
    advice: String,
    cause: Option<BoxError>,
}

impl Failure {
    pub(super) fn new(summary: impl AsRef<str>, problems: Vec<String>) -> Self {
        Self {
            summary: printable(summary.as_ref()),
            problems: problems.iter().map(|problem| printable(problem)).collect(),
            advice: String::new(),
            cause: None,
        }
    }

    pub(super) fn caused(summary: impl AsRef<str>, cause: impl Into<BoxError>) -> Self {
        let cause = cause.into();
        let problems = vec![cause.to_string()];
        Self {
            cause: Some(cause),
            ..Self::new(summary, problems)
        }
    }

    pub(super) fn with_advice(self, advice: &str) -> Self {
        Self {
            advice: printable(advice),
            ..self
        }
    }

    /// One line for each thing that is wrong.
    pub fn problems(&self) -> &[String] {
        &self.problems
    }
}

/// Names come from saves and files, and must not steer a terminal.
fn printable(text: &str) -> String {
    savestone_serial::Printable(text).to_string()
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.summary)?;
        for problem in self.problems.iter().take(MAX_SHOWN) {
            write!(f, "\n  - {problem}")?;
        }
        if let more @ 1.. = self.problems.len().saturating_sub(MAX_SHOWN) {
            write!(f, "\n  and {more} more")?;
        }
        if !self.advice.is_empty() {
            write!(f, "\n{}", self.advice)?;
        }
        Ok(())
    }
}

impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Error for Failure {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.cause.as_deref().map(|cause| cause as _)
    }
}
