use std::{
    collections::BTreeSet,
    fmt,
    sync::{Mutex, PoisonError},
};

use super::{SaveIdentity, SaveKey, Scope, key::KeyText};

/// The entity that an object is, or is a part of.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Actor {
    /// No entity: a resource or a subsystem.
    #[default]
    None,
    /// A player.
    #[non_exhaustive]
    Player {
        /// Tells the players apart, the same in every session.
        id: String,
    },
    /// An entity that comes from level data.
    #[non_exhaustive]
    Placed {
        /// Its authored name.
        name: String,
        /// The level instance that it was authored in, where names are only unique within one.
        /// Never the region that it happens to be in now.
        level: Option<String>,
    },
    /// An entity that was spawned while playing.
    #[non_exhaustive]
    Spawned {
        /// The name that it was given, which may depend on the order of spawning.
        name: String,
    },
}

impl Actor {
    /// The player with this id.
    pub fn player(id: impl Into<String>) -> Self {
        Self::Player { id: id.into() }
    }

    /// A placed actor whose name is unique in the world.
    pub fn placed(name: impl Into<String>) -> Self {
        Self::Placed {
            name: name.into(),
            level: None,
        }
    }

    /// A placed actor whose name is unique in this level instance.
    pub fn placed_in(level: impl Into<String>, name: impl Into<String>) -> Self {
        Self::Placed {
            name: name.into(),
            level: Some(level.into()),
        }
    }

    /// An actor that was spawned while playing.
    pub fn spawned(name: impl Into<String>) -> Self {
        Self::Spawned { name: name.into() }
    }

    /// The start of the keys of this actor's objects, if it has a name.
    fn key_start(&self) -> Option<KeyText> {
        match self {
            Self::None => None,
            Self::Player { id } => non_empty(id).map(KeyText::player),
            Self::Placed {
                name,
                level: Some(level),
            } if !level.is_empty() => non_empty(name).map(|name| KeyText::named(level).name(name)),
            Self::Placed { name, .. } | Self::Spawned { name } => {
                non_empty(name).map(KeyText::named)
            }
        }
    }
}

/// How far a derived key can be trusted to be the same in another session or build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum KeyTrust {
    /// Made from an identity.
    Stable,
    /// Made from the object's name: a rename loses its saves.
    NameBased,
    /// Made from the name of a spawned actor, which another session may give to another actor.
    SpawnOrder,
    /// There is nothing to make a key from.
    None,
}

/// All that an object's key is made from, as plain data that any engine can fill in.
///
/// | Object | With an identity | Without |
/// |---|---|---|
/// | Of a player | `Player.<id>.<tag>` | `Player.<id>.<name>` |
/// | Of another actor | `<actor>.<tag>` | `<actor>.<name>` |
/// | Of an actor in a level instance | `<level>.<actor>.<tag>` | `<level>.<actor>.<name>` |
/// | Without an actor, or [`Scope::World`] | `World.<tag>` | `<name>` |
///
/// An identity's key follows its tag, after a dot. A backslash goes before each backslash, each
/// dot outside the tag, and a first name that starts with `Player` or is `World`. The dots of a tag
/// stay, so the tag `A.B` gives the same text as the tag `A` with the key `B`;
/// [`check_keys`](crate::check_keys) finds such pairs.
///
/// ```
/// use savestone_serial::{Actor, KeyTrust, ObjectDescription};
///
/// let lock = ObjectDescription::new("Lock").with_actor(Actor::placed("Gate")).with_name("Bolt");
/// assert_eq!(lock.key().unwrap().as_str(), "Gate.Bolt");
/// assert_eq!(lock.trust(), KeyTrust::NameBased);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ObjectDescription {
    /// The entity that the object is, or is a part of.
    pub actor: Actor,
    /// The object's own name. Empty for the actor itself, or an object without a name.
    pub name: String,
    /// The name of its type, for messages only: never part of a key.
    pub type_name: String,
    /// What it says that it saves.
    pub identity: Option<SaveIdentity>,
}

impl ObjectDescription {
    /// An object of this type with no actor, name or identity.
    pub fn new(type_name: impl Into<String>) -> Self {
        Self {
            type_name: type_name.into(),
            ..Self::default()
        }
    }

    /// Sets [`Self::actor`].
    #[must_use]
    pub fn with_actor(self, actor: Actor) -> Self {
        Self { actor, ..self }
    }

