//! Works out the schema of a type in today's build.

use std::collections::BTreeMap;

use savestone_runtime::tracer::{Layout, Node, Samples, StoredType, Untraceable};
use savestone_serial::Value;

use super::{
    cases::{Case, CaseKind, Generator},
    compatibility,
    loader::{Loader, Outcome},
    nested::{at, changed, nested_values},
    refine::refine,
    scalars::edges,
    schema::{Effect, Kind, Revision, Schema, add_sample},
    write,
};

/// Today's schema of a type or a contributor.
pub(super) struct Current {
    pub(super) schema: Schema,
    /// The same as [`Revision::First`] locked it.
    pub(super) coarse: Schema,
}

impl From<Schema> for Current {
    fn from(schema: Schema) -> Self {
        let coarse = schema.clone();
        Self { schema, coarse }
    }
}

pub(super) fn schema(today: &StoredType<'_>, samples: &Samples) -> Result<Current, String> {
    let mut schema = Schema::new(Kind::Type(today.kind), today.name(), today.version());
    if !schema.kind.has_layout() {
        return Ok(schema.into());
    }
    schema.layout = today.trace(samples).map_err(|Untraceable { rust_type, reason }| {
        format!("`{rust_type}` cannot be traced, since {reason}; give `SchemaLock::sample` a value of it, one for each variant")
    })?;
    let loader = Loader::new(today, schema.version);
    remove_refused_values(&mut schema.layout, loader)?;
    add_extreme_samples(&mut schema.layout, loader);
    let against_itself = |schema: &Schema, revision| {
        compatibility::stored_type(schema, Some((today, &schema.layout)), revision)
    };
    for (breakage, explanation) in against_itself(&schema, Revision::First) {
        if breakage.0 != Effect::Loss {
            return Err(format!(
                "{explanation}; if the values that were made up for this check are at fault, give `SchemaLock::sample` a real one"
            ));
        }
    }
    let mut current = Current::from(schema);
    refine(&mut current.schema.layout, loader);
    // What the type has always ignored, such as its catch-all variant, is no loss.
    current.schema.accepted = against_itself(&current.schema, Revision::Second)
        .into_keys()
        .collect();
    Ok(current)
}

/// Takes out of the layout what the type itself refuses, since no save can hold that.
fn remove_refused_values(layout: &mut Layout, loader: Loader<'_>) -> Result<(), String> {
    let mut refused = BTreeMap::<_, Vec<_>>::new();
    let cases = Generator::new(layout, true, Revision::First)
        .all()
        .unwrap_or_default();
    for Case { value, place, kind } in cases {
        match loader.read(&value) {
            Outcome::Refused(_) => refused.entry(place).or_default().push(kind),
            Outcome::Read(written, _) if !matches!(kind, CaseKind::Edge(_)) => {
                if let Outcome::Refused(refusal) = loader.read(&written) {
                    let place = write::path(&place);
                    return Err(format!(
                        "it cannot read what it writes for `{place}`: {}",
                        refusal.reason
                    ));
                }
            }
            _ => {}
        }
    }
    for (place, kinds) in refused {
        let Some(node) = layout.get_mut(&place) else {
            continue;
        };
        match node.clone() {
            Node::List if kinds.contains(&CaseKind::Empty) => *node = Node::FilledList,
            Node::Map if kinds.contains(&CaseKind::Empty) => *node = Node::FilledMap,
            Node::Scalar(ordinary) => {
                *node = Node::Samples;
                let mut allowed = edges(&ordinary);
                allowed.retain(|edge| !kinds.contains(&CaseKind::Edge(edge.clone())));
                add_sample(layout, &place, Node::Sample(ordinary));
                allowed
                    .into_iter()
                    .for_each(|edge| add_sample(layout, &place, Node::Edge(edge)));
            }
            _ => {}
        }
    }
    Ok(())
}

/// Adds to each sample a copy with its numbers as extreme as the type allows, which a narrower type
/// then refuses.
fn add_extreme_samples(layout: &mut Layout, loader: Loader<'_>) {
    let generator = Generator::new(layout, true, Revision::First);
    let mut extremes = BTreeMap::new();
    for mut case in generator.all().unwrap_or_default() {
        let Some(Node::Sample(sample)) = layout.get(&case.place) else {
            continue;
        };
        if case.kind != CaseKind::Sample || extremes.contains_key(&case.place) {
            continue;
        }
        let addresses = nested_values(&case.value).into_iter().map(|it| it.address);
        let addresses: Vec<_> = addresses
            .filter(|address| at(&mut case.value, address).is_some_and(|part| part == sample))
            .collect();
        // An equal value elsewhere may be of another type, so a change has to suit them all.
        let is_allowed = |edge: &Value| {
            let put =
                |value, address: &Vec<usize>| changed(&value, address, |_| Some(edge.clone()));
            let value = addresses.iter().try_fold(case.value.clone(), put);
            // No address leads to a map's key, so the sample's own place is tried too.
            [
                value,
                generator
                    .around(&case.place)
                    .map(|it| it.holding(edge.clone())),
            ]
            .iter()
            .all(|value| {
                value
                    .as_ref()
                    .is_some_and(|it| !loader.read(it).is_refused())
            })
        };
        let mut edge = sample.clone();
        for nested in nested_values(sample) {
            let wider = changed(&edge, &nested.address, extreme).filter(is_allowed);
            edge = wider.unwrap_or(edge);
        }
        let is_new = edge != *sample;
        extremes.insert(case.place, is_new.then_some(edge));
    }
    for (place, edge) in extremes {
        if let (Some((_, samples)), Some(edge)) = (place.split_last(), edge) {
            add_sample(layout, samples, Node::Edge(edge));
        }
    }
}

/// The lowest value of a signed integer type, and the first of [`edges`] for any other number.
fn extreme(number: &Value) -> Option<Value> {
    let is_signed = matches!(
        number,
        Value::I8(_) | Value::I16(_) | Value::I32(_) | Value::I64(_) | Value::I128(_)
    );
    edges(number).into_iter().nth(usize::from(is_signed))
}
