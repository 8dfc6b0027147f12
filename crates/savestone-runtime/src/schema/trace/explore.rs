//! Runs a type's `Deserialize` on made-up input, until every variant in it has been seen.

use std::{
    any::type_name,
    collections::{BTreeMap, BTreeSet},
    fmt,
    marker::PhantomData,
};

use savestone_serial::Value;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Expected, Visitor};

use super::{Layout, Node, Part, Samples, Untraceable, integer_like, replay::Replay};

const MAX_DEPTH: usize = 100;

/// What to try on a type that has refused the ordinary value and `index` others: an entity handle,
/// a UUID, or the small numbers that an enum may be stored as.
fn stand_in(ordinary: &Value, index: usize) -> Option<Value> {
    let small = |index: usize| integer_like(ordinary, u8::try_from(index).ok()?.into());
    match (ordinary, index) {
        (Value::String(_), 0) => Some(Value::String("00000000-0000-4000-8000-000000000001".into())),
        (Value::U64(_), 0) => Some(Value::U64(1 << 32 | 1)),
        (Value::U64(_), _) => small(index - 1),
        _ => small(index),
    }
}

/// Why a run ended early.
#[derive(Debug, thiserror::Error)]
pub(super) enum Stop {
    #[error("two names lead to the field `{0}`")]
    Alias(&'static str),
    #[error("something was learnt that the next run needs")]
    Again,
    #[error("it refuses made-up values ({0})")]
    Refused(String),
    #[error("it is untagged, tagged or flattened, or otherwise decides by what it finds")]
    Opaque,
    #[error("{}", .0.reason)]
    Blamed(Untraceable),
}

impl de::Error for Stop {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::Refused(message.to_string())
    }

    fn duplicate_field(field: &'static str) -> Self {
        Self::Alias(field)
    }
}

/// What the runs have learnt.
#[derive(Default)]
pub(super) struct Findings {
    layout: Layout,
    /// The path at which each Rust type is spelled out.
    homes: BTreeMap<String, Vec<Part>>,
    /// serde lists these among a struct's fields.
    pub(super) aliases: BTreeSet<Vec<Part>>,
    /// The variants with nothing left to see in them.
    pub(super) explored: BTreeSet<Vec<Part>>,
    /// For each enum, a variant that is known not to recurse for ever.
    pub(super) exits: BTreeMap<Vec<Part>, &'static str>,
    /// The variants that this run is inside of.
    pub(super) entered: Vec<Vec<Part>>,
    /// How many enums this run has left with unexplored variants.
    pub(super) unfinished: usize,
    /// How many values each scalar has refused.
    refusals: BTreeMap<Vec<Part>, usize>,
    /// The latest scalar, if there is another value to try there.
    retry: Option<Vec<Part>>,
    /// This run has ended with [`Stop::Again`], which type erasure may turn into another error.
    runs_again: bool,
}

impl Findings {
    /// What was seen under the alias is seen again under the field's own name.
    pub(super) fn note_alias(&mut self, alias: Vec<Part>) {
        self.aliases.insert(alias);
        *self = Self {
            aliases: std::mem::take(&mut self.aliases),
            runs_again: true,
            ..Self::default()
        };
    }
}

pub(crate) fn trace<T: DeserializeOwned>(samples: &Samples) -> Result<Layout, Untraceable> {
    explore(samples, type_name::<T>(), &|tracer| {
        tracer.seed(PhantomData::<T>).map(drop)
    })
}

fn explore(
    samples: &Samples,
    rust_type: &'static str,
    run: &dyn Fn(Tracer<'_>) -> Result<(), Stop>,
) -> Result<Layout, Untraceable> {
    let mut found = Findings::default();
    loop {
        (found.unfinished, found.runs_again) = (0, false);
        found.entered.clear();
        match run(Tracer {
            found: &mut found,
            samples,
            path: Vec::new(),
            repeats: 0,
            depth: 0,
        }) {
            Ok(()) if found.unfinished == 0 => return Ok(spell_out_scalars(found.layout)),
            Ok(()) => {}
            Err(_) if found.runs_again => {}
            Err(Stop::Blamed(untraceable)) => return Err(untraceable),
            Err(stop) => {
                let reason = stop.to_string();
                return Err(Untraceable { rust_type, reason });
            }
        }
    }
}

/// A second `Gold(u32)` reads better as `u32` than as a pointer to the first.
fn spell_out_scalars(mut layout: Layout) -> Layout {
    let homes = layout.clone();
    for node in layout.values_mut() {
        if let Node::Like(home) = node
            && let Some(scalar @ Node::Scalar(_)) = homes.get(home)
        {
            *node = scalar.clone();
        }
    }
    layout
}

/// A deserializer for one place in the type.
pub(super) struct Tracer<'a> {
    pub(super) found: &'a mut Findings,
    samples: &'a Samples,
    pub(super) path: Vec<Part>,
    /// How often the way here has gone back to a type's home. Nothing is explored after that.
    pub(super) repeats: usize,
    depth: usize,
}

