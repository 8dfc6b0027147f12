use std::{fs, path::Path};

use savestone_format::FormatError;
use savestone_store::{Health, SlotInfo, Slots};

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
    let slots = slots.list().wait()?;
    let out = &mut context.out;
    if context.json {
        out.json(&Json::object([(
            "slots",
            Json::array(slots.iter().map(to_json)),
        )]))?;
    } else if slots.is_empty() {
        out.line(Tone::Plain, format!("No saves in {}", dir.display()))?;
    } else {
        let headings = [
            "Slot", "Health", "Saved", ">Played", ">Size", "Version", "Level", "Title",
        ];
        out.table(&headings, &slots.iter().map(row).collect::<Vec<_>>())?;
        for slot in &slots {
            if let (.., Some(detail)) = health(&slot.health) {
                out.line(Tone::Plain, format!("{}: {detail}", slot.file_name))?;
            }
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
        Health::Foreign => (Tone::Doubtful, "foreign", None),
        Health::TooNew(reason) => (Tone::Doubtful, "too-new", Some(reason.to_string())),
        Health::Refused(FormatError::KeyNeeded) => (Tone::Doubtful, "locked", None),
        Health::Refused(error) => (Tone::Doubtful, "refused", Some(explain(error))),
        Health::Unreadable(message) => (Tone::Bad, "unreadable", Some(message.clone())),
        _ => (Tone::Bad, "damaged", None),
    }
}

fn row(slot: &SlotInfo) -> (Tone, Vec<String>) {
    let (tone, health, _) = health(&slot.health);
    let header = slot.header.clone().unwrap_or_default();
    let played = slot
        .header
        .as_ref()
        .map_or("-".into(), |it| play_time(it.play_time));
    let (name, saved) = (slot.name.clone(), date(header.saved_at));
    let cells = [
        name,
        health.into(),
        saved,
        played,
        size(slot.size),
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
