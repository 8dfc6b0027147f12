//! A mistake in a graph or a snapshot, and where it is.

use std::{fmt, sync::Arc};

use crate::{
    ActivationScope, DialogueId, InvalidId, RoleId,
    id::{check_id, excerpt},
    limits::{MAX_JSON_BYTES, MAX_JSON_DEPTH, MAX_STACK_DEPTH},
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Segment {
    Key(String),
    Index(usize),
}

/// A position in a graph file or a snapshot. Graphs built in code use the same paths.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Place {
    pub(crate) segments: Vec<Segment>,
    pub(crate) line: Option<usize>,
}

impl Place {
    /// The path of the field, such as `dialogues[0].nodes[3].next`. Empty for the whole text.
    pub fn path(&self) -> String {
        let mut path = String::new();
        for segment in &self.segments {
            match segment {
                Segment::Index(index) => path += &format!("[{index}]"),
                Segment::Key(key) if is_plain(key) => {
                    if !path.is_empty() {
                        path.push('.');
                    }
                    path += &excerpt(key);
                }
                Segment::Key(key) => path += &format!("[{:?}]", excerpt(key)),
            }
        }
        path
    }

    /// The line, counted from 1, where the mistake was found while reading text.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    pub(crate) fn key(&self, key: &str) -> Self {
        self.with(Segment::Key(key.to_owned()))
    }

    pub(crate) fn item(&self, key: &str, index: usize) -> Self {
        self.key(key).with(Segment::Index(index))
    }

    pub(crate) fn with(&self, segment: Segment) -> Self {
        let mut place = self.clone();
        place.segments.push(segment);
        place
    }
}

fn is_plain(key: &str) -> bool {
    !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || c == '_')
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.line, self.segments.is_empty()) {
            (Some(line), false) => write!(f, "line {line}, {}", self.path()),
            (Some(line), true) => write!(f, "line {line}"),
            (None, false) => f.write_str(&self.path()),
            (None, true) => f.write_str("top level"),
        }
    }
}

/// One mistake in a graph or a snapshot.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{place}: {fault}")]
pub struct Problem {
    pub(crate) place: Place,
    fault: Box<Fault>,
}

impl Problem {
    pub(crate) fn new(place: Place, fault: Fault) -> Self {
        let fault = Box::new(fault);
        Self { place, fault }
    }

    /// Where it is.
    pub fn place(&self) -> &Place {
        &self.place
    }

    /// What is wrong there.
    pub fn fault(&self) -> &Fault {
        &self.fault
    }
}

/// The kinds of [`Problem`].
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// The text has this many bytes, more than [`MAX_JSON_BYTES`].
    #[error("{0} bytes is over the limit of {MAX_JSON_BYTES}")]
    TooLarge(usize),
    /// Arrays and objects nest deeper than [`MAX_JSON_DEPTH`].
    #[error("nested more than {MAX_JSON_DEPTH} levels deep")]
    TooDeep,
    /// The bytes are neither UTF-8 nor UTF-16. Holds what they seem to be.
    #[error("the text is {0}; save it as UTF-8")]
    Encoding(&'static str),
    /// The text is not JSON.
    #[error("not valid JSON: {reason}")]
    #[non_exhaustive]
    Syntax {
        /// What is wrong, in the words most likely to help.
        reason: String,
        /// The parser's own error.
        source: Arc<dyn std::error::Error + Send + Sync>,
    },
    /// A value has the wrong JSON type.
    #[error("expected {expected}, found {found}")]
    #[non_exhaustive]
    WrongType {
        /// The type that belongs here.
        expected: &'static str,
        /// The type that is here.
        found: &'static str,
    },
    /// A required field is absent.
    #[error("this field is missing")]
    MissingField,
    /// A field name, node type or retry rule is not one of those allowed.
    #[error("unknown name {found:?}; expected one of: {}", expected.join(", "))]
    #[non_exhaustive]
    UnknownName {
        /// The name that is here.
        found: String,
        /// The names that may be.
        expected: &'static [&'static str],
    },
    /// A JSON object has the same key twice.
    #[error("this key appears twice in its object")]
    RepeatedKey,
    /// Text cannot be an id.
    #[error("{id:?} cannot be an id: {reason}")]
    #[non_exhaustive]
    InvalidId {
        /// The text.
        id: String,
        /// The rule that it breaks.
        reason: InvalidId,
    },
    /// A number is not whole, or is outside its bounds.
    #[error("expected a whole number from {min} to {max}, found {found}")]
    #[non_exhaustive]
    OutOfRange {
        /// The number.
        found: String,
        /// The lowest allowed here.
        min: u64,
        /// The highest allowed here.
        max: u64,
    },
    /// Two entries have the same identity, described in the text.
    #[error("{0} is listed twice")]
    Duplicate(String),
    /// An id refers to nothing.
    #[error("there is no {kind} {id:?} in {within}")]
    #[non_exhaustive]
    Dangling {
        /// `dialogue`, `node`, `choice` or `role`.
        kind: &'static str,
        /// The id.
        id: String,
        /// Where it was looked for.
        within: String,
    },
    /// A sub-dialogue has a role that its caller lacks, so nobody would play it.
    #[error("dialogue {callee:?} needs role {role:?}; add it to the caller's roles")]
    #[non_exhaustive]
    RoleNotPassed {
        /// The sub-dialogue.
        callee: DialogueId,
        /// The role.
        role: RoleId,
    },
    /// No path from this node reaches a line or an end.
    #[error("this node loops or recurses forever: no path from it reaches a line or an end")]
    Endless,
    /// An active conversation has no frames, or more than [`MAX_STACK_DEPTH`].
    #[error("expected 1 to {MAX_STACK_DEPTH} frames, found {0}")]
    StackDepth(usize),
    /// A frame has an ordinal that is yet to be given out.
    #[error("ordinal {ordinal} must be below next_activation_ordinal, which is {next}")]
    #[non_exhaustive]
    OrdinalNotIssued {
        /// The frame's ordinal.
        ordinal: u64,
        /// The snapshot's next ordinal.
        next: u64,
    },
    /// A frame's scope does not follow from its context, callers and ordinal. Holds the one that does.
    #[error("the scope does not match its frame, whose scope is {0:?}")]
    WrongScope(ActivationScope),
    /// A `was` lists an id that the graphs still have, described in the text.
    #[error(
        "{0} still exists, so a save that holds this id could mean either; give it an id that no release has used"
    )]
    StillInUse(String),
}

impl Fault {
    pub(crate) fn check_id(text: &str) -> Result<(), Self> {
        check_id(text).map_err(|reason| Self::InvalidId {
            id: excerpt(text),
            reason,
        })
    }
}
