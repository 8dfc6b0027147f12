use std::{
    borrow::Borrow,
    collections::{HashMap, hash_map::Entry},
    fmt,
};

use super::{IdTrust, ObjectDescription, SaveKey};

/// An object whose key may lose its saves. `Display` says why, and how to mend it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IdIssue {
    /// The object.
    pub object: ObjectDescription,
    /// Its key, if it has one.
    pub key: Option<SaveKey>,
    /// What is wrong.
    pub problem: IdProblem,
}

/// What is wrong with an object's key.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum IdProblem {
    /// The key's trust is this, and not [`IdTrust::Stable`].
    Untrusted(IdTrust),
    /// The object asks for [`Scope::World`](crate::Scope::World), which is ignored on a player.
    WorldScopeOnPlayer,
    /// This earlier object has the same key.
    SameKeyAs(Box<ObjectDescription>),
}

/// Lists the objects whose keys are not stable or not unique, in the order given.
///
/// ```
/// use savestone_serial::{ObjectDescription, SaveIdentity, check_save_ids};
///
/// let clock = ObjectDescription::new("Clock").with_identity(SaveIdentity::new("Save.Clock"));
/// let weather = ObjectDescription::new("Weather").with_name("weather");
/// let issues = check_save_ids([&clock, &weather]);
/// assert_eq!(issues.len(), 1);
/// assert_eq!(issues[0].object, weather);
/// ```
pub fn check_save_ids(
    objects: impl IntoIterator<Item = impl Borrow<ObjectDescription>>,
) -> Vec<IdIssue> {
    let mut issues = Vec::new();
    let mut holders = HashMap::new();
    for given in objects {
        let object = given.borrow();
        let (key, trust) = object.derive().unzip();
        let mut note = |problem| {
            issues.push(IdIssue {
                object: object.clone(),
                key: key.clone(),
                problem,
            });
        };
        if trust != Some(IdTrust::Stable) {
            note(IdProblem::Untrusted(trust.unwrap_or(IdTrust::None)));
        }
        if object.ignores_world_scope() {
            note(IdProblem::WorldScopeOnPlayer);
        }
        match key.clone().map(|key| holders.entry(key)) {
            Some(Entry::Vacant(free)) => {
                free.insert(object.clone());
            }
            Some(Entry::Occupied(first)) => {
                note(IdProblem::SameKeyAs(Box::new(first.get().clone())));
            }
            None => {}
        }
    }
    issues
}

impl fmt::Display for IdIssue {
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
            IdProblem::Untrusted(IdTrust::SpawnOrder) => f.write_str(
                "which depends on the order of spawning; \
                 give it an identity with the scope World and a key",
            ),
            IdProblem::Untrusted(_) => {
                f.write_str("which a rename would change; give it an identity")
            }
            IdProblem::WorldScopeOnPlayer => {
                f.write_str("since the scope World is ignored on a player; use the scope Owner")
            }
            IdProblem::SameKeyAs(other) => {
                write!(f, "and so has {other}; give one of them another tag or key")
            }
        }
    }
}
