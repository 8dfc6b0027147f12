//! Makes values that a build with some layout could have written.
//!
//! Each case differs from an ordinary value in one place, so that a failure has one cause.

use std::{cell::Cell, collections::BTreeSet};

use savestone_runtime::tracer::{Layout, Node, Part};
use savestone_serial::Value;

use super::{
    scalars::{edges, probes, range},
    schema::{Revision, inside},
};

/// The most parts in one value. A layout that needs more is endless, or was edited by hand.
const MAX_PARTS: usize = 1 << 22;
const MAX_DEPTH: usize = 200;
/// The most `like` nodes on the way to a case. Each multiplies the number of cases.
const MAX_LIKES: usize = 3;

pub(super) struct Case {
    pub(super) value: Value,
    /// Where it differs from the ordinary value.
    pub(super) place: Vec<Part>,
    pub(super) kind: CaseKind,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum CaseKind {
    /// A variant, or a collection with something in it.
    Ordinary,
    /// It holds a sample.
    Sample,
    /// A collection or an option with nothing in it.
    Empty,
    /// It holds this extreme or odd value, which no migration step is run on.
    Edge(Value),
}

pub(super) struct Generator<'a> {
    layout: &'a Layout,
    /// Whether ordinary collections and options hold something. Empty ones keep a problem in one
    /// place from hiding the others.
    is_filled: bool,
    revision: Revision,
    /// Variants by name, and samples by path, that ordinary values use only if there is no other.
    pub(super) avoided_variants: BTreeSet<String>,
    pub(super) avoided_samples: BTreeSet<Vec<Part>>,
    parts_left: Cell<usize>,
}

impl<'a> Generator<'a> {
    pub(super) fn new(layout: &'a Layout, is_filled: bool, revision: Revision) -> Self {
        Self {
            layout,
            is_filled,
            revision,
            avoided_variants: BTreeSet::new(),
            avoided_samples: BTreeSet::new(),
            parts_left: Cell::new(0),
        }
    }

    /// The ordinary value, then every case. `None` if no value fits the layout.
    pub(super) fn all(&self) -> Option<Vec<Case>> {
        let mut cases = vec![case(self.ordinary(&[])?, &[], CaseKind::Ordinary)];
        cases.extend(self.cases(&[], &[])?);
        Some(cases)
    }

    /// The ordinary value of each place in the layout, and each variant of each enum.
    pub(super) fn parts(&self) -> Vec<Value> {
        let part = |(place, node): (&'a Vec<Part>, &Node)| match place.last() {
            Some(last) => Some(in_variant(last, node, self.ordinary(place)?)),
            None => self.ordinary(place),
        };
        self.layout.iter().filter_map(part).collect()
    }

