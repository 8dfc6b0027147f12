//! Steps that edit the stored value as a tree, and so need no old struct.

use std::collections::BTreeMap;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::pattern::{Fate, Part, content, key_text, parse, walk};
use super::{Migrations, ReadErrorKind, step_failed, unwritable};
use crate::decode::{Member, Reading, only};
use crate::path::Path;
use crate::{BoxError, Code, Encoder, ImportReport, Nested, Value, read_values};

impl Migrations {
    /// Adds a [step](Self::step) that edits each stored value in place.
    ///
    /// ```
    /// use savestone_serial::{ImportReport, Key, Migrations, to_bytes};
    /// # #[derive(serde::Serialize)] struct Released { hp: u8 }
    ///
    /// #[derive(serde::Deserialize)]
    /// struct Hero { health: f32 }
    /// const HERO: Key<Hero> = Key::new("hero").with_version(2);
    ///
    /// let mut migrations = Migrations::new();
    /// migrations.edit("hero", 1, |hero| {
    ///     hero.convert("hp", |hp: u8| f32::from(hp) / 100.0).rename("hp", "health");
    /// });
    /// # let saved = to_bytes(&Released { hp: 50 })?;
    /// assert_eq!(migrations.read(&HERO, 1, &saved, &mut ImportReport::new())?.health, 0.5);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn edit(
        &mut self,
        type_name: impl Into<String>,
        from_version: u32,
        edit: impl Fn(&mut Edit<'_>) + Send + Sync + 'static,
    ) -> &mut Self {
        let from = from_version;
        self.add_step(
            type_name.into(),
            from,
            None,
            move |reading, bytes, report| {
                let values =
                    read_values(bytes, reading.limits).map_err(|source| ReadErrorKind::Decode {
                        version: from,
                        source,
                    })?;
                let mut encoder = Encoder::with_limits(*reading.limits);
                let mut editing = Edit {
                    value: Value::Unit,
                    reading,
                    notes: ImportReport::new(),
                    matches: BTreeMap::new(),
                    failure: None,
                };
                for (index, value) in values.into_iter().enumerate() {
                    editing.value = without_own_mark(value, reading.context);
                    edit(&mut editing);
                    if let Some(failure) = editing.failure {
                        return Err(step_failed(from, index, failure.into()));
                    }
                    encoder
                        .push_value(&editing.value)
                        .map_err(unwritable(from, index))?;
                }
                report.append(&editing.notes, "");
                for (path, has_matched) in editing.matches {
                    let (code, text) = match has_matched {
                        true => (Code::EDITED, "was edited"),
                        false => (Code::UNMATCHED_PATH, "matched nothing"),
                    };
                    let context = format!(
                        "`{path}` in the step from version {from} of {:?}",
                        reading.context
                    );
                    report.add_info(code, context, text);
                }
                Ok(encoder.finish())
            },
        )
    }
}

fn without_own_mark(value: Value, own: &str) -> Value {
    match value {
        Value::Variant(mark, Some(inner))
            if Nested::parse(&mark).is_some_and(|it| it.name == own) =>
        {
            *inner
        }
        value => value,
    }
}

/// One stored value, for a [step that edits it](Migrations::edit).
///
/// A path is a list of fields, variants, map keys and indexes, such as `bag.*.uses`. `*` stands for any
/// one of them, and `**` for any number. The empty path is the whole value, and a path passes through
/// `Some`. Use the names that the type had when the step was written: its redirects are followed that
/// far. A path that matches nothing changes nothing, and the test kit reports it.
///
/// After a call has failed, the others do nothing, and the step fails with that cause and its path.
pub struct Edit<'a> {
    value: Value,
    reading: &'a Reading<'a>,
    notes: ImportReport,
    /// Whether each path has matched in any value of the block.
    matches: BTreeMap<String, bool>,
    failure: Option<EditError>,
}

/// A call on an [`Edit`] has failed.
#[derive(Debug, thiserror::Error)]
pub(super) struct EditError {
    path: Path,
    source: BoxError,
}

impl EditError {
    pub(super) fn path(&self) -> String {
        self.path.to_string()
    }
}

impl fmt::Display for EditError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.write_prefix(f)?;
        self.source.fmt(f)
    }
}

/// What a change did at one place. `None` if what it names is not there.
type Outcome = Result<Option<Fate>, BoxError>;

