//! Finds the form in which today's build stores a type.

use std::collections::BTreeMap;

use savestone_runtime::tracer::{Layout, Node, Part, Samples, StoredType, Untraceable};
use savestone_serial::Value;

use super::{
    cases::{Case, CaseKind, Maker, edges},
    form::{Effect, Form, Kind, inside},
    judge,
    probe::{changed, sites},
    reader::{Outcome, Reader},
    write,
};

pub(super) fn form(today: &StoredType<'_>, samples: &Samples) -> Result<Form, String> {
    let mut form = Form::new(Kind::Type(today.kind), today.name(), today.version());
    if !form.kind.has_layout() {
        return Ok(form);
    }
    form.layout = today.trace(samples).map_err(|Untraceable { rust_type, reason }| {
        format!("`{rust_type}` cannot be traced, since {reason}; give `SchemaLock::sample` a value of it, one for each variant")
    })?;
    let reader = Reader {
        today,
        version: form.version,
    };
    narrow(&mut form.layout, reader)?;
    stretch(&mut form.layout, reader);
    for (harm, account) in judge::stored_type(&form, Some(today)) {
        // What the type has always ignored, such as its catch-all variant, is no loss.
        if harm.0 != Effect::Loss {
            return Err(format!(
                "{account}; if the values that were made up for this check are at fault, give `SchemaLock::sample` a real one"
            ));
        }
        form.accepted.insert(harm);
    }
    Ok(form)
}

/// Takes out of the layout what the type itself refuses, since no save can hold that.
fn narrow(layout: &mut Layout, reader: Reader<'_>) -> Result<(), String> {
    let mut refused = BTreeMap::<_, Vec<_>>::new();
    let cases = Maker::new(layout, true).all().unwrap_or_default();
    for Case { value, place, kind } in cases {
        match reader.read(&value) {
            Outcome::Refused(_) => refused.entry(place).or_default().push(kind),
            Outcome::Read(written, _) if !matches!(kind, CaseKind::Edge(_)) => {
                if let Outcome::Refused(refusal) = reader.read(&written) {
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

fn add_sample(layout: &mut Layout, place: &[Part], node: Node) {
    let others = inside(layout, place);
    if others.iter().all(|(.., other)| **other != node) {
        let index = others.len();
        layout.insert([place, &[Part::Sample(index)]].concat(), node);
    }
}

/// Adds to each sample a copy with its numbers as extreme as the type allows, which a narrower type
/// then refuses.
fn stretch(layout: &mut Layout, reader: Reader<'_>) {
    let cases = Maker::new(layout, true).all().unwrap_or_default();
    let mut stretched = BTreeMap::new();
    for case in cases
        .into_iter()
        .filter(|case| case.kind == CaseKind::Sample)
    {
        let Some(Node::Sample(sample)) = layout.get(&case.place) else {
            continue;
        };
        if stretched.contains_key(&case.place) {
            continue;
        }
        let holds_sample = |address: &Vec<usize>| {
            changed(&case.value, address, |part| {
                (part == sample).then_some(Value::Unit)
            })
            .is_some()
        };
        let homes: Vec<_> = sites(&case.value)
            .into_iter()
            .map(|site| site.address)
            .filter(holds_sample)
            .collect();
        // An equal value elsewhere may be of another type, so a change has to suit them all.
        let is_allowed = |edge: &Value| {
            let put = |value, home: &Vec<usize>| changed(&value, home, |_| Some(edge.clone()));
            let value = homes.iter().try_fold(case.value.clone(), put);
            value.is_some_and(|value| !reader.read(&value).is_refused())
        };
        let mut edge = sample.clone();
        for site in sites(sample) {
            let wider = changed(&edge, &site.address, extreme).filter(is_allowed);
            edge = wider.unwrap_or(edge);
        }
        let is_new = edge != *sample;
        stretched.insert(case.place, is_new.then_some(edge));
    }
    for (place, edge) in stretched {
        if let (Some((_, samples)), Some(edge)) = (place.split_last(), edge) {
            add_sample(layout, samples, Node::Edge(edge));
        }
    }
}

fn extreme(number: &Value) -> Option<Value> {
    let is_signed = matches!(
        number,
        Value::I8(_) | Value::I16(_) | Value::I32(_) | Value::I64(_) | Value::I128(_)
    );
    edges(number).into_iter().nth(usize::from(is_signed))
}
