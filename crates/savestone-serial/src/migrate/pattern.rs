//! Finding the parts of a [`Value`] by a path with wildcards.

use crate::path::{Segment, shown};
use crate::{Nested, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part<'a> {
    /// A field, a variant, a map's key or an index.
    Name(&'a str),
    /// `*`
    Any,
    /// `**`
    AnyDepth,
}

/// It also takes a path as an error prints it, such as `bag["rope"].uses[2]`.
pub(super) fn parse(path: &str) -> Vec<Part<'_>> {
    let parts = path
        .split(['.', '[', ']'])
        .filter(|part| !part.is_empty() && !Nested::is_marked(part));
    let part = |part| match part {
        "*" => Part::Any,
        "**" => Part::AnyDepth,
        name => Part::Name(name.trim_matches('"')),
    };
    parts.map(part).collect()
}

/// What becomes of a value that was visited.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Kept,
    /// With the structs that hold it, it leaves the nearest collection, or the nearest `Some` becomes `None`.
    Removed,
}

/// The value inside any `Some` and any mark of a nested type, which a path does not name.
pub(super) fn content(value: &mut Value) -> &mut Value {
    let is_wrapper = match &*value {
        Value::Option(Some(_)) => true,
        Value::Variant(name, Some(_)) => Nested::is_marked(name),
        _ => false,
    };
    match (is_wrapper, value) {
        (true, Value::Option(Some(inner)) | Value::Variant(_, Some(inner))) => content(inner),
        (_, value) => value,
    }
}

/// A map's key as a path names it.
pub(super) fn key_text(key: &Value) -> Option<String> {
    macro_rules! texts {
        ($($variant:ident)*) => {
            match key {
                $(Value::$variant(key) => Some(key.to_string()),)*
                Value::Variant(mark, Some(key)) if Nested::is_marked(mark) => key_text(key),
                Value::Variant(name, None) => Some(name.to_string()),
                _ => None,
            }
        };
    }
    texts!(String Char Bool U8 U16 U32 U64 U128 I8 I16 I32 I64 I128)
}

type Visit<'a, E> = dyn FnMut(&mut Value) -> Result<Fate, E> + 'a;

/// Calls `visit` on each part of `value` that `path` leads to. An error comes with the way to it,
/// innermost first.
pub(super) fn walk<E>(
    value: &mut Value,
    path: &[Part<'_>],
    visit: &mut Visit<'_, E>,
) -> Result<Fate, (E, Vec<Segment>)> {
    let fate = match path {
        [] => visit(value).map_err(|error| (error, Vec::new()))?,
        // The parts come first, so that what a visit adds is not visited.
        [Part::AnyDepth, rest @ ..] => match walk_parts(content(value), Part::Any, path, visit)? {
            Fate::Kept => walk(value, rest, visit)?,
            Fate::Removed => Fate::Removed,
        },
        [first, rest @ ..] => walk_parts(content(value), *first, rest, visit)?,
    };
    if let (Fate::Removed, Value::Option(option)) = (fate, value) {
        *option = None;
        return Ok(Fate::Kept);
    }
    Ok(fate)
}

fn walk_parts<E>(
    value: &mut Value,
    wanted: Part<'_>,
    rest: &[Part<'_>],
    visit: &mut Visit<'_, E>,
) -> Result<Fate, (E, Vec<Segment>)> {
    let (mut failure, mut index) = (None, 0);
    // Says whether the part stays.
    let mut walk_part =
        |name: Option<&str>, segment: &dyn Fn(usize) -> Segment, part: &mut Value| {
            index += 1;
            let is_wanted = match (wanted, name) {
                (Part::Name(wanted), Some(name)) => wanted == name,
                (Part::Name(wanted), None) => wanted.parse() == Ok(index - 1),
                _ => true,
            };
            if !is_wanted || failure.is_some() {
                return true;
            }
            let fate = walk(part, rest, visit).unwrap_or_else(|(error, mut way)| {
                way.push(segment(index - 1));
                failure = Some((error, way));
                Fate::Kept
            });
            fate == Fate::Kept
        };
    let mut is_kept = true;
    match value {
        Value::Seq(items) => items.retain_mut(|item| walk_part(None, &Segment::Index, item)),
        Value::Struct(fields) => {
            for (name, field) in fields {
                is_kept &= walk_part(Some(name), &|_| Segment::Field(name.to_string()), field);
            }
        }
        Value::Map(entries) => entries.retain_mut(|(key, item)| {
            let key = key_text(key).unwrap_or_default();
            walk_part(Some(&key), &|_| Segment::Key(shown(&key)), item)
        }),
        Value::Variant(name, Some(content)) => {
            is_kept = walk_part(Some(name), &|_| Segment::Variant(name.to_string()), content);
        }
        _ => {}
    }
    failure.map_or(Ok(if is_kept { Fate::Kept } else { Fate::Removed }), Err)
}
