//! `play`: the game's prompt, and its save menu.

use std::io::{self, IsTerminal};

use savestone::{
    Header, LoadReport, LoadRequest, SaveKind,
    format::Timestamp,
    hecs::Hecs,
    store::{Health, SlotInfo},
};

use super::recover;
use crate::{
    Error, Game, Line, Tone,
    terminal::{Input, Screen, quoted},
};

const HELP: &[(&str, &str)] = &[
    ("look", "see where you are"),
    (
        "go PLACE",
        "follow a path, which autosaves; the village heals you",
    ),
    ("open [THING]", "take what is in it"),
    ("attack [MONSTER]", "hit it, and it turns on you"),
    ("wait", "let a turn pass"),
    ("talk", "speak to the ferryman, then answer with a number"),
    ("save NAME", "save under any name, even in a conversation"),
    ("load NAME", "go back to a save"),
    ("continue", "load the save that you made or recovered last"),
    ("slots", "list the saves"),
    (
        "recover [NUMBER]",
        "list the saves that were replaced, or bring one back",
    ),
    ("new", "start again"),
    ("help", "show this list"),
    ("quit", "leave without saving"),
];

pub(super) fn run(game: &mut Game, screen: &mut Screen) -> Result<(), Error> {
    game.start()?;
    screen.show([
        Tone::Heading.line("THE FERRY"),
        Tone::Plain.line("Earn your fare to the island. `help` lists the commands."),
        Line::blank(),
    ])?;
    screen.show(game.look()?)?;

    let is_typed = io::stdin().is_terminal() && io::stdout().is_terminal();
    let mut input = Input::new(io::stdin().lock());
    loop {
        if is_typed {
            screen.show([Line::blank()])?;
            screen.prompt()?;
        }
        let outcome = match input.line() {
            Ok(None) => return screen.show(is_typed.then(Line::blank)),
            Ok(Some(line)) if matches!(&*split(&line).0, "quit" | "exit") => return Ok(()),
            Ok(Some(line)) => respond(game, &line),
            Err(error @ Error::Input(_)) => return Err(error),
            Err(error) => Err(error),
        };
        match outcome {
            Ok(lines) => screen.show(lines)?,
            // With nowhere to report it, the game still goes on.
            Err(error) => Screen::stderr().show([Line::error(error)]).unwrap_or(()),
        }
    }
}

/// The first word in lower case, and the rest of the line as it is.
fn split(line: &str) -> (String, &str) {
    let (verb, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    (verb.to_lowercase(), rest.trim_start())
}

pub(super) fn respond(game: &mut Game, line: &str) -> Result<Vec<Line>, Error> {
    let (verb, rest) = split(line);
    match (&*verb, rest) {
        ("", _) => Ok(Vec::new()),
        ("help", _) => Ok(HELP
            .iter()
            .map(|(usage, about)| Tone::Plain.line(format!("  {usage:18}{about}")))
            .collect()),
        ("look", _) => game.look(),
        ("save" | "load", "") => Err(Error::refused(format!(
            "name the save, as in `{verb} before the troll`"
        ))),
        ("save", name) => {
            let saved = game.save(name)?;
            let done = format!("Saved {} ({} bytes).", quoted(name), saved.size);
            let kept = (!saved.kept.is_empty())
                .then(|| Tone::Plain.line("It held other progress, which `recover` brings back."));
            Ok([Tone::Good.line(done)].into_iter().chain(kept).collect())
        }
        ("load", name) => load(game, LoadRequest::slot(name)),
        ("continue", _) => load(game, LoadRequest::latest()),
        ("slots", _) => Ok(menu(&game.list_saves()?)),
        ("recover", number) => recover::run(game, Some(number).filter(|it| !it.is_empty())),
        ("new", _) => game.start().and_then(|()| game.look()),
        (verb, object) => game.act(verb, object),
    }
}

fn load(game: &mut Game, request: LoadRequest<Hecs>) -> Result<Vec<Line>, Error> {
    let report = game.load(request)?;
    let name = quoted(report.slot.as_deref().unwrap_or_default());
    let mut lines = vec![Tone::Good.line(format!("Loaded {name}."))];
    lines.extend(changes(&report));
    lines.extend(game.look()?);
    Ok(lines)
}

/// What a load migrated, dropped or passed over. Most loads have nothing to say.
fn changes(report: &LoadReport) -> Vec<Line> {
    let notes = report.notes();
    if notes.messages().is_empty() {
        return Vec::new();
    }
    let summary = Tone::Plain.line(format!("Migration report: {}", notes.summary()));
    let messages = notes
        .messages()
        .iter()
        .map(|note| Tone::Plain.line(format!("  {note}")));
    [summary].into_iter().chain(messages).collect()
}

fn menu(slots: &[SlotInfo]) -> Vec<Line> {
    if slots.is_empty() {
        return vec![Tone::Plain.line("There are no saves yet.")];
    }
    let row = |slot: &SlotInfo| {
        let (tone, about) = describe(&slot.health, slot.header.as_ref());
        // The name goes last, since nothing says how wide it is on the screen.
        tone.line(format!("  {about:38}  {}", quoted(&slot.name)))
    };
    slots.iter().map(row).collect()
}

pub(super) fn describe(health: &Health, header: Option<&Header>) -> (Tone, String) {
    match (health, header) {
        (Health::Good, Some(header)) => {
            let tone = if header.kind == SaveKind::Auto {
                Tone::Quiet
            } else {
                Tone::Plain
            };
            (
                tone,
                format!("{:24} {}", header.title, age(header.saved_at)),
            )
        }
        (Health::Empty, _) => (Tone::Bad, "empty".into()),
        (Health::CutShort, _) => (Tone::Bad, "cut short".into()),
        (Health::Foreign, _) => (Tone::Bad, "not a save".into()),
        (Health::TooNew(reason), _) => (Tone::Bad, format!("too new: {reason}")),
        (Health::Refused(reason), _) => (Tone::Bad, reason.to_string()),
        (Health::Unreadable(reason), _) => (Tone::Bad, reason.clone()),
        _ => (Tone::Bad, "damaged".into()),
    }
}

fn age(saved_at: Timestamp) -> String {
    match Timestamp::now()
        .unix_millis()
        .saturating_sub(saved_at.unix_millis())
        / 60_000
    {
        ..1 => "just now".into(),
        minutes @ 1..120 => format!("{minutes} min ago"),
        minutes @ 120..2880 => format!("{} hours ago", minutes / 60),
        minutes => format!("{} days ago", minutes / 1440),
    }
}
