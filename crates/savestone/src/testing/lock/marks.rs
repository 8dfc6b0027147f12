//! The nested types that a layout holds.

use std::collections::BTreeSet;

use savestone_runtime::tracer::{Layout, Node, Part};
use savestone_serial::{Migrations, Nested, Value};

/// The names, such as `item@v2`, of those above version 1.
pub(super) fn marks(layout: &Layout) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for (path, node) in layout {
        if let Some(Part::Variant(name)) = path.last() {
            names.insert(name.clone());
        }
        if let Node::Sample(sample) = node {
            add_variants(sample, &mut names);
        }
    }
    names.retain(|name| Nested::is_marked(name));
    names
}

fn add_variants(value: &Value, names: &mut BTreeSet<String>) {
    if let Value::Variant(name, _) = value {
        names.insert(name.to_string());
    }
    match value {
        Value::Option(Some(inner)) | Value::Variant(_, Some(inner)) => add_variants(inner, names),
        Value::Seq(items) => items.iter().for_each(|item| add_variants(item, names)),
        Value::Struct(fields) => fields
            .iter()
            .for_each(|(_, field)| add_variants(field, names)),
        Value::Map(entries) => (entries.iter().flat_map(|(key, item)| [key, item]))
            .for_each(|it| add_variants(it, names)),
        _ => {}
    }
}

/// A line for each name whose steps never run, since no type has it now or had it in a locked release.
pub(super) fn idle_steps<'a>(
    migrations: &Migrations,
    known: impl Iterator<Item = (&'a str, &'a Layout)>,
) -> Vec<String> {
    let mut names = BTreeSet::new();
    for (name, layout) in known {
        names.insert(migrations.type_name(name).to_owned());
        let nested = marks(layout);
        let nested = nested.iter().filter_map(|mark| Nested::parse(mark));
        names.extend(nested.map(|it| migrations.type_name(it.name).to_owned()));
    }
    let stepped = migrations.latest_versions().into_iter();
    let idle = stepped.filter(|&(name, _)| {
        migrations.type_name(name) == name && !names.contains(name) && !migrations.regroups(name, 1)
    });
    let line = |(name, version)| {
        format!(
            "{name}: no type has this name, so its steps never run; give a nested type \
             `#[serde(rename = \"{name}@v{version}\")]`, or declare the key with `Registry::value`"
        )
    };
    idle.map(line).collect()
}
