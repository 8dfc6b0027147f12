//! Any Unicode name to a file name that every system accepts, and back.
//!
//! A *stem* is a file name without its extension. It is the name itself, with `%XX` in place of the
//! UTF-8 bytes that some system would refuse or alter. It may end in a *tag*, `%-` and hex digits,
//! which is no part of the name and keeps apart names that some system takes to be the same.

use std::fmt::Write;

use twox_hash::XxHash64;
use unicode_normalization::char::{is_combining_mark, is_public_assigned};
use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::StoreError;

/// The longest name of a slot or profile, in UTF-8 bytes once escaped. An escaped byte counts as 3.
///
/// The rest of a file name's 255 bytes is for its extension and a backup's number.
pub const MAX_NAME_BYTES: usize = 230;

pub(crate) const SAVE_EXTENSION: &str = ".sav";

const TAG: &str = "%-";

/// The stem of a file, if its name is that of a save.
pub(crate) fn save_stem(file: &str) -> Option<&str> {
    let (stem, extension) = file.split_at_checked(file.len().checked_sub(SAVE_EXTENSION.len())?)?;
    (!stem.is_empty() && extension.eq_ignore_ascii_case(SAVE_EXTENSION)).then_some(stem)
}

/// The stem for `name`, if a file may be made under that name.
pub(crate) fn checked_stem(name: &str) -> Result<String, StoreError> {
    check(name)?;
    let stem = stem(name);
    if stem.len() > MAX_NAME_BYTES {
        return Err(StoreError::NameTooLong { bytes: stem.len() });
    }
    Ok(stem)
}

/// Refuses a name that no file can be listed under. A player may name a file past our own limit.
pub(crate) fn check(name: &str) -> Result<(), StoreError> {
    match name.len() {
        0 => Err(StoreError::EmptyName),
        // Windows counts its 255 in UTF-16 units, of up to three bytes each.
        bytes if bytes > 4 * 255 => Err(StoreError::NameTooLong { bytes }),
        _ => Ok(()),
    }
}

/// The most readable stem that gives `name` back, even from a system that normalises it.
fn stem(name: &str) -> String {
    let unstable = |c: char| is_combining_mark(c) || !is_nfc(c.encode_utf8(&mut [0; 4]));
    [escape(name, |_| false), escape(name, unstable)]
        .into_iter()
        .find(|stem| name_of(stem) == name)
        .unwrap_or_else(|| escape(name, |c| !c.is_ascii()))
}

/// The stem for `name`, cut down to the limit where it is longer.
pub(crate) fn short_stem(name: &str) -> String {
    let stem = stem(name);
    if stem.len() <= MAX_NAME_BYTES {
        return stem;
    }
    let start = &stem[..stem.floor_char_boundary(MAX_NAME_BYTES - 17)];
    format!("{start}-{:016x}", hash(name.as_bytes()))
}

/// A folder's name, distinct on every system whatever other folders there are.
pub(crate) fn folder_name(name: &str) -> Result<String, StoreError> {
    let stem = checked_stem(name)?;
    if fold(name).chars().eq(name.nfd()) {
        return Ok(stem);
    }
    Ok(tagged(&stem, hash(name.as_bytes())))
}

pub(crate) fn tagged(stem: &str, tag: u64) -> String {
    format!("{stem}{TAG}{tag:x}")
}

/// The name that a stem stands for. Any text is a stem, since players name files too.
pub(crate) fn name_of(stem: &str) -> String {
    let is_tag = |tag: &str| !tag.is_empty() && tag.bytes().all(|byte| byte.is_ascii_hexdigit());
    let stem: String = stem.nfc().collect();
    let text = match stem.rsplit_once(TAG) {
        Some((text, tag)) if !text.is_empty() && is_tag(tag) => text,
        _ => &stem,
    };
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    while let [first, after @ ..] = rest {
        let escaped = hex_pair(after).filter(|_| *first == b'%');
        bytes.push(escaped.unwrap_or(*first));
        rest = &after[if escaped.is_some() { 2 } else { 0 }..];
    }
    String::from_utf8(bytes).unwrap_or_else(|_| text.to_owned())
}

/// Equal for any two file names that Windows or macOS would take to be one.
pub(crate) fn fold(file_name: &str) -> String {
    // Through both cases, since neither mapping alone unites ß with ẞ and σ with ς.
    (file_name.nfd().flat_map(char::to_lowercase))
        .flat_map(char::to_uppercase)
        .flat_map(char::to_lowercase)
        .nfd()
        .collect()
}

/// Stable across versions and machines, since it ends up in file names.
pub(crate) fn hash(bytes: &[u8]) -> u64 {
    XxHash64::oneshot(0, bytes)
}

fn hex_pair(bytes: &[u8]) -> Option<u8> {
    let digit = |at: usize| char::from(*bytes.get(at)?).to_digit(16);
    u8::try_from(digit(0)? * 16 + digit(1)?).ok()
}

fn escape(name: &str, also: impl Fn(char) -> bool) -> String {
    let mut stem = String::with_capacity(name.len());
    for (at, c) in name.char_indices() {
        let after = &name[at + c.len_utf8()..];
        let unsafe_here = match c {
            '%' => after.starts_with('-') || hex_pair(after.as_bytes()).is_some(),
            '.' | ' ' => at == 0 || after.is_empty(),
            // Windows gives long names a second one such as `AUTOSA~1.SAV`.
            '~' => after.starts_with(|c: char| c.is_ascii_digit()),
            _ => is_forbidden(c) || (at == 0 && is_device(name)),
        };
        if unsafe_here || also(c) {
            for byte in c.encode_utf8(&mut [0; 4]).bytes() {
                let _ = write!(stem, "%{byte:02X}");
            }
        } else {
            stem.push(c);
        }
    }
    stem
}

fn is_forbidden(c: char) -> bool {
    // HFS+ ignores the invisible characters, and APFS refuses the unassigned ones.
    let invisible = matches!(
        c,
        '\u{200B}'..='\u{200F}' | '\u{2028}'..='\u{202E}' | '\u{2060}'..='\u{206F}' | '\u{FEFF}'
    );
    r#"<>:"/\|?*"#.contains(c) || c.is_control() || invisible || !is_public_assigned(c)
}

/// Windows reserves these with any extension.
fn is_device(name: &str) -> bool {
    let base = name.split('.').next().unwrap_or_default();
    let base = base.trim_end_matches(' ').to_ascii_uppercase();
    match base.split_at_checked(3) {
        Some(("CON", "" | "IN$" | "OUT$") | ("PRN" | "AUX" | "NUL", "")) => true,
        Some(("COM" | "LPT", port)) => port.chars().count() == 1 && "0123456789¹²³".contains(port),
        _ => false,
    }
}
