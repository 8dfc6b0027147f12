//! Stored values as one line of text, and back.

use std::sync::Arc;

use savestone_serial::Value;

use super::debug_diff::short;

const MAX_DEPTH: usize = 256;

fn is_bare(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-')
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// A name, in quotes if it needs them.
pub(super) fn name(name: &str) -> String {
    if !name.is_empty() && name.chars().all(is_bare) {
        name.to_owned()
    } else {
        quoted(name)
    }
}

fn joined(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(", ")
}

macro_rules! numbers {
    ($($variant:ident $suffix:literal)*) => {
        fn write_number(value: &Value) -> String {
            match value {
                $(Value::$variant(number) => format!("{number:?}{}", $suffix),)*
                _ => String::new(),
            }
        }

        fn read_number(word: &str) -> Option<Value> {
            $(if let Some(digits) = word.strip_suffix($suffix) {
                return digits.parse().ok().map(Value::$variant);
            })*
            None
        }
    };
}

numbers! {
    U8 "u8" U16 "u16" U32 "u32" U64 "u64" U128 "u128" F32 "f32"
    I8 "i8" I16 "i16" I32 "i32" I64 "i64" I128 "i128" F64 "f64"
}

pub(super) fn write(value: &Value) -> String {
    match value {
        Value::Unit => "()".to_owned(),
        Value::Bool(value) => value.to_string(),
        Value::Char(value) => format!("char{}", quoted(&value.to_string())),
        Value::String(value) => quoted(value),
        Value::Bytes(bytes) => format!("bytes[{}]", joined(bytes.iter().map(u8::to_string))),
        Value::Option(None) => "None".to_owned(),
        Value::Option(Some(value)) => format!("Some({})", write(value)),
        Value::Seq(items) => format!("[{}]", joined(items.iter().map(write))),
        Value::Map(entries) => {
            let entry = |(key, value): &(_, _)| format!("{}: {}", write(key), write(value));
            format!("map{{{}}}", joined(entries.iter().map(entry)))
        }
        Value::Struct(fields) => {
            let field = |(key, value): &(Arc<str>, _)| format!("{}: {}", name(key), write(value));
            format!("{{{}}}", joined(fields.iter().map(field)))
        }
        Value::Variant(variant, None) => format!("::{}", name(variant)),
        Value::Variant(variant, Some(content)) => {
            format!("::{}({})", name(variant), write(content))
        }
        number => write_number(number),
    }
}

/// The values directly inside `value`, keys aside.
pub(super) fn children(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Option(Some(inner)) | Value::Variant(_, Some(inner)) => vec![inner],
        Value::Seq(items) => items.iter_mut().collect(),
        Value::Map(entries) => entries.iter_mut().map(|(_, value)| value).collect(),
        Value::Struct(fields) => fields.iter_mut().map(|(_, value)| value).collect(),
        _ => Vec::new(),
    }
}

pub(super) fn sort_maps(value: &mut Value) {
    children(value).into_iter().for_each(sort_maps);
    if let Value::Map(entries) = value {
        entries.sort_by_cached_key(|(key, _)| write(key));
    }
}

/// Equal but for the order of maps and of lists. Lists count too, since a set is stored as one.
pub(super) fn same_but_for_order(first: &Value, second: &Value) -> bool {
    fn sort_lists(value: &mut Value) {
        children(value).into_iter().for_each(sort_lists);
        if let Value::Seq(items) = value {
            items.sort_by_cached_key(write);
        }
    }
    let sorted = |value: &Value| {
        let mut value = value.clone();
        sort_maps(&mut value);
        sort_lists(&mut value);
        value
    };
    first == second || sorted(first) == sorted(second)
}

/// Takes tokens from the rest of a line. Spaces between them do not count, and an error says what
/// was expected.
pub(super) struct Scanner<'a>(pub(super) &'a str);

impl<'a> Scanner<'a> {
    pub(super) fn expected(&self, what: &str) -> String {
        match self.0.trim() {
            "" => format!("expected {what} at the end of the line"),
            found => format!("expected {what}, but found `{}`", short(found)),
        }
    }

