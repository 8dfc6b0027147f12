//! Today's id for each one that a `was` lists.

use std::collections::BTreeMap;

use super::Dialogue;
use crate::{ChoiceId, DialogueId, NodeId};

/// From former ids to today's. Those of nodes and choices are filed under today's dialogue id.
#[derive(Debug, Default)]
pub(crate) struct Redirects {
    dialogues: BTreeMap<DialogueId, DialogueId>,
    nodes: BTreeMap<DialogueId, BTreeMap<NodeId, NodeId>>,
    choices: BTreeMap<DialogueId, BTreeMap<ChoiceId, ChoiceId>>,
}

impl Redirects {
    pub(super) fn of(dialogues: &[Dialogue]) -> Self {
        let mut all = Self::default();
        for dialogue in dialogues {
            let id = &dialogue.id;
            all.dialogues.extend(leading_to(id, &dialogue.was));
            for ((node, kind), was) in dialogue.nodes.iter().zip(&dialogue.nodes_were) {
                for (old, new) in leading_to(node, was) {
                    all.nodes.entry(id.clone()).or_default().insert(old, new);
                }
                for (old, new) in kind
                    .choices()
                    .iter()
                    .flat_map(|it| leading_to(&it.id, &it.was))
                {
                    all.choices.entry(id.clone()).or_default().insert(old, new);
                }
            }
        }
        all
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.dialogues.is_empty() && self.nodes.is_empty() && self.choices.is_empty()
    }

    pub(crate) fn dialogue(&self, saved: &DialogueId) -> DialogueId {
        today(Some(&self.dialogues), saved)
    }

    pub(crate) fn node(&self, dialogue: &DialogueId, saved: &NodeId) -> NodeId {
        today(self.nodes.get(dialogue), saved)
    }

    pub(crate) fn choice(&self, dialogue: &DialogueId, saved: &ChoiceId) -> ChoiceId {
        today(self.choices.get(dialogue), saved)
    }
}

fn leading_to<T: Clone>(id: &T, was: &[T]) -> impl Iterator<Item = (T, T)> {
    was.iter().map(move |former| (former.clone(), id.clone()))
}

fn today<T: Clone + Ord>(table: Option<&BTreeMap<T, T>>, saved: &T) -> T {
    let redirected = table.and_then(|table| table.get(saved));
    redirected.unwrap_or(saved).clone()
}
