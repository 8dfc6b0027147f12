//! Prints changes as they are found.

use savestone_format::PersistentId;
use savestone_serial::Value;

use crate::{
    error::{Error, Result},
    json::{Json, Printer, compact},
    terminal::{Out, Tone, quoted, shortened},
    values::{Layout, plain},
};

/// How many characters of a value a line of the report shows. `--json` gives all of them.
const SHOWN: usize = 160;

/// The thing that a change is in.
#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    Whole(&'static str),
    Named(&'static str, &'a str),
    Entity {
        id: PersistentId,
        key: Option<&'a str>,
        region: &'a str,
    },
}

#[derive(Clone, Copy)]
pub(super) enum Change<'a> {
    Added(&'a Value),
    Removed(&'a Value),
    Changed(&'a Value, &'a Value),
    /// A list has the same elements in another order, as a hash set's do from run to run.
    Reordered,
    /// A sensitive payload differs.
    Withheld,
}

enum Form<'a> {
    Text(&'a mut Out),
    Json(Printer<&'a mut Out>),
}

pub(super) struct Report<'a> {
    form: Form<'a>,
    count: u64,
}

impl<'a> Report<'a> {
    pub(super) fn new(out: &'a mut Out, json: bool) -> Self {
        let form = if json {
            let mut printer = Printer::new(out);
            printer.open(None);
            printer.open_array(Some("changes"));
            Form::Json(printer)
        } else {
            Form::Text(out)
        };
        Self { form, count: 0 }
    }

    pub(super) fn note(
        &mut self,
        subject: Subject<'_>,
        path: &str,
        change: Change<'_>,
    ) -> Result<()> {
        self.count += 1;
        match &mut self.form {
            Form::Json(printer) => printer
                .put(None, &to_json(subject, path, change)?)
                .map_err(Error::Output),
            Form::Text(out) => {
                let (tone, sign, what) = describe(change)?;
                let subject = match subject {
                    Subject::Whole(part) => part.into(),
                    Subject::Named(part, name) => format!("{part} {}", quoted(name)),
                    Subject::Entity { id, key, region } => {
                        let key = key
                            .map(|key| format!(" {}", quoted(key)))
                            .unwrap_or_default();
                        format!("entity {}{key} in {}", id.get(), quoted(region))
                    }
                };
                let gap = if path.is_empty() { "" } else { " " };
                out.line(tone, format!("{sign} {subject}{gap}{path}: {what}"))
            }
        }
    }

    /// Says how many changes there were.
    pub(super) fn finish(self) -> Result<u64> {
        match (self.form, self.count) {
            (Form::Text(out), 0) => out.line(Tone::Plain, "No differences")?,
            (Form::Text(out), 1) => out.line(Tone::Heading, "1 difference")?,
            (Form::Text(out), count) => out.line(Tone::Heading, format!("{count} differences"))?,
            (Form::Json(mut printer), count) => {
                printer.close();
                printer
                    .put(Some("count"), &count.into())
                    .map_err(Error::Output)?;
                printer.close();
                printer.finish().map_err(Error::Output)?;
            }
        }
        Ok(self.count)
    }
}

fn describe(change: Change<'_>) -> Result<(Tone, char, String)> {
    let show = |value| Ok::<_, Error>(shortened(&compact(&plain(value)?), SHOWN).into_owned());
    Ok(match change {
        Change::Added(value) => (Tone::Good, '+', show(value)?),
        Change::Removed(value) => (Tone::Bad, '-', show(value)?),
        Change::Changed(a, b) => {
            let (before, after) = (show(a)?, show(b)?);
            let [was, is] = [a, b].map(|value| compact(&Layout::of(value).to_json()));
            let what = match (before == after, was == is) {
                (false, _) => format!("{before} -> {after}"),
                (true, false) => format!(
                    "{before} as {} -> as {}",
                    shortened(&was, SHOWN),
                    shortened(&is, SHOWN)
                ),
                (true, true) => format!("{before} differs further on; --json shows all of it"),
            };
            (Tone::Warning, '~', what)
        }
        Change::Reordered => (
            Tone::Warning,
            '~',
            "the same elements in another order".into(),
        ),
        Change::Withheld => (
            Tone::Warning,
            '~',
            "the sensitive payload differs; --reveal shows how".into(),
        ),
    })
}

fn to_json<'a>(subject: Subject<'a>, path: &'a str, change: Change<'a>) -> Result<Json<'a>> {
    let json = Json::object([]);
    let json = match subject {
        Subject::Whole(part) => json.with("part", part),
        Subject::Named(part, name) => json.with("part", part).with("name", name),
        Subject::Entity { id, key, region } => json
            .with("part", "entity")
            .with("id", id.get())
            .with("key", key)
            .with("region", region),
    };
    let json = json.with("path", path);
    Ok(match change {
        Change::Added(value) => json.with("change", "added").with("after", plain(value)?),
        Change::Removed(value) => json.with("change", "removed").with("before", plain(value)?),
        Change::Changed(a, b) => json
            .with("change", "changed")
            .with("before", plain(a)?)
            .with("after", plain(b)?),
        Change::Reordered => json.with("change", "reordered"),
        Change::Withheld => json.with("change", "withheld"),
    })
}
