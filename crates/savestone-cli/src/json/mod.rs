//! JSON in and out.
//!
//! serde_json cannot serve here: an import must seek within a file too large to hold, keep every
//! digit of a number, refuse repeated keys, and place mistakes that are found long after parsing.

mod node;
mod parse;
mod place;
mod print;
mod source;
mod tree;

pub(crate) use self::{
    node::{Fields, Kind, Member, Mistake, Node, Parsed},
    parse::Parser,
    place::{Place, push_key},
    print::{Printer, compact},
    source::open_as_utf8,
    tree::{Json, key_of, name_of},
};

/// Holds a string in pieces, so that PowerShell does not take it for a date and rewrite it.
const TEXT: &str = "$text";
