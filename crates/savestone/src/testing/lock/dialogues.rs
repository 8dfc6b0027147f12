//! The ids in a game's dialogue graphs, and what today's graphs break of those that were locked.

use std::collections::{BTreeMap, BTreeSet};

use savestone_contributor::Listing;
use savestone_runtime::Engine;

use super::schema::{Breakage, Breakages, Effect, Id, IdKind, Schema};
use crate::{Session, testing::Failure};

/// A game's graphs. A trait, since a build without the feature `dialogue` reads the same locks.
pub(super) trait Dialogues {
    /// By dialogue.
    fn ids(&self) -> BTreeMap<String, BTreeSet<Id>>;
    /// Whether a dialogue has this id, or once had it.
    fn has(&self, dialogue: &str) -> bool;
    /// Whether what a save holds under `id` is restored.
    fn restores(&self, dialogue: &str, id: &Id) -> bool;
}

const REDIRECT: &str = "list the old id in the `was` of what replaces it";

pub(super) fn breakages(locked: &Schema, today: Option<&dyn Dialogues>) -> Breakages {
    let dialogue = &locked.name;
    let Some(today) = today.filter(|today| today.has(dialogue)) else {
        let explanation = format!(
            "the dialogue is gone, so its history is forgotten, and saves that stand in it are refused; {REDIRECT}"
        );
        return Breakages::from([(
            Breakage(Effect::Removal, format!("dialogue.{dialogue}")),
            explanation,
        )]);
    };
    let broken = locked.ids.iter().filter(|id| !today.restores(dialogue, id));
    let breakage = |Id { name, kind, callee }: &Id| {
        let (effect, what) = match kind {
            IdKind::Line => (Effect::Refusal, "saves that stand on this line are refused, since it is gone or is no longer a line".to_owned()),
            IdKind::Call => (
                Effect::Refusal,
                format!("saves inside this call are refused, since it is gone or no longer runs {:?}", callee.as_deref().unwrap_or_default()),
            ),
            IdKind::Check => (Effect::Loss, "its outcome is forgotten, since it is gone or is no longer a check".to_owned()),
            IdKind::Node => (Effect::Loss, "the node is gone, so its visits are forgotten".to_owned()),
            IdKind::Choice => (Effect::Loss, "the choice is gone, so it is forgotten that it was taken".to_owned()),
        };
        let noun = if *kind == IdKind::Choice {
            "choice"
        } else {
            "node"
        };
        (
            Breakage(effect, format!("dialogue.{dialogue}.{noun}.{name}")),
            format!("{what}; {REDIRECT}"),
        )
    };
    broken.map(breakage).collect()
}

#[cfg(not(feature = "dialogue"))]
pub(super) fn of_game<E: Engine>(
    _: &mut Session<'_, E>,
    _: &[Listing],
) -> Result<Option<Box<dyn Dialogues>>, Failure> {
    Ok(None)
}

/// The graphs of the director that the game saves, if it saves one.
#[cfg(feature = "dialogue")]
pub(super) fn of_game<E: Engine>(
    session: &mut Session<'_, E>,
    contributors: &[Listing],
) -> Result<Option<Box<dyn Dialogues>>, Failure> {
    use crate::dialogue::{DialogueContributor, Director};

    if contributors
        .iter()
        .all(|it| it.descriptor.id != DialogueContributor::ID)
    {
        return Ok(None);
    }
    let director = session.host().get::<Director>().ok_or_else(|| {
        let problem = "the game saves dialogue, so its setup must lend the `Director`, as with `TestGame::lend`";
        Failure::new("the dialogues cannot be locked", vec![problem.to_owned()])
    })?;
    Ok(Some(Box::new(director.graphs().clone())))
}

#[cfg(feature = "dialogue")]
impl Dialogues for crate::dialogue::Graphs {
    fn ids(&self) -> BTreeMap<String, BTreeSet<Id>> {
        use crate::dialogue::SavedId;

        let id = |saved| {
            let (kind, name, callee) = match saved {
                SavedId::Line(id) => (IdKind::Line, id.to_string(), None),
                SavedId::Call(id, callee) => {
                    (IdKind::Call, id.to_string(), Some(callee.to_string()))
                }
                SavedId::Check(id) => (IdKind::Check, id.to_string(), None),
                SavedId::Node(id) => (IdKind::Node, id.to_string(), None),
                SavedId::Choice(id) => (IdKind::Choice, id.to_string(), None),
            };
            Id { name, kind, callee }
        };
        let of = |dialogue| {
            self.saved_ids(dialogue)
                .into_iter()
                .flatten()
                .map(id)
                .collect()
        };
        Self::ids(self)
            .map(|dialogue| (dialogue.to_string(), of(dialogue)))
            .collect()
    }

    fn has(&self, dialogue: &str) -> bool {
        self.saved_ids(&dialogue.into()).is_some()
    }

    fn restores(&self, dialogue: &str, Id { name, kind, callee }: &Id) -> bool {
        use crate::dialogue::SavedId;

        let name = name.as_str();
        let saved = match kind {
            IdKind::Line => SavedId::Line(name.into()),
            IdKind::Call => {
                SavedId::Call(name.into(), callee.as_deref().unwrap_or_default().into())
            }
            IdKind::Check => SavedId::Check(name.into()),
            IdKind::Node => SavedId::Node(name.into()),
            IdKind::Choice => SavedId::Choice(name.into()),
        };
        Self::restores(self, &dialogue.into(), &saved)
    }
}
