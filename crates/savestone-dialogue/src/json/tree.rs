//! A JSON tree. `serde_json::Value` will not do: it drops repeated keys, and its behaviour
//! depends on features that any crate in the game can turn on.

use std::{borrow::Cow, fmt};

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use crate::{limits::MAX_JSON_DEPTH, problem::Segment};

pub(crate) enum Json<'a> {
    Null,
    Bool(bool),
    Whole(u64),
    /// Negative, fractional or huge: no field takes one, but messages show it.
    OtherNumber(f64),
    Text(Cow<'a, str>),
    Array(Box<[Json<'a>]>),
    Object(Box<[(Cow<'a, str>, Json<'a>)]>),
    /// Skipped, not refused, so that a payload of another version is still reported as that.
    TooDeep,
}

impl Json<'_> {
    /// Tools that hold every number as a float may write 3 as `3.0`.
    fn from_float(number: f64) -> Self {
        // Above this, serde_json's rounding depends on its `float_roundtrip` feature.
        const EXACT: f64 = 1e14;
        if number.fract() == 0.0 && (0.0..EXACT).contains(&number) {
            Self::Whole(number as u64)
        } else {
            Self::OtherNumber(number)
        }
    }
}

pub(super) fn parse(text: &str) -> serde_json::Result<Json<'_>> {
    let mut reader = serde_json::Deserializer::from_str(text);
    let json = Build { depth: 0 }.deserialize(&mut reader)?;
    reader.end()?;
    Ok(json)
}

/// With its `arbitrary_precision` feature, serde_json presents a number as a map with this key.
const NUMBER_KEY: &str = "$serde_json::private::Number";

#[derive(Clone, Copy)]
struct Build {
    depth: usize,
}

impl Build {
    fn inner(self) -> Self {
        let depth = self.depth + 1;
        Self { depth }
    }
}

impl<'de> DeserializeSeed<'de> for Build {
    type Value = Json<'de>;

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<Json<'de>, D::Error> {
        if self.depth > MAX_JSON_DEPTH {
            reader.deserialize_ignored_any(IgnoredAny)?;
            return Ok(Json::TooDeep);
        }
        reader.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Build {
    type Value = Json<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_unit<E>(self) -> Result<Json<'de>, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Json<'de>, E> {
        Ok(Json::Bool(value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Json<'de>, E> {
        Ok(Json::Whole(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Json<'de>, E> {
        Ok(Json::from_float(value as f64))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Json<'de>, E> {
        Ok(Json::from_float(value))
    }

    fn visit_borrowed_str<E>(self, value: &'de str) -> Result<Json<'de>, E> {
        Ok(Json::Text(value.into()))
    }

    fn visit_str<E>(self, value: &str) -> Result<Json<'de>, E> {
        Ok(Json::Text(value.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Json<'de>, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = seq.next_element_seed(self.inner())? {
            items.push(item);
        }
        Ok(Json::Array(items.into()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Json<'de>, A::Error> {
        let mut fields = Vec::new();
        while let Some(Json::Text(key)) = map.next_key_seed(self)? {
            fields.push((key, map.next_value_seed(self.inner())?));
        }
        if let [(key, Json::Text(digits))] = &fields[..]
            && key == NUMBER_KEY
            && let Ok(number) = digits.parse()
        {
            return Ok(Json::from_float(number));
        }
        Ok(Json::Object(fields.into()))
    }
}

/// The line of the value at `path` in valid JSON. serde_json tells its position only in errors,
/// so this reads up to the value and fails there.
pub(super) fn line_of(text: &str, path: &[Segment]) -> Option<usize> {
    let mut reader = serde_json::Deserializer::from_str(text);
    let error = FailAt(path).deserialize(&mut reader).err()?;
    Some(error.line())
}

struct FailAt<'a>(&'a [Segment]);

impl<'de> DeserializeSeed<'de> for FailAt<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<(), D::Error> {
        match self.0 {
            [] => Err(de::Error::custom("found")),
            _ => reader.deserialize_any(self),
        }
    }
}

impl<'de> Visitor<'de> for FailAt<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array or an object")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<(), A::Error> {
        if let [Segment::Index(index), rest @ ..] = self.0 {
            for _ in 0..*index {
                seq.next_element::<IgnoredAny>()?;
            }
            seq.next_element_seed(FailAt(rest))?;
        }
        IgnoredAny.visit_seq(seq).map(drop)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            match self.0 {
                [Segment::Key(wanted), rest @ ..] if *wanted == key => {
                    map.next_value_seed(FailAt(rest))?;
                }
                _ => map.next_value::<IgnoredAny>().map(drop)?,
            }
        }
        Ok(())
    }
}
