//! Saves that are there and out of reach, which must not look like no saves.
#![cfg(unix)]

use std::{fs, os::unix::fs::symlink};

use savestone::{LoadRequest, SaveRequest, Saves};

#[test]
fn a_folder_on_a_missing_drive_is_not_a_reason_to_start_a_new_game() {
    let folder = tempfile::tempdir().unwrap();
    let (link, drive) = (folder.path().join("saves"), folder.path().join("drive"));
    symlink(drive.join("saves"), &link).unwrap();
    let mut saves: Saves = Saves::in_dir(link);
    for result in [
        saves.list().wait().map(drop),
        saves.load(LoadRequest::latest()).map(drop),
        saves.load("quick").map(drop),
        saves.save(SaveRequest::slot("quick").force()).map(drop),
    ] {
        let error = result.unwrap_err();
        assert!(error.to_string().starts_with("cannot reach"), "{error}");
        assert!(!error.is_missing());
    }
    assert!(!drive.exists());
}

#[test]
fn an_only_save_that_is_out_of_reach_is_not_missing() {
    let [linked, evicted] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    symlink("drive/quick.sav", linked.path().join("quick.sav")).unwrap();
    fs::write(evicted.path().join(".quick.sav.icloud"), "").unwrap();
    for folder in [linked, evicted] {
        let mut saves: Saves = Saves::in_dir(&folder);
        assert!(!saves.load(LoadRequest::latest()).unwrap_err().is_missing());
    }
}
