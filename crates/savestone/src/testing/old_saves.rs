use std::{
    collections::{BTreeMap, BTreeSet},
    fs, io,
    path::{Path, PathBuf},
};

use savestone_format::{Bytes, FormatError, ReadOptions, SaveGame, Summary};
use savestone_runtime::{Engine, ProcessReport};
use savestone_serial::{BoxError, Code, Message, Severity};

use super::{
    Failure, Testable,
    causes::Causes,
    game::{in_session, start},
};
use crate::{Error, Event, LoadReport, LoadRequest, Saves, Session, Slots};

const UNKNOWN_REGION: Code = Code::new("UnknownRegion");

/// Loads every save in a folder into today's game, and fails on what would be refused or lost.
///
/// Each save gets a new game, a dry run, a real load, and a visit to each of its regions. The files
/// are only read. A failure lists each cause once, with the saves that it affects.
///
/// ```
/// use savestone::{BoxError, Key, Saves, Slots, testing::OldSaves};
/// const GOLD: Key<u64> = Key::new("gold");
///
/// fn setup() -> Result<Saves, BoxError> {
///     let mut saves = Saves::new(Slots::in_memory());
///     saves.register().value(GOLD)?;
///     Ok(saves)
/// }
///
/// # let folder = tempfile::tempdir()?;
/// # let mut released = Saves::in_dir(&folder);
/// # released.put(GOLD, &250)?;
/// # released.save("quick")?;
/// assert_eq!(OldSaves::new(&folder).check(setup)?, 1);
/// # Ok::<(), BoxError>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing is loaded until `check` is called"]
pub struct OldSaves {
    folder: PathBuf,
    accepted: BTreeSet<String>,
    has_region: fn(&str) -> bool,
}

impl OldSaves {
    /// The saves in `folder` and its sub-folders: each `.sav` file, and any other that is a save.
    pub fn new(folder: impl AsRef<Path>) -> Self {
        Self {
            folder: folder.as_ref().to_owned(),
            accepted: BTreeSet::new(),
            has_region: |_| true,
        }
    }

    /// Allows a loss that the game intends, by the name that the failure gives it, such as
    /// `"DroppedField:player.nickname"`. A save that is refused always fails the check.
    pub fn accept(mut self, loss: impl Into<String>) -> Self {
        self.accepted.insert(loss.into());
        self
    }

    /// Says which regions the game has, so that a stored one which it has lost fails the check. Without
    /// this, only one with placed actors does.
    pub fn with_regions(self, has_region: fn(&str) -> bool) -> Self {
        Self { has_region, ..self }
    }

    /// Loads each save into a game from `setup`, and returns how many there were. A folder that is
    /// missing or holds no save is a failure.
    pub fn check<E: Engine, G: Testable<E>>(
        &self,
        mut setup: impl FnMut() -> Result<G, BoxError>,
    ) -> Result<usize, Failure> {
        let unreadable =
            |path: &Path, cause| Failure::caused(format!("cannot read {}", path.display()), cause);
        let mut files = BTreeSet::new();
        list(&self.folder, &mut BTreeSet::new(), &mut files)
            .map_err(|(path, cause)| unreadable(&path, cause))?;

        let (mut count, mut failed, mut causes) = (0, 0, Causes::default());
        let mut paths = Paths::new();
        for path in files {
            let file = Bytes::from(fs::read(&path).map_err(|cause| unreadable(&path, cause))?);
            if !is_save(&path, &file) {
                continue;
            }
            let mut check = SaveCheck {
                accepted: &self.accepted,
                has_region: self.has_region,
                paths: &mut paths,
                problems: Vec::new(),
            };
            in_session(&mut start(&mut setup)?, |session| {
                match as_one_file(session.saves().slots(), &path, &file) {
                    Ok(file) => check.load(session, &file),
                    Err(error) => check.refuse(error),
                }
            })?;
            let name = path.strip_prefix(&self.folder).unwrap_or(&path).display();
            count += 1;
            failed += usize::from(!check.problems.is_empty());
            for problem in check.problems {
                causes.add(name.to_string(), problem);
            }
        }

        let folder = self.folder.display();
        if count == 0 {
            let problem = "copy in a save from each release, and commit them".to_owned();
            return Err(Failure::new(
                format!("there is no save in {folder}"),
                vec![problem],
            ));
        }
        if failed > 0 {
            let summary = format!("{failed} of {count} saves in {folder} would not load whole");
            return Err(Failure::new(summary, causes.lines()));
        }
        let unmatched = paths.into_iter().filter(|&(_, has_matched)| !has_matched);
        let unmatched =
            unmatched.map(|(path, _)| (format!("{}:{path}", Code::UNMATCHED_PATH), path));
        let lines: Vec<_> = (unmatched.filter(|(name, _)| !self.accepted.contains(name)))
            .map(|(name, path)| {
                format!("{path}: mend it, add a save that has it, or `.accept({name:?})`")
            })
            .collect();
        if !lines.is_empty() {
            return Err(Failure::new(
                format!("some paths match nothing in any save in {folder}"),
                lines,
            ));
        }
        Ok(count)
    }
}

