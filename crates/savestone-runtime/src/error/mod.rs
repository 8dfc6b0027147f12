//! Why something could not be registered, captured, read or restored.

mod failure;
mod panics;

use savestone_format::{FormatError, Limit, RegionName};
use savestone_serial::{BoxError, DecodeError, EncodeError, ReadError, ReadErrorKind, SaveKey};

pub use self::failure::{FailureKind, ModelFailure, RecordType};
pub(crate) use self::panics::{attempt, guarded, ignoring_panic, note_panic};

/// Why the runtime could not register, capture, read or restore something.
///
/// A `record` names the stored type, and the actor or object that holds it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum RuntimeError {
    /// Two types were registered under one name.
    #[error("the name {name:?} is registered twice; give each saved type a name of its own")]
    #[non_exhaustive]
    DuplicateName { name: String },

    /// A value's key has another type or version than the one that loads read its name with.
    #[error(
        "{name:?} is declared as {declared}, so a load could not read it as {given}; use the declared \
         key, or give this value a name of its own"
    )]
    #[non_exhaustive]
    KeyMismatch {
        name: String,
        declared: String,
        given: String,
    },

    /// The name is empty, or is kept for the runtime's own records.
    #[error(
        "{name:?} cannot name a saved type: a name is not empty and does not start with \"savestone.\""
    )]
    #[non_exhaustive]
    ReservedName { name: String },

    /// Two objects would share one record.
    #[error(
        "{first} and {second} both have the key {:?}; give each a key of its own, and until then \
         make saves with `best_effort`",
        key.as_str()
    )]
    #[non_exhaustive]
    DuplicateKey {
        key: SaveKey,
        first: String,
        second: String,
    },

    /// Redirects lead two stored regions to one name.
    #[error("two stored regions are both renamed to {:?}; give each a name of its own", region.as_str())]
    #[non_exhaustive]
    DuplicateRegion { region: RegionName },

    /// A value's `Serialize` failed.
    #[error("{record} could not be saved: {source}")]
    Encode { record: String, source: EncodeError },

    /// A value's `Deserialize` refuses what its `Serialize` wrote, so a save with it would not load.
    #[error(
        "{record} could not be saved, because this build could not read it back; its `Deserialize` \
         must take what its `Serialize` writes, and serde reads no 128-bit integer inside `flatten` \
         or an untagged or internally tagged enum. Reading it gave: {source}"
    )]
    WouldNotLoad { record: String, source: ReadError },

    /// A file with this record would pass one of its limits.
    #[error(
        "{record} could not be saved, because a file with it would pass `Limits::{limit}`, which is \
         {max}; save less, or raise that limit"
    )]
    #[non_exhaustive]
    OverLimit {
        record: String,
        limit: Limit,
        max: u64,
    },

    /// A load would look for a type, a key or a region of this name under another.
    #[error(
        "{name:?} could not be saved, because the migrations redirect that name to {today:?}; give \
         it a name that is not redirected"
    )]
    #[non_exhaustive]
    RedirectedName { name: String, today: String },

    /// The game's code panicked.
    #[error("{record} panicked: {message}")]
    Panicked { record: String, message: String },

    /// A value holds an entity that its registration does not map. Debug builds always check this.
    #[error(
        "{record} holds an entity that is not mapped, and would point at the wrong entity after a \
         load; map every entity in it, with `SavedType::with_entities` or the engine's own attribute, \
         such as `#[entities]`"
    )]
    #[non_exhaustive]
    UnmappedEntity { record: String },

    /// A stored value does not fit today's type.
    #[error("{}", unreadable(record, source))]
    #[non_exhaustive]
    Read { record: String, source: ReadError },

    /// A byte-saveable's record is from a newer build.
    #[error(
        "the record {:?} has version {stored}, but this build reads up to {current}; update the game",
        key.as_str()
    )]
    #[non_exhaustive]
    NewerBytes {
        key: SaveKey,
        stored: u32,
        current: u32,
    },

    /// A block is not in the value format.
    #[error("{record} could not be read: {source}")]
    #[non_exhaustive]
    Decode { record: String, source: DecodeError },

    /// A live object's record is of a model type that is not registered.
    #[error(
        "it is stored as {stored:?}, which is not a registered model; register it, or add \
         `rename_type` to the migrations if it was renamed"
    )]
    #[non_exhaustive]
    UnknownModel { stored: String },

    /// No factory accepts an object.
    #[error("{object} has no model; add a `ModelFactory` for its type")]
    #[non_exhaustive]
    NoModel { object: String },

    /// An object has no key to store its record under.
    #[error("{object} has no save key; give it an identity")]
    #[non_exhaustive]
    NoKey { object: String },

    /// A save left an object out, because its record has yet to reach it.
    #[error("its record has not been loaded, and is kept, because {reason}")]
    #[non_exhaustive]
    NotLoaded { reason: String },

    /// A model did not become ready.
    #[error("it was not ready after {waited:?}; make it signal readiness, or raise its timeout")]
    #[non_exhaustive]
    TimedOut { waited: std::time::Duration },

    /// A model was ready, but never in the tick in which all others were.
    #[error(
        "it was never ready together with the other models; keep it ready from `pre_save` to `post_save`"
    )]
    Unsettled,

    /// A model was not ready in a call that cannot wait for it.
    #[error("it needs another frame, which this call cannot give; use the ticked call")]
    NeedsFrame,

    /// A section of the save could not be opened.
    #[error("{part} could not be opened: {source}")]
    #[non_exhaustive]
    Section { part: String, source: FormatError },

    /// The parts of a save contradict each other.
    #[error("{part} is damaged: {problem}")]
    #[non_exhaustive]
    Inconsistent { part: String, problem: &'static str },

    /// Nothing is stored under this name.
    #[error("nothing is stored under {name:?}")]
    NoRecord { name: String },

    /// The game holds the lock of a shared handle.
    #[error("{record} is locked; drop its guard before saving or loading")]
    #[non_exhaustive]
    Locked { record: String },

    /// A model asked for an object that is gone, or of another type.
    #[error("the model of {:?} has no live object of type `{wanted}`", key.as_str())]
    #[non_exhaustive]
    NoObject { key: SaveKey, wanted: &'static str },

    /// A model failed where the operation cannot go on without it.
    #[error(transparent)]
    Model(Box<ModelFailure>),

    /// One of the game's callbacks failed.
    #[error("{callback} failed: {source}")]
    #[non_exhaustive]
    Callback { callback: String, source: BoxError },

    /// The world is half restored.
    #[error("a load is in progress; wait for it to finish")]
    Restoring,

    /// The global region holds what is in no other, so it is always loaded.
    #[error("the global region cannot be unloaded")]
    GlobalRegion,

    /// Resetting a loaded region would remove an actor that its level callback does not place.
    #[error(
        "{:?} was spawned in this region by the game, and a reset would lose it; move it to \
         another region first, or leave the region to reset it too",
        key.as_str()
    )]
    #[non_exhaustive]
    WouldLoseActor { key: SaveKey },

    /// The process was cancelled.
    #[error("the operation was cancelled")]
    Cancelled,
}

impl RuntimeError {
    /// Whether the cause is data from a newer build of the game.
    pub fn is_too_new(&self) -> bool {
        match self {
            Self::Read { source, .. } => source.is_too_new(),
            Self::NewerBytes { .. } => true,
            Self::Model(failure) => failure.cause.is_too_new(),
            _ => false,
        }
    }

    /// Whether it only has to be tried again, once a region has been read from its pack.
    pub(crate) fn is_not_in_memory(&self) -> bool {
        matches!(
            self,
            Self::Section {
                source: FormatError::NotInMemory,
                ..
            }
        )
    }
}

/// Names the stored type once, whether or not `record` does.
fn unreadable(record: &str, error: &ReadError) -> String {
    let name = format!("{:?}", error.type_name());
    let of_type = if record.contains(&name) {
        String::new()
    } else {
        format!(", a {name},")
    };
    let joint = match error.kind() {
        ReadErrorKind::Decode { .. } => "",
        _ => ":",
    };
    format!(
        "{record}{of_type} could not be read{joint} {}",
        error.kind()
    )
}