    pub(super) fn take(&mut self, token: &str) -> bool {
        let rest = self.0.trim_start().strip_prefix(token);
        rest.map(|rest| self.0 = rest).is_some()
    }

    pub(super) fn expect(&mut self, token: &str) -> Result<(), String> {
        if self.take(token) {
            return Ok(());
        }
        Err(self.expected(&format!("`{token}`")))
    }

    pub(super) fn end(&self) -> Result<(), String> {
        match self.0.trim() {
            "" => Ok(()),
            _ => Err(self.expected("the end of the line")),
        }
    }

    /// Takes the next run of characters that `fits` allows, if `meaning` gives a value for it.
    fn run<T>(
        &mut self,
        fits: fn(char) -> bool,
        meaning: impl FnOnce(&'a str) -> Option<T>,
    ) -> Option<T> {
        let text = self.0.trim_start();
        let (word, rest) = text.split_at(text.find(|c| !fits(c)).unwrap_or(text.len()));
        meaning(word).inspect(|_| self.0 = rest)
    }

    pub(super) fn word<T>(&mut self, meaning: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        self.run(is_bare, meaning)
    }

    pub(super) fn keyword(&mut self, keyword: &str) -> bool {
        self.word(|word| (word == keyword).then_some(())).is_some()
    }

    pub(super) fn number<T: std::str::FromStr>(&mut self) -> Result<T, String> {
        self.word(|word| word.parse().ok())
            .ok_or_else(|| self.expected("a whole number"))
    }

    pub(super) fn name(&mut self) -> Result<String, String> {
        let bare = self.word(|word| (!word.is_empty()).then(|| word.to_owned()));
        bare.or_else(|| self.string())
            .ok_or_else(|| self.expected("a name"))
    }

    fn string(&mut self) -> Option<String> {
        let text = self.0.trim_start();
        let mut strings = serde_json::Deserializer::from_str(text).into_iter();
        (strings.next()?.ok()).inspect(|_| self.0 = &text[strings.byte_offset()..])
    }

    fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T, String>,
    ) -> Result<Vec<T>, String> {
        let mut items = Vec::new();
        while !self.take(close) {
            if !items.is_empty() && !self.take(",") {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub(super) fn value(&mut self, depth: usize) -> Result<Value, String> {
        if depth > MAX_DEPTH {
            return Err(format!("the value is nested more than {MAX_DEPTH} deep"));
        }
        let inner = |line: &mut Self| line.value(depth + 1);
        let content = |line: &mut Self| {
            let value = inner(line)?;
            line.expect(")").map(|()| Box::new(value))
        };
        let after_colon = |line: &mut Self| line.expect(":").and_then(|()| inner(line));
        Ok(if self.take("[") {
            Value::Seq(self.list("]", inner)?)
        } else if self.take("{") {
            Value::Struct(self.list("}", |line| Ok((line.name()?.into(), after_colon(line)?)))?)
        } else if self.take("map{") {
            Value::Map(self.list("}", |line| Ok((inner(line)?, after_colon(line)?)))?)
        } else if self.take("bytes[") {
            Value::Bytes(self.list("]", Self::number)?)
        } else if self.take("Some(") {
            Value::Option(Some(content(self)?))
        } else if self.take("::") {
            let name = self.name()?.into();
            Value::Variant(name, self.take("(").then(|| content(self)).transpose()?)
        } else {
            self.scalar().ok_or_else(|| self.expected("a value"))?
        })
    }

    fn scalar(&mut self) -> Option<Value> {
        if self.take("()") {
            return Some(Value::Unit);
        }
        if self.keyword("char") {
            return self.string()?.parse().ok().map(Value::Char);
        }
        self.string().map(Value::String).or_else(|| {
            self.run(
                |character| is_bare(character) || character == '.',
                |word| match word {
                    "None" => Some(Value::Option(None)),
                    "true" | "false" => Some(Value::Bool(word == "true")),
                    number => read_number(number),
                },
            )
        })
    }
}
