//! Bytes to text, in the encodings that editors and shells write.

use std::borrow::Cow;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

use super::on_line;
use crate::{Fault, Problem};

pub(super) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Problem> {
    // JSON starts with an ASCII character, so zero bytes give away an encoding that has no byte
    // order mark. UTF-32 is refused by name, since it would otherwise be misread as UTF-16.
    let without_mark = match bytes {
        [0xFF, 0xFE, 0, 0, ..]
        | [0, 0, 0xFE, 0xFF, ..]
        | [1..=255, 0, 0, 0, ..]
        | [0, 0, 0, 1..=255, ..] => return Err(on_line(None, Fault::Encoding("UTF-32"))),
        [1..=255, 0, ..] => UTF_16LE,
        [0, 1..=255, ..] => UTF_16BE,
        _ => UTF_8,
    };
    let (text, encoding, is_malformed) = without_mark.decode(bytes);
    let what = match (is_malformed, encoding == UTF_8, bytes.len() % 2) {
        (false, ..) => return Ok(text),
        (true, true, _) => "not UTF-8 (it may be in a legacy code page, or damaged)",
        (true, false, 0) => "damaged UTF-16",
        (true, false, _) => "UTF-16 that is cut short",
    };
    let line = text.lines().position(|line| line.contains('\u{FFFD}'));
    Err(on_line(line.map(|index| index + 1), Fault::Encoding(what)))
}
