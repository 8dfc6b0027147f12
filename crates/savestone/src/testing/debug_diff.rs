//! Compares `Debug` output by its structure.
//!
//! `Debug` sees what serde does not: skipped fields, and types that were never meant to be saved. It
//! also puts both maps and sets in braces, which tells them from lists, whose order matters.

use std::collections::BTreeMap;

const MAX_DEPTH: usize = 200;
const MAX_SHOWN: usize = 120;

/// A value such as `3`, `Some(3)` or `Item { count: 3 }`.
#[derive(Default)]
struct DebugValue {
    /// What stands before the bracket.
    head: String,
    bracket: Option<char>,
    /// Each with its field name or key, if it has one.
    parts: Vec<(Option<String>, DebugValue)>,
    /// The whole value, with what is in braces sorted.
    text: String,
}

/// One line for each place under `root` at which two texts differ.
pub(super) fn differences(root: &str, before: &str, after: &str) -> Vec<String> {
    let mut found = Vec::new();
    if before != after {
        compare(root, &parse(before), &parse(after), &mut found);
    }
    found
}

fn parse(mut text: &str) -> DebugValue {
    let mut value = read(&mut text, 0);
    // Only a `Debug` written by hand leaves something over. It is compared as text.
    if !text.is_empty() {
        value.text.push_str(text);
        value.bracket = None;
    }
    value
}

/// Reads up to a comma, a colon or a closing bracket.
fn read(rest: &mut &str, depth: usize) -> DebugValue {
    let mut value = DebugValue::default();
    while let Some(next) = rest.chars().next() {
        if matches!(next, ',' | ')' | ']' | '}') || rest.starts_with(": ") {
            break;
        }
        if matches!(next, '(' | '[' | '{') && depth < MAX_DEPTH {
            *rest = &rest[1..];
            let is_first = value.head.is_empty() && value.parts.is_empty();
            value.head = value.text.trim().to_owned();
            value.bracket = is_first.then_some(next);
            value.parts = read_parts(rest, depth + 1);
            let mut texts: Vec<_> = value.parts.iter().map(entry).collect();
            if next == '{' {
                texts.sort();
            }
            let close = rest.chars().next();
            value.text.push(next);
            value.text.push_str(&texts.join(", "));
            value.text.extend(close);
            *rest = &rest[close.map_or(0, char::len_utf8)..];
        } else {
            let (token, after) = rest.split_at(quoted_len(rest).unwrap_or(next.len_utf8()));
            if !next.is_whitespace() {
                value.bracket = None;
            }
            value.text.push_str(token);
            *rest = after;
        }
    }
    value.text = value.text.trim().to_owned();
    value
}

fn read_parts(rest: &mut &str, depth: usize) -> Vec<(Option<String>, DebugValue)> {
    let mut parts = Vec::new();
    loop {
        let (mut key, mut part) = (None::<String>, read(rest, depth));
        while let Some(after) = rest.strip_prefix(": ") {
            *rest = after;
            key = Some(entry(&(key, part)));
            part = read(rest, depth);
        }
        if key.is_some() || !part.text.is_empty() {
            parts.push((key, part));
        }
        match rest.strip_prefix(',') {
            Some(after) => *rest = after,
            None => return parts,
        }
    }
}

fn entry((key, part): &(Option<String>, DebugValue)) -> String {
    match key {
        Some(key) => format!("{key}: {}", part.text),
        None => part.text.clone(),
    }
}

/// The length of the string or character that `text` starts with.
fn quoted_len(text: &str) -> Option<usize> {
    let mut characters = text.char_indices();
    let (_, quote) = characters.next().filter(|(_, c)| matches!(c, '"' | '\''))?;
    while let Some((at, character)) = characters.next() {
        if character == '\\' {
            characters.next();
        } else if character == quote {
            return Some(at + 1);
        }
    }
    None
}

fn compare(path: &str, before: &DebugValue, after: &DebugValue, found: &mut Vec<String>) {
    if before.text == after.text {
        return;
    }
    let known = found.len();
    if (&before.head, before.bracket) == (&after.head, after.bracket) {
        match before.bracket {
            Some('{') => compare_by_key(path, before, after, found),
            Some(_) => compare_in_order(path, before, after, found),
            None => {}
        }
    }
    if found.len() == known {
        let (before, after) = (short(&before.text), short(&after.text));
        found.push(format!("{path}: was {before}, came back as {after}"));
    }
}

fn compare_in_order(path: &str, before: &DebugValue, after: &DebugValue, found: &mut Vec<String>) {
    let (had, has) = (before.parts.len(), after.parts.len());
    if had != has {
        let (before, after) = (short(&before.text), short(&after.text));
        return found.push(format!(
            "{path}: had {had} elements {before}, came back with {has} {after}"
        ));
    }
    for (index, ((_, old), (_, new))) in before.parts.iter().zip(&after.parts).enumerate() {
        let path = match before.bracket {
            Some('[') => format!("{path}[{index}]"),
            _ if had == 1 => path.to_owned(),
            _ => format!("{path}.{index}"),
        };
        compare(&path, old, new, found);
    }
}

fn compare_by_key(path: &str, before: &DebugValue, after: &DebugValue, found: &mut Vec<String>) {
    let mut pairs = BTreeMap::<&str, [Option<&DebugValue>; 2]>::new();
    for (side, value) in [before, after].into_iter().enumerate() {
        for (key, part) in &value.parts {
            pairs.entry(key.as_ref().unwrap_or(&part.text)).or_default()[side] = Some(part);
        }
    }
    for (key, pair) in pairs {
        let is_field = key.starts_with(char::is_alphabetic) && !key.contains([' ', '(']);
        let path = if is_field {
            format!("{path}.{key}")
        } else {
            format!("{path}[{}]", short(key))
        };
        match pair {
            [Some(old), Some(new)] => compare(&path, old, new, found),
            [Some(old), None] => {
                found.push(format!("{path}: was {}, and is gone", short(&old.text)))
            }
            [None, Some(new)] => found.push(format!(
                "{path}: was not there, and came back as {}",
                short(&new.text)
            )),
            [None, None] => {}
        }
    }
}

/// Cuts text down to what a message can show.
pub(super) fn short(text: &str) -> String {
    match text.char_indices().nth(MAX_SHOWN) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