impl Edit<'_> {
    /// Gives the field, variant or map key at the end of `path` another name.
    pub fn rename(&mut self, path: &str, new: &str) -> &mut Self {
        self.at_parent(path, |parent, old| {
            if let Value::Variant(name, _) = parent {
                return Ok((**name == *old)
                    .then(|| *name = new.into())
                    .map(|()| Fate::Kept));
            }
            let Some(value) = take(parent, old) else {
                return Ok(None);
            };
            put(parent, &[Part::Name(new)], value)
        })
    }

    /// Moves a field elsewhere, and makes the structs on the way. Wildcards must be in the start that
    /// both paths share, as in `bag.*.uses` to `bag.*.wear.uses`.
    pub fn move_to(&mut self, path: &str, new_path: &str) -> &mut Self {
        let (from, to) = (parse(path), parse(new_path));
        let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
        // `hp` may move to `hp.now`, and back.
        let shared = shared.min(from.len().min(to.len()).saturating_sub(1));
        self.at(path, &from[..shared], |start| {
            let [way @ .., Part::Name(last)] = &from[shared..] else {
                return Err("a path to move from must end in a name".into());
            };
            let mut taken = Vec::new();
            let _ = walk::<()>(start, way, &mut |parent| {
                taken.extend(take(content(parent), last));
                Ok(Fate::Kept)
            });
            if taken.len() > 1 {
                return Err("several values cannot move to one place".into());
            }
            if from.starts_with(&to)
                && !taken.is_empty()
                && let [Part::Name(name)] = &to[shared..]
            {
                // What is left of the struct gives way to its field.
                take(content(start), name);
            }
            taken
                .pop()
                .map_or(Ok(None), |value| put(content(start), &to[shared..], value))
        })
    }

    /// Replaces each value at `path` with what `convert` makes of it.
    pub fn convert<Old: DeserializeOwned, New: Serialize>(
        &mut self,
        path: &str,
        convert: impl Fn(Old) -> New,
    ) -> &mut Self {
        self.try_convert(path, |old| Ok::<_, BoxError>(convert(old)))
    }

    /// Like [`convert`](Self::convert), for a conversion that can refuse a value.
    pub fn try_convert<Old: DeserializeOwned, New: Serialize, E: Into<BoxError>>(
        &mut self,
        path: &str,
        convert: impl Fn(Old) -> Result<New, E>,
    ) -> &mut Self {
        let parts = parse(path);
        // A part of a recursive type may be of an older version than the whole.
        let context = if parts.is_empty() {
            self.reading.context
        } else {
            ""
        };
        let reading = Reading {
            context,
            ..*self.reading
        };
        let mut notes = ImportReport::new();
        self.at(path, &parts, |value| {
            let mut encoder = Encoder::with_limits(*reading.limits);
            encoder.push_value(value)?;
            let old = only(reading.values(&encoder.finish(), &mut notes)?)?;
            encoder.push(&convert(old).map_err(Into::into)?)?;
            *value = only(read_values(&encoder.finish(), reading.limits)?)?;
            Ok(Some(Fate::Kept))
        });
        self.notes.append(
            &notes,
            if context.is_empty() {
                self.reading.context
            } else {
                ""
            },
        );
        self
    }

    /// Gives the field at the end of `path` this value, wherever it is missing.
    pub fn fill(&mut self, path: &str, value: impl Serialize) -> &mut Self {
        let value = Value::from_serde(&value);
        self.at_parent(path, |parent, name| match parent {
            Value::Struct(fields) if fields.iter().any(|(own, _)| **own == *name) => {
                Ok(Some(Fate::Kept))
            }
            Value::Struct(_) | Value::Unit => put(parent, &[Part::Name(name)], value.clone()?),
            _ => Ok(None),
        })
    }

    /// Drops the field, map entry or element at the end of `path`. If that is a variant, what holds it
    /// leaves the nearest collection, or the nearest `Some` becomes `None`.
    pub fn remove(&mut self, path: &str) -> &mut Self {
        self.at_parent(path, |parent, name| {
            Ok(match parent {
                Value::Variant(own, _) => (**own == *name).then_some(Fate::Removed),
                _ => take(parent, name).map(|_| Fate::Kept),
            })
        })
    }

    /// Calls `change` on each value at `path`, for whatever the other calls cannot do.
    pub fn each(
        &mut self,
        path: &str,
        mut change: impl FnMut(&mut Value) -> Result<(), BoxError>,
    ) -> &mut Self {
        self.at(path, &parse(path), |value| {
            change(value).map(|()| Some(Fate::Kept))
        })
    }

    fn at_parent(
        &mut self,
        path: &str,
        mut change: impl FnMut(&mut Value, &str) -> Outcome,
    ) -> &mut Self {
        match &*parse(path) {
            [parent @ .., Part::Name(name)] => {
                self.at(path, parent, |it| change(content(it), name))
            }
            _ => self.at(path, &[], |_| {
                Err(format!("`{path}` must end in a name").into())
            }),
        }
    }

    /// A redirect raises no version, so a value may still have a name from before the step's own day.
    fn follow_redirects(&mut self, path: &[Part<'_>]) {
        let renames = self.reading.renames;
        for (index, part) in path.iter().enumerate() {
            let Part::Name(name) = *part else { continue };
            if !renames.has_new_name(name) {
                continue;
            }
            let _ = walk::<()>(&mut self.value, &path[..index], &mut |parent| {
                let old = match content(parent) {
                    Value::Struct(fields) if fields.iter().all(|(own, _)| **own != *name) => {
                        let mut names = fields.iter_mut().map(|(own, _)| own);
                        names.find(|own| renames.leads(Member::Field, own, name))
                    }
                    Value::Variant(own, _) if renames.leads(Member::Variant, own, name) => {
                        Some(own)
                    }
                    _ => None,
                };
                old.into_iter().for_each(|old| *old = name.into());
                Ok(Fate::Kept)
            });
        }
    }

    fn at(
        &mut self,
        path: &str,
        parts: &[Part<'_>],
        mut change: impl FnMut(&mut Value) -> Outcome,
    ) -> &mut Self {
        if self.failure.is_some() {
            return self;
        }
        self.follow_redirects(&parse(path));
        let mut has_matched = false;
        let walked = walk(&mut self.value, parts, &mut |value| {
            let fate = caught(|| change(value))??;
            has_matched |= fate.is_some();
            Ok::<_, BoxError>(fate.unwrap_or(Fate::Kept))
        });
        match self.matches.get_mut(path) {
            Some(known) => *known |= has_matched,
            None => _ = self.matches.insert(path.to_owned(), has_matched),
        }
        let (source, way) = match walked {
            Ok(Fate::Kept) => return self,
            Ok(Fate::Removed) => (
                format!("`{path}` would remove the whole value; `rename` it").into(),
                Vec::new(),
            ),
            Err(failure) => failure,
        };
        let mut path = Path::default();
        way.into_iter().for_each(|segment| path.prepend(segment));
        self.failure = Some(EditError { path, source });
        self
    }
}

impl fmt::Debug for Edit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Edit").field(&self.value).finish()
    }
}

