//! The tree that serde_json parses a text into. Its own types do not fit:
//!
//! - `Value` keeps only the last of two repeated keys, and its numbers and key order depend on
//!   features that any crate in the game can turn on.
//! - A derived `Deserialize` refuses `3.0` for `3`, and its errors are text, where a `Fault` has
//!   variants and fields. `serde_path_to_error` would add only the path.
//! - `RawValue` needs no tree, but parses the text again for each level of nesting.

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
    /// Nested too deep. It is refused only when it is read, so that a snapshot of another version
    /// is still reported as that.
    Skipped,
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
    let json = Action::Build { depth: 0 }.deserialize(&mut reader)?;
    reader.end()?;
    Ok(json)
}

/// The line of the value at `path` in valid JSON. serde_json tells its position only in errors,
/// so this reads up to the value and fails there.
pub(super) fn line_of(text: &str, path: &[Segment]) -> Option<usize> {
    let mut reader = serde_json::Deserializer::from_str(text);
    let error = Action::FailAt(path).deserialize(&mut reader).err()?;
    Some(error.line())
}

/// With its `arbitrary_precision` feature, serde_json presents a number as a map with this key.
const NUMBER_KEY: &str = "$serde_json::private::Number";

/// What to do with the next value in the text.
#[derive(Clone, Copy)]
enum Action<'a> {
    Build {
        depth: usize,
    },
    /// Fail on reaching this path inside it.
    FailAt(&'a [Segment]),
    Skip,
}

impl Action<'_> {
    /// The action for one child. `is_child` says whether a step of a path names that child.
    fn for_child(self, is_child: impl FnOnce(&Segment) -> bool) -> Self {
        match self {
            Self::Build { depth } if depth < MAX_JSON_DEPTH => Self::Build { depth: depth + 1 },
            Self::FailAt([step, rest @ ..]) if is_child(step) => Self::FailAt(rest),
            _ => Self::Skip,
        }
    }
}

impl<'de> DeserializeSeed<'de> for Action<'_> {
    type Value = Json<'de>;

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<Json<'de>, D::Error> {
        match self {
            Self::FailAt([]) => Err(de::Error::custom("found")),
            Self::Skip => (reader.deserialize_ignored_any(IgnoredAny)).map(|_| Json::Skipped),
            _ => reader.deserialize_any(self),
        }
    }
}

impl<'de> Visitor<'de> for Action<'_> {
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
        let action = |index| self.for_child(|step| *step == Segment::Index(index));
        while let Some(item) = seq.next_element_seed(action(items.len()))? {
            items.push(item);
        }
        Ok(Json::Array(items.into()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Json<'de>, A::Error> {
        let mut fields = Vec::new();
        while let Some(Json::Text(key)) = map.next_key_seed(Self::Build { depth: 0 })? {
            let action = self.for_child(|step| matches!(step, Segment::Key(name) if *name == key));
            fields.push((key, map.next_value_seed(action)?));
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
