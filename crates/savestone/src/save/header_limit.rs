//! Keeping the header of a save within its limit.

use savestone_format::{Header, Limits};
use savestone_runtime::Tolerance;
use savestone_serial::{Code, ImportReport};

/// More than the lineage, the fields of a fixed size and encryption take together.
const FIXED_BYTES: u64 = 5 << 10;

/// Cuts what only people read, where the header would otherwise pass its limit. A load needs the
/// level, so only best effort drops that.
pub(super) fn fit(
    header: &mut Header,
    limits: &Limits,
    tolerance: Tolerance,
    notes: &mut ImportReport,
) {
    let versions = header
        .versions
        .types
        .iter()
        .chain(&header.versions.contributors);
    let listed: u64 = versions
        .map(|(name, &version)| text_bytes(name) + number_bytes(version.into()))
        .sum();
    let max = limits.max_header_bytes;
    let mut room = max.saturating_sub(listed + FIXED_BYTES.min(max / 4));
    let text =
        |what| format!("is {what}, to keep within `Limits::max_header_bytes` and `max_name_bytes`");

    if text_bytes(&header.level) > room
        && !header.level.is_empty()
        && tolerance == Tolerance::BestEffort
    {
        header.level.clear();
        notes.add_error(Code::NOT_SAVED, "the level", text("left out"));
    }
    room = room.saturating_sub(text_bytes(&header.level));

    // Shortest first, so that one enormous field does not crowd out the others.
    let content = header.content.iter();
    let content = content.map(|one| text_bytes(&one.id) + text_bytes(&one.version));
    let mut fields = [
        (text_bytes(&header.title), Field::Title),
        (text_bytes(&header.game_version), Field::GameVersion),
        (content.sum(), Field::Content),
    ];
    fields.sort_by_key(|&(bytes, _)| bytes);
    for (_, field) in fields {
        let (name, is_cut) = match field {
            Field::Title => ("the title", cut_text(&mut header.title, &mut room)),
            Field::GameVersion => (
                "the game version",
                cut_text(&mut header.game_version, &mut room),
            ),
            Field::Content => ("the content list", cut_content(header, limits, &mut room)),
        };
        if is_cut {
            notes.add_warning(Code::NOT_SAVED, name, text("cut short"));
        }
    }
}

#[derive(Clone, Copy)]
enum Field {
    Title,
    GameVersion,
    Content,
}

/// Takes room for `text`, and says whether it had to be cut.
fn cut_text(text: &mut String, room: &mut u64) -> bool {
    let len = text.len();
    text.truncate(text.floor_char_boundary(usize::try_from(*room).unwrap_or(len)));
    *room = room.saturating_sub(text_bytes(text));
    text.len() < len
}

/// [`cut_text`], for the content list.
fn cut_content(header: &mut Header, limits: &Limits, room: &mut u64) -> bool {
    let len = header.content.len();
    header.content.retain(|content| {
        let left = room.checked_sub(text_bytes(&content.id) + text_bytes(&content.version));
        let left = left.filter(|_| content.id.len() as u64 <= limits.max_name_bytes);
        left.map(|left| *room = left).is_some()
    });
    header.content.len() < len
}

fn text_bytes(text: &str) -> u64 {
    let len = text.len() as u64;
    number_bytes(len) + len
}

fn number_bytes(number: u64) -> u64 {
    (number.max(1).ilog2() / 7 + 1).into()
}
