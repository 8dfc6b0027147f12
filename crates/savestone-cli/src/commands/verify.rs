use std::path::{Path, PathBuf};

use savestone_format::{
    Bytes, FormatError, Limits, Part, ReadOptions, Record, SaveGame, Summary, verify_checksums,
};
use savestone_store::CheckedPacks;

use super::{Context, Verdict};
use crate::{
    error::{Error, KEY_ADVICE, Result, explain},
    files,
    json::Json,
    packs,
    rows::fault,
    terminal::{Tone, progress, quoted},
};

/// Something wrong with one part of a save.
pub(super) struct Problem {
    part: Part,
    message: String,
}

impl Problem {
    pub(super) fn new(part: &Part, message: impl ToString) -> Self {
        Self {
            part: part.clone(),
            message: message.to_string(),
        }
    }

    fn of(error: &FormatError) -> Self {
        match error {
            FormatError::Damaged { part, damage } => Self::new(part, damage),
            error => Self::new(&Part::File, explain(error)),
        }
    }

    pub(super) fn text(&self) -> String {
        match &self.part {
            Part::File => self.message.clone(),
            part => format!("{part}: {}", self.message),
        }
    }

    pub(super) fn to_json(&self) -> Json<'_> {
        (Json::object([])
            .with("part", self.part.kind())
            .with("name", self.part.name()))
        .with("message", &self.message)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Good,
    /// The checksums hold, and there is no key to check more.
    Locked,
    /// A pack is damaged, and its parity makes up for that.
    Mendable,
    /// A pack is not there.
    Incomplete,
    Damaged,
    /// Not a save, too new, over a limit or under another key.
    Refused,
    Unreadable,
}

impl Status {
    fn describe(self) -> (Tone, &'static str) {
        match self {
            Self::Good => (Tone::Good, "good"),
            Self::Locked => (Tone::Warning, "locked"),
            Self::Mendable => (Tone::Warning, "mendable"),
            Self::Incomplete => (Tone::Bad, "incomplete"),
            Self::Damaged => (Tone::Bad, "damaged"),
            Self::Refused => (Tone::Bad, "refused"),
            Self::Unreadable => (Tone::Bad, "unreadable"),
        }
    }
}

pub(super) fn run(paths: &[PathBuf], context: &mut Context) -> Result<Verdict> {
    let options = context.keyring.read_options();
    let bar = progress("Verifying", paths.len() as u64);
    let results: Vec<_> = bar
        .wrap_iter(paths.iter())
        .map(|path| (path, check_file(path, &options)))
        .collect();
    drop(bar);
    if context.json {
        let files = results.iter().map(|(path, (status, problems))| {
            (Json::object([]).with("file", path.display().to_string()))
                .with("status", status.describe().1)
                .with(
                    "problems",
                    Json::array(problems.iter().map(Problem::to_json)),
                )
        });
        context
            .out
            .json(&Json::object([("files", Json::array(files))]))?;
    } else {
        for (path, (status, problems)) in &results {
            let (tone, word) = status.describe();
            context
                .out
                .line(tone, format!("{}: {word}", path.display()))?;
            if *status == Status::Locked {
                context.out.line(
                    Tone::Plain,
                    format!("  every checksum holds; to check the content, {KEY_ADVICE}"),
                )?;
            }
            for problem in problems {
                context
                    .out
                    .line(Tone::Plain, format!("  {}", problem.text()))?;
            }
        }
    }
    Ok(Verdict::good_if(results.iter().all(|(_, (it, _))| {
        matches!(it, Status::Good | Status::Locked | Status::Mendable)
    })))
}

fn check_file(path: &Path, options: &ReadOptions) -> (Status, Vec<Problem>) {
    match files::read(path) {
        Ok(bytes) => check_bytes(path, bytes, options),
        Err(Error::Save { source, .. }) => (Status::Refused, vec![Problem::of(&source)]),
        Err(error) => (Status::Unreadable, vec![Problem::new(&Part::File, error)]),
    }
}

