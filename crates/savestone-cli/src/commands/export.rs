use std::{
    fs::File,
    io::{self, IsTerminal, Write},
    path::Path,
};

use indicatif::ProgressBar;
use savestone_format::{FormatError, ReadOptions, Summary};
use tempfile::NamedTempFile;

use super::{Context, Verdict, verify::check_content};
use crate::{
    args::Export,
    document::export,
    error::{Error, Result},
    files::{self, Save},
    json::Json,
    terminal::{listed, progress, warning},
};

pub(super) fn run(args: &Export, context: &mut Context) -> Result<Verdict> {
    let output = args
        .output
        .as_deref()
        .filter(|path| *path != Path::new("-"));
    if let Some(path) = output.filter(|path| holds_a_save(path)) {
        let path = path.display();
        return Err(Error::Refused(format!(
            "{path} is a save, and an export never replaces one"
        )));
    }
    let save = Save::open(&args.file, &context.keyring)?;
    let contributors = save.game.contributors.iter();
    let withheld = contributors.filter(|(_, record)| record.sensitive && !args.reveal);
    let withheld: Vec<_> = withheld.map(|(id, _)| id.clone()).collect();

    let bar = match output {
        None if io::stdout().is_terminal() => ProgressBar::hidden(),
        _ => progress("Exporting", save.entities()? * 3),
    };
    let write = |sink: &mut dyn Write| export(&save, &withheld, &context.keyring, sink, &bar);
    match output {
        Some(path) => write_file(path, write).map_err(|error| match error {
            Error::Output(source) => Error::writing(path)(source),
            error => error,
        })?,
        None => write(&mut io::stdout().lock())?,
    }
    drop(bar);

    if !withheld.is_empty() {
        let ids = listed(withheld.iter().map(String::as_str));
        warning(&format!(
            "sensitive payloads were left out: {ids}; --reveal includes them"
        ));
    }
    let problems = check_content(&save.game);
    for problem in &problems {
        warning(&format!("{}; it is exported as bytes", problem.text()));
    }
    if let Some(path) = output.filter(|_| context.json) {
        let json = Json::object([("output", path.display().to_string().into())]);
        context
            .out
            .json(&json.with("withheld", Json::array(&withheld)))?;
    }
    Ok(Verdict::good_if(problems.is_empty()))
}

fn holds_a_save(path: &Path) -> bool {
    files::start_of(path).is_some_and(|start| {
        !matches!(
            Summary::read(&start, &ReadOptions::default()),
            Err(FormatError::Foreign | FormatError::Empty)
        )
    })
}

/// Streams into a temporary file that then takes the name, since an export is too large to hold.
fn write_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    if path.exists() && !path.is_file() {
        return write(&mut File::create(path).map_err(Error::Output)?);
    }
    let target = path
        .canonicalize()
        .or_else(|_| std::path::absolute(path))
        .map_err(Error::Output)?;
    let mut file =
        NamedTempFile::new_in(target.parent().unwrap_or(&target)).map_err(Error::Output)?;
    write(&mut file)?;
    file.as_file().sync_all().map_err(Error::Output)?;
    file.persist(target)
        .map(drop)
        .map_err(|failed| Error::Output(failed.error))
}