    /// Sets [`Self::name`].
    #[must_use]
    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            ..self
        }
    }

    /// Sets [`Self::identity`].
    #[must_use]
    pub fn with_identity(self, identity: impl Into<Option<SaveIdentity>>) -> Self {
        Self {
            identity: identity.into(),
            ..self
        }
    }

    /// The object's key, or `None` when its trust is [`KeyTrust::None`].
    ///
    /// Logs once per type and process: a warning for [`Scope::World`] on a player, and an info
    /// for a key that is made from a spawned actor's name.
    pub fn key(&self) -> Option<SaveKey> {
        static WORLD_ON_PLAYER: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
        static SPAWNED_NAME: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

        let (key, trust) = self.derive()?;
        let type_name = self.type_name.as_str();
        if self.ignores_world_scope() && first_time(&WORLD_ON_PLAYER, type_name) {
            tracing::warn!(
                type_name, %key,
                "the scope World is ignored on a player, since all players would write one record"
            );
        }
        if trust == KeyTrust::SpawnOrder && first_time(&SPAWNED_NAME, type_name) {
            tracing::info!(
                type_name, %key,
                "the key is made from a spawned actor's name, which can differ between sessions"
            );
        }
        Some(key)
    }

    /// How far [`Self::key`] can be trusted.
    pub fn trust(&self) -> KeyTrust {
        self.derive().map_or(KeyTrust::None, |(_, trust)| trust)
    }

    pub(super) fn ignores_world_scope(&self) -> bool {
        matches!(self.actor, Actor::Player { .. })
            && self
                .usable_identity()
                .is_some_and(|identity| identity.scope == Scope::World)
    }

    pub(super) fn derive(&self) -> Option<(SaveKey, KeyTrust)> {
        let (text, trust) = match self.usable_identity() {
            Some(identity) => self.derive_from_identity(identity)?,
            None => self.derive_from_names()?,
        };
        Some((text.finish(), trust))
    }

    fn usable_identity(&self) -> Option<&SaveIdentity> {
        self.identity
            .as_ref()
            .filter(|identity| !identity.tag.is_empty())
    }

    fn derive_from_identity(&self, identity: &SaveIdentity) -> Option<(KeyText, KeyTrust)> {
        let (start, trust) = match (&self.actor, identity.scope) {
            (Actor::Player { .. }, _) | (Actor::Placed { .. }, Scope::Owner) => {
                (self.actor.key_start()?, KeyTrust::Stable)
            }
            (Actor::None, _) | (_, Scope::World) => (KeyText::world(), KeyTrust::Stable),
            (Actor::Spawned { .. }, Scope::Owner) => {
                (self.actor.key_start()?, KeyTrust::SpawnOrder)
            }
        };
        let text = start.tag(&identity.tag);
        Some(match identity.key.as_deref().and_then(non_empty) {
            Some(key) => (text.name(key), trust),
            None => (text, trust),
        })
    }

    fn derive_from_names(&self) -> Option<(KeyText, KeyTrust)> {
        let name = non_empty(&self.name);
        let trust = match self.actor {
            Actor::None => return Some((KeyText::named(name?), KeyTrust::NameBased)),
            Actor::Spawned { .. } => KeyTrust::SpawnOrder,
            // The key of a player as a whole has no name in it.
            Actor::Player { .. } if name.is_none() => KeyTrust::Stable,
            Actor::Player { .. } | Actor::Placed { .. } => KeyTrust::NameBased,
        };
        let start = self.actor.key_start()?;
        Some(match name {
            Some(name) => (start.name(name), trust),
            None => (start, trust),
        })
    }
}

/// Names the object for a person: `Stash "Left" (tag "Save.Stash") of player "1"`.
impl fmt::Display for ObjectDescription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}",
            non_empty(&self.type_name)
                .unwrap_or("object")
                .escape_debug()
        )?;
        if let Some(name) = non_empty(&self.name) {
            write!(f, " {name:?}")?;
        }
        if let Some(SaveIdentity { tag, key, .. }) = self.usable_identity() {
            match key.as_deref().and_then(non_empty) {
                Some(key) => write!(f, " (tag {tag:?}, key {key:?})")?,
                None => write!(f, " (tag {tag:?})")?,
            }
        }
        match &self.actor {
            Actor::None => Ok(()),
            Actor::Player { id } => write!(f, " of player {id:?}"),
            Actor::Placed { name, level } => {
                write!(f, " of placed actor {name:?}")?;
                level
                    .iter()
                    .try_for_each(|level| write!(f, " in {level:?}"))
            }
            Actor::Spawned { name } => write!(f, " of spawned actor {name:?}"),
        }
    }
}

fn non_empty(text: &str) -> Option<&str> {
    (!text.is_empty()).then_some(text)
}

fn first_time(seen: &Mutex<BTreeSet<String>>, type_name: &str) -> bool {
    let mut seen = seen.lock().unwrap_or_else(PoisonError::into_inner);
    !seen.contains(type_name) && seen.insert(type_name.to_owned())
}
