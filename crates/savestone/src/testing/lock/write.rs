//! Prints a lock file, and lists the words that `read` parses.

use savestone_runtime::tracer::{Layout, Node, Part, StoredKind, scalars};

use super::schema::{Breakage, Effect, Id, IdKind, Kind, Revision, Schema};
use crate::testing::literal;

pub(super) const FIRST_LINE: &str = "savestone schema lock";
pub(super) const FORMAT: u32 = 1;
pub(super) const REVISION: u32 = 2;
const COMMENT: &str = "\
# What this game's saves can hold. Commit it. A refresh rewrites it, comments too.
# An `earlier` block lists how an older build differed from the block above it.";

pub(super) const KINDS: [(&str, Kind); 10] = [
    ("component", Kind::Type(StoredKind::Component)),
    ("relation", Kind::Type(StoredKind::Relation)),
    ("resource", Kind::Type(StoredKind::Resource)),
    ("region-data", Kind::Type(StoredKind::RegionData)),
    ("model", Kind::Type(StoredKind::Model)),
    ("value", Kind::Type(StoredKind::Value)),
    ("required-contributor", Kind::RequiredContributor),
    ("optional-contributor", Kind::OptionalContributor),
    ("absent-contributor", Kind::AbsentContributor),
    ("dialogue", Kind::Dialogue),
];

pub(super) const IDS: [(&str, IdKind); 5] = [
    ("line", IdKind::Line),
    ("call", IdKind::Call),
    ("check", IdKind::Check),
    ("node", IdKind::Node),
    ("choice", IdKind::Choice),
];

pub(super) const EFFECTS: [(&str, Effect); 4] = [
    ("removal", Effect::Removal),
    ("refusal", Effect::Refusal),
    ("loss", Effect::Loss),
    ("change", Effect::Change),
];

/// The nodes that are one word.
pub(super) const NODES: [(&str, Node); 12] = [
    ("struct", Node::Struct),
    ("tuple", Node::Tuple),
    ("enum", Node::Enum),
    ("variant", Node::Bare),
    ("option", Node::Option),
    ("list", Node::List),
    ("set", Node::Set),
    ("map", Node::Map),
    ("filled-list", Node::FilledList),
    ("filled-set", Node::FilledSet),
    ("filled-map", Node::FilledMap),
    ("samples", Node::Samples),
];

pub(super) fn word<T: PartialEq>(words: &[(&'static str, T)], meaning: &T) -> &'static str {
    let found = words.iter().find(|(_, known)| known == meaning);
    found.map_or("", |(word, _)| word)
}

/// Each group is the schemas of one type or contributor, newest first.
pub(super) fn lock(groups: &[Vec<Schema>]) -> String {
    let mut lines = vec![format!("{FIRST_LINE} {FORMAT}"), COMMENT.to_owned()];
    if Revision::is_stated(groups.iter().flatten()) {
        lines.push(format!("revision {REVISION}"));
    }
    for group in groups {
        lines.push(String::new());
        let mut above = &Layout::new();
        for (age, schema) in group.iter().enumerate() {
            lines.push(format!(
                "{}{}",
                if age > 0 { "earlier " } else { "" },
                heading(schema)
            ));
            lines.extend(
                changes(above, &schema.layout)
                    .iter()
                    .map(|line| format!("  {line}")),
            );
            lines.extend(schema.ids.iter().map(|it| format!("  {}", id(it))));
            lines.extend(schema.accepted.iter().map(|Breakage(effect, name)| {
                format!(
                    "  accepted {} {}",
                    word(&EFFECTS, effect),
                    literal::name(name)
                )
            }));
            above = &schema.layout;
        }
    }
    lines.join("\n") + "\n"
}

pub(super) fn heading(schema: &Schema) -> String {
    let named = format!(
        "{} {}",
        word(&KINDS, &schema.kind),
        literal::name(&schema.name)
    );
    if schema.kind.has_version() {
        format!("{named} version {}", schema.version)
    } else {
        named
    }
}

pub(super) fn id(id: &Id) -> String {
    let names = [&id.name].into_iter().chain(&id.callee);
    names.fold(word(&IDS, &id.kind).to_owned(), |line, name| {
        format!("{line} {}", literal::name(name))
    })
}

/// The lines that turn one layout into another.
pub(super) fn changes(from: &Layout, to: &Layout) -> Vec<String> {
    let is_outermost = |place: &[Part]| {
        place
            .split_last()
            .is_none_or(|(_, parent)| to.contains_key(parent))
    };
    let gone = from
        .keys()
        .filter(|place| !to.contains_key(*place) && is_outermost(place));
    let changed = to
        .iter()
        .filter(|(place, node)| from.get(*place) != Some(node));
    gone.map(|place| format!("without {}", path(place)))
        .chain(changed.map(|(place, what)| format!("{}: {}", path(place), node(what))))
        .collect()
}

pub(super) fn path(path: &[Part]) -> String {
    if path.is_empty() {
        return "self".to_owned();
    }
    let parts = path.iter().map(|part| match part {
        Part::Field(name) => format!(".{}", literal::name(name)),
        Part::Variant(name) => format!("::{}", literal::name(name)),
        Part::Index(index) => format!("[{index}]"),
        Part::Sample(index) => format!("/{index}"),
        Part::Key => "[key]".to_owned(),
        Part::Item => "[]".to_owned(),
        Part::Some => "?".to_owned(),
    });
    parts.collect()
}

pub(super) fn node(node: &Node) -> String {
    match node {
        Node::Scalar(value) => word(&scalars(), value).to_owned(),
        Node::Array(len) => format!("array {len}"),
        Node::Like(original) => format!("like {}", path(original)),
        Node::Sample(value) => format!("sample {}", literal::write(value)),
        Node::Edge(value) => format!("edge {}", literal::write(value)),
        Node::Range(first, last) => format!(
            "range {} to {}",
            literal::write(first),
            literal::write(last)
        ),
        simple => word(&NODES, simple).to_owned(),
    }
}
