use std::{
    borrow::Borrow,
    collections::{HashMap, hash_map::Entry},
    fmt,
};

use super::{KeyTrust, ObjectDescription, SaveKey};

/// An object whose key may lose its saves. `Display` says why, and how to mend it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KeyIssue {
    /// The object.
    pub object: ObjectDescription,
    /// Its key, if it has one.
    pub key: Option<SaveKey>,
    /// What is wrong.
    pub problem: KeyProblem,
}

/// What is wrong with an object's key.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum KeyProblem {
    /// The key's trust is this, and not [`KeyTrust::Stable`].
    Untrusted(KeyTrust),
    /// The object asks for [`Scope::World`](crate::Scope::World), which is ignored on a player.
    WorldScopeOnPlayer,
    /// This earlier object has the same key.
    SameKeyAs(Box<ObjectDescription>),
}

/// Lists the objects whose keys are not stable or not unique, in the order given.
///
/// ```
/// use savestone_serial::{ObjectDescription, SaveIdentity, check_keys};
///
/// let clock = ObjectDescription::new("Clock").with_identity(SaveIdentity::new("Save.Clock"));
/// let weather = ObjectDescription::new("Weather").with_name("weather");
/// let issues = check_keys([&clock, &weather]);
/// assert_eq!(issues.len(), 1);
/// assert_eq!(issues[0].object, weather);
/// ```
pub fn check_keys(
    objects: impl IntoIterator<Item = impl Borrow<ObjectDescription>>,
) -> Vec<KeyIssue> {
    let mut issues = Vec::new();
    let mut holders = HashMap::new();
    for given in objects {
        let object = given.borrow();
        let (key, trust) = object.derive().unzip();
        let mut note = |problem| {
            issues.push(KeyIssue {
                object: object.clone(),
                key: key.clone(),
                problem,
            });
        };
        if trust != Some(KeyTrust::Stable) {
            note(KeyProblem::Untrusted(trust.unwrap_or(KeyTrust::None)));
        }
        if object.ignores_world_scope() {
            note(KeyProblem::WorldScopeOnPlayer);
        }
        match key.clone().map(|key| holders.entry(key)) {
            Some(Entry::Vacant(free)) => {
                free.insert(object.clone());
            }
            Some(Entry::Occupied(first)) => {
                note(KeyProblem::SameKeyAs(Box::new(first.get().clone())));
            }
            None => {}
        }
    }
    issues
}

impl fmt::Display for KeyIssue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let object = &self.object;
        let Some(key) = &self.key else {
            return write!(
                f,
                "{object} has no key; give it an identity, and its actor a name"
            );
        };
        write!(f, "{object} has the key `{key}`, ")?;
        match &self.problem {
            KeyProblem::Untrusted(KeyTrust::SpawnOrder) => f.write_str(
                "which depends on the order of spawning; \
                 give it an identity with the scope World and a key",
            ),
            KeyProblem::Untrusted(_) => {
                f.write_str("which a rename would change; give it an identity")
            }
            KeyProblem::WorldScopeOnPlayer => {
                f.write_str("since the scope World is ignored on a player; use the scope Owner")
            }
            KeyProblem::SameKeyAs(other) => {
                write!(f, "and so has {other}; give one of them another tag or key")
            }
        }
    }
}