fn list(
    folder: &Path,
    visited: &mut BTreeSet<PathBuf>,
    files: &mut BTreeSet<PathBuf>,
) -> Result<(), (PathBuf, io::Error)> {
    let here = |cause| (folder.to_owned(), cause);
    // A symbolic link may lead back to a parent folder.
    if !visited.insert(fs::canonicalize(folder).map_err(here)?) {
        return Ok(());
    }
    for entry in fs::read_dir(folder).map_err(here)? {
        let path = entry.map_err(here)?.path();
        if path.is_dir() {
            list(&path, visited, files)?;
        } else if path.is_file() || has_extension(&path) {
            files.insert(path);
        }
    }
    Ok(())
}

/// macOS leaves a `._name.sav` beside each file on some disks.
fn has_extension(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.to_ascii_lowercase().ends_with(".sav") && !name.starts_with("._")
}

fn is_save(path: &Path, file: &Bytes) -> bool {
    has_extension(path)
        || !matches!(
            SaveGame::from_bytes(file.clone(), &ReadOptions::default()),
            Err(FormatError::Foreign | FormatError::Empty)
        )
}

/// A save with packs is checked with all that those hold.
fn as_one_file(slots: Slots, path: &Path, file: &Bytes) -> Result<Bytes, Error> {
    if !Summary::read(file, slots.read_options()).is_ok_and(|summary| summary.has_packs()) {
        return Ok(file.clone());
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let around = Slots::around(path).with_read_options(slots.read_options().clone());
    let (game, _) = around.open_file(&name, file.clone()).wait()?;
    Ok(game.to_bytes(slots.write_options())?.into())
}

/// Each path of a step that has run, and whether it has matched in any save.
type Paths = BTreeMap<String, bool>;

/// Loads one save, and collects what is wrong with it.
struct SaveCheck<'a> {
    accepted: &'a BTreeSet<String>,
    has_region: fn(&str) -> bool,
    paths: &'a mut Paths,
    problems: Vec<String>,
}

