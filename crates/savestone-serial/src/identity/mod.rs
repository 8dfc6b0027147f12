//! How an object says what it saves, and the key that follows from it.

mod check;
mod key;
mod object;

pub use check::{KeyIssue, KeyProblem, check_keys};
pub use key::SaveKey;
pub use object::{Actor, KeyTrust, ObjectDescription};

use serde::{Deserialize, Serialize};

/// Says what an object saves, so that its key survives a rename.
///
/// ```
/// use savestone_serial::{Actor, ObjectDescription, SaveIdentity};
///
/// let stash = ObjectDescription::new("Stash")
///     .with_actor(Actor::player("1"))
///     .with_identity(SaveIdentity::new("MyGame.Save.Stash").with_key("Second"));
/// assert_eq!(stash.key().unwrap().as_str(), "Player.1.MyGame.Save.Stash.Second");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SaveIdentity {
    /// What is saved, such as `MyGame.Save.Stash`. With an empty tag there is no identity.
    pub tag: String,
    /// Which one, when an owner has several with one tag, or the fixed key of a placed object.
    /// An empty key is the same as none.
    #[serde(default)]
    pub key: Option<String>,
    /// What the tag and key are unique within.
    #[serde(default)]
    pub scope: Scope,
}

impl SaveIdentity {
    /// An identity with no key and the scope [`Scope::Owner`].
    pub fn new(tag: impl Into<String>) -> Self {
        Self {
            tag: tag.into(),
            ..Self::default()
        }
    }

    /// Sets [`Self::key`].
    #[must_use]
    pub fn with_key(self, key: impl Into<String>) -> Self {
        Self {
            key: Some(key.into()),
            ..self
        }
    }

    /// Sets [`Self::scope`].
    #[must_use]
    pub fn with_scope(self, scope: Scope) -> Self {
        Self { scope, ..self }
    }
}

/// What a [`SaveIdentity`] is unique within.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Scope {
    /// Its player or actor, whose id or name starts the key.
    #[default]
    Owner,
    /// The whole game, so the key survives a rename of the actor. Ignored on a player, since all
    /// players would write one record.
    World,
}
