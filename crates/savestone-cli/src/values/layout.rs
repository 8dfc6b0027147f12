//! What the values of one type look like, learned from the values themselves.

use std::{collections::BTreeMap, mem::discriminant, sync::Arc};

use savestone_serial::Value;

use super::MAX_DEPTH;

/// A longer sequence of mixed elements is a list with exceptions.
const MAX_TUPLE: usize = 16;
/// Bounds the searches among a struct's fields, and a map's keys with layouts of their own.
const MAX_FIELDS: usize = 1024;

#[derive(Clone, Debug, Default)]
pub(crate) enum Layout {
    /// No value has been seen here, as inside a list that is always empty.
    #[default]
    Unknown,
    Scalar(Scalar),
    Option(Box<Layout>),
    List(Box<Layout>),
    Tuple(Vec<Layout>),
    Map(Box<MapLayout>),
    Struct(Vec<Field>),
    /// Each variant's content, if it has any.
    Enum(BTreeMap<Arc<str>, Option<Layout>>),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct MapLayout {
    pub(super) key: Layout,
    pub(super) value: Layout,
    /// A struct with a `flatten` field is a map whose values differ by key.
    pub(super) by_key: BTreeMap<String, Layout>,
}

impl MapLayout {
    pub(super) fn value_of(&self, key: &Value) -> &Layout {
        match key {
            Value::String(key) => self.by_key.get(key).unwrap_or(&self.value),
            _ => &self.value,
        }
    }

    fn learn(&mut self, key: &Value, value: &Value, depth: usize) {
        self.key.learn_at(key, depth);
        let layout = match key {
            Value::String(key)
                if self.by_key.contains_key(key)
                    || !self.value.is_kind_of(value) && self.by_key.len() < MAX_FIELDS =>
            {
                self.by_key.entry(key.clone()).or_default()
            }
            _ => &mut self.value,
        };
        layout.learn_at(value, depth);
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub(super) name: Arc<str>,
    pub(super) layout: Layout,
    /// Some values lack it, as with `skip_serializing_if`.
    pub(super) is_optional: bool,
}

macro_rules! scalars {
    ($($variant:ident $name:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Scalar { $($variant),* }

        impl Scalar {
            pub(super) const ALL: &[Self] = &[$(Self::$variant),*];

            pub(super) fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            fn of(value: &Value) -> Option<Self> {
                match value {
                    $(Value::$variant { .. } => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}
scalars! {
    Unit "unit" Bool "bool" U8 "u8" U16 "u16" U32 "u32" U64 "u64" U128 "u128"
    I8 "i8" I16 "i16" I32 "i32" I64 "i64" I128 "i128" F32 "f32" F64 "f64"
    Char "char" String "string" Bytes "bytes"
}

impl Layout {
    pub(crate) fn of(value: &Value) -> Self {
        Self::of_at(value, 0)
    }

    pub(super) fn of_at(value: &Value, depth: usize) -> Self {
        let mut layout = Self::Unknown;
        layout.learn_at(value, depth);
        layout
    }

    /// Widens the layout to take `value`, as far as that agrees with the values before it.
    pub(crate) fn learn(&mut self, value: &Value) {
        self.learn_at(value, 0);
    }

    fn learn_at(&mut self, value: &Value, depth: usize) {
        if depth > MAX_DEPTH {
            return;
        }
        let (depth, is_first) = (depth + 1, matches!(self, Self::Unknown));
        if is_first {
            *self = Self::blank_for(value);
        }
        match (self, value) {
            (Self::Option(layout), Value::Option(Some(value))) => layout.learn_at(value, depth),
            (Self::List(layout), Value::Seq(values)) => {
                values
                    .iter()
                    .for_each(|value| layout.learn_at(value, depth));
            }
            (Self::Tuple(layouts), Value::Seq(values)) if layouts.len() == values.len() => {
                for (layout, value) in layouts.iter_mut().zip(values) {
                    layout.learn_at(value, depth);
                }
            }
            (Self::Map(layout), Value::Map(entries)) => {
                for (key, value) in entries {
                    layout.learn(key, value, depth);
                }
            }
            (Self::Struct(fields), Value::Struct(values)) => {
                learn_fields(fields, values, is_first, depth);
            }
            (Self::Enum(variants), Value::Variant(name, content)) => {
                let layout = variants.entry(name.clone()).or_default();
                if let Some(content) = content {
                    layout.get_or_insert_default().learn_at(content, depth);
                }
            }
            _ => {}
        }
    }

    fn blank_for(value: &Value) -> Self {
        let is_mixed = |pair: &[Value]| discriminant(&pair[0]) != discriminant(&pair[1]);
        match value {
            Value::Option(_) => Self::Option(Box::default()),
            Value::Seq(values) if values.len() <= MAX_TUPLE && values.windows(2).any(is_mixed) => {
                Self::Tuple(vec![Self::Unknown; values.len()])
            }
            Value::Seq(_) => Self::List(Box::default()),
            Value::Map(_) => Self::Map(Box::default()),
            Value::Struct(_) => Self::Struct(Vec::new()),
            Value::Variant(..) => Self::Enum(BTreeMap::new()),
            scalar => Scalar::of(scalar).map_or(Self::Unknown, Self::Scalar),
        }
    }

    fn is_kind_of(&self, value: &Value) -> bool {
        matches!(
            (self, value),
            (Self::Unknown, _) | (Self::Struct(_), Value::Struct(_))
        ) || self.fits(value)
    }

    /// Whether the outermost level of `value` reads back from plain JSON under this layout.
    pub(super) fn fits(&self, value: &Value) -> bool {
        match (self, value) {
            (Self::Scalar(scalar), value) => Scalar::of(value) == Some(*scalar),
            (Self::Tuple(layouts), Value::Seq(values)) => layouts.len() == values.len(),
            (Self::Struct(fields), Value::Struct(values)) => {
                let mut values = values.iter().peekable();
                let mut has = |field: &Field| values.next_if(|it| it.0 == field.name).is_some();
                fields.iter().all(|field| has(field) || field.is_optional)
                    && values.next().is_none()
            }
            (Self::Option(_), Value::Option(_))
            | (Self::List(_), Value::Seq(_))
            | (Self::Map(_), Value::Map(_))
            | (Self::Enum(_), Value::Variant(..)) => true,
            _ => false,
        }
    }
}

fn learn_fields(
    fields: &mut Vec<Field>,
    values: &[(Arc<str>, Value)],
    is_first: bool,
    depth: usize,
) {
    let mut next = 0;
    for (name, value) in values {
        let is_it = |field: &Field| field.name == *name;
        match fields[next..].iter().position(is_it) {
            Some(passed) => {
                let lacking = &mut fields[next..next + passed];
                lacking
                    .iter_mut()
                    .for_each(|field| field.is_optional = true);
                next += passed;
            }
            // Repeated or out of order, so this value will not fit.
            None if fields.len() == MAX_FIELDS || fields.iter().any(is_it) => return,
            None => {
                let field = Field {
                    name: name.clone(),
                    layout: Layout::Unknown,
                    is_optional: !is_first,
                };
                fields.insert(next, field);
            }
        }
        fields[next].layout.learn_at(value, depth);
        next += 1;
    }
    fields[next..]
        .iter_mut()
        .for_each(|field| field.is_optional = true);
}
