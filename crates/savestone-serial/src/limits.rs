//! Bounds on one block of values.

use std::fmt;

/// Bounds on one block, which keep damaged or hostile bytes from exhausting memory or the stack.
///
/// An [`Encoder`](crate::Encoder) enforces the same bounds, so whatever it writes can be read back
/// under equal limits.
///
/// ```
/// use savestone_serial::{Encoder, ValueLimits};
///
/// let mut limits = ValueLimits::default();
/// limits.max_depth = 1;
/// assert!(Encoder::with_limits(limits).push(&[[1, 2], [3, 4]]).is_err());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ValueLimits {
    /// How deep structs, collections, variants and `Some` may nest. The default is 256.
    pub max_depth: usize,
    /// How many values a block may hold, nested ones included. A long collection counts as a few
    /// more, for its length. The default is 2<sup>28</sup>.
    pub max_values: usize,
    /// The decoded size of a block's strings, byte strings and names, each counted every time it is
    /// used although it is stored once. The default is 1 GiB.
    pub max_text_bytes: usize,
    /// The length of one field or variant name. The default is 1,024.
    pub max_name_bytes: usize,
}

impl Default for ValueLimits {
    fn default() -> Self {
        Self {
            max_depth: 256,
            max_values: 1 << 28,
            max_text_bytes: 1 << 30,
            max_name_bytes: 1024,
        }
    }
}

/// One of the [`ValueLimits`], with the value that it had when it was exceeded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ValueLimit {
    /// [`ValueLimits::max_depth`]
    Depth(usize),
    /// [`ValueLimits::max_values`]
    Values(usize),
    /// [`ValueLimits::max_text_bytes`]
    TextBytes(usize),
    /// [`ValueLimits::max_name_bytes`]
    NameBytes(usize),
}

impl fmt::Display for ValueLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (max, what, setting) = match self {
            Self::Depth(max) => (max, "levels of nesting", "max_depth"),
            Self::Values(max) => (max, "values in one block", "max_values"),
            Self::TextBytes(max) => (max, "bytes of text in one block", "max_text_bytes"),
            Self::NameBytes(max) => (max, "bytes in a field or variant name", "max_name_bytes"),
        };
        write!(
            f,
            "more than {max} {what}; raise `ValueLimits::{setting}` if that is intended"
        )
    }
}
