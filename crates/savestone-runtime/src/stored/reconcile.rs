//! Making a save fit today's names: one copy of each thing, and its values split and merged.

use std::{borrow::Cow, collections::BTreeMap, sync::Arc};

use savestone_format::{Directory, Limits, Objects, Record, RegionName, SaveGame, Section};
use savestone_serial::{ImportReport, Migrations, NameKind, SaveKey};

use super::{
    divide::{divide, joined, with_owned},
    records::{open_section, open_static},
    redirected::unpack_redirected,
    region_names::{describe_region, is_global},
    regroup::Regrouper,
    renames::{Chooser, aside, warn_of_copy},
    versions::note_nested_of,
};
use crate::{RuntimeError, Tolerance, schema::TypeTable};

/// The save with no two names that are one today, and with its values regrouped. Regions are
/// [regrouped](super::regroup_region) as they are opened.
pub(crate) fn reconcile<'g>(
    game: &'g SaveGame,
    table: &TypeTable,
    limits: &Limits,
    tolerance: Tolerance,
    report: &mut ImportReport,
) -> Result<Cow<'g, SaveGame>, RuntimeError> {
    let migrations = table.migrations();
    let chooser = Chooser::new(game, migrations, limits);
    let mut game = reconcile_values(game, &chooser, limits, tolerance, report)?;
    unpack_redirected(&mut game, migrations, limits)?;
    if migrations.old_names(NameKind::Key).next().is_some() {
        set_keys_aside(&mut game, &chooser, limits, report)?;
    }
    let regions = game.regions.keys().filter(|name| !is_global(name));
    for copy in losers(&chooser, NameKind::Region, regions.map(RegionName::as_str)) {
        set_region_aside(game.to_mut(), &copy, table, limits, report)?;
    }
    Ok(game)
}

/// The part of [`reconcile`] that concerns the save's values, resources and static models.
pub(super) fn reconcile_values<'g>(
    game: &'g SaveGame,
    chooser: &Chooser<'_>,
    limits: &Limits,
    tolerance: Tolerance,
    report: &mut ImportReport,
) -> Result<Cow<'g, SaveGame>, RuntimeError> {
    let names = game.statics.keys().map(String::as_str);
    let mut game = Cow::Borrowed(game);
    for copy in losers(chooser, NameKind::Type, names) {
        set_value_aside(game.to_mut(), &copy, limits, report)?;
    }
    regroup_values(&mut game, chooser.migrations, limits, tolerance, report)?;
    Ok(game)
}

/// A stored name that has lost to another.
struct Loser {
    name: String,
    winner: String,
    why: &'static str,
}

impl Loser {
    /// Picks the name that it is kept under, and reports on it.
    fn set_aside(
        &self,
        what: &str,
        is_taken: impl Fn(&str) -> bool,
        report: &mut ImportReport,
    ) -> String {
        let aside = aside(&self.name, is_taken);
        warn_of_copy(report, what, [&self.winner, &self.name, &aside], self.why);
        aside
    }
}

fn losers<'n>(
    chooser: &Chooser<'n>,
    kind: NameKind,
    stored: impl Iterator<Item = &'n str>,
) -> Vec<Loser> {
    let mut copies = BTreeMap::<_, Vec<_>>::new();
    if chooser.migrations.old_names(kind).next().is_some() {
        stored.for_each(|name| {
            copies
                .entry(chooser.today(kind, name))
                .or_default()
                .push(name)
        });
    }
    let mut losers = Vec::new();
    for names in copies.into_values().filter(|names| names.len() > 1) {
        let (winner, why) = (names[1..].iter()).fold((names[0], ""), |(best, _), name| {
            chooser.choose(kind, best, name)
        });
        losers.extend(
            names
                .iter()
                .filter(|&&name| name != winner)
                .map(|&name| Loser {
                    name: name.to_owned(),
                    winner: winner.to_owned(),
                    why,
                }),
        );
    }
    losers
}

fn set_value_aside(
    game: &mut SaveGame,
    copy: &Loser,
    limits: &Limits,
    report: &mut ImportReport,
) -> Result<(), RuntimeError> {
    let aside = copy.set_aside("value", |name| game.statics.contains_key(name), report);
    if let Some(section) = game.statics.remove(&copy.name) {
        let mut record = Record::clone(&*open_static(&copy.name, &section, limits)?);
        record.type_name.clone_from(&aside);
        game.statics.insert(aside, Section::new(record));
    }
    Ok(())
}

fn open_directory(game: &SaveGame, limits: &Limits) -> Result<Arc<Directory>, RuntimeError> {
    open_section(&game.directory, limits, || "the world directory".to_owned())
}