fn check_bytes(path: &Path, bytes: Bytes, options: &ReadOptions) -> (Status, Vec<Problem>) {
    match SaveGame::from_bytes(bytes.clone(), options) {
        Ok(game) => {
            let problems = check_content(&game);
            (
                if problems.is_empty() {
                    Status::Good
                } else {
                    Status::Damaged
                },
                problems,
            )
        }
        Err(FormatError::KeyNeeded) => match verify_checksums(&bytes, &options.limits) {
            Ok(()) => {
                let has_packs = Summary::read(&bytes, options).is_ok_and(|it| it.has_packs());
                let unchecked =
                    has_packs.then(|| Problem::new(&Part::File, "its packs were not checked"));
                (Status::Locked, Vec::from_iter(unchecked))
            }
            Err(error) => (Status::Damaged, vec![Problem::of(&error)]),
        },
        Err(FormatError::NeedsPacks) => check_packs(path, bytes, options),
        // A read stops at the first damage. Salvage finds the rest.
        Err(error) if error.is_damaged() => {
            let mut problems = vec![Problem::of(&error)];
            if let Ok(CheckedPacks {
                salvage: rescued, ..
            }) = packs::check(path, bytes, options)
            {
                let first = problems[0].part.clone();
                let others = rescued.lost.iter().filter(|loss| loss.part != first);
                problems.extend(others.map(|loss| Problem::new(&loss.part, loss.damage)));
                problems.extend(check_content(&rescued.game));
            }
            (Status::Damaged, problems)
        }
        Err(error) => (Status::Refused, vec![Problem::of(&error)]),
    }
}

fn check_packs(path: &Path, bytes: Bytes, options: &ReadOptions) -> (Status, Vec<Problem>) {
    let CheckedPacks {
        salvage,
        faults,
        mendable,
    } = match packs::check(path, bytes, options) {
        Ok(checked) => checked,
        Err(error) => return (Status::Unreadable, vec![Problem::new(&Part::File, error)]),
    };
    let mut problems = check_content(&salvage.game);
    // A salvage leaves out what is malformed.
    let is_explained = |part: &Part| match part {
        Part::Region(name) => faults.iter().any(|it| it.regions.contains(name)),
        part => *part == Part::Packs && !faults.is_empty(),
    };
    let lost = salvage.lost.iter().filter(|it| !is_explained(&it.part));
    problems.extend(lost.map(|loss| Problem::new(&loss.part, loss.damage)));
    let status = if !problems.is_empty() || faults.iter().any(|it| it.problem.is_damage()) {
        Status::Damaged
    } else if !faults.is_empty() {
        Status::Incomplete
    } else if !mendable.is_empty() {
        Status::Mendable
    } else {
        Status::Good
    };
    problems.extend(faults.iter().map(|fault| Problem::new(&Part::File, fault)));
    problems.extend(mendable.iter().map(|file| {
        let text = format!(
            "the pack {file:?} is damaged, and its parity mends that when the game reads it"
        );
        Problem::new(&Part::File, text)
    }));
    (status, problems)
}

/// What checksums cannot show: sections that break the format's rules, and values that do not decode.
pub(super) fn check_content(game: &SaveGame) -> Vec<Problem> {
    let limits = &Limits::default();
    let mut problems = Vec::new();
    let mut note = |part: &Part, what: &str, fault: Option<String>| {
        let message = |fault| format!("{} does not decode: {fault}", quoted(what));
        problems.extend(fault.map(|fault| Problem::new(part, message(fault))));
    };
    let of_record = |record: &Record| fault(record.encoding, &record.bytes, 1);
    let mut errors = Vec::from_iter(game.verify(limits).err());
    let mut failed = |error| {
        if errors.first() != Some(&error) {
            errors.push(error);
        }
    };
    for (name, section) in &game.statics {
        match section.open(limits) {
            Ok(record) => note(
                &Part::Static(name.clone()),
                &record.type_name,
                of_record(&record),
            ),
            Err(error) => failed(error),
        }
    }
    match game.objects.open(limits) {
        Ok(objects) => {
            for (key, object) in &objects.records {
                note(&Part::Objects, key.as_str(), of_record(&object.record));
            }
        }
        Err(error) => failed(error),
    }
    for (name, section) in &game.regions {
        let part = &Part::Region(name.clone());
        let Ok(region) = section.open(limits).map_err(&mut failed) else {
            continue;
        };
        for record in &region.data {
            note(part, &record.type_name, of_record(record));
        }
        for block in &region.blocks {
            note(
                part,
                &block.type_name,
                fault(block.encoding, &block.bytes, block.ids.len()),
            );
        }
    }
    problems.extend(errors.iter().map(Problem::of));
    problems
}
