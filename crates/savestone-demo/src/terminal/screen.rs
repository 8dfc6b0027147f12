use std::{
    fmt::{self, Write as _},
    io::{self, Write},
};

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};

use crate::Error;

/// What kind of thing a line says, which decides its colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    /// Narration.
    Plain,
    /// A place, or a step of the tour.
    Heading,
    /// An aside.
    Quiet,
    /// A command.
    Typed,
    /// Somebody talking.
    Speech,
    /// A success.
    Good,
    /// A failure, or a wound.
    Bad,
}

impl Tone {
    pub(crate) fn line(self, text: impl Into<String>) -> Line {
        Line {
            tone: self,
            text: text.into(),
        }
    }

    fn style(self) -> Style {
        match self {
            Self::Plain => Style::new(),
            Self::Heading => Style::new().bold(),
            Self::Quiet => Style::new().dimmed(),
            Self::Typed => AnsiColor::Cyan.on_default().bold(),
            Self::Speech => AnsiColor::Yellow.on_default(),
            Self::Good => AnsiColor::Green.on_default(),
            Self::Bad => AnsiColor::Red.on_default(),
        }
    }
}

/// One line of output. It may hold any text: `Display` escapes what a terminal would act on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    tone: Tone,
    text: String,
}

impl Line {
    pub(crate) fn blank() -> Self {
        Tone::Plain.line("")
    }

    pub(crate) fn error(error: impl fmt::Display) -> Self {
        Tone::Bad.line(format!("error: {error}"))
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn indented(self) -> Self {
        self.tone.line(format!("  {}", self.text))
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.chars().try_for_each(|c| {
            let breaks_or_reorders = matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
            if c.is_control() || breaks_or_reorders {
                write!(f, "{}", c.escape_default())
            } else {
                f.write_char(c)
            }
        })
    }
}

/// An output stream, in colour if it is a terminal. Everything printed goes through one.
pub(crate) struct Screen(Box<dyn Write>);

impl Screen {
    pub(crate) fn stdout() -> Self {
        Self(Box::new(AutoStream::auto(io::stdout())))
    }

    pub(crate) fn stderr() -> Self {
        Self(Box::new(AutoStream::auto(io::stderr())))
    }

    /// Prints the lines and flushes them.
    pub(crate) fn show(&mut self, lines: impl IntoIterator<Item = Line>) -> Result<(), Error> {
        lines
            .into_iter()
            .try_for_each(|line| self.print(&line, "\n"))
    }

    pub(crate) fn prompt(&mut self) -> Result<(), Error> {
        self.print(&Tone::Typed.line("> "), "")
    }

    fn print(&mut self, line: &Line, end: &str) -> Result<(), Error> {
        let style = line.tone.style();
        // One write, so that a process that is killed leaves no half line in a pipe.
        let text = format!("{style}{line}{style:#}{end}");
        let written = self.0.write_all(text.as_bytes());
        written.and_then(|()| self.0.flush()).map_err(Error::Output)
    }
}

/// Unlike `{:?}`, this leaves accents and emoji as they were typed. A `Line` escapes the rest.
pub(crate) fn quoted(text: &str) -> String {
    format!("\"{text}\"")
}
