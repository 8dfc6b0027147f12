//! Parses a lock file, whatever an editor or a checkout did to its encoding and white space.

use std::collections::BTreeMap;

use savestone_runtime::tracer::{Layout, Node, Part, integer, integer_like, scalars};

use super::{
    schema::{Breakage, Id, IdKind, Lock, Revision, Schema, inside},
    write::{self, EFFECTS, FIRST_LINE, FORMAT, IDS, KINDS, NODES, REVISION},
};
use crate::testing::literal::Scanner;

const MAX_PATH: usize = 256;
const MAX_ARRAY: usize = 1 << 20;
const MAX_RANGE: u128 = 1 << 12;

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {reason}")]
pub(super) struct ParseError {
    line: usize,
    reason: String,
}

/// The schemas are in the file's order.
pub(super) fn lock(file: &[u8]) -> Result<Lock, ParseError> {
    // This follows a byte order mark to UTF-16, which Windows PowerShell writes.
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(file);
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let trimmed = (text.lines()).map(|line| line.trim_start_matches('\u{feff}').trim());
    let lines = || (1..).zip(trimmed.clone());
    if let Some((line, _)) = lines().find(|(_, line)| is_malformed && line.contains('\u{fffd}')) {
        let reason = format!("it is not {}; save the file as UTF-8", encoding.name());
        return Err(ParseError { line, reason });
    }
    let is_marker = |line: &str| {
        ["<<<<<<<", "=======", ">>>>>>>", "|||||||"]
            .iter()
            .any(|marker| line.starts_with(marker))
    };
    if let Some((line, _)) = lines().find(|(_, line)| is_marker(line)) {
        let reason =
            "there is a merge conflict; take the side that was released, then refresh the lock"
                .to_owned();
        return Err(ParseError { line, reason });
    }

    let mut lines = lines().filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    let (line, first) = lines.next().unwrap_or((1, ""));
    first_line(&mut Scanner(first)).map_err(|reason| ParseError { line, reason })?;
    let (mut blocks, mut has_revision) = (Vec::new(), false);
    for (line, text) in lines {
        let mut rest = Scanner(text);
        let read = if blocks.is_empty() && rest.keyword("revision") {
            has_revision = true;
            revision(&mut rest)
        } else {
            read_line(&mut blocks, line, &mut rest)
        };
        (read.and_then(|()| rest.end())).map_err(|reason| ParseError { line, reason })?;
    }
    let schemas: Vec<_> = blocks
        .into_iter()
        .map(Block::finish)
        .collect::<Result<_, _>>()?;
    let revision = if has_revision || !Revision::is_stated(schemas.iter()) {
        Revision::Second
    } else {
        Revision::First
    };
    Ok(Lock { revision, schemas })
}

fn revision(rest: &mut Scanner<'_>) -> Result<(), String> {
    match rest.number()? {
        REVISION => Ok(()),
        other => Err(format!(
            "the lock is of revision {other}, and this Savestone writes revision {REVISION}"
        )),
    }
}

fn first_line(rest: &mut Scanner<'_>) -> Result<(), String> {
    if !FIRST_LINE.split(' ').all(|word| rest.keyword(word)) {
        return Err(rest.expected(&format!("`{FIRST_LINE} {FORMAT}`")));
    }
    match rest.number()? {
        FORMAT => rest.end(),
        other => Err(format!(
            "the lock is of format {other}, and this Savestone reads format {FORMAT}"
        )),
    }
}

/// A schema that is being read, with the line numbers of its heading and its entries.
struct Block {
    schema: Schema,
    line: usize,
    is_earlier: bool,
    lines: BTreeMap<Vec<Part>, usize>,
}

/// Takes the next word if it is in `words`, and returns what it stands for.
fn one_of<T: Clone>(rest: &mut Scanner<'_>, words: &[(&str, T)]) -> Option<T> {
    rest.word(|word| Some(words.iter().find(|(known, _)| *known == word)?.1.clone()))
}

fn read_line(blocks: &mut Vec<Block>, line: usize, rest: &mut Scanner<'_>) -> Result<(), String> {
    let is_earlier = rest.keyword("earlier");
    if let Some(kind) = one_of(rest, &KINDS) {
        let mut schema = Schema::new(kind, &rest.name()?, 0);
        if kind.has_version() {
            rest.expect("version")?;
            schema.version = rest.number()?;
        }
        let is_duplicate = |block: &&Block| {
            !block.is_earlier
                && block.schema.name == schema.name
                && block.schema.is_contributor() == schema.is_contributor()
                && block.schema.is_dialogue() == schema.is_dialogue()
        };
        if is_earlier && schema.is_dialogue() {
            return Err("a dialogue has no `earlier` blocks".to_owned());
        } else if is_earlier {
            let above = blocks
                .last()
                .ok_or("an `earlier` block needs a block above it")?;
            schema.layout = above.schema.layout.clone();
        } else if let Some(first) = blocks.iter().find(is_duplicate) {
            return Err(format!(
                "{:?} is already locked on line {}",
                schema.name, first.line
            ));
        }
        let lines = BTreeMap::new();
        blocks.push(Block {
            schema,
            line,
            is_earlier,
            lines,
        });
        return Ok(());
    }
    match blocks.last_mut() {
        Some(block) if !is_earlier => block.read_line(line, rest),
        _ => Err(rest.expected("a kind, such as `component` or `value`")),
    }
}

