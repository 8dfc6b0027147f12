use std::{fs, path::Path};

use savestone_format::{FormatError, Header};
use savestone_store::{Backup, BackupKind, Health, SlotInfo, Slots};

use super::{Context, Verdict};
use crate::{
    document::header_to_json,
    error::{Error, Result, explain},
    json::Json,
    terminal::{Tone, date, play_time, size},
};

pub(super) fn run(dir: &Path, context: &mut Context) -> Result<Verdict> {
    // To a store, a folder that is not there is one with no saves yet.
    fs::read_dir(dir).map_err(Error::reading(dir))?;
    let slots = Slots::in_dir(dir).with_read_options(context.keyring.read_options());
    let mut kept = slots.recoverable().wait()?;
    kept.retain(|backup| backup.is_kept() || backup.kind == BackupKind::SetAside);
    let slots = slots.list().wait()?;
    let out = &mut context.out;
    if context.json {
        let mut json = Json::object([("slots", Json::array(slots.iter().map(to_json)))]);
        if !kept.is_empty() {
            json = json.with("kept", Json::array(kept.iter().map(kept_to_json)));
        }
        out.json(&json)?;
    } else {
        if slots.is_empty() {
            out.line(Tone::Plain, format!("No saves in {}", dir.display()))?;
        } else {
            let rows =
                (slots.iter()).map(|it| row(&it.name, &it.health, it.header.as_ref(), it.size));
            out.table(&headings("Slot"), &rows.collect::<Vec<_>>())?;
        }
        for slot in &slots {
            if let (.., Some(detail)) = health(&slot.health) {
                out.line(Tone::Plain, format!("{}: {detail}", slot.file_name))?;
            }
        }
        if !kept.is_empty() {
            let rows = (kept.iter())
                .map(|it| row(it.path().as_str(), &it.health, it.header.as_ref(), it.size));
            out.line(Tone::Plain, "")?;
            out.table(&headings("Kept"), &rows.collect::<Vec<_>>())?;
        }
    }
    let is_lost = |slot: &SlotInfo| matches!(health(&slot.health).0, Tone::Bad);
    Ok(Verdict::good_if(!slots.iter().any(is_lost)))
}

fn health(health: &Health) -> (Tone, &'static str, Option<String>) {
    match health {
        Health::Good => (Tone::Plain, "good", None),
        Health::Empty => (Tone::Bad, "empty", None),
        Health::CutShort => (Tone::Bad, "cut-short", None),
        Health::Foreign => (Tone::Warning, "foreign", None),
        Health::TooNew(reason) => (Tone::Warning, "too-new", Some(reason.to_string())),
        Health::Refused(FormatError::KeyNeeded) => (Tone::Warning, "locked", None),
        Health::Refused(error) => (Tone::Warning, "refused", Some(explain(error))),
        Health::Unreadable(message) => (Tone::Bad, "unreadable", Some(message.clone())),
        _ => (Tone::Bad, "damaged", None),
    }
}

fn headings(first: &str) -> [&str; 8] {
    [
        first, "Health", "Saved", ">Played", ">Size", "Version", "Level", "Title",
    ]
}

fn row(name: &str, state: &Health, header: Option<&Header>, bytes: u64) -> (Tone, Vec<String>) {
    let (tone, health, _) = health(state);
    let played = header.map_or("-".into(), |it| play_time(it.play_time));
    let header = header.cloned().unwrap_or_default();
    let saved = date(header.saved_at);
    let cells = [
        name.into(),
        health.into(),
        saved,
        played,
        size(bytes),
        header.game_version,
        header.level,
        header.title,
    ];
    (tone, cells.into())
}

fn to_json(slot: &SlotInfo) -> Json<'_> {
    let (_, health, detail) = health(&slot.health);
    Json::object([])
        .with("name", &slot.name)
        .with("file", &slot.file_name)
        .with("bytes", slot.size)
        .with("health", health)
        .with("detail", detail)
        .with("has_thumbnail", slot.has_thumbnail)
        .with("header", slot.header.as_ref().map(header_to_json))
}

fn kept_to_json(backup: &Backup) -> Json<'_> {
    let (_, health, detail) = health(&backup.health);
    let reason = if backup.is_kept() {
        "displaced"
    } else {
        "set-aside"
    };
    Json::object([])
        .with("slot", &backup.slot)
        .with("file", backup.path().as_str())
        .with("reason", reason)
        .with("bytes", backup.size)
        .with("health", health)
        .with("detail", detail)
        .with("header", backup.header.as_ref().map(header_to_json))
}
