//! Bytes to text, in the encodings that editors and shells write.

use std::borrow::Cow;

use super::on_line;
use crate::{Fault, Problem};

pub(super) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Problem> {
    // JSON starts with an ASCII character, so zero bytes give away an encoding that has no mark.
    match bytes {
        [0xFF, 0xFE, 0, 0, ..]
        | [0, 0, 0xFE, 0xFF, ..]
        | [1..=255, 0, 0, 0, ..]
        | [0, 0, 0, 1..=255, ..] => Err(on_line(None, Fault::Encoding("UTF-32"))),
        [0xFF, 0xFE, ..] | [1..=255, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0xFE, 0xFF, ..] | [0, 1..=255, ..] => utf16(bytes, u16::from_be_bytes),
        _ => utf8(bytes),
    }
}

const MARK: char = '\u{FEFF}';

fn utf8(bytes: &[u8]) -> Result<Cow<'_, str>, Problem> {
    match str::from_utf8(bytes) {
        Ok(text) => Ok(text.trim_start_matches(MARK).into()),
        Err(error) => Err(bad_text_after(
            &bytes[..error.valid_up_to()],
            "not UTF-8 (it may be in a legacy code page, or damaged)",
        )),
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<Cow<'_, str>, Problem> {
    let (pairs, odd_byte) = bytes.as_chunks();
    let mut text = String::with_capacity(pairs.len());
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        match character {
            Ok(MARK) if text.is_empty() => {}
            Ok(character) => text.push(character),
            Err(_) => return Err(bad_text_after(text.as_bytes(), "damaged UTF-16")),
        }
    }
    if !odd_byte.is_empty() {
        return Err(bad_text_after(text.as_bytes(), "UTF-16 that is cut short"));
    }
    Ok(text.into())
}

fn bad_text_after(good: &[u8], what: &'static str) -> Problem {
    let line = good.split(|&byte| byte == b'\n').count();
    on_line(Some(line), Fault::Encoding(what))
}
