//! The bounds on input and on a conversation. Passing one is a typed error.

/// The largest graph file or snapshot, in bytes.
pub const MAX_JSON_BYTES: usize = 64 << 20;

/// The deepest nesting of arrays and objects in a graph file or snapshot.
pub const MAX_JSON_DEPTH: usize = 32;

/// The longest id or context key, in bytes of UTF-8.
pub const MAX_ID_BYTES: usize = 256;

/// The most frames on the stack: a root dialogue and the sub-dialogues under it.
pub const MAX_STACK_DEPTH: usize = 64;

/// The most nodes that one call may enter before it stops for the player or for an action.
pub const MAX_STEPS: usize = 10_000;

/// The highest activation ordinal, 2^53 - 1. Many JSON tools round larger integers.
pub const MAX_ORDINAL: u64 = (1 << 53) - 1;
