//! Moving a game's own old saves into slots.

use std::{fs, path::Path};

use savestone::{
    Error, Key, LoadReport, SaveRequest, Saves, StoreError,
    hecs::{Hecs, Saved},
    store::BackupKind,
};
use serde::{Deserialize, Serialize};

use crate::support::*;

#[derive(Serialize, Deserialize)]
struct Old {
    gold: u64,
    pet: Option<String>,
}

const PET: Key<String> = Key::new("pet");

fn import_json(saves: &mut Saves, slot: &str, file: &Path) -> Result<LoadReport, Error> {
    saves.session().import(slot, |session| {
        let old: Old = serde_json::from_slice(&fs::read(file)?)?;
        session.saves().put(GOLD, &old.gold)?;
        Ok(old
            .pet
            .map_or(Ok(()), |pet| session.saves().put(PET, &pet))?)
    })
}

#[test]
fn positional_bytes_become_a_slot_and_stay_as_they_were() {
    let dir = folder();
    let (file, bytes) = (
        dir.path().join("save.bin"),
        postcard::to_stdvec(&Old { gold: 7, pet: None }).unwrap(),
    );
    fs::write(&file, &bytes).unwrap();
    let report = open(&dir).session().import("main", |session| {
        let old: Old = postcard::from_bytes(&fs::read(&file)?)?;
        Ok(session.saves().put(GOLD, &old.gold)?)
    });
    assert_eq!(report.unwrap().slot.as_deref(), Some("main"));
    assert_eq!((gold_in(&dir, "main"), fs::read(file).unwrap()), (7, bytes));
}

#[test]
fn one_import_does_not_leak_into_the_next() {
    let (dir, old) = (folder(), folder());
    let mut saves = open(&dir);
    let headers = [
        ("a", r#"{"gold": 1, "pet": "cat"}"#),
        ("b", r#"{"gold": 2}"#),
    ]
    .map(|(slot, json)| {
        fs::write(old.path().join(slot), json).unwrap();
        import_json(&mut saves, slot, &old.path().join(slot))
            .unwrap()
            .header
    });
    assert_ne!(headers[0].playthrough, headers[1].playthrough);
    assert_eq!(
        ["a", "b"].map(|slot| saves.peek(slot, PET).wait().unwrap().is_some()),
        [true, false]
    );
}

#[test]
fn a_folder_of_files_becomes_a_world() {
    let (dir, old) = (folder(), folder());
    for health in ["10", "20"] {
        fs::write(old.path().join(health), health).unwrap();
    }
    let before = files(&old);
    let start = || {
        let mut saves = Saves::<Hecs>::in_dir(&dir);
        saves.register().component::<u32>("health").unwrap();
        (saves, hecs::World::new())
    };
    let (mut saves, mut world) = start();
    let imported = saves.with(&mut world).import("main", |session| {
        for entry in fs::read_dir(&old)? {
            let health: u32 = fs::read_to_string(entry?.path())?.parse()?;
            session.host().world_mut().spawn((Saved, health));
        }
        Ok(())
    });
    imported.unwrap();

    let (mut saves, mut world) = start();
    saves.with(&mut world).load("main").unwrap();
    assert_eq!(world.query::<&u32>().iter().sum::<u32>(), 30);
    assert_eq!(files(&old), before);
}

#[test]
fn an_old_file_with_the_slots_own_name_is_set_aside_for_good() {
    let dir = folder();
    let (file, json) = (dir.path().join("slot.sav"), r#"{"gold": 7}"#);
    fs::write(&file, json).unwrap();
    let mut saves = open(&dir);
    import_json(&mut saves, "slot", &file).unwrap();
    assert_eq!(gold_in(&dir, "slot"), 7);

    (0..5).for_each(|gold| save_gold(&mut saves, "slot", gold));
    let backups = saves.slots().backups("slot").wait().unwrap();
    let kept = backups
        .iter()
        .find(|backup| backup.kind == BackupKind::SetAside)
        .unwrap();
    assert_eq!(
        fs::read_to_string(dir.path().join(kept.path().as_str())).unwrap(),
        json
    );
}

#[test]
fn a_slot_that_was_played_on_is_never_imported_over_even_when_damaged() {
    let faults: [fn(&mut Vec<u8>); 4] = [
        |_| (),
        Vec::clear,
        |bytes| bytes.truncate(50),
        |bytes| bytes.fill(0),
    ];
    for fault in faults {
        let dir = folder();
        let mut saves = open(&dir);
        (1..=2).for_each(|gold| save_gold(&mut saves, "main", gold));
        edit(&dir, "main.sav", fault);
        let before = files(&dir);
        let error = saves
            .session()
            .import("main", |_| panic!("it must not run"))
            .unwrap_err();
        assert!(matches!(error, Error::Store(StoreError::Exists { .. })));
        assert_eq!((saves.get(GOLD).unwrap(), files(&dir)), (2, before));
    }
}

#[test]
fn a_failed_import_writes_nothing_and_is_not_autosaved() {
    let dir = folder();
    let file = dir.path().join("slot.sav");
    fs::write(&file, r#"{"gold": "#).unwrap();
    let (mut saves, before) = (open(&dir), files(&dir));
    let error = import_json(&mut saves, "slot", &file).unwrap_err();
    assert!(matches!(error, Error::Import(_)) && error.touched_game());
    assert_says(error, &["old save", "EOF"]);
    assert!(matches!(
        saves.save(SaveRequest::autosave()),
        Err(Error::AutosavePaused)
    ));
    assert_eq!(files(&dir), before);
}

#[test]
fn what_would_not_load_again_is_not_imported() {
    #[derive(Serialize, Deserialize)]
    struct Lopsided {
        #[serde(rename(serialize = "written", deserialize = "read"))]
        gold: u64,
    }
    let dir = folder();
    let imported = open(&dir).session().import("main", |session| {
        Ok(session
            .saves()
            .put(Key::new("purse"), &Lopsided { gold: 1 })?)
    });
    assert_says(imported.unwrap_err(), &["purse", "read"]);
    assert!(files(&dir).is_empty());
}
