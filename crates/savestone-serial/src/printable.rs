use std::fmt::{self, Write};

/// Shows text from a save so that it cannot steer a terminal, or forge or reorder a log line.
///
/// ```
/// let title = "The old\nmill";
/// assert_eq!(savestone_serial::Printable(title).to_string(), r"The old\nmill");
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Printable<'a>(pub &'a str);

impl Printable<'_> {
    /// Whether `c` is escaped: it is a control character or a line separator, or sets the
    /// direction of text.
    pub fn escapes(c: char) -> bool {
        c.is_control()
            || matches!(
                c,
                '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
            )
    }
}

impl fmt::Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| {
            if Self::escapes(c) {
                write!(f, "{}", c.escape_default())
            } else {
                f.write_char(c)
            }
        })
    }
}
