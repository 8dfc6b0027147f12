//! Narrows a traced layout to the values that its type keeps as they are, since it writes no others.
//!
//! This tells a set from a list, and finds the numbers of an enum that is stored as one.

use std::ops::RangeInclusive;

use savestone_runtime::tracer::{Layout, Node, Part, integer, integer_like};
use savestone_serial::Value;

use super::{
    cases::{Generator, Surroundings},
    changes::Comparison,
    loader::{Loader, Outcome},
    scalars::{edges, probes},
    schema::{Revision, add_sample, inside},
};

/// The numbers that are each tried on a type that does not keep them all.
const SMALL: RangeInclusive<i128> = -128..=1023;

pub(super) fn refine(layout: &mut Layout, loader: Loader<'_>) {
    // Lists come second, since their elements must be values that the type keeps.
    let before = layout.clone();
    let scalars = before
        .iter()
        .filter(|(_, node)| matches!(node, Node::Scalar(_) | Node::Samples));
    for (place, _) in scalars {
        if let Some(samples) = Prober::new(&before, place, loader).samples() {
            layout.retain(|known, _| !known.starts_with(place));
            layout.insert(place.clone(), Node::Samples);
            samples
                .into_iter()
                .for_each(|node| add_sample(layout, place, node));
        }
    }
    let before = layout.clone();
    for (place, node) in layout {
        let set = match node {
            Node::List => Node::Set,
            Node::FilledList => Node::FilledSet,
            _ => continue,
        };
        let prober = Prober::new(&before, place, loader);
        if prober
            .generator
            .with_duplicates(place)
            .and_then(|list| prober.keeps(&list))
            == Some(false)
        {
            *node = set;
        }
    }
}

/// Tries values at one place.
struct Prober<'a> {
    layout: &'a Layout,
    place: &'a [Part],
    generator: Generator<'a>,
    around: Option<Surroundings<'a>>,
    loader: Loader<'a>,
}

impl<'a> Prober<'a> {
    fn new(layout: &'a Layout, place: &'a [Part], loader: Loader<'a>) -> Self {
        let generator = Generator::new(layout, false, Revision::Second);
        let around = generator.around(place);
        Self {
            layout,
            place,
            generator,
            around,
            loader,
        }
    }

    /// Whether `part` is loaded and saved again unchanged. `None` if that cannot be told.
    fn keeps(&self, part: &Value) -> Option<bool> {
        let value = self.around.as_ref()?.holding(part.clone());
        let written = match self.loader.read(&value) {
            Outcome::Read(written, _) => written,
            Outcome::Refused(_) => return Some(false),
            Outcome::Fits | Outcome::Unwritable(_) => return None,
        };
        let names = self.place.iter().filter_map(|part| match part {
            Part::Field(name) | Part::Variant(name) => Some(name),
            _ => None,
        });
        let mut comparison = Comparison::default();
        comparison.add(&value, &written, false);
        let mut changes = comparison.changes.iter();
        Some(!changes.any(|change| change.stored == *part && change.names.iter().eq(names.clone())))
    }

    fn allows(&self, part: &Value) -> bool {
        self.keeps(part) != Some(false)
    }

    /// What stands for the scalar at this place, unless the layout has it right already.
    fn samples(&self) -> Option<Vec<Node>> {
        let (ordinary, mut nodes) = match self.layout.get(self.place)? {
            Node::Scalar(ordinary) => {
                let odd = [edges(ordinary), probes(ordinary)].concat();
                if odd.iter().chain([ordinary]).all(|value| self.allows(value)) {
                    return None;
                }
                let odd = odd.into_iter().map(Node::Edge);
                (
                    ordinary,
                    [Node::Sample(ordinary.clone())]
                        .into_iter()
                        .chain(odd)
                        .collect(),
                )
            }
            Node::Samples => {
                let nodes: Vec<_> = inside(self.layout, self.place)
                    .into_iter()
                    .map(|it| it.2)
                    .collect();
                // Large numbers are handles, such as entities, and no enum.
                let Node::Sample(first) = nodes.first()? else {
                    return None;
                };
                integer(first).filter(|number| SMALL.contains(number))?;
                (first, nodes.into_iter().cloned().collect::<Vec<_>>())
            }
            _ => return None,
        };
        let numbers = self.numbers(ordinary);
        nodes.retain(|node| match node {
            Node::Edge(value) if integer(value).is_some_and(|it| numbers.contains(&it)) => false,
            Node::Edge(value) | Node::Sample(value) => self.allows(value),
            _ => true,
        });
        if !nodes.iter().any(|node| matches!(node, Node::Sample(_))) {
            let first = numbers
                .first()
                .and_then(|&first| integer_like(ordinary, first));
            nodes.insert(0, Node::Sample(first.unwrap_or_else(|| ordinary.clone())));
        }
        nodes.extend(numbers.chunk_by(|a, b| a + 1 == *b).filter_map(|run| {
            let (first, last) = (
                integer_like(ordinary, *run.first()?)?,
                integer_like(ordinary, *run.last()?)?,
            );
            Some(if first == last {
                Node::Edge(first)
            } else {
                Node::Range(first, last)
            })
        }));
        Some(nodes)
    }

    /// The integers that the type keeps, in order. None if it keeps all but perhaps zero.
    fn numbers(&self, like: &Value) -> Vec<i128> {
        let is_kept =
            |number: &i128| integer_like(like, *number).is_some_and(|it| self.allows(&it));
        let odd = [edges(like), probes(like)].concat();
        if integer(like).is_none()
            || odd
                .iter()
                .all(|it| integer(it) == Some(0) || self.allows(it))
        {
            return Vec::new();
        }
        let flags = (10..64).map(|bit| 1 << bit).filter(is_kept);
        // A type that keeps a long run is a quantity with a limit, which its highest number shows.
        if [100, 1000, *SMALL.end()].iter().all(is_kept) {
            return flags.last().into_iter().collect();
        }
        SMALL.filter(is_kept).chain(flags).collect()
    }
}
