//! Finds bad ids, duplicates and dangling references.

use std::{
    borrow::Borrow,
    collections::{BTreeMap, BTreeSet},
};

use super::{Condition, Dialogue, Kind, Retry, endless};
use crate::{DialogueId, Fault, Place, Problem, id::excerpt};

const MAX_PROBLEMS: usize = 100;

pub(super) fn problems(dialogues: &[Dialogue]) -> Vec<Problem> {
    let mut found = Problems::default();
    let mut ids = Names::new("dialogue", "these graphs".to_owned());
    for (index, dialogue) in dialogues.iter().enumerate() {
        found.declare(&mut ids, dialogue.id.as_str(), place_of(index).key("id"));
    }
    for (index, dialogue) in dialogues.iter().enumerate() {
        found.retire(&mut ids, &dialogue.was, &place_of(index));
    }
    let by_id = dialogues.iter().map(|d| (&d.id, d)).collect();
    for (index, dialogue) in dialogues.iter().enumerate() {
        let at = place_of(index);
        let scope = Scope::declare(dialogue, &at, &ids, &by_id, &mut found);
        found.refer(&scope.nodes, dialogue.start.as_str(), at.key("start"));
        for (index, (_, kind)) in dialogue.nodes.iter().enumerate() {
            scope.check_node(kind, &at.item("nodes", index), &mut found);
        }
    }
    // Following the edges means something only once all of them lead somewhere.
    if found.0.is_empty() {
        for (dialogue, node) in endless::nodes(dialogues) {
            found.add(place_of(dialogue).item("nodes", node), Fault::Endless);
        }
    }
    found.0
}

fn place_of(dialogue: usize) -> Place {
    Place::default().item("dialogues", dialogue)
}

/// The ids of one kind that are declared in one place.
struct Names<'a> {
    kind: &'static str,
    within: String,
    ids: BTreeSet<&'a str>,
    /// Those that a `was` lists. Nothing may refer to them.
    former: BTreeSet<&'a str>,
}

impl Names<'_> {
    fn new(kind: &'static str, within: String) -> Self {
        let (ids, former) = Default::default();
        Self {
            kind,
            within,
            ids,
            former,
        }
    }
}

#[derive(Default)]
struct Problems(Vec<Problem>);

impl Problems {
    fn add(&mut self, place: Place, fault: Fault) {
        if self.0.len() < MAX_PROBLEMS {
            self.0.push(Problem::new(place, fault));
        }
    }

    fn declare<'a>(&mut self, names: &mut Names<'a>, id: &'a str, place: Place) {
        let is_new = names.ids.insert(id);
        if let Err(fault) = Fault::check_id(id) {
            self.add(place, fault);
        } else if !is_new {
            let what = format!("{} {id:?} in {}", names.kind, names.within);
            self.add(place, Fault::Duplicate(what));
        }
    }

    /// Checks the `was` of what is at `owner`, once all of `names` are declared.
    fn retire<'a>(&mut self, names: &mut Names<'a>, was: &'a [impl Borrow<str>], owner: &Place) {
        for id in was.iter().map(Borrow::<str>::borrow) {
            let what = || format!("{} {id:?} in {}", names.kind, names.within);
            let fault = match Fault::check_id(id) {
                Err(fault) => fault,
                Ok(()) if names.ids.contains(id) => Fault::StillInUse(what()),
                Ok(()) if names.former.insert(id) => continue,
                Ok(()) => Fault::Duplicate(format!("the former {}", what())),
            };
            self.add(owner.key("was"), fault);
        }
    }

    fn refer(&mut self, names: &Names<'_>, id: &str, place: Place) {
        if !names.ids.contains(id) {
            let (kind, id, within) = (names.kind, excerpt(id), names.within.clone());
            self.add(place, Fault::Dangling { kind, id, within });
        }
    }
}

/// All that the nodes of one dialogue may refer to.
struct Scope<'a> {
    dialogues: &'a Names<'a>,
    by_id: &'a BTreeMap<&'a DialogueId, &'a Dialogue>,
    roles: Names<'a>,
    nodes: Names<'a>,
    choices: Names<'a>,
}

impl<'a> Scope<'a> {
    fn declare(
        dialogue: &'a Dialogue,
        at: &Place,
        dialogues: &'a Names<'a>,
        by_id: &'a BTreeMap<&'a DialogueId, &'a Dialogue>,
        found: &mut Problems,
    ) -> Self {
        let [mut roles, mut nodes, mut choices] = ["role", "node", "choice"]
            .map(|kind| Names::new(kind, format!("dialogue {:?}", dialogue.id)));
        for (index, role) in dialogue.roles.iter().enumerate() {
            found.declare(&mut roles, role.as_str(), at.item("roles", index));
        }
        for (index, (id, kind)) in dialogue.nodes.iter().enumerate() {
            let at = at.item("nodes", index);
            found.declare(&mut nodes, id.as_str(), at.key("id"));
            for (index, choice) in kind.choices().iter().enumerate() {
                let at = at.item("choices", index).key("id");
                found.declare(&mut choices, choice.id.as_str(), at);
            }
        }
        for (index, ((_, kind), was)) in dialogue.nodes.iter().zip(&dialogue.nodes_were).enumerate()
        {
            let at = at.item("nodes", index);
            found.retire(&mut nodes, was, &at);
            for (index, choice) in kind.choices().iter().enumerate() {
                found.retire(&mut choices, &choice.was, &at.item("choices", index));
            }
        }
        Self {
            dialogues,
            by_id,
            roles,
            nodes,
            choices,
        }
    }

    fn check_node(&self, kind: &Kind, at: &Place, found: &mut Problems) {
        for (field, target) in kind.exits() {
            found.refer(&self.nodes, target.as_str(), at.key(field));
        }
        match kind {
            Kind::Line(line) => {
                if let Some(role) = &line.role {
                    found.refer(&self.roles, role.as_str(), at.key("role"));
                }
                for (index, choice) in line.choices.iter().enumerate() {
                    let at = at.item("choices", index);
                    found.refer(&self.nodes, choice.next.as_str(), at.key("next"));
                    if let Some(when) = &choice.when {
                        self.check_condition(when, &at.key("when"), found);
                    }
                }
            }
            Kind::Branch { when, .. } => self.check_condition(when, &at.key("when"), found),
            Kind::Call { dialogue, .. } => self.check_call(dialogue, &at.key("dialogue"), found),
            Kind::Check {
                retry: Retry::MaxAttempts(0),
                ..
            } => {
                let fault = Fault::OutOfRange {
                    found: "0".to_owned(),
                    min: 1,
                    max: u32::MAX.into(),
                };
                found.add(at.key("retry").key("max_attempts"), fault);
            }
            _ => {}
        }
    }

    fn check_call(&self, callee: &DialogueId, at: &Place, found: &mut Problems) {
        found.refer(self.dialogues, callee.as_str(), at.clone());
        for role in self.by_id.get(callee).into_iter().flat_map(|d| &d.roles) {
            if !self.roles.ids.contains(role.as_str()) {
                let (callee, role) = (callee.clone(), role.clone());
                found.add(at.clone(), Fault::RoleNotPassed { callee, role });
            }
        }
    }

    fn check_condition(&self, condition: &Condition, at: &Place, found: &mut Problems) {
        match condition {
            Condition::Game(_) => {}
            Condition::Visited(id) => found.refer(&self.nodes, id.as_str(), at.key("visited")),
            Condition::Chosen(id) => found.refer(&self.choices, id.as_str(), at.key("chosen")),
            Condition::Not(inner) => self.check_condition(inner, &at.key("not"), found),
        }
    }
}