    /// The rest of an ordinary value that has `place` in it.
    pub(super) fn around(&self, place: &[Part]) -> Option<Surroundings<'a>> {
        let level = |depth: usize| {
            let node = self.layout.get(&place[..depth])?;
            let mut parts = inside(self.layout, &place[..depth]);
            let is_inner = |inner: &[Part]| *inner == place[..=depth];
            if matches!(node, Node::Enum | Node::Samples) {
                parts.retain(|(inner, ..)| is_inner(inner));
            }
            let values = parts.iter().map(|&(inner, ..)| match is_inner(inner) {
                true => Some(None),
                false => self.ordinary(inner).map(Some),
            });
            let values = values.collect::<Option<_>>()?;
            Some(Level {
                node,
                parts,
                values,
            })
        };
        (0..place.len())
            .rev()
            .map(level)
            .collect::<Option<_>>()
            .map(Surroundings)
    }

    /// A value for the list at `place` that a set, or a list that sorts itself, would not keep.
    pub(super) fn with_duplicates(&self, place: &[Part]) -> Option<Value> {
        let &(item, ..) = inside(self.layout, place).first()?;
        let cases = self.cases(item, &[])?;
        Some(duplicates(self.ordinary(item)?, &cases))
    }

    fn ordinary(&self, place: &'a [Part]) -> Option<Value> {
        self.parts_left.set(MAX_PARTS);
        self.make(place, &mut Vec::new(), 0)
    }

    /// `None` if the value would have to contain itself. `repeats` counts the `like` nodes followed.
    fn make(
        &self,
        place: &'a [Part],
        ancestors: &mut Vec<&'a [Part]>,
        repeats: usize,
    ) -> Option<Value> {
        self.parts_left.set(self.parts_left.get().checked_sub(1)?);
        if ancestors.contains(&place) || ancestors.len() > MAX_DEPTH {
            return None;
        }
        ancestors.push(place);
        let value = self.make_node(place, ancestors, repeats);
        ancestors.pop();
        value
    }

    fn make_node(
        &self,
        place: &'a [Part],
        ancestors: &mut Vec<&'a [Part]>,
        repeats: usize,
    ) -> Option<Value> {
        let node = self.layout.get(place)?;
        let mut parts = inside(self.layout, place);
        match node {
            Node::Scalar(value)
            | Node::Sample(value)
            | Node::Edge(value)
            | Node::Range(value, _) => Some(value.clone()),
            Node::Bare => Some(Value::Unit),
            Node::Like(original) => self.make(original, ancestors, repeats + 1),
            Node::Enum | Node::Samples => {
                parts.sort_by_key(|&(place, part, node)| match part {
                    Part::Variant(name) => {
                        (self.avoided_variants.contains(name), *node != Node::Bare)
                    }
                    _ => (
                        matches!(node, Node::Edge(_) | Node::Range(..)),
                        self.avoided_samples.contains(place),
                    ),
                });
                parts.iter().find_map(|&(place, part, node)| {
                    Some(in_variant(
                        part,
                        node,
                        self.make(place, ancestors, repeats)?,
                    ))
                })
            }
            Node::Option | Node::List | Node::Set | Node::Map if !self.is_filled || repeats > 1 => {
                empty(node)
            }
            _ => {
                let values = parts
                    .iter()
                    .map(|(place, ..)| self.make(place, ancestors, repeats));
                let values = values.collect::<Option<_>>();
                if let Node::Array(len) = node {
                    self.parts_left
                        .set(self.parts_left.get().checked_sub(*len)?);
                }
                values
                    .map(|values| assemble(node, &parts, values))
                    .or_else(|| empty(node))
            }
        }
    }

    /// The cases for `place` and all inside it. A `like` node is followed, since today's type may
    /// differ there from the one that it was like. `likes` has those that led here.
    fn cases(&self, place: &'a [Part], likes: &[&'a [Part]]) -> Option<Vec<Case>> {
        let is_first = self.revision == Revision::First;
        let node = self.layout.get(place)?;
        let parts = inside(self.layout, place);
        let edge = |value: Value| case(value.clone(), place, CaseKind::Edge(value));
        let mut cases = Vec::new();
        match node {
            Node::Scalar(value) if is_first => cases.extend(edges(value).into_iter().map(edge)),
            Node::Scalar(value) => {
                cases.extend(edges(value).into_iter().chain(probes(value)).map(edge));
            }
            Node::Range(first, last) => cases.extend(range(first, last).map(edge)),
            Node::Edge(value) => cases.push(edge(value.clone())),
            Node::Sample(value) => cases.push(case(value.clone(), place, CaseKind::Sample)),
            Node::Like(original)
                if likes.len() < if is_first { 1 } else { MAX_LIKES }
                    && !likes.contains(&&original[..]) =>
            {
                return self.cases(original, &[likes, &[original]].concat());
            }
            Node::Like(_) | Node::Bare => {}
            Node::Enum | Node::Samples => {
                for (inner, part, inner_node) in parts {
                    let mut own = self.cases(inner, likes)?;
                    if *node == Node::Enum {
                        own.insert(0, case(self.ordinary(inner)?, inner, CaseKind::Ordinary));
                    }
                    cases.extend(own.into_iter().map(|case| Case {
                        value: in_variant(part, inner_node, case.value),
                        ..case
                    }));
                }
            }
            _ => {
                let values = parts.iter().map(|(inner, ..)| self.ordinary(inner));
                let values: Vec<_> = values.collect::<Option<_>>()?;
                if let Some(empty) = empty(node) {
                    cases.push(case(
                        assemble(node, &parts, values.clone()),
                        place,
                        CaseKind::Ordinary,
                    ));
                    cases.push(case(empty, place, CaseKind::Empty));
                }
                for (index, (inner, ..)) in parts.iter().enumerate() {
                    let own = self.cases(inner, likes)?;
                    if matches!(node, Node::List | Node::FilledList) && !is_first {
                        cases.push(edge(duplicates(values[index].clone(), &own)));
                    }
                    for mut case in own {
                        let mut values = values.clone();
                        values[index] = case.value;
                        case.value = assemble(node, &parts, values);
                        cases.push(case);
                    }
                }
            }
        }
        Some(cases)
    }
}

