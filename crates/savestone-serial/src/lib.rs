//! Game values to bytes and back, in a form that survives patches.

mod byte_saveable;
mod decode;
mod encode;
mod id;
mod identity;
mod key;
mod limits;
mod migrate;
mod packed_floats;
mod path;
mod report;
mod typed;
mod value;
mod wire;

pub use byte_saveable::{
    Awaited, BoxError, ByteFailure, ByteOutcome, ByteSaveable, Done, SaveTiming,
};
pub use decode::{DecodeError, count_values, from_bytes, read_values};
pub use encode::{EncodeError, Encoder, to_bytes};
pub use id::PersistentId;
pub use identity::{
    Actor, IdIssue, IdProblem, IdTrust, ObjectDescription, SaveIdentity, SaveKey, Scope,
    check_save_ids,
};
pub use key::Key;
pub use limits::{Limit, Limits};
pub use migrate::{Migrations, ReadError, ReadErrorKind};
pub use report::{Code, ImportReport, Message, Severity};
pub use typed::{DuplicateType, Registry, TypedValue, Versioned};
pub use value::Value;