/// Takes the part of this name out of `parent`.
fn take(parent: &mut Value, name: &str) -> Option<Value> {
    match parent {
        Value::Struct(fields) => {
            let index = fields.iter().position(|(own, _)| **own == *name)?;
            Some(fields.remove(index).1)
        }
        Value::Map(entries) => {
            let index = entries
                .iter()
                .position(|(key, _)| key_text(key).as_deref() == Some(name))?;
            Some(entries.remove(index).1)
        }
        Value::Seq(items) => name
            .parse()
            .ok()
            .filter(|&index| index < items.len())
            .map(|index| items.remove(index)),
        _ => None,
    }
}

/// Adds `value` at `path` below `parent`. It never replaces another.
fn put(parent: &mut Value, path: &[Part<'_>], value: Value) -> Outcome {
    let [Part::Name(name), rest @ ..] = path else {
        return Err("a wildcard cannot name a new place".into());
    };
    if *parent == Value::Unit {
        *parent = Value::Struct(Vec::new());
    }
    let existing = match parent {
        Value::Struct(fields) => fields
            .iter_mut()
            .find(|(own, _)| **own == **name)
            .map(|it| &mut it.1),
        Value::Map(entries) => (entries.iter_mut())
            .find(|(key, _)| key_text(key).as_deref() == Some(name))
            .map(|it| &mut it.1),
        _ => return Err(format!("`{name}` can only be added to a struct or a map").into()),
    };
    let new = match (existing, rest) {
        (Some(_), []) => return Err(format!("`{name}` is there already; `remove` it first").into()),
        (Some(existing), _) => return put(content(existing), rest, value),
        (None, []) => value,
        (None, _) => {
            let mut inner = Value::Unit;
            put(&mut inner, rest, value)?;
            inner
        }
    };
    match parent {
        Value::Struct(fields) => fields.push(((*name).into(), new)),
        Value::Map(entries) => entries.push((Value::String((*name).to_owned()), new)),
        _ => {}
    }
    Ok(Some(Fate::Kept))
}

/// Turns a panic in the game's code into an error.
pub(super) fn caught<T>(work: impl FnOnce() -> T) -> Result<T, BoxError> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| panic.downcast_ref().copied());
        format!("the step panicked: {}", text.unwrap_or("no message")).into()
    })
}
