//! Scripts depend on the keys and words of `--json`, so each is pinned here.

use savestone_format::{Part, PlaythroughId};
use savestone_store::Slots;
use serde_json::Value as Json;

use crate::support::{Desk, sample};

#[track_caller]
fn assert_keys(object: &Json, expected: &str) {
    let mut found: Vec<_> = object.as_object().unwrap().keys().collect();
    let mut expected: Vec<_> = expected.split_whitespace().collect();
    found.sort();
    expected.sort_unstable();
    assert_eq!(found, expected);
}

#[test]
fn list_shows_kept_saves() {
    let desk = Desk::with(&sample());
    let mut other = sample();
    other.header.playthrough = PlaythroughId::new(99);
    other.header.title = "Another game".into();
    let slots = Slots::in_dir(desk.path("."));
    slots.save("a", other, Default::default()).wait().unwrap();

    let shown = desk.run("list .", 0);
    shown.says("Kept").says("backups/a").says("The old mill");
    let kept = &desk.run("list . --json", 0).json()["kept"][0];
    assert_keys(kept, "slot file reason bytes health detail header");
    assert_eq!([&kept["slot"], &kept["reason"]], ["a", "displaced"]);
}

#[test]
fn list_and_inspect_keep_their_keys() {
    let desk = Desk::with(&sample());
    let list = desk.run("list . --json", 0).json();
    assert_keys(&list, "slots");
    let slot = &list["slots"][0];
    assert_keys(slot, "name file bytes health detail has_thumbnail header");
    assert_keys(
        &slot["header"],
        "title level kind saved_at_unix_ms play_time game_version content playthrough lineage \
         data_version type_versions contributor_schemas",
    );
    assert_keys(&slot["header"]["play_time"], "seconds nanos");
    assert_keys(&slot["header"]["content"][0], "id version");

    let inspect = desk.run("inspect a.sav --json", 0).json();
    assert_keys(
        &inspect,
        "file bytes encryption header entities placed destroyed objects \
         sections statics contributors regions types",
    );
    assert_eq!(inspect["header"], slot["header"]);
    for (table, keys) in [
        ("sections", "kind count in_file"),
        ("statics", "name type version in_file"),
        (
            "contributors",
            "id provider schema required sensitive in_file",
        ),
        ("regions", "name live entities components in_file"),
        ("types", "name version values uncompressed"),
    ] {
        assert_keys(&inspect[table][0], keys);
    }
}

#[test]
fn verify_repair_and_diff_keep_their_keys() {
    let desk = Desk::with(&sample());
    desk.save("b.sav", &sample());
    desk.damage("b.sav", &Part::Region("forest".into()));
    desk.write("c.sav", "the save of some other game");
    let verify = desk.run("verify a.sav b.sav c.sav d.sav --json", 1).json();
    assert_keys(&verify, "files");
    let files = verify["files"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(files.iter().map(|file| &file["status"])),
        ["good", "damaged", "refused", "unreadable"]
    );
    assert_keys(&files[1], "file status problems");
    assert_keys(&files[1]["problems"][0], "part name message");

    let repair = desk.run("repair b.sav -o e.sav --json", 0).json();
    assert_keys(
        &repair,
        "output encryption complete lost all_losses_known unreadable_bytes remaining",
    );
    assert_eq!(repair["lost"][0], files[1]["problems"][0]);

    let diff = desk.run("diff a.sav e.sav --json", 1).json();
    assert_keys(&diff, "changes count");
    let changes = diff["changes"].as_array().unwrap();
    for (part, keys) in [
        ("header", "part path change before after"),
        ("region", "part name path change before"),
        ("entity", "part id key region path change before"),
    ] {
        assert_keys(changes.iter().find(|it| it["part"] == part).unwrap(), keys);
    }
}

#[test]
fn export_import_and_errors_keep_their_keys() {
    let desk = Desk::with(&sample());
    let export = desk.run("export a.sav -o a.json --json", 0).json();
    assert_keys(&export, "output withheld");
    let import = desk.run("import a.json -o b.sav --json", 0).json();
    assert_keys(&import, "output bytes entities edited encryption warnings");

    let missing = desk.run("inspect nothing.sav --json", 1).json();
    assert_keys(&missing, "error");
    assert_keys(&missing["error"], "message");
    desk.write("bad.json", "{");
    let mistake = desk.run("import bad.json -o c.sav --json", 1).json();
    assert_keys(&mistake["error"], "message line column path");
}
