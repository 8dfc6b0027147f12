//! Typed reads from a JSON tree that know their own path.

use std::{borrow::Cow, ops::RangeInclusive};

use super::Json;
use crate::{Fault, Place, Problem, id::excerpt, problem::Segment};

/// The step from a value's parent to the value.
#[derive(Clone, Copy)]
enum Via<'a> {
    Root,
    Key(&'a Cursor<'a>, &'a str),
    Index(&'a Cursor<'a>, usize),
}

/// A value and the way to it. The path is built only when there is a problem to report.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    pub(crate) json: &'a Json<'a>,
    via: Via<'a>,
}

impl<'a> Cursor<'a> {
    pub(crate) fn root(json: &'a Json<'a>) -> Self {
        let via = Via::Root;
        Self { json, via }
    }

    fn place(&self) -> Place {
        match self.via {
            Via::Root => Place::default(),
            Via::Key(parent, key) => parent.place().key(key),
            Via::Index(parent, index) => parent.place().with(Segment::Index(index)),
        }
    }

    pub(crate) fn problem(&self, fault: Fault) -> Problem {
        Problem::new(self.place(), fault)
    }

    pub(crate) fn wrong_type(&self, expected: &'static str) -> Problem {
        let found = match self.json {
            Json::Null => "null",
            Json::Bool(_) => "a boolean",
            Json::Whole(_) | Json::OtherNumber(_) => "a number",
            Json::Text(_) => "a string",
            Json::Array(_) => "an array",
            Json::Object(_) => "an object",
            Json::Skipped => return self.problem(Fault::TooDeep),
        };
        self.problem(Fault::WrongType { expected, found })
    }

    pub(crate) fn unknown(&self, name: &str, expected: &'static [&'static str]) -> Problem {
        let found = excerpt(name);
        self.problem(Fault::UnknownName { found, expected })
    }

    /// An object's fields as written, repeats included.
    pub(crate) fn entries(&self) -> Result<impl Iterator<Item = (&str, Cursor<'_>)>, Problem> {
        let Json::Object(fields) = self.json else {
            return Err(self.wrong_type("an object"));
        };
        Ok(fields.iter().map(|(key, json): &(Cow<'_, str>, _)| {
            let via = Via::Key(self, key);
            (&**key, Cursor { json, via })
        }))
    }

    pub(crate) fn items(&self) -> Result<impl ExactSizeIterator<Item = Cursor<'_>>, Problem> {
        let Json::Array(items) = self.json else {
            return Err(self.wrong_type("an array"));
        };
        Ok(items.iter().enumerate().map(|(index, json)| {
            let via = Via::Index(self, index);
            Cursor { json, via }
        }))
    }

    /// Refuses any other field, since a misspelt one would be lost in silence.
    pub(crate) fn allow(&self, names: &'static [&'static str]) -> Result<(), Problem> {
        match self.entries()?.find(|(key, _)| !names.contains(key)) {
            Some((key, field)) => Err(field.unknown(key, names)),
            None => Ok(()),
        }
    }

    fn find(&self, name: &str) -> Result<Option<Cursor<'_>>, Problem> {
        let mut matches = self.entries()?.filter(|(key, _)| *key == name);
        match (matches.next(), matches.next()) {
            (_, Some((_, repeat))) => Err(repeat.problem(Fault::RepeatedKey)),
            (first, None) => Ok(first.map(|(_, field)| field)),
        }
    }

    pub(crate) fn field(&self, name: &str) -> Result<Cursor<'_>, Problem> {
        self.find(name)?
            .ok_or_else(|| Problem::new(self.place().key(name), Fault::MissingField))
    }

    /// Reads a field that may be absent or null.
    pub(crate) fn optional<T>(
        &self,
        name: &str,
        read: impl FnOnce(&Cursor<'_>) -> Result<T, Problem>,
    ) -> Result<Option<T>, Problem> {
        let field = self.find(name)?.filter(|f| !matches!(f.json, Json::Null));
        field.as_ref().map(read).transpose()
    }

    pub(crate) fn list<T>(
        &self,
        mut read: impl FnMut(&Cursor<'_>) -> Result<T, Problem>,
    ) -> Result<Vec<T>, Problem> {
        self.items()?.map(|item| read(&item)).collect()
    }

    pub(crate) fn text(&self) -> Result<&'a str, Problem> {
        match self.json {
            Json::Text(text) => Ok(text),
            _ => Err(self.wrong_type("a string")),
        }
    }

    pub(crate) fn id<T: for<'t> From<&'t str>>(&self) -> Result<T, Problem> {
        let text = self.text()?;
        Fault::check_id(text).map_err(|fault| self.problem(fault))?;
        Ok(text.into())
    }

    pub(crate) fn boolean(&self) -> Result<bool, Problem> {
        match self.json {
            Json::Bool(value) => Ok(*value),
            _ => Err(self.wrong_type("true or false")),
        }
    }

    /// Any number, as a message shows it.
    pub(crate) fn number_text(&self) -> Result<String, Problem> {
        match self.json {
            Json::Whole(number) => Ok(number.to_string()),
            Json::OtherNumber(number) if number.abs() < 1e14 => Ok(number.to_string()),
            Json::OtherNumber(number) => Ok(format!("{number:e}")),
            _ => Err(self.wrong_type("a number")),
        }
    }

    pub(crate) fn whole(&self, range: RangeInclusive<u64>) -> Result<u64, Problem> {
        match self.json {
            Json::Whole(number) if range.contains(number) => Ok(*number),
            _ => Err(self.problem(Fault::OutOfRange {
                found: self.number_text()?,
                min: *range.start(),
                max: *range.end(),
            })),
        }
    }

    /// How many times something happened: at least once.
    pub(crate) fn count(&self) -> Result<u32, Problem> {
        self.whole(1..=u32::MAX.into()).map(|count| count as u32)
    }
}
