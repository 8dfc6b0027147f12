//! A report as a line, a log, a page of text, and data for other tools.

use std::{cmp::Reverse, collections::BTreeMap, fmt};

use serde::{Serialize, Serializer};

use super::{Code, ImportReport, Message, Severity};
use crate::Printable;

/// How many contexts the log names for one kind of warning.
const NAMED: usize = 5;

impl ImportReport {
    /// One line, such as
    /// `12 imported, 1 skipped, 0 error(s), 1 warning(s), 2 info(s) (migrated 1 -> 2)`.
    pub fn summary(&self) -> String {
        let migration = match self.migration {
            Some((from, to)) if from != to => format!(" (migrated {from} -> {to})"),
            _ => String::new(),
        };
        format!(
            "{} imported, {} skipped, {} error(s), {} warning(s), {} info(s){migration}",
            self.imported,
            self.skipped,
            self.count(Severity::Error),
            self.count(Severity::Warning),
            self.count(Severity::Info),
        )
    }

    /// Logs through `tracing`, with the target `savestone::import`: the summary at the level of
    /// the highest severity, then each message at its own. Many warnings that differ only in their
    /// context make one line, with a count.
    pub fn log(&self, title: &str) {
        let title = Printable(title);
        let highest = self.max_severity().unwrap_or(Severity::Info);
        log_line(highest, format_args!("{title}: {}", self.summary()));
        for message in self.grouped() {
            log_line(message.severity, format_args!("{title}: {message}"));
        }
        for line in self.omissions() {
            log_line(line.severity, format_args!("{title}: {line}"));
        }
    }

    /// A section for a debug report: the underlined title, then the report's `Display` text.
    pub fn section(&self, title: &str) -> String {
        let title = Printable(title).to_string();
        format!("{title}\n{}\n{self}\n", "-".repeat(title.chars().count()))
    }

    fn grouped(&self) -> Vec<Message> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (index, message) in self.messages.iter().enumerate() {
            let kind = (message.severity, message.code, &message.text);
            groups.entry(kind).or_default().push((index, message));
        }
        let mut lines = BTreeMap::new();
        for ((severity, code, text), group) in groups {
            if severity != Severity::Warning || group.len() <= NAMED {
                lines.extend(group.iter().map(|&(index, one)| (index, one.clone())));
                continue;
            }
            let named: Vec<_> = group[..NAMED]
                .iter()
                .map(|(_, one)| &*one.context)
                .collect();
            let context = format!("{} and others", named.join(", "));
            let counts = group.iter().map(|(_, one)| one.count);
            let line = Message::new(severity, code, context, text);
            lines.insert(group[0].0, line.times(counts.fold(0, u64::saturating_add)));
        }
        lines.into_values().collect()
    }

    /// One "and N more" message for each severity and code of which some messages were not kept.
    fn omissions(&self) -> impl Iterator<Item = Message> {
        self.omitted.iter().map(|(&(severity, code), count)| {
            Message::new(severity, code, "", format!("and {count} more, not listed"))
        })
    }
}

fn log_line(severity: Severity, line: fmt::Arguments<'_>) {
    match severity {
        Severity::Info => tracing::info!(target: "savestone::import", "{line}"),
        Severity::Warning => tracing::warn!(target: "savestone::import", "{line}"),
        Severity::Error => tracing::error!(target: "savestone::import", "{line}"),
    }
}

/// The summary, then an indented line for each message, the most severe first.
impl fmt::Display for ImportReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let omissions: Vec<_> = self.omissions().collect();
        let mut lines: Vec<_> = self.messages.iter().chain(&omissions).collect();
        lines.sort_by_key(|message| Reverse(message.severity));
        f.write_str(&self.summary())?;
        lines.iter().try_for_each(|line| write!(f, "\n  {line}"))
    }
}

impl fmt::Debug for ImportReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ImportReport")
            .field("summary", &self.summary())
            .field("messages", &self.messages)
            .field("omitted", &self.omitted())
            .finish()
    }
}

#[derive(Serialize)]
struct Exported<'a> {
    imported: u64,
    skipped: u64,
    errors: u64,
    warnings: u64,
    infos: u64,
    data_version: Option<u32>,
    migrated_to_version: Option<u32>,
    codes: BTreeMap<Code, u64>,
    messages: &'a [Message],
    omitted: u64,
}

/// The counts, the versions and the messages, as `serde_json::to_string` gives them to a tool.
impl Serialize for ImportReport {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Exported {
            imported: self.imported,
            skipped: self.skipped,
            errors: self.count(Severity::Error),
            warnings: self.count(Severity::Warning),
            infos: self.count(Severity::Info),
            data_version: self.data_version(),
            migrated_to_version: self.migrated_to_version(),
            codes: self
                .totals
                .keys()
                .map(|&(_, code)| (code, self.count_code(code)))
                .collect(),
            messages: &self.messages,
            omitted: self.omitted(),
        }
        .serialize(serializer)
    }
}
