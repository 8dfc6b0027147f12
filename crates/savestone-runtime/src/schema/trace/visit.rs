//! The serde side of tracing: notes what a type asks for, and gives it something that fits.

use std::any::type_name;

use savestone_serial::{Nested, Value};
use serde::de::{
    DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor,
    value::StrDeserializer,
};

use super::{
    Node, Part,
    explore::{Stop, Tracer, argument},
    scalars,
};

type Name = &'static str;
type Names = &'static [Name];

macro_rules! scalars {
    ($($method:ident: $variant:ident,)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Stop> {
            let mut values = scalars().into_iter().map(|(_, value)| value);
            let ordinary = values.find(|value| matches!(value, Value::$variant { .. }));
            self.scalar(ordinary.ok_or(Stop::Opaque)?)?.deserialize_any(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Tracer<'_> {
    type Error = Stop;

    scalars! {
        deserialize_u8: U8, deserialize_u16: U16, deserialize_u32: U32, deserialize_u64: U64,
        deserialize_i8: I8, deserialize_i16: I16, deserialize_i32: I32, deserialize_i64: I64,
        deserialize_u128: U128, deserialize_i128: I128, deserialize_f32: F32, deserialize_f64: F64,
        deserialize_bool: Bool, deserialize_char: Char, deserialize_unit: Unit,
        deserialize_str: String, deserialize_string: String,
        deserialize_bytes: Bytes, deserialize_byte_buf: Bytes,
        deserialize_ignored_any: Unit,
    }

    serde::forward_to_deserialize_any! { identifier }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Stop> {
        Err(Stop::Opaque)
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        mut self,
        name: Name,
        visitor: V,
    ) -> Result<V::Value, Stop> {
        self.enter_mark(name)?;
        self.deserialize_unit(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Stop> {
        self.note(Node::Option)?;
        if !self.fills() {
            return visitor.visit_none();
        }
        let Some(content) = argument(type_name::<V::Value>(), "::Option") else {
            return visitor.visit_some(self.child(Part::Some));
        };
        let result = match self.child(Part::Some).sample(content)? {
            Some(sample) => visitor.visit_some(sample),
            None => visitor.visit_some(self.child(Part::Some)),
        };
        result.map_err(|stop| self.blame(stop, content))
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        mut self,
        name: Name,
        visitor: V,
    ) -> Result<V::Value, Stop> {
        self.go_home(&visitor)?;
        self.enter_mark(name)?;
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Stop> {
        self.note(Node::List)?;
        let parts = vec![Part::Item; usize::from(self.fills())];
        visitor.visit_seq(Parts(self, parts.into_iter()))
    }

    fn deserialize_tuple<V: Visitor<'de>>(
        mut self,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Stop> {
        let parts = if type_name::<V::Value>().starts_with('[') {
            self.note(Node::Array(len))?;
            vec![Part::Item; len]
        } else {
            self.note(Node::Tuple)?;
            (0..len).map(Part::Index).collect()
        };
        visitor.visit_seq(Parts(self, parts.into_iter()))
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        mut self,
        name: Name,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Stop> {
        self.go_home(&visitor)?;
        self.enter_mark(name)?;
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Stop> {
        self.note(Node::Map)?;
        let parts = if self.fills() {
            vec![Part::Key, Part::Item]
        } else {
            Vec::new()
        };
        visitor.visit_map(Parts(self, parts.into_iter()))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        mut self,
        name: Name,
        fields: Names,
        visitor: V,
    ) -> Result<V::Value, Stop> {
        self.go_home(&visitor)?;
        self.enter_mark(name)?;
        self.struct_variant(fields, visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        mut self,
        name: Name,
        variants: Names,
        visitor: V,
    ) -> Result<V::Value, Stop> {
        self.go_home(&visitor)?;
        self.enter_mark(name)?;
        self.note(Node::Enum)?;
        let name = self.choose(variants).ok_or(Stop::Opaque)?;
        let (path, unfinished) = (self.variant(name), self.found.unfinished);
        self.found.entered.push(path.clone());
        let value = visitor.visit_enum(Chosen(self.child(Part::Variant(name.to_owned())), name))?;
        self.found.entered.pop();
        self.found.exits.entry(self.path.clone()).or_insert(name);
        if self.repeats == 0 {
            if self.found.unfinished == unfinished {
                self.found.explored.insert(path);
            }
            self.found.unfinished += usize::from(self.unexplored(variants).is_some());
        }
        Ok(value)
    }
}

impl Tracer<'_> {
    /// A nested type above version 1 is stored as if it were the one variant of an enum.
    fn enter_mark(&mut self, name: Name) -> Result<(), Stop> {
        if Nested::is_marked(name) {
            self.note(Node::Enum)?;
            self.path = self.variant(name);
        }
        Ok(())
    }

    fn variant(&self, name: Name) -> Vec<Part> {
        self.path_to(Part::Variant(name.to_owned()))
    }

    fn field(&self, name: Name) -> Vec<Part> {
        self.path_to(Part::Field(name.to_owned()))
    }

    fn unexplored(&self, variants: Names) -> Option<Name> {
        let mut names = variants.iter().copied();
        names.rfind(|name| !self.found.explored.contains(&self.variant(name)))
    }

    fn choose(&self, variants: Names) -> Option<Name> {
        let times_entered = |name: &Name| {
            let path = self.variant(name);
            self.found.entered.iter().filter(|at| **at == path).count()
        };
        (self.unexplored(variants).filter(|_| self.repeats == 0))
            .or_else(|| self.found.exits.get(&self.path).copied())
            .or_else(|| variants.iter().copied().min_by_key(times_entered))
    }
}

/// The elements of a sequence, or the key and the value of a map.
struct Parts<'a>(Tracer<'a>, std::vec::IntoIter<Part>);

impl<'de> SeqAccess<'de> for Parts<'_> {
    type Error = Stop;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Stop> {
        let part = self.1.next();
        part.map(|part| self.0.child(part).seed(seed)).transpose()
    }
}

impl<'de> MapAccess<'de> for Parts<'_> {
    type Error = Stop;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Stop> {
        self.next_element_seed(seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Stop> {
        self.next_element_seed(seed)?.ok_or(Stop::Opaque)
    }
}

struct Fields<'a> {
    tracer: Tracer<'a>,
    names: std::slice::Iter<'static, Name>,
    given: Vec<Name>,
}

impl<'de> MapAccess<'de> for Fields<'_> {
    type Error = Stop;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Stop> {
        let is_alias = |name| self.tracer.found.aliases.contains(&self.tracer.field(name));
        let Some(name) = self.names.find(|name| !is_alias(name)) else {
            return Ok(None);
        };
        self.given.push(name);
        seed.deserialize(StrDeserializer::new(name)).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Stop> {
        let name = *self.given.last().ok_or(Stop::Opaque)?;
        self.tracer.child(Part::Field(name.to_owned())).seed(seed)
    }
}

struct Chosen<'a>(Tracer<'a>, Name);

impl<'de, 'a> EnumAccess<'de> for Chosen<'a> {
    type Error = Stop;
    type Variant = Tracer<'a>;

    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Tracer<'a>), Stop> {
        Ok((
            seed.deserialize(StrDeserializer::<Stop>::new(self.1))?,
            self.0,
        ))
    }
}

impl<'de> VariantAccess<'de> for Tracer<'_> {
    type Error = Stop;

    fn unit_variant(mut self) -> Result<(), Stop> {
        self.note(Node::Bare)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Stop> {
        self.seed(seed)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Stop> {
        self.deserialize_tuple(len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        mut self,
        names: Names,
        visitor: V,
    ) -> Result<V::Value, Stop> {
        self.note(Node::Struct)?;
        let mut fields = Fields {
            tracer: self,
            names: names.iter(),
            given: Vec::new(),
        };
        match (visitor.visit_map(&mut fields), &fields.given[..]) {
            // The names of one field stand next to each other, in no particular order.
            (Err(Stop::Alias(field)), &[.., before, last]) => {
                let alias = fields
                    .tracer
                    .field(if last == field { before } else { last });
                fields.tracer.found.note_alias(alias);
                Err(Stop::Again)
            }
            (result, _) => result,
        }
    }
}
