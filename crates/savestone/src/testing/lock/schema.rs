//! What a lock holds.

use std::collections::BTreeSet;

use savestone_runtime::tracer::{Layout, Node, Part, StoredKind};

use crate::testing::literal::same_but_for_order;

/// What a name is registered as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Type(StoredKind),
    RequiredContributor,
    OptionalContributor,
    /// A contributor that the game did not have yet.
    AbsentContributor,
}

impl Kind {
    /// A contributor has none, since its payload is opaque. Nor has a relation, whose links are
    /// stored in Savestone's own type.
    pub(super) fn has_layout(self) -> bool {
        matches!(self, Self::Type(kind) if kind != StoredKind::Relation)
    }
}

/// One block of the lock: a stored type or a contributor, as some build wrote it.
#[derive(Clone, Debug)]
pub(super) struct Schema {
    pub(super) kind: Kind,
    pub(super) name: String,
    pub(super) version: u32,
    pub(super) layout: Layout,
    /// What the developer has allowed to break, with `SAVESTONE_ACCEPT`.
    pub(super) accepted: BTreeSet<Breakage>,
}

/// One way in which today's build breaks the data of a schema, and the name to accept it by, such
/// as `hero.gold`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Breakage(pub(super) Effect, pub(super) String);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Effect {
    /// Nothing reads the data any more.
    Removal,
    /// A save with the data does not load.
    Refusal,
    /// A save loads without the data.
    Loss,
}

impl Schema {
    pub(super) fn new(kind: Kind, name: &str, version: u32) -> Self {
        Self {
            kind,
            name: name.to_owned(),
            version,
            layout: Layout::new(),
            accepted: BTreeSet::new(),
        }
    }

    pub(super) fn is_contributor(&self) -> bool {
        !matches!(self.kind, Kind::Type(_))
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
