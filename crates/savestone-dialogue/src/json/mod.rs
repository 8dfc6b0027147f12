//! Reads JSON that people may have edited, and says where a mistake is.

mod cursor;
mod text;
mod tree;

use std::{borrow::Cow, sync::Arc};

pub(crate) use cursor::Cursor;
pub(crate) use tree::Json;

use crate::{Fault, Place, Problem, limits::MAX_JSON_BYTES};

/// The text of a graph file or a snapshot.
pub(crate) struct Document<'a>(Cow<'a, str>);

impl<'a> Document<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Result<Self, Problem> {
        if bytes.len() > MAX_JSON_BYTES {
            return Err(Problem::new(Place::default(), Fault::TooLarge(bytes.len())));
        }
        text::decode(bytes).map(Self)
    }

    /// Decoding removes one byte order mark, and a file that was converted may have another.
    fn text(&self) -> &str {
        self.0.trim_start_matches('\u{FEFF}')
    }

    pub(crate) fn parse(&self) -> Result<Json<'_>, Problem> {
        tree::parse(self.text()).map_err(|error| {
            let (reason, line) = (explain(self.text(), &error), error.line());
            let source = Arc::new(error);
            on_line(Some(line), Fault::Syntax { reason, source })
        })
    }

    /// Adds the line to a problem. That takes another pass, which only bad input pays for.
    pub(crate) fn locate(&self, mut problem: Problem) -> Problem {
        let path = &problem.place.segments;
        // A missing field has no line of its own, so it gets that of its object.
        let line = (1..=path.len())
            .rev()
            .find_map(|len| tree::line_of(self.text(), &path[..len]));
        problem.place.line = problem.place.line.or(line);
        problem
    }
}

fn on_line(line: Option<usize>, fault: Fault) -> Problem {
    let segments = Vec::new();
    Problem::new(Place { segments, line }, fault)
}

/// serde_json says only "expected value" for most of what people paste or type into JSON.
fn explain(text: &str, error: &serde_json::Error) -> String {
    if text.trim().is_empty() {
        return "the text is empty".to_owned();
    }
    let line = text.split('\n').nth(error.line().saturating_sub(1));
    // The column counts bytes from 1, and points at the offending one.
    let (before, rest) = line
        .and_then(|line| line.split_at_checked(error.column().saturating_sub(1)))
        .unwrap_or_default();
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| rest.starts_with(prefix));
    let message = error.to_string();
    let cause = if error.is_eof() {
        return "the text is cut short, or a bracket or quote is never closed".to_owned();
    } else if starts(&["//", "/*", "#"]) {
        "comments are not allowed"
    } else if starts(&["```"]) {
        "remove the Markdown fence"
    } else if starts(&["'", "‘", "’", "“", "”"]) {
        "strings take straight double quotes"
    } else if starts(&["NaN", "Infinity"]) {
        "NaN and Infinity are not allowed"
    } else if starts(&["\u{A0}"]) {
        "a no-break space is not white space"
    } else {
        message.split(" at line ").next().unwrap_or(&message)
    };
    format!("{cause} (column {})", before.chars().count() + 1)
}
