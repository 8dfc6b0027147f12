//! Lists the values inside a value, and replaces one of them.

use savestone_serial::Value;

use crate::testing::literal::children;

/// Where a value is inside another.
#[derive(Clone, Default)]
pub(super) struct Nested {
    /// Its index among the children, on each level.
    pub(super) address: Vec<usize>,
    /// The fields and variants on the way to it.
    pub(super) names: Vec<String>,
    /// Only for a field: the names and text fields of its struct. They tell the variants of a tagged
    /// enum apart, which may have fields of the same name.
    pub(super) owner: Option<String>,
}

/// `value` itself, and all that is in it at any depth.
pub(super) fn nested_values(value: &Value) -> Vec<Nested> {
    let mut all = Vec::new();
    collect(&mut value.clone(), Nested::default(), &mut all);
    all
}

fn collect(value: &mut Value, mut this: Nested, all: &mut Vec<Nested>) {
    if let Value::Variant(name, _) = value {
        // A field that holds an enum is listed twice, since the field or the variant can be ignored.
        if this.owner.is_some() {
            all.push(this.clone());
            this.owner = None;
        }
        this.names.push(name.to_string());
    }
    let fields: Vec<_> = match &*value {
        Value::Struct(fields) => (fields.iter())
            .map(|(name, value)| (Some(name.to_string()), text(value)))
            .collect(),
        Value::Map(entries) => (entries.iter())
            .map(|(key, value)| (text(key), text(value)))
            .collect(),
        _ => Vec::new(),
    };
    let owner = format!("{fields:?}");
    all.push(this.clone());
    for (index, child) in children(value).into_iter().enumerate() {
        let field = fields.get(index).and_then(|(name, _)| name.clone());
        let nested = Nested {
            address: [&this.address[..], &[index]].concat(),
            owner: field.as_ref().map(|_| owner.clone()),
            names: this.names.iter().cloned().chain(field).collect(),
        };
        collect(child, nested, all);
    }
}

fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        _ => None,
    }
}

/// The value at `address` inside `value`.
pub(super) fn at<'a>(value: &'a mut Value, address: &[usize]) -> Option<&'a mut Value> {
    (address.iter()).try_fold(value, |part, &index| children(part).into_iter().nth(index))
}

/// A copy of `value` with another value at `address`, if `change` gives one.
pub(super) fn changed(
    value: &Value,
    address: &[usize],
    change: impl FnOnce(&Value) -> Option<Value>,
) -> Option<Value> {
    let mut copy = value.clone();
    let part = at(&mut copy, address)?;
    *part = change(part)?;
    Some(copy)
}
