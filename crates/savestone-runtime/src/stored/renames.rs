//! Which redirects a save has been through, and so which of two copies has the player's progress.
//!
//! A save comes to hold an old name beside its new one in two ways. In a *roll-back*, an older build
//! played a save that had been through the redirect, and made the old name afresh. With a *late redirect*,
//! a patch made the new name afresh before the redirect was added.

use std::collections::BTreeSet;

use savestone_format::{Limits, Record, SaveGame, Section};
use savestone_serial::{Code, ImportReport, Migrations, NameKind, from_bytes, to_bytes};
use serde::{Deserialize, Serialize};

/// The value that holds the [`RenameLog`]. A build that does not know it carries it along.
pub(super) const RENAMES: &str = "savestone.renames";

/// The old names that any build which wrote this save, or one before it, redirected.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct RenameLog {
    types: BTreeSet<String>,
    keys: BTreeSet<String>,
    regions: BTreeSet<String>,
}

impl RenameLog {
    /// A damaged one counts as none, since it only ever breaks a tie.
    pub(super) fn read(game: &SaveGame, limits: &Limits) -> Option<Self> {
        from_bytes(&game.statics.get(RENAMES)?.open(limits).ok()?.bytes).ok()
    }

    pub(super) fn write(&self, game: &mut SaveGame, migrations: &Migrations) {
        let with = |logged: &BTreeSet<String>, kind| {
            let today = migrations.old_names(kind).map(str::to_owned);
            logged.iter().cloned().chain(today).collect()
        };
        let log = Self {
            types: with(&self.types, NameKind::Type),
            keys: with(&self.keys, NameKind::Key),
            regions: with(&self.regions, NameKind::Region),
        };
        if log != Self::default()
            && let Ok(bytes) = to_bytes(&log)
        {
            game.statics.insert(
                RENAMES.to_owned(),
                Section::new(Record::values(RENAMES, 1, bytes)),
            );
        }
    }

    fn has(&self, kind: NameKind, old: &str) -> bool {
        match kind {
            NameKind::Type => self.types.contains(old),
            NameKind::Key => self.keys.contains(old),
            _ => self.regions.contains(old),
        }
    }
}

pub(super) const PREFERRED: &str = "the game prefers it";
pub(super) const CANNOT_TELL: &str = "the save cannot tell; `prefer_name` would choose the other";

/// Chooses between the copies of one save.
pub(super) struct Chooser<'a> {
    pub(super) migrations: &'a Migrations,
    log: RenameLog,
    /// Whether a build that keeps the log wrote the save, so that a name which is not in it means something.
    is_logged: bool,
}

impl<'a> Chooser<'a> {
    pub(super) fn new(game: &SaveGame, migrations: &'a Migrations, limits: &Limits) -> Self {
        let log = RenameLog::read(game, limits);
        Self {
            migrations,
            // The history came with the same release.
            is_logged: log.is_some() || game.stored_history.is_some(),
            log: log.unwrap_or_default(),
        }
    }

    pub(super) fn today<'n>(&self, kind: NameKind, stored: &'n str) -> &'n str
    where
        'a: 'n,
    {
        match kind {
            NameKind::Type => self.migrations.type_name(stored),
            NameKind::Key => self.migrations.key(stored),
            _ => self.migrations.region(stored),
        }
    }

    /// The one of two stored names for the same thing that wins, and the reason.
    ///
    /// A value is replaced whole by each save, so the copy that was written last wins. A region or an
    /// actor that was made afresh has only its level data and an evening's play, so the original wins.
    pub(super) fn choose<'n>(
        &self,
        kind: NameKind,
        one: &'n str,
        other: &'n str,
    ) -> (&'n str, &'static str) {
        let is_through = |name| self.log.has(kind, name);
        let age = |name: &'n str| (self.today(kind, name) != name, is_through(name));
        let (old, new) = if age(one) > age(other) {
            (one, other)
        } else {
            (other, one)
        };
        match (is_through(old), self.is_logged, kind) {
            _ if self.migrations.is_preferred(new) => (new, PREFERRED),
            _ if self.migrations.is_preferred(old) => (old, PREFERRED),
            (true, _, NameKind::Type) => (old, "an older build has written it since the rename"),
            (true, ..) => (
                new,
                "an older build has made the other afresh since the rename",
            ),
            (false, true, NameKind::Type) => {
                (new, "it was written last, before the redirect was added")
            }
            (false, true, _) => (
                old,
                "the other was made afresh, before the redirect was added",
            ),
            _ => (new, CANNOT_TELL),
        }
    }
}

/// Follows the name of a copy that has lost.
pub(super) const ASIDE: &str = " (set aside";

/// A name for the copy that has lost, which nothing else has.
pub(super) fn aside(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2_u64..).map(|number| format!("{name}{ASIDE} {number})"));
    let mut names = [format!("{name}{ASIDE})")].into_iter().chain(numbered);
    names.find(|name| !is_taken(name)).unwrap_or_default()
}

pub(super) fn warn_of_copy(
    report: &mut ImportReport,
    what: &str,
    [winner, loser, aside]: [&str; 3],
    why: &str,
) {
    let text = format!(
        "is stored as {loser:?} too; {winner:?} is used, since {why}. The other is kept as {aside:?}"
    );
    report.add_warning(Code::SET_ASIDE, format!("{what} {winner:?}"), text);
}
