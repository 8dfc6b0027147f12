//! Finds the fields and variants of a type, by running its `Deserialize`.
//!
//! `serde-reflection` does not fit here: it needs each nested enum named in Rust, tells generic types
//! apart by their bare name, and has no place for a type that only a self-describing format can read.

mod explore;
mod layout;
mod replay;
mod visit;

use std::collections::BTreeMap;

use savestone_serial::Value;

pub(crate) use self::explore::trace;
pub use self::layout::{Layout, Node, Part, integer, integer_like, scalars};

/// Values of the types that cannot be traced, by [`std::any::type_name`].
pub type Samples = BTreeMap<&'static str, Vec<Value>>;

pub(crate) type Trace = fn(&Samples) -> Result<Layout, Untraceable>;

/// A type needs samples.
#[derive(Debug)]
pub struct Untraceable {
    /// The innermost Rust type that a game could give samples of.
    pub rust_type: &'static str,
    /// What stopped the tracer.
    pub reason: String,
}
