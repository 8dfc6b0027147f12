//! What happened while loaded data was applied.

mod message;
mod output;

use std::collections::{BTreeMap, HashMap};

pub use message::{Code, Message, Severity};

/// Collects what was imported, adjusted, skipped or refused while loaded data was applied.
///
/// Equal messages merge into one with a count, and only so many distinct ones are kept (see
/// [`Self::MAX_MESSAGES`]). Every count includes the messages that were not kept.
///
/// ```
/// use savestone_serial::{Code, ImportReport};
///
/// let mut report = ImportReport::new();
/// report.count_imported(12);
/// report.add_skipped(Code::MISSING_ASSET, "items/lamp", "the item no longer exists");
/// report.note_migration(1, 2);
/// assert_eq!(
///     report.summary(),
///     "12 imported, 1 skipped, 0 error(s), 1 warning(s), 0 info(s) (migrated 1 -> 2)",
/// );
/// ```
#[derive(Clone, Default, PartialEq, Eq)]
pub struct ImportReport {
    messages: Vec<Message>,
    /// Each kept message, with its count zeroed, and its place in `messages`.
    places: HashMap<Message, usize>,
    /// Distinct messages kept, by severity.
    kept: [usize; 3],
    omitted: BTreeMap<(Severity, Code), u64>,
    totals: BTreeMap<(Severity, Code), u64>,
    imported: u64,
    skipped: u64,
    migration: Option<(u32, u32)>,
}

impl ImportReport {
    /// How many distinct messages of each severity are kept, so that a flood of infos cannot hide
    /// an error. Past that, only the first message with each code is kept.
    pub const MAX_MESSAGES: usize = 500;

    /// An empty report.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a message. Use [`Message::times`] to add many equal ones at once.
    pub fn add(&mut self, message: Message) {
        let count = message.count;
        if count == 0 {
            return;
        }
        let kind = (message.severity, message.code);
        let first_of_its_kind = !self.totals.contains_key(&kind);
        raise(self.totals.entry(kind).or_default(), count);

        let message = message.times(0);
        let kept = &mut self.kept[message.severity as usize];
        if let Some(&place) = self.places.get(&message) {
            raise(&mut self.messages[place].count, count);
        } else if *kept < Self::MAX_MESSAGES || first_of_its_kind {
            *kept += 1;
            self.places.insert(message.clone(), self.messages.len());
            self.messages.push(message.times(count));
        } else {
            raise(self.omitted.entry(kind).or_default(), count);
        }
    }

    /// Notes something that was adjusted on purpose.
    pub fn add_info(&mut self, code: Code, context: impl Into<String>, text: impl Into<String>) {
        self.add(Message::new(Severity::Info, code, context, text));
    }

    /// Notes that data was lost or changed.
    pub fn add_warning(&mut self, code: Code, context: impl Into<String>, text: impl Into<String>) {
        self.add(Message::new(Severity::Warning, code, context, text));
    }

    /// Notes that the import failed or is incomplete.
    pub fn add_error(&mut self, code: Code, context: impl Into<String>, text: impl Into<String>) {
        self.add(Message::new(Severity::Error, code, context, text));
    }

    /// Counts one skipped entry, and adds a warning that says why.
    pub fn add_skipped(&mut self, code: Code, context: impl Into<String>, text: impl Into<String>) {
        self.count_skipped(1);
        self.add_warning(code, context, text);
    }

    /// Counts entries that were imported.
    pub fn count_imported(&mut self, entries: u64) {
        raise(&mut self.imported, entries);
    }

    /// Counts entries that were skipped, without a message.
    pub fn count_skipped(&mut self, entries: u64) {
        raise(&mut self.skipped, entries);
    }

    /// Notes that data of version `from` was brought to version `to`.
    ///
    /// After several calls the report holds the lowest `from` and the highest `to`.
    pub fn note_migration(&mut self, from: u32, to: u32) {
        let (lowest, highest) = self.migration.unwrap_or((from, to));
        self.migration = Some((lowest.min(from), highest.max(to)));
    }

    /// Merges the report of a part, putting `prefix` (such as `"Inventory/"`) before each context.
    pub fn append(&mut self, part: &ImportReport, prefix: &str) {
        for message in &part.messages {
            let context = format!("{prefix}{}", message.context);
            self.add(Message {
                context,
                text: message.text.clone(),
                ..*message
            });
        }
        for (&kind, &count) in &part.omitted {
            raise(self.omitted.entry(kind).or_default(), count);
            raise(self.totals.entry(kind).or_default(), count);
        }
        self.count_imported(part.imported);
        self.count_skipped(part.skipped);
        if let Some((from, to)) = part.migration {
            self.note_migration(from, to);
        }
    }

    /// The kept messages, in the order of their first appearance.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// How many messages were counted but not kept.
    pub fn omitted(&self) -> u64 {
        sum(&self.omitted, |_| true)
    }

    /// How many entries were imported.
    pub fn imported(&self) -> u64 {
        self.imported
    }

    /// How many entries were skipped.
    pub fn skipped(&self) -> u64 {
        self.skipped
    }

    /// The version that the data had, if a migration was noted.
    pub fn data_version(&self) -> Option<u32> {
        self.migration.map(|(from, _)| from)
    }

    /// The version that the data was brought to, if a migration was noted.
    pub fn migrated_to_version(&self) -> Option<u32> {
        self.migration.map(|(_, to)| to)
    }

    /// How many messages of this severity were added, repeats included.
    pub fn count(&self, severity: Severity) -> u64 {
        sum(&self.totals, |kind| kind.0 == severity)
    }

    /// How many messages with this code were added, repeats included.
    pub fn count_code(&self, code: Code) -> u64 {
        sum(&self.totals, |kind| kind.1 == code)
    }

    /// Whether the import failed or is incomplete.
    pub fn has_errors(&self) -> bool {
        self.count(Severity::Error) > 0
    }

    /// Whether any warning was added.
    pub fn has_warnings(&self) -> bool {
        self.count(Severity::Warning) > 0
    }

    /// Whether nothing was lost: no error, no warning and no skipped entry. Infos are fine.
    pub fn is_clean(&self) -> bool {
        !self.has_errors() && !self.has_warnings() && self.skipped == 0
    }

    /// The highest severity of any message, or `None` without messages.
    pub fn max_severity(&self) -> Option<Severity> {
        self.totals.keys().map(|kind| kind.0).max()
    }
}

fn raise(counter: &mut u64, by: u64) {
    *counter = counter.saturating_add(by);
}

fn sum(
    counts: &BTreeMap<(Severity, Code), u64>,
    wanted: impl Fn(&(Severity, Code)) -> bool,
) -> u64 {
    counts
        .iter()
        .filter(|(kind, _)| wanted(kind))
        .fold(0, |total, (_, &count)| total.saturating_add(count))
}