/// A value with a gap in it: the containers around the gap, innermost first.
pub(super) struct Surroundings<'a>(Vec<Level<'a>>);

struct Level<'a> {
    node: &'a Node,
    parts: Vec<(&'a [Part], &'a Part, &'a Node)>,
    /// One for each part. That which leads to the gap is `None`.
    values: Vec<Option<Value>>,
}

impl Surroundings<'_> {
    pub(super) fn holding(&self, value: Value) -> Value {
        self.0
            .iter()
            .fold(value, |inner, level| match (level.node, &level.parts[..]) {
                (Node::Enum | Node::Samples, [(_, part, node)]) => in_variant(part, node, inner),
                (node, parts) => {
                    let mut inner = Some(inner);
                    let values = level
                        .values
                        .iter()
                        .filter_map(|value| value.clone().or_else(|| inner.take()));
                    assemble(node, parts, values.collect())
                }
            })
    }
}

fn case(value: Value, place: &[Part], kind: CaseKind) -> Case {
    let place = place.to_vec();
    Case { value, place, kind }
}

/// A list with equal neighbours, and in neither order if one of `cases` differs from `item`.
fn duplicates(item: Value, cases: &[Case]) -> Value {
    let other = cases
        .iter()
        .map(|case| &case.value)
        .find(|other| **other != item);
    let other = other.unwrap_or(&item).clone();
    Value::Seq(vec![item.clone(), item.clone(), other, item])
}

fn empty(node: &Node) -> Option<Value> {
    match node {
        Node::Option => Some(Value::Option(None)),
        Node::List | Node::Set => Some(Value::Seq(Vec::new())),
        Node::Map => Some(Value::Map(Vec::new())),
        _ => None,
    }
}

/// Wraps `value` in its variant, if `part` is one.
fn in_variant(part: &Part, node: &Node, value: Value) -> Value {
    match part {
        Part::Variant(name) => Value::Variant(
            name.as_str().into(),
            (*node != Node::Bare).then(|| Box::new(value)),
        ),
        _ => value,
    }
}

/// The container that `node` describes, holding `values`.
fn assemble(node: &Node, parts: &[(&[Part], &Part, &Node)], mut values: Vec<Value>) -> Value {
    match node {
        Node::Struct => {
            let names = parts.iter().filter_map(|(_, part, _)| match part {
                Part::Field(name) => Some(name.as_str().into()),
                _ => None,
            });
            Value::Struct(names.zip(values).collect())
        }
        Node::Option => Value::Option(values.pop().map(Box::new)),
        Node::Array(len) => Value::Seq(values.iter().cycle().take(*len).cloned().collect()),
        Node::Map | Node::FilledMap => {
            let (value, key) = (values.pop(), values.pop());
            Value::Map(key.zip(value).into_iter().collect())
        }
        _ => Value::Seq(values),
    }
}
