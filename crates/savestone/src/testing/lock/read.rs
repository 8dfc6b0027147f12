//! Reads a lock that editors, merges and checkouts have been at.

use std::collections::BTreeMap;

use savestone_runtime::tracer::{Layout, Node, Part, scalars};

use super::{
    form::{Form, Harm, Kind, inside},
    write::{self, EFFECTS, FIRST_LINE, FORMAT, KINDS, NODES},
};
use crate::testing::literal::Scanner;

const MAX_PATH: usize = 256;
const MAX_ARRAY: usize = 1 << 20;

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {reason}")]
pub(super) struct Mistake {
    line: usize,
    reason: String,
}

/// Every form in the file, in its order.
pub(super) fn lock(file: &[u8]) -> Result<Vec<Form>, Mistake> {
    // This follows a byte order mark to UTF-16, which Windows PowerShell writes.
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(file);
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let trimmed = (text.lines()).map(|line| line.trim_start_matches('\u{feff}').trim());
    let lines = || (1..).zip(trimmed.clone());
    if let Some((line, _)) = lines().find(|(_, line)| is_malformed && line.contains('\u{fffd}')) {
        let reason = format!("it is not {}; save the file as UTF-8", encoding.name());
        return Err(Mistake { line, reason });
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
        return Err(Mistake { line, reason });
    }

    let mut lines = lines().filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    let (line, first) = lines.next().unwrap_or((1, ""));
    first_line(&mut Scanner(first)).map_err(|reason| Mistake { line, reason })?;
    let mut blocks = Vec::new();
    for (line, text) in lines {
        let mut rest = Scanner(text);
        let read = read_line(&mut blocks, line, &mut rest).and_then(|()| rest.end());
        read.map_err(|reason| Mistake { line, reason })?;
    }
    blocks.into_iter().map(Block::finish).collect()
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

/// A form, with the lines that it came from.
struct Block {
    form: Form,
    line: usize,
    is_earlier: bool,
    lines: BTreeMap<Vec<Part>, usize>,
}

fn meaning<T: Clone>(rest: &mut Scanner<'_>, words: &[(&str, T)]) -> Option<T> {
    rest.word(|word| Some(words.iter().find(|(known, _)| *known == word)?.1.clone()))
}

fn read_line(blocks: &mut Vec<Block>, line: usize, rest: &mut Scanner<'_>) -> Result<(), String> {
    let is_earlier = rest.keyword("earlier");
    if let Some(kind) = meaning(rest, &KINDS) {
        let mut form = Form::new(kind, &rest.name()?, 0);
        if kind != Kind::AbsentContributor {
            rest.expect("version")?;
            form.version = rest.number()?;
        }
        let is_twin = |block: &&Block| {
            !block.is_earlier
                && block.form.name == form.name
                && block.form.is_contributor() == form.is_contributor()
        };
        if is_earlier {
            let above = blocks
                .last()
                .ok_or("an `earlier` block needs a block above it")?;
            form.layout = above.form.layout.clone();
        } else if let Some(twin) = blocks.iter().find(is_twin) {
            return Err(format!(
                "{:?} is already locked on line {}",
                form.name, twin.line
            ));
        }
        let lines = BTreeMap::new();
        blocks.push(Block {
            form,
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
            let effect = meaning(rest, &EFFECTS)
                .ok_or_else(|| rest.expected("`removal`, `refusal` or `loss`"))?;
            self.form.accepted.insert(Harm(effect, rest.name()?));
        } else if rest.keyword("without") {
            let place = path(rest)?;
            if !self.form.layout.contains_key(&place) {
                return Err(format!("the block above has no `{}`", write::path(&place)));
            }
            self.form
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
            self.form.layout.insert(place, node(rest)?);
        }
        Ok(())
    }

    fn finish(self) -> Result<Form, Mistake> {
        let layout = &self.form.layout;
        for (place, node) in layout {
            if let Some(reason) = misfit(layout, place, node) {
                return Err(Mistake {
                    line: self.lines.get(place).copied().unwrap_or(self.line),
                    reason: format!("`{}` {reason}", write::path(place)),
                });
            }
        }
        if layout.is_empty() && self.form.kind.has_layout() {
            let reason = format!("{:?} has no `self` line", self.form.name);
            return Err(Mistake {
                line: self.line,
                reason,
            });
        }
        Ok(self.form)
    }
}

/// Why a line does not fit among the others.
fn misfit(layout: &Layout, place: &[Part], node: &Node) -> Option<String> {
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
                | (Node::List | Node::FilledList | Node::Array(_), Part::Item)
                | (Node::Map | Node::FilledMap, Part::Key | Part::Item)
        );
        if !fits {
            return Some(format!("cannot be inside `{}`", write::node(outer)));
        }
    }
    match node {
        Node::Like(home) if !layout.contains_key(home) => Some(format!(
            "is like `{}`, which has no line",
            write::path(home)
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
    } else {
        meaning(rest, &NODES)
            .or_else(|| meaning(rest, &scalars()).map(Node::Scalar))
            .ok_or_else(|| rest.expected("a type, such as `u32` or `struct`"))
    }
}
