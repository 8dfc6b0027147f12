use savestone_serial::{Code, ImportReport, Message, Severity};
use serde_json::json;

use crate::captured_log::logged;

const MAX: u64 = ImportReport::MAX_MESSAGES as u64;

fn sample() -> ImportReport {
    let mut report = ImportReport::new();
    report.count_imported(12);
    report.add_info(Code::DEFAULT_FILLED, "mana", "took its default");
    report.add_info(Code::DEFAULT_FILLED, "mana", "took its default");
    report.add_skipped(Code::MISSING_ASSET, "lamp", "no such item");
    report.note_migration(1, 2);
    report
}

fn flood(distinct: u64) -> ImportReport {
    let mut report = ImportReport::new();
    (0..distinct).for_each(|n| report.add_warning(Code::CLAMPED, n.to_string(), "too high"));
    report
}

#[test]
fn the_summary_is_one_exact_line() {
    assert_eq!(
        sample().summary(),
        "12 imported, 1 skipped, 0 error(s), 1 warning(s), 2 info(s) (migrated 1 -> 2)"
    );
    let mut unchanged = ImportReport::default();
    unchanged.note_migration(3, 3);
    assert_eq!(
        unchanged.summary(),
        "0 imported, 0 skipped, 0 error(s), 0 warning(s), 0 info(s)"
    );
}

#[test]
fn infos_are_clean_but_warnings_errors_and_skipped_entries_are_not() {
    let verdict = |r: &ImportReport| {
        (
            r.is_clean(),
            r.has_warnings(),
            r.has_errors(),
            r.max_severity(),
        )
    };
    let mut report = ImportReport::new();
    assert_eq!(verdict(&report), (true, false, false, None));
    report.add_info(Code::MIGRATED, "", "fine");
    assert_eq!(verdict(&report), (true, false, false, Some(Severity::Info)));

    let mut skipped = report.clone();
    skipped.count_skipped(1);
    assert_eq!(
        verdict(&skipped),
        (false, false, false, Some(Severity::Info))
    );
    assert_eq!(
        verdict(&sample()),
        (false, true, false, Some(Severity::Warning))
    );
    report.add_error(Code::CORRUPT, "", "cut short");
    assert_eq!(
        verdict(&report),
        (false, false, true, Some(Severity::Error))
    );
}

#[test]
fn suggested_codes_and_a_games_own_are_counted_across_severities() {
    let suggested = [
        Code::UNKNOWN_TAG,
        Code::MISSING_ASSET,
        Code::CLAMPED,
        Code::MIGRATED,
        Code::DUPLICATE,
        Code::NOT_ALLOWED,
        Code::CORRUPT,
    ];
    assert_eq!(
        suggested.map(Code::as_str).join(" "),
        "UnknownTag MissingAsset Clamped Migrated Duplicate NotAllowed Corrupt"
    );
    let mut report = sample();
    report.add_info(Code::new("Retired"), "", "a");
    report.add_error(Code::new("Retired"), "", "a");
    assert_eq!(report.count_code(Code::new("Retired")), 2);
    assert_eq!(report.count_code(Code::CORRUPT), 0);
}

#[test]
fn equal_messages_merge_into_one_with_a_count() {
    let message = Message::new(Severity::Warning, Code::CLAMPED, "hp", "too high");
    let mut report = ImportReport::new();
    (0..1000).for_each(|_| report.add_warning(Code::CLAMPED, "hp", "too high"));
    report.add(message.clone().times(999_000));
    report.add(Message::new(Severity::Error, Code::CORRUPT, "", "never").times(0));
    assert_eq!(report.messages(), [message.clone().times(1_000_000)]);
    assert_eq!(report.max_severity(), Some(Severity::Warning));

    report.add(message.times(u64::MAX));
    assert_eq!(report.count(Severity::Warning), u64::MAX);
}

