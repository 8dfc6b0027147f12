//! What the manager says of its processes.

use crate::{Boundary, ProcessReport, Progress, RuntimeError, Snapshot};

/// Names a save or load that a manager has started.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ProcessId(pub(crate) u64);

/// What a tick came to.
#[derive(Debug)]
#[non_exhaustive]
pub enum Step {
    /// No process is waiting.
    Idle,
    /// The process needs another frame.
    Working(ProcessId, Progress),
    /// A restore has reached a boundary. Tick again, in the same frame, to go on.
    Boundary(ProcessId, Boundary),
    /// The process has ended. After an error, the game is as it was. A panic in the game's code is
    /// such an error, or once the game is touched, an error in the report.
    Finished(ProcessId, Result<Box<Finished>, RuntimeError>),
}

/// The result of a process that ran to its end.
#[derive(Debug)]
#[non_exhaustive]
pub struct Finished {
    /// What it did, and which models failed.
    pub report: ProcessReport,
    /// What a save has captured.
    pub snapshot: Option<Snapshot>,
}