/// A placed actor that is set aside waits for a key that nothing places, and so do its models.
fn set_keys_aside(
    game: &mut Cow<'_, SaveGame>,
    chooser: &Chooser<'_>,
    limits: &Limits,
    report: &mut ImportReport,
) -> Result<(), RuntimeError> {
    let mut directory = open_directory(game, limits)?;
    let mut objects = open_section(&game.objects, limits, || {
        "the records of the models".to_owned()
    })?;
    let actors = losers(
        chooser,
        NameKind::Key,
        directory.placed.keys().map(SaveKey::as_str),
    );
    let models = losers(
        chooser,
        NameKind::Key,
        objects.records.keys().map(SaveKey::as_str),
    );
    if actors.is_empty() && models.is_empty() {
        return Ok(());
    }
    let placed = Arc::make_mut(&mut Arc::make_mut(&mut directory).placed);
    let Objects { records, .. } = Arc::make_mut(&mut objects);
    for copy in actors {
        let aside = copy.set_aside(
            "actor",
            |key| placed.contains_key(&SaveKey::new(key)),
            report,
        );
        let Some(actor) = placed.remove(&SaveKey::new(&*copy.name)) else {
            continue;
        };
        let mut renaming = Migrations::new();
        renaming.rename_save_key(&copy.name, &aside);
        let owned: Vec<_> = records
            .extract_if(.., |_, it| it.owner == Some(actor.id))
            .collect();
        records.extend(
            owned
                .into_iter()
                .map(|(key, it)| (key.with_actor_renamed(&renaming), it)),
        );
        placed.insert(SaveKey::new(aside), actor);
    }
    for copy in models {
        let aside = copy.set_aside(
            "the record",
            |key| records.contains_key(&SaveKey::new(key)),
            report,
        );
        let record = records.remove(&SaveKey::new(&*copy.name));
        records.extend(record.map(|record| (SaveKey::new(aside), record)));
    }
    let game = game.to_mut();
    (game.directory, game.objects) = (directory.into(), objects.into());
    Ok(())
}

/// Placed actors exist once, so they and what they own join the copy that wins. The rest stays as an
/// unloaded region.
fn set_region_aside(
    game: &mut SaveGame,
    copy: &Loser,
    table: &TypeTable,
    limits: &Limits,
    report: &mut ImportReport,
) -> Result<(), RuntimeError> {
    let aside = copy.set_aside(
        "region",
        |name| {
            game.regions.contains_key(name)
                || game.packed.iter().any(|it| it.regions.contains_key(name))
        },
        report,
    );
    let [winner, loser, aside] =
        [&copy.winner, &copy.name, &aside].map(|name| RegionName::from(&**name));
    let mut directory = Arc::unwrap_or_clone(open_directory(game, limits)?);
    let mut take = |name: &RegionName| match game.regions.remove(name) {
        Some(section) => open_section(&section, limits, || describe_region(name)),
        None => Ok(Arc::default()),
    };
    let (won, lost) = (take(&winner)?, take(&loser)?);
    let placed: foldhash::HashSet<_> = directory.placed.values().map(|actor| actor.id).collect();
    let joining = with_owned(&lost, |id| placed.contains(&id), table)?;
    let (joining, rest) = divide(&lost, |id| joining.contains(&id), limits.values)?;
    directory.members.remove(&loser);
    if directory.live.remove(&loser) {
        directory.live.insert(winner.clone());
    }
    for (name, region) in [(winner, joined(&won, joining)), (aside, rest)] {
        directory
            .members
            .insert(name.clone(), region.members.clone());
        game.regions.insert(name, Section::new(region));
    }
    game.directory = Section::new(directory);
    Ok(())
}

fn regroup_values(
    game: &mut Cow<'_, SaveGame>,
    migrations: &Migrations,
    limits: &Limits,
    tolerance: Tolerance,
    report: &mut ImportReport,
) -> Result<(), RuntimeError> {
    let mut records = Vec::new();
    // Opening a value takes time, so only those that a step names are.
    for (name, section) in game
        .statics
        .iter()
        .filter(|(name, _)| migrations.regroups(name, 1))
    {
        records.push(Record::clone(&*open_static(name, section, limits)?));
    }
    if !records
        .iter()
        .any(|it| migrations.regroups(&it.type_name, it.version))
    {
        return Ok(());
    }
    let game = game.to_mut();
    records
        .iter()
        .for_each(|record| _ = game.statics.remove(&record.type_name));
    let regrouper = Regrouper {
        migrations,
        tolerance,
        place: "the values of the save",
    };
    for record in regrouper.records(records, report)? {
        note_nested_of(&mut game.header.versions.types, &record, &limits.values);
        game.statics
            .insert(record.type_name.clone(), Section::new(record));
    }
    Ok(())
}