#[test]
fn a_flood_of_distinct_messages_is_bounded_and_hides_neither_totals_nor_other_kinds() {
    let mut report = flood(MAX + 70);
    report.add_warning(Code::CLAMPED, "0", "too high");
    report.add_warning(Code::DUPLICATE, "", "first of its code");
    report.add_error(Code::CLAMPED, "", "an error");
    assert_eq!(report.messages().len() as u64, MAX + 2);
    assert_eq!(report.messages()[0].count, 2);
    assert_eq!(
        (report.omitted(), report.count(Severity::Warning)),
        (70, MAX + 72)
    );
    assert!(
        report
            .to_string()
            .ends_with("warning [Clamped] and 70 more, not listed")
    );
}

#[test]
fn appending_prefixes_contexts_and_merges_counts() {
    let mut whole = ImportReport::new();
    whole.note_migration(2, 3);
    whole.append(&sample(), "Inventory/");
    whole.append(&sample(), "Inventory/");
    let kept: Vec<_> = whole
        .messages()
        .iter()
        .map(|m| (&*m.context, m.count))
        .collect();
    assert_eq!(kept, [("Inventory/mana", 4), ("Inventory/lamp", 2)]);
    assert_eq!((whole.imported(), whole.skipped()), (24, 2));
    assert_eq!(
        (whole.data_version(), whole.migrated_to_version()),
        (Some(1), Some(3))
    );
}

#[test]
fn appending_keeps_the_totals_of_what_a_part_omitted() {
    let mut whole = flood(MAX + 1);
    whole.append(&flood(MAX + 2), "part/");
    assert_eq!(whole.count_code(Code::CLAMPED), 2 * MAX + 3);
    assert_eq!(whole.omitted(), MAX + 3);
}

#[test]
fn each_message_is_logged_at_its_severity() {
    let mut report = sample();
    report.add_error(Code::CORRUPT, "", "cut short");
    assert_eq!(
        logged(|| report.log("Bag")),
        [
            &format!("ERROR Bag: {}", report.summary()),
            "INFO Bag: info [DefaultFilled] mana: took its default (x2)",
            "WARN Bag: warning [MissingAsset] lamp: no such item",
            "ERROR Bag: error [Corrupt] cut short",
        ]
    );
}

#[test]
fn a_debug_section_has_the_worst_first_and_no_control_characters() {
    let mut report = sample();
    report.add_error(Code::CORRUPT, "a\nb", "\x1b[2J");
    let expected = r"Bag
---
12 imported, 1 skipped, 1 error(s), 1 warning(s), 2 info(s) (migrated 1 -> 2)
  error [Corrupt] a\nb: \u{1b}[2J
  warning [MissingAsset] lamp: no such item
  info [DefaultFilled] mana: took its default (x2)
";
    assert_eq!(report.section("Bag"), expected);
}

#[test]
fn text_from_a_save_cannot_break_or_reorder_a_line() {
    let message = Message::new(
        Severity::Info,
        Code::MIGRATED,
        "a\u{202e}b",
        "é\u{2028}\u{2066}",
    );
    assert_eq!(
        message.to_string(),
        r"info [Migrated] a\u{202e}b: é\u{2028}\u{2066}"
    );
}

#[test]
fn json_has_every_field() {
    let expected = json!({
        "imported": 12, "skipped": 1, "errors": 0, "warnings": 1, "infos": 2, "omitted": 0,
        "data_version": 1, "migrated_to_version": 2,
        "codes": { "DefaultFilled": 2, "MissingAsset": 1 },
        "messages": [
            { "severity": "info", "code": "DefaultFilled", "context": "mana",
              "text": "took its default", "count": 2 },
            { "severity": "warning", "code": "MissingAsset", "context": "lamp",
              "text": "no such item", "count": 1 },
        ],
    });
    let report = sample();
    let to_json = || serde_json::to_string(&report).unwrap();
    let text = std::thread::scope(|s| s.spawn(to_json).join().unwrap());
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&text).unwrap(),
        expected
    );
}