impl SaveCheck<'_> {
    fn load<E: Engine>(&mut self, session: &mut Session<'_, E>, file: &Bytes) {
        let request = || LoadRequest::bytes(file.clone());
        match session.load(request().dry_run()) {
            Ok(report) => self.note_load(&report),
            Err(error) => {
                self.refuse(error);
                // A strict load stops at its first problem.
                if let Ok(report) = session.load(request().dry_run().best_effort()) {
                    self.note_load(&report);
                }
                return;
            }
        }
        match session.load(request()) {
            Ok(report) => self.note_load(&report),
            Err(Error::Incomplete(report)) => self.note_load(&report),
            Err(error) => return self.refuse(error),
        }
        for region in session.saves().manager().regions() {
            if !(self.has_region)(region.name.as_str()) {
                let text = "the game has no such region; redirect it with `rename_region`, or drop it with `forget_region`";
                self.note(&Message::new(
                    Severity::Warning,
                    UNKNOWN_REGION,
                    region.name.as_str(),
                    text,
                ));
            }
        }
        self.note_absent(session.saves());
        self.visit_regions(session);
        self.note_undeclared(session, file);
    }

    /// Enters each unloaded region, since a missing spawner or placed actor shows only then.
    fn visit_regions<E: Engine>(&mut self, session: &mut Session<'_, E>) {
        let regions: Vec<_> = session
            .saves()
            .manager()
            .unloaded_regions()
            .cloned()
            .collect();
        for region in regions {
            let entered = session.enter_region(region.clone());
            entered.iter().for_each(|report| self.note_process(report));
            for event in session.finish() {
                if let Event::Arrived(report) = event {
                    self.note_process(&report);
                }
            }
            self.note_absent(session.saves());
            if let Err(error) = entered.and_then(|_| session.leave_region(region.clone())) {
                self.refuse(format_args!("in the region {:?}: {error}", region.as_str()));
            }
        }
    }

    /// A load keeps the records of a placed actor that the level lacks, and does not warn. Its key
    /// may have been changed, though, and then they are never applied.
    fn note_absent<E: Engine>(&mut self, saves: &Saves<E>) {
        for key in saves.manager().absent_actors() {
            let text = "the level has no such actor; redirect its key with `rename_save_key`, or its region with `rename_region`";
            let code = Code::ABSENT_ACTOR;
            self.note(&Message::new(Severity::Warning, code, key.as_str(), text));
        }
    }

    /// A load does not warn of a value that was not declared, since the game may yet `get` it.
    fn note_undeclared<E: Engine>(&mut self, session: &mut Session<'_, E>, file: &Bytes) {
        let stored =
            match SaveGame::from_bytes(file.clone(), session.saves().slots().read_options()) {
                Ok(stored) => stored,
                Err(error) => return self.refuse(error),
            };
        let manager = session.saves().manager();
        let known = manager.type_versions();
        for name in stored.statics.keys() {
            let is_used = name.starts_with("savestone.") || manager.migrations().regroups(name, 1);
            if !is_used && !known.contains_key(manager.migrations().type_name(name)) {
                let text = "nothing reads it; declare it with `Registry::value`, or redirect it with `rename_type`";
                self.note(&Message::new(
                    Severity::Warning,
                    Code::UNKNOWN_TYPE,
                    name,
                    text,
                ));
            }
        }
    }

    fn note_load(&mut self, report: &LoadReport) {
        for failure in &report.failed_contributors {
            self.refuse(failure);
        }
        self.note_process(&report.process);
    }

    fn note_process(&mut self, report: &ProcessReport) {
        report.failed.iter().for_each(|it| self.refuse(it));
        let messages = report.notes.messages();
        messages.iter().for_each(|message| self.note(message));
        let listed = messages.iter().filter(|it| it.severity > Severity::Info);
        let losses = report.notes.count(Severity::Warning) + report.notes.count(Severity::Error);
        if losses > listed.map(|message| message.count).sum() {
            self.add("has more losses than a report can list".to_owned());
        }
    }

    fn note(&mut self, message: &Message) {
        let Message { context, text, .. } = message;
        let name = loss_name(message);
        match message.severity {
            Severity::Info if [Code::EDITED, Code::UNMATCHED_PATH].contains(&message.code) => {
                *self.paths.entry(context.clone()).or_default() |= message.code == Code::EDITED;
            }
            Severity::Info => {}
            Severity::Warning if self.accepted.contains(&name) => {}
            Severity::Warning => self.add(format!(
                "loses data: {context}: {text} (if that is intended, add `.accept({name:?})`)"
            )),
            Severity::Error if context.is_empty() => self.refuse(text),
            Severity::Error => self.refuse(format_args!("{context}: {text}")),
        }
    }

    fn refuse(&mut self, reason: impl std::fmt::Display) {
        self.add(format!("does not load: {reason}"));
    }

    /// Skips a repeat, since the dry run and the load mostly find the same things.
    fn add(&mut self, problem: String) {
        if !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
    }
}

/// The name that `accept` takes. That of a dropped field includes the field, so that accepting one
/// does not accept another.
fn loss_name(message: &Message) -> String {
    let (code, context) = (&message.code, &message.context);
    match message.text.split('`').nth(1) {
        Some(field) if *code == Code::DROPPED_FIELD => format!("{code}:{context}.{field}"),
        _ => format!("{code}:{context}"),
    }
}
