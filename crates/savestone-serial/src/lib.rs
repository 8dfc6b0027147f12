//! Game values to bytes and back, in a form that survives patches.

mod byte_saveable;
mod id;
mod identity;
mod report;

pub use byte_saveable::{
    Awaited, BoxError, ByteFailure, ByteOutcome, ByteSaveable, Done, SaveTiming,
};
pub use id::PersistentId;
pub use identity::{
    Actor, IdIssue, IdProblem, IdTrust, ObjectDescription, SaveIdentity, SaveKey, Scope,
    check_save_ids,
};
pub use report::{Code, ImportReport, Message, Severity};
