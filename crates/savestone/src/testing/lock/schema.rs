//! What a lock holds.

use std::collections::{BTreeMap, BTreeSet};

use savestone_runtime::tracer::{Layout, Node, Part, StoredKind};
use savestone_serial::Value;

use crate::testing::literal::same_but_for_order;

/// A lock file.
pub(super) struct Lock {
    pub(super) revision: Revision,
    pub(super) schemas: Vec<Schema>,
}

/// How much a lock can tell about the builds that it describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Revision {
    /// That of Savestone 0.1.0. It has no dialogues, calls a set a list, and does not say which
    /// fields were never written or which values a type altered. So those are not checked.
    First,
    Second,
}

impl Revision {
    /// Whether a lock of these schemas states its revision. One of a single type with no list that
    /// could have been a set does not: its text stays that of 0.1.0, and it counts as `Second`.
    pub(super) fn is_stated<'a>(mut schemas: impl Iterator<Item = &'a Schema> + Clone) -> bool {
        let first = schemas.clone().next();
        schemas.any(|schema| {
            !matches!(schema.kind, Kind::Type(_))
                || first.is_some_and(|first| first.name != schema.name)
                || may_hold_a_set(&schema.layout)
        })
    }
}

/// Floats are neither `Hash` nor `Ord`, so a list that holds one is taken to be no set.
fn may_hold_a_set(layout: &Layout) -> bool {
    let has_float = |list: &[Part]| {
        layout.iter().any(|(place, node)| {
            place.starts_with(list) && matches!(node, Node::Scalar(Value::F32(_) | Value::F64(_)))
        })
    };
    (layout.iter())
        .any(|(place, node)| matches!(node, Node::List | Node::FilledList) && !has_float(place))
}

/// What a name is registered as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Type(StoredKind),
    RequiredContributor,
    OptionalContributor,
    /// A contributor that the game did not have yet.
    AbsentContributor,
    Dialogue,
}

/// A node or a choice of a dialogue.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Id {
    pub(super) name: String,
    pub(super) kind: IdKind,
    /// The dialogue that a call runs.
    pub(super) callee: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum IdKind {
    Line,
    Call,
    Check,
    /// A node of any other type.
    Node,
    Choice,
}

impl Kind {
    pub(super) fn has_version(self) -> bool {
        !matches!(self, Self::AbsentContributor | Self::Dialogue)
    }

    /// A contributor has none, since its payload is opaque. Nor has a relation, whose links are
    /// stored in Savestone's own type.
    pub(super) fn has_layout(self) -> bool {
        matches!(self, Self::Type(kind) if kind != StoredKind::Relation)
    }
}

/// One block of the lock: a stored type or a contributor as some build wrote it, or a dialogue.
#[derive(Clone, Debug)]
pub(super) struct Schema {
    pub(super) kind: Kind,
    pub(super) name: String,
    pub(super) version: u32,
    pub(super) layout: Layout,
    /// Every id that a dialogue has had in any build.
    pub(super) ids: BTreeSet<Id>,
    /// What the developer has allowed to break, with `SAVESTONE_ACCEPT`.
    pub(super) accepted: BTreeSet<Breakage>,
}

/// One way in which today's build breaks the data of a schema, and the name to accept it by, such
/// as `hero.gold`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Breakage(pub(super) Effect, pub(super) String);

/// Each with a message that says what happens and how to mend it.
pub(super) type Breakages = BTreeMap<Breakage, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Effect {
    /// Nothing reads the data any more.
    Removal,
    /// A save with the data does not load.
    Refusal,
    /// A save loads without the data.
    Loss,
    /// A save loads with another value than it holds.
    Change,
}

impl Schema {
    pub(super) fn new(kind: Kind, name: &str, version: u32) -> Self {
        Self {
            kind,
            name: name.to_owned(),
            version,
            layout: Layout::new(),
            ids: BTreeSet::new(),
            accepted: BTreeSet::new(),
        }
    }

    pub(super) fn is_contributor(&self) -> bool {
        !matches!(self.kind, Kind::Type(_) | Kind::Dialogue)
    }

    pub(super) fn is_dialogue(&self) -> bool {
        self.kind == Kind::Dialogue
    }

    /// Whether both write the same data.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        let same_node = |pair: (&Node, &Node)| match pair {
            (Node::Sample(a), Node::Sample(b)) | (Node::Edge(a), Node::Edge(b)) => {
                same_but_for_order(a, b)
            }
            (a, b) => a == b,
        };
        (self.kind, &self.name, self.version) == (other.kind, &other.name, other.version)
            && self.layout.keys().eq(other.layout.keys())
            && self
                .layout
                .values()
                .zip(other.layout.values())
                .all(same_node)
    }
}

/// The full path, last part and node of each entry directly inside `path`.
pub(super) fn inside<'a>(
    layout: &'a Layout,
    path: &[Part],
) -> Vec<(&'a [Part], &'a Part, &'a Node)> {
    let below = layout
        .range(path.to_vec()..)
        .take_while(|(place, _)| place.starts_with(path));
    let direct = below.filter(|(place, _)| place.len() == path.len() + 1);
    direct
        .map(|(place, node)| (&place[..], &place[path.len()], node))
        .collect()
}

/// Adds to the samples at `place`, unless it is there already.
pub(super) fn add_sample(layout: &mut Layout, place: &[Part], node: Node) {
    let others = inside(layout, place);
    if others.iter().all(|(.., other)| **other != node) {
        let index = others.len();
        layout.insert([place, &[Part::Sample(index)]].concat(), node);
    }
}