impl Tracer<'_> {
    pub(super) fn path_to(&self, part: Part) -> Vec<Part> {
        [&self.path[..], &[part]].concat()
    }

    pub(super) fn child(&mut self, part: Part) -> Tracer<'_> {
        Tracer {
            path: self.path_to(part),
            found: self.found,
            depth: self.depth + 1,
            ..*self
        }
    }

    /// Collections are left empty at some point, which ends recursion.
    pub(super) fn fills(&self) -> bool {
        self.repeats < 2
    }

    pub(super) fn note(&mut self, node: Node) -> Result<(), Stop> {
        let known = self.found.layout.entry(self.path.clone());
        if self.depth > MAX_DEPTH || *known.or_insert_with(|| node.clone()) != node {
            return Err(Stop::Opaque);
        }
        Ok(())
    }

    /// Moves to where the named type that `visitor` makes was first seen, if that is elsewhere.
    pub(super) fn go_home<'de, V: Visitor<'de>>(&mut self, visitor: &V) -> Result<(), Stop> {
        let name = match type_name::<V::Value>() {
            erased if is_erased(erased) => (visitor as &dyn Expected).to_string(),
            name => name.to_owned(),
        };
        let home = self.found.homes.entry(name);
        let home = home.or_insert_with(|| self.path.clone()).clone();
        if home != self.path {
            self.note(Node::Like(home.clone()))?;
            self.path = home;
            self.repeats += 1;
        }
        Ok(())
    }

    pub(super) fn scalar(mut self, ordinary: Value) -> Result<Replay, Stop> {
        let refusals = self.found.refusals.get(&self.path).copied().unwrap_or(0);
        self.found.retry = stand_in(&ordinary, refusals).map(|_| self.path.clone());
        match refusals
            .checked_sub(1)
            .and_then(|last| stand_in(&ordinary, last))
        {
            Some(value) => self.note_samples(&[value]),
            None => self
                .note(Node::Scalar(ordinary.clone()))
                .map(|()| Replay(ordinary)),
        }
    }

    fn note_samples(&mut self, values: &[Value]) -> Result<Replay, Stop> {
        self.note(Node::Samples)?;
        for (index, value) in values.iter().enumerate() {
            self.child(Part::Sample(index))
                .note(Node::Sample(value.clone()))?;
        }
        values.first().cloned().map(Replay).ok_or(Stop::Opaque)
    }

    /// A sample to use in place of tracing `rust_type`, if the game gave any.
    pub(super) fn sample(&mut self, rust_type: &'static str) -> Result<Option<Replay>, Stop> {
        self.found.retry = None;
        let mut names = std::iter::successors(Some(rust_type), |name| pointee(name));
        let values = names.find_map(|name| self.samples.get(name));
        values.map(|values| self.note_samples(values)).transpose()
    }

    pub(super) fn seed<'de, S: DeserializeSeed<'de>>(mut self, seed: S) -> Result<S::Value, Stop> {
        // The content of such an enum depends on its tag, though it asks for a plain struct.
        if type_name::<S>().contains("AdjacentlyTagged") {
            return Err(Stop::Opaque);
        }
        let rust_type = type_name::<S::Value>();
        let result = match self.sample(rust_type)? {
            Some(sample) => seed.deserialize(sample),
            None => seed.deserialize(Tracer {
                found: self.found,
                path: self.path.clone(),
                ..self
            }),
        };
        result.map_err(|stop| self.blame(stop, rust_type))
    }

    pub(super) fn blame(&mut self, stop: Stop, rust_type: &'static str) -> Stop {
        if matches!(stop, Stop::Refused(_))
            && let Some(path) = self.found.retry.take()
        {
            self.found
                .layout
                .retain(|known, _| !known.starts_with(&path));
            *self.found.refusals.entry(path).or_default() += 1;
            self.found.runs_again = true;
            return Stop::Again;
        }
        // serde's derive makes helper types, which a game cannot name.
        if matches!(stop, Stop::Again | Stop::Blamed(_))
            || rust_type.contains("::__")
            || is_erased(rust_type)
        {
            return stop;
        }
        let names = std::iter::successors(Some(rust_type), |name| pointee(name));
        Stop::Blamed(Untraceable {
            rust_type: names.last().unwrap_or(rust_type),
            reason: stop.to_string(),
        })
    }
}

/// Whether this name stands for many types, as in reflection.
fn is_erased(rust_type: &str) -> bool {
    rust_type.starts_with("erased_serde::") || rust_type.starts_with("alloc::boxed::Box<dyn ")
}

/// The `T` in the name of a `Box<T>`, an `Rc<T>` or an `Arc<T>`.
fn pointee(rust_type: &'static str) -> Option<&'static str> {
    ["::Box", "::Rc", "::Arc"]
        .iter()
        .find_map(|pointer| argument(rust_type, pointer))
}

/// The `T` in the name of a generic type whose path ends in `generic`.
pub(super) fn argument(rust_type: &'static str, generic: &str) -> Option<&'static str> {
    let (outer, rest) = rust_type.split_once('<')?;
    rest.strip_suffix('>').filter(|_| outer.ends_with(generic))
}
