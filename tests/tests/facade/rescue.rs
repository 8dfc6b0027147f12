//! Falling back to a backup, and salvaging.

use savestone::{Code, Error, Key, LoadRequest, format::Part, store::BackupKind};

use crate::support::*;

const MAP: Key<String> = Key::new("map");

#[test]
fn falling_back_is_reported_and_the_damaged_file_is_kept() {
    let dir = folder();
    let mut saves = open(&dir);
    (1..=3).for_each(|gold| save_gold(&mut saves, "quick", gold));
    damage(&dir, "quick.sav", "gold");

    let report = saves
        .load(LoadRequest::quick().fall_back().salvage())
        .unwrap();
    assert_eq!(saves.get(GOLD).unwrap(), 2);
    assert_eq!(report.notes().count_code(Code::CORRUPT), 1);
    assert!(report.fallback.is_some() && !saves.is_partly_loaded());

    saves.save("quick").unwrap();
    let backups = saves.slots().backups("quick").wait().unwrap();
    assert!(
        backups
            .iter()
            .any(|backup| backup.kind == BackupKind::SetAside)
    );
}

#[test]
fn a_salvage_loads_what_verifies_and_lists_what_is_lost() {
    let dir = folder();
    let mut saves = open(&dir);
    saves.put(MAP, &"north".into()).unwrap();
    save_gold(&mut saves, "quick", 7);
    damage(&dir, "quick.sav", "map");
    let before = files(&dir);

    let file = before.values().next().unwrap().clone();
    for request in [
        LoadRequest::bytes(file),
        LoadRequest::latest(),
        LoadRequest::quick().fall_back(),
    ] {
        saves = open(&dir);
        let report = saves.load(request.salvage()).unwrap();
        assert_eq!(
            report
                .lost
                .iter()
                .map(|loss| &loss.part)
                .collect::<Vec<_>>(),
            [&Part::Static("map".into())]
        );
        assert_says(report.problems().collect::<String>(), &["map", "is lost"]);
        assert_eq!((saves.get(GOLD).unwrap(), saves.contains(MAP)), (7, false));
        assert!(matches!(saves.save("quick"), Err(Error::Protected { .. })));
    }
    assert_eq!(files(&dir), before);
}

#[test]
fn a_salvage_that_loses_nothing_is_a_whole_load() {
    let dir = folder();
    save_gold(&mut open(&dir), "quick", 7);
    edit(&dir, "quick.sav", |bytes| bytes[..16].fill(0));
    let mut saves = open(&dir);
    let report = saves.load(LoadRequest::quick().salvage()).unwrap();
    assert!(report.is_complete() && report.notes().has_warnings());
    assert_eq!(saves.get(GOLD).unwrap(), 7);
}

#[test]
fn a_file_with_nothing_to_salvage_keeps_its_error() {
    let dir = folder();
    let mut saves = open(&dir);
    save_gold(&mut saves, "quick", 7);
    edit(&dir, "quick.sav", |bytes| bytes.truncate(20));
    assert!(
        saves
            .load(LoadRequest::quick().fall_back().salvage())
            .unwrap_err()
            .is_damaged()
    );
    assert_eq!(saves.get(GOLD).unwrap(), 7);
}
