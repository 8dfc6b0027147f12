//! Where in a value something failed.

use std::fmt::{self, Write};

use crate::Printable;

/// One step from a value to a part of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Segment {
    Field(String),
    Variant(String),
    Index(usize),
    /// A map key, ready to print.
    Key(String),
}

/// Built while an error travels outwards, so that a value which succeeds pays nothing for it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Path {
    innermost_first: Vec<Segment>,
}

impl Path {
    pub(crate) fn prepend(&mut self, segment: Segment) {
        self.innermost_first.push(segment);
    }

    pub(crate) fn segments(&self) -> impl Iterator<Item = &Segment> {
        self.innermost_first.iter().rev()
    }

    /// Writes "at `path`: ", or nothing for the value as a whole.
    pub(crate) fn write_prefix(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LONGEST: usize = 300;
        if self.innermost_first.is_empty() {
            return Ok(());
        }
        write!(f, "at `{}`: ", printable(&self.to_string(), LONGEST))
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, segment) in self.segments().enumerate() {
            match segment {
                Segment::Field(name) | Segment::Variant(name) => {
                    if position > 0 {
                        f.write_char('.')?;
                    }
                    f.write_str(&shown(name))?;
                }
                Segment::Index(index) => write!(f, "[{index}]")?,
                Segment::Key(key) => write!(f, "[{key}]")?,
            }
        }
        Ok(())
    }
}

/// A name from a save, made fit for a message.
pub(crate) fn shown(name: &str) -> String {
    printable(name, 100)
}

/// `text` with control characters escaped, cut to `longest` characters.
pub(crate) fn printable(text: &str, longest: usize) -> String {
    match text.char_indices().nth(longest) {
        Some((cut, _)) => format!("{}…", Printable(&text[..cut])),
        None => Printable(text).to_string(),
    }
}
