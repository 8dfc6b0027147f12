//! A stored type that is described at run time, and behaves as a derived one would.

use std::{any::Any, cell::RefCell, collections::BTreeSet, fmt};

use savestone::serial::Value;
use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{
        self, DeserializeSeed, EnumAccess, IgnoredAny, MapAccess, SeqAccess, VariantAccess, Visitor,
    },
    ser::SerializeStruct,
};

pub(crate) const NAMES: [&str; 6] = ["a", "b", "c", "d", "e", "f"];

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Type {
    Bool,
    U8,
    U16,
    I32,
    F32,
    F64,
    Text,
    Lowercase,
    /// A `u8` that is clamped to this.
    AtMost(u8),
    /// An enum of these numbers. If it is lenient, it reads any other as the first.
    Numbers {
        known: Vec<u8>,
        is_lenient: bool,
    },
    Option(Box<Type>),
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<Type>, Box<Type>),
    Tuple(Vec<Type>),
    Struct(Vec<Field>),
    /// With a catch-all, it reads any other variant as the first.
    Enum {
        variants: Vec<(&'static str, Option<Type>)>,
        has_catch_all: bool,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Field {
    pub(crate) name: &'static str,
    pub(crate) of: Type,
    pub(crate) has_default: bool,
    pub(crate) is_saved: bool,
}

impl Type {
    fn default_value(&self) -> Value {
        match self {
            Self::Bool => Value::Bool(false),
            Self::U8 | Self::AtMost(_) => Value::U8(0),
            Self::U16 => Value::U16(0),
            Self::I32 => Value::I32(0),
            Self::F32 => Value::F32(0.0),
            Self::F64 => Value::F64(0.0),
            Self::Text | Self::Lowercase => Value::String(String::new()),
            Self::Numbers { known, .. } => Value::U8(known[0]),
            Self::Option(_) => Value::Option(None),
            Self::List(_) | Self::Set(_) => Value::Seq(Vec::new()),
            Self::Map(..) => Value::Map(Vec::new()),
            Self::Tuple(types) => Value::Seq(types.iter().map(Self::default_value).collect()),
            Self::Struct(fields) => saved(fields, fields.iter().map(|it| it.of.default_value())),
            Self::Enum { variants, .. } => {
                let (name, content) = &variants[0];
                Value::Variant(
                    (*name).into(),
                    content.as_ref().map(|it| it.default_value().into()),
                )
            }
        }
    }
}

/// The struct of those `values` whose fields are saved.
pub(crate) fn saved(fields: &[Field], values: impl IntoIterator<Item = Value>) -> Value {
    let saved = fields
        .iter()
        .zip(values)
        .filter(|(field, _)| field.is_saved);
    Value::Struct(
        saved
            .map(|(field, value)| (field.name.into(), value))
            .collect(),
    )
}

thread_local! {
    /// What [`Described`] is on this thread.
    pub(crate) static TYPE: RefCell<Type> = const { RefCell::new(Type::Bool) };
    static NAME_LISTS: RefCell<BTreeSet<&'static [&'static str]>> = RefCell::default();
}

/// serde wants lists of names that live for ever.
fn interned(names: impl Iterator<Item = &'static str>) -> &'static [&'static str] {
    let names: Vec<_> = names.collect();
    NAME_LISTS.with_borrow_mut(|lists| {
        let list = lists
            .get(&names[..])
            .copied()
            .unwrap_or_else(|| names.leak());
        lists.insert(list);
        list
    })
}

/// A value of [`TYPE`], in the form in which it is saved.
pub(crate) struct Described(pub(crate) Value);

impl Serialize for Described {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let part = |value: &Value| Self(value.clone());
        let name = |name: &str| *NAMES.iter().find(|it| **it == name).unwrap();
        match &self.0 {
            Value::Bool(value) => value.serialize(out),
            Value::U8(value) => value.serialize(out),
            Value::U16(value) => value.serialize(out),
            Value::I32(value) => value.serialize(out),
            Value::F32(value) => value.serialize(out),
            Value::F64(value) => value.serialize(out),
            Value::String(value) => value.serialize(out),
            Value::Option(value) => value.as_deref().map(part).serialize(out),
            Value::Seq(items) => out.collect_seq(items.iter().map(part)),
            Value::Map(entries) => {
                out.collect_map(entries.iter().map(|(key, value)| (part(key), part(value))))
            }
            Value::Struct(fields) => {
                let mut out = out.serialize_struct("Struct", fields.len())?;
                for (field, value) in fields {
                    out.serialize_field(name(field), &part(value))?;
                }
                out.end()
            }
            Value::Variant(variant, content) => {
                let index = NAMES.iter().position(|it| *it == name(variant)).unwrap() as u32;
                match content {
                    None => out.serialize_unit_variant("Enum", index, name(variant)),
                    Some(content) => {
                        out.serialize_newtype_variant("Enum", index, name(variant), &part(content))
                    }
                }
            }
            other => panic!("no type writes {other:?}"),
        }
    }
}

impl<'de> Deserialize<'de> for Described {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        TYPE.with_borrow(|of| of.deserialize(input)).map(Self)
    }
}

