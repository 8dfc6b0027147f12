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

    pub(crate) fn parse(&self) -> Result<Json<'_>, Problem> {
        tree::parse(&self.0)
            .map_err(|error| on_line(Some(error.line()), Fault::Syntax(Arc::new(error))))
    }

    /// Adds the line to a problem. That takes another pass, which only bad input pays for.
    pub(crate) fn locate(&self, mut problem: Problem) -> Problem {
        let path = &problem.place.segments;
        // A missing field has no line of its own, so its object's line stands in.
        let line = (1..=path.len())
            .rev()
            .find_map(|len| tree::line_of(&self.0, &path[..len]));
        problem.place.line = problem.place.line.or(line);
        problem
    }
}

fn on_line(line: Option<usize>, fault: Fault) -> Problem {
    let segments = Vec::new();
    Problem::new(Place { segments, line }, fault)
}
