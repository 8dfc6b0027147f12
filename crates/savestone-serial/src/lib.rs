//! Game values to bytes and back, in a form that survives patches.
//!
//! Values are stored in a compact serde format that matches fields and variants by name.
//! [`to_bytes`] and [`from_bytes`] handle one value, and an [`Encoder`] many. [`Migrations`] reads
//! what older builds wrote, and tells an [`ImportReport`] what changed on the way. [`read_values`]
//! needs no types at all.
//!
//! ```
//! #[derive(serde::Serialize)]
//! struct Released { gold: u16 }
//!
//! #[derive(serde::Deserialize)]
//! struct Patched { #[serde(default)] level: u32, gold: u64 }
//!
//! let bytes = savestone_serial::to_bytes(&Released { gold: 250 })?;
//! let player: Patched = savestone_serial::from_bytes(&bytes)?;
//! assert_eq!((player.level, player.gold), (0, 250));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod byte_saveable;
mod convert;
mod decode;
mod encode;
mod id;
mod identity;
mod key;
mod limits;
mod migrate;
mod nested;
mod packed_floats;
mod path;
mod printable;
mod report;
mod typed;
mod typed_registry;
mod value;
mod wire;

pub use byte_saveable::{Awaited, ByteFailure, ByteOutcome, ByteSaveable, Done, SaveTiming};
pub use decode::{DecodeError, count_values, from_bytes, nested_types, read_values};
pub use encode::{EncodeError, Encoder, to_bytes};
pub use id::PersistentId;
pub use identity::{
    Actor, KeyIssue, KeyProblem, KeyTrust, ObjectDescription, SaveIdentity, SaveKey, Scope,
    check_keys,
};
pub use key::Key;
pub use limits::{ValueLimit, ValueLimits};
pub use migrate::{Edit, Migrations, NameKind, ReadError, ReadErrorKind, StoredValues};
pub use nested::Nested;
pub use printable::Printable;
pub use report::{Code, ImportReport, Message, Severity};
pub use typed::{TypedValue, Versioned};
pub use typed_registry::{DuplicateType, TypedRegistry};
pub use value::Value;

/// Any error of the game's. `?` converts to it, and so does `"text".into()`.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;
