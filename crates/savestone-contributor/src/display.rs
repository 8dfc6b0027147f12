//! The formatting that errors and warnings share.

use std::fmt::{self, Write};

pub(crate) fn write_subject(f: &mut fmt::Formatter<'_>, id: &str, provider: &str) -> fmt::Result {
    write!(f, "contributor `{}`", Printable(id))?;
    if !provider.is_empty() {
        write!(f, " (from {})", Printable(provider))?;
    }
    f.write_str(": ")
}

/// Shows text from a save so that it cannot steer a terminal or forge a log line.
///
/// `savestone-serial` has the same, but a plugin must be able to depend on this crate alone.
pub(crate) struct Printable<'a>(pub(crate) &'a str);

impl fmt::Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for c in self.0.chars() {
            let breaks_or_reorders = matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
            match c.is_control() || breaks_or_reorders {
                true => c.escape_default().fmt(f)?,
                false => f.write_char(c)?,
            }
        }
        Ok(())
    }
}

/// Shows what an upgrade step starts from: a schema, or no record.
pub(crate) struct UpgradeSource(pub(crate) Option<u32>);

impl fmt::Display for UpgradeSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(schema) => write!(f, "schema {schema}"),
            None => f.write_str("no record"),
        }
    }
}