impl Block {
    fn read_line(&mut self, line: usize, rest: &mut Scanner<'_>) -> Result<(), String> {
        if rest.keyword("accepted") {
            let effect = one_of(rest, &EFFECTS)
                .ok_or_else(|| rest.expected("`removal`, `refusal`, `loss` or `change`"))?;
            self.schema.accepted.insert(Breakage(effect, rest.name()?));
        } else if self.schema.is_dialogue() {
            let kind =
                one_of(rest, &IDS).ok_or_else(|| rest.expected("an id, such as `line halt`"))?;
            let name = rest.name()?;
            let callee = (kind == IdKind::Call).then(|| rest.name()).transpose()?;
            self.schema.ids.insert(Id { name, kind, callee });
        } else if rest.keyword("without") {
            let place = path(rest)?;
            if !self.schema.layout.contains_key(&place) {
                return Err(format!("the block above has no `{}`", write::path(&place)));
            }
            self.schema
                .layout
                .retain(|known, _| !known.starts_with(&place));
        } else {
            let place = path(rest)?;
            rest.expect(":")?;
            if let Some(first) = self.lines.insert(place.clone(), line) {
                return Err(format!(
                    "`{}` is already on line {first}",
                    write::path(&place)
                ));
            }
            self.schema.layout.insert(place, node(rest)?);
        }
        Ok(())
    }

    fn finish(self) -> Result<Schema, ParseError> {
        let layout = &self.schema.layout;
        for (place, node) in layout {
            if let Some(reason) = inconsistency(layout, place, node) {
                return Err(ParseError {
                    line: self.lines.get(place).copied().unwrap_or(self.line),
                    reason: format!("`{}` {reason}", write::path(place)),
                });
            }
        }
        if layout.is_empty() && self.schema.kind.has_layout() {
            let reason = format!("{:?} has no `self` line", self.schema.name);
            return Err(ParseError {
                line: self.line,
                reason,
            });
        }
        Ok(self.schema)
    }
}

/// Why the entry at `place` contradicts the rest of its layout, if it does.
fn inconsistency(layout: &Layout, place: &[Part], node: &Node) -> Option<String> {
    if let Some((part, parent)) = place.split_last() {
        let Some(outer) = layout.get(parent) else {
            return Some(format!("needs a line for `{}`", write::path(parent)));
        };
        let fits = matches!(
            (outer, part),
            (Node::Struct, Part::Field(_))
                | (Node::Enum, Part::Variant(_))
                | (Node::Tuple, Part::Index(_))
                | (Node::Samples, Part::Sample(_))
                | (Node::Option, Part::Some)
                | (
                    Node::List | Node::FilledList | Node::Set | Node::FilledSet | Node::Array(_),
                    Part::Item
                )
                | (Node::Map | Node::FilledMap, Part::Key | Part::Item)
        );
        if !fits {
            return Some(format!("cannot be inside `{}`", write::node(outer)));
        }
    }
    match node {
        Node::Like(original) if !layout.contains_key(original) => Some(format!(
            "is like `{}`, which has no line",
            write::path(original)
        )),
        Node::Enum | Node::Samples | Node::Array(1..) if inside(layout, place).is_empty() => {
            Some("has no lines for what is in it".to_owned())
        }
        _ => None,
    }
}

fn path(rest: &mut Scanner<'_>) -> Result<Vec<Part>, String> {
    let mut path = Vec::new();
    if rest.keyword("self") {
        return Ok(path);
    }
    while path.len() <= MAX_PATH {
        path.push(if rest.take(".") {
            Part::Field(rest.name()?)
        } else if rest.take("::") {
            Part::Variant(rest.name()?)
        } else if rest.take("/") {
            Part::Sample(rest.number()?)
        } else if rest.take("?") {
            Part::Some
        } else if rest.take("[]") {
            Part::Item
        } else if rest.take("[key]") {
            Part::Key
        } else if rest.take("[") {
            let index = rest.number()?;
            rest.expect("]")?;
            Part::Index(index)
        } else if path.is_empty() {
            return Err(rest.expected("a kind such as `component`, or a path such as `.gold`"));
        } else {
            return Ok(path);
        });
    }
    Err(format!("the path has more than {MAX_PATH} parts"))
}

fn node(rest: &mut Scanner<'_>) -> Result<Node, String> {
    if rest.keyword("array") {
        match rest.number()? {
            len @ ..=MAX_ARRAY => Ok(Node::Array(len)),
            _ => Err(format!("an array has at most {MAX_ARRAY} elements")),
        }
    } else if rest.keyword("like") {
        path(rest).map(Node::Like)
    } else if rest.keyword("sample") {
        rest.value(0).map(Node::Sample)
    } else if rest.keyword("edge") {
        rest.value(0).map(Node::Edge)
    } else if rest.keyword("range") {
        let first = rest.value(0)?;
        let last = rest.expect("to").and_then(|()| rest.value(0))?;
        let is_range = integer(&first)
            .zip(integer(&last))
            .is_some_and(|(low, high)| {
                low <= high
                    && high.abs_diff(low) < MAX_RANGE
                    && integer_like(&first, high).as_ref() == Some(&last)
            });
        (is_range.then_some(Node::Range(first, last)))
            .ok_or_else(|| format!("a range is 1 to {MAX_RANGE} integers of one type"))
    } else {
        one_of(rest, &NODES)
            .or_else(|| one_of(rest, &scalars()).map(Node::Scalar))
            .ok_or_else(|| rest.expected("a type, such as `u32` or `struct`"))
    }
}