impl<'de> DeserializeSeed<'de> for &Type {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Value, D::Error> {
        let parts = Parts(self);
        let whole = match self {
            Type::Bool => return bool::deserialize(input).map(Value::Bool),
            Type::U8 => return u8::deserialize(input).map(Value::U8),
            Type::U16 => return u16::deserialize(input).map(Value::U16),
            Type::I32 => return i32::deserialize(input).map(Value::I32),
            Type::F32 => return f32::deserialize(input).map(Value::F32),
            Type::F64 => return f64::deserialize(input).map(Value::F64),
            Type::Text => return String::deserialize(input).map(Value::String),
            Type::Lowercase => {
                return Ok(Value::String(String::deserialize(input)?.to_lowercase()));
            }
            Type::AtMost(most) => return Ok(Value::U8(u8::deserialize(input)?.min(*most))),
            Type::Numbers { known, is_lenient } => {
                return match u8::deserialize(input)? {
                    number if known.contains(&number) => Ok(Value::U8(number)),
                    _ if *is_lenient => Ok(self.default_value()),
                    number => Err(de::Error::custom(format_args!("no variant is {number}"))),
                };
            }
            Type::Option(_) => input.deserialize_option(parts),
            Type::List(_) | Type::Set(_) => input.deserialize_seq(parts),
            Type::Map(..) => input.deserialize_map(parts),
            Type::Tuple(types) => input.deserialize_tuple(types.len(), parts),
            Type::Struct(fields) => {
                input.deserialize_struct("Struct", interned(fields.iter().map(|it| it.name)), parts)
            }
            Type::Enum { variants, .. } => {
                input.deserialize_enum("Enum", interned(variants.iter().map(|it| it.0)), parts)
            }
        };
        Ok(*whole?.downcast().unwrap())
    }
}

/// Reads a container. Like reflection, it gives an erased value, and names its type in `expecting`.
struct Parts<'a>(&'a Type);

fn erased<E>(value: Value) -> Result<Box<dyn Any>, E> {
    Ok(Box::new(value))
}

fn filled<E: de::Error>(fields: &[Field], values: Vec<Option<Value>>) -> Result<Box<dyn Any>, E> {
    let values = fields.iter().zip(values).map(|(field, value)| {
        let default = || field.has_default.then(|| field.of.default_value());
        value
            .or_else(default)
            .ok_or_else(|| E::missing_field(field.name))
    });
    erased(saved(fields, values.collect::<Result<Vec<_>, _>>()?))
}

impl<'de> Visitor<'de> for Parts<'_> {
    type Value = Box<dyn Any>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.0)
    }

    fn visit_none<E: de::Error>(self) -> Result<Self::Value, E> {
        match self.0 {
            Type::Option(_) => erased(Value::Option(None)),
            _ => Err(E::custom("it is no option")),
        }
    }

    fn visit_some<D: Deserializer<'de>>(self, input: D) -> Result<Self::Value, D::Error> {
        match self.0 {
            Type::Option(of) => erased(Value::Option(Some(of.deserialize(input)?.into()))),
            _ => Err(de::Error::custom("it is no option")),
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<Self::Value, A::Error> {
        let mut items = Vec::new();
        match self.0 {
            Type::List(of) | Type::Set(of) => {
                while let Some(item) = input.next_element_seed(&**of)? {
                    items.push(item);
                }
                if let Type::Set(_) = self.0 {
                    items.sort_by_key(|item| format!("{item:?}"));
                    items.dedup();
                }
            }
            Type::Tuple(types) => {
                for of in types {
                    items.push(
                        input
                            .next_element_seed(of)?
                            .ok_or_else(|| de::Error::custom("too short"))?,
                    );
                }
            }
            Type::Struct(fields) => {
                let values = fields
                    .iter()
                    .map(|field| input.next_element_seed(&field.of));
                return filled(fields, values.collect::<Result<_, _>>()?);
            }
            _ => return Err(de::Error::custom("it is no sequence")),
        }
        erased(Value::Seq(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<Self::Value, A::Error> {
        match self.0 {
            Type::Map(keys, values) => {
                let mut entries: Vec<(Value, Value)> = Vec::new();
                while let Some((key, value)) = input.next_entry_seed(&**keys, &**values)? {
                    entries.retain(|(other, _)| *other != key);
                    entries.push((key, value));
                }
                erased(Value::Map(entries))
            }
            Type::Struct(fields) => {
                let mut values = vec![None; fields.len()];
                while let Some(name) = input.next_key::<String>()? {
                    match fields.iter().position(|field| field.name == name) {
                        Some(index) => {
                            values[index] = Some(input.next_value_seed(&fields[index].of)?)
                        }
                        None => drop(input.next_value::<IgnoredAny>()?),
                    }
                }
                filled(fields, values)
            }
            _ => Err(de::Error::custom("it is no map")),
        }
    }

    fn visit_enum<A: EnumAccess<'de>>(self, input: A) -> Result<Self::Value, A::Error> {
        let Type::Enum {
            variants,
            has_catch_all,
        } = self.0
        else {
            return Err(de::Error::custom("it is no enum"));
        };
        let (name, content) = input.variant::<String>()?;
        let content = match variants.iter().find(|variant| variant.0 == name) {
            Some((_, Some(of))) => Some(content.newtype_variant_seed(of)?.into()),
            Some((_, None)) => content.unit_variant().map(|()| None)?,
            None if *has_catch_all => {
                return content
                    .unit_variant()
                    .and_then(|()| erased(self.0.default_value()));
            }
            None => return Err(de::Error::unknown_variant(&name, &[])),
        };
        erased(Value::Variant(name.into(), content))
    }
}
